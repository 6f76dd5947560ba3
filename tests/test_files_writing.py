"""Results appear whole, keep their cells, and are safe to open in a spreadsheet."""

import codecs
import io
import json
import random

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.data.reading import open_rows
from modeling_siamesebert.data.writing import added_column, write_rows
from modeling_siamesebert.errors import InputError

SUFFIXES = [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"]
HEADER = ["id", "sentence1", "sentence2"]


def unread():
    pytest.fail("a row was consumed")
    yield


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_written_cells_read_back_as_they_were(tmp_path, suffix):
    chance = random.Random(0)
    pieces = ["نص", "text", " ", ",", ";", '"', "'", "\n", "\r", "\x1b", "_x000D_", "_x0041", "😀", "\u2028"]
    rows = [
        [
            chance.choice(["007", "NA", "1.50", "#N/A"]),
            *("ب" + "".join(chance.choices(pieces, k=6)) for _ in "ab"),
        ]
        for _ in range(300)
    ]
    write_rows(tmp_path / f"out{suffix}", HEADER, rows)
    with open_rows(tmp_path / f"out{suffix}", texts=2) as written:
        assert (written.header, [row.cells for row in written]) == (HEADER, rows)


CELLS = st.lists(st.sampled_from([*"''=+-@ \t\n\r,;|\"5", "نص", "A1"]), max_size=5).map("".join) | st.text(
    max_size=4
)
FILLED = CELLS.filter(str.strip)


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@settings(max_examples=200)
@given(data=st.data(), width=st.integers(1, 3))
def test_any_cells_survive_two_round_trips(tmp_path_factory, suffix, data, width):
    # Blank rows are skipped. One column with tabs in it is a table of two, unless it has a usual name.
    header = data.draw(st.lists(FILLED, min_size=width, max_size=width))
    row = st.lists(CELLS, min_size=width, max_size=width).filter(lambda cells: "".join(cells).strip())
    rows = data.draw(st.lists(row, max_size=4))
    if width == 1 and "\t" in "".join(cell for [cell] in [header, *rows]):
        header = ["text"]
    path, table = tmp_path_factory.getbasetemp() / f"trip{suffix}", (header, rows)
    for _ in range(2):
        write_rows(path, *table)
        with open_rows(path, ReadOptions(text_columns=["1"], header=True), texts=1) as written:
            table = written.header, [row.cells for row in written]
        assert table == (header, rows)


def test_guarded_cells_are_counted_and_read_back_without_a_flag(tmp_path, caplog):
    rows = [["@ali شكرا", "+962 7 000"], ["'=1", "'quoted'"], ["- بند", "-3"]]
    write_rows(path := tmp_path / "out.csv", ["text", "=x"], rows)
    assert path.read_text("utf-8-sig") == "text,'=x\n'@ali شكرا,'+962 7 000\n''=1,'quoted'\n'- بند,-3\n"
    with open_rows(path, texts=1) as written:
        assert (written.header, [row.cells for row in written]) == (["text", "=x"], rows)
    write_rows(path, ["text"], [["نص"]])
    [notice] = caplog.messages
    assert notice.startswith("5 cells got a leading apostrophe")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    def rows():
        yield ["1", "أ", "ب"]
        raise KeyboardInterrupt

    path = tmp_path / f"out{suffix}"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_rows(path, HEADER, rows())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


def test_a_bad_destination_is_refused_before_any_row(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("kept")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    refusals = {
        **dict.fromkeys(["in.csv", "soft.csv", "hard.csv", "folder.csv/../in.csv"], "is the input"),
        "out.doc": "must end in",
        "missing/out.csv": "no folder",
        "folder.csv": "not a file",
    }
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            write_rows(tmp_path / name, HEADER, unread(), inputs=["owner/data-set", str(source)])
    assert source.read_text() == "kept"


def test_csv_opens_in_excel_and_runs_no_formula(tmp_path):
    cells = ["=1+1", " =A1", "+A1", "-2+3", "@SUM(A1)", "-3", "+1.5", "-1e-3", "-", -2, None, "نص"]
    write_rows(tmp_path / "out.csv", ["=x"], [cells])
    expected = "'=x\n'=1+1,' =A1,'+A1,'-2+3,'@SUM(A1),-3,+1.5,-1e-3,-,-2,,نص\n"
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 + expected.encode()


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    write_rows(tmp_path / "out.xlsx", list("abcde"), [["=1+1", "007", np.float32(4.6), None, 10**17 + 1]])
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells] == ["=1+1", "007", 4.6, None, "100000000000000001"]
    assert cells[0].data_type == "s"


def test_a_cell_too_long_for_a_workbook_is_not_cut(tmp_path):
    with pytest.raises(InputError, match=r"row 2.*32,767"):
        write_rows(tmp_path / "out.xlsx", ["text"], [["ب" * 40_000]])


def test_parquet_types_follow_every_row(tmp_path):
    rows = [[None, 1, 1, 2**60, {}, ["x"]]] * 3000 + [[4.5, 1.5, "x", 0.5, {}, []]]
    write_rows(tmp_path / "out.parquet", list("abcdef"), rows)
    written = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert list(written[0].values()) == [None, 1.0, "1", str(2**60), "{}", ["x"]]
    assert list(written[-1].values()) == [4.5, 1.5, "x", "0.5", "{}", []]


def test_json_keeps_repeated_names_and_is_valid(tmp_path):
    write_rows(tmp_path / "out.jsonl", ["a", "a", "a_2"], [["=1", float("nan"), np.int64(3)]])
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"a": "=1", "a_3": None, "a_2": 3}


def test_stdout_is_utf8_in_any_locale(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr("sys.stdout", stdout)
    write_rows(None, ["text", "similarity"], [["نص", None]])
    assert stdout.buffer.getvalue().decode() == "text,similarity\nنص,\n"


def test_an_added_column_takes_a_free_name():
    assert added_column(["a"], "similarity") == "similarity"
    assert added_column(["Similarity ", "similarity_2"], "similarity") == "similarity_3"
