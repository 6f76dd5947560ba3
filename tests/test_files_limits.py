"""Memory does not grow with the number of rows or with an oversized cell."""

import tracemalloc
import zipfile

import pytest
from openpyxl.xml.constants import SHARED_STRINGS

from modeling_siamesebert.data.reading import open_rows
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.errors import InputError

HEADER = ["sentence1", "sentence2"]
MEGABYTE = 1 << 20


def peak_memory(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def texts_of(path):
    with open_rows(path, texts=2) as rows:
        return [row.texts for row in rows]


def save_as_excel_does(path, rows):
    """Excel keeps texts in a list apart from the sheet, and has no trouble with a cell that openpyxl cuts."""
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    texts = "".join(f"<si><t>{text}</t></si>" for row in rows for text in row)
    cell = '<c t="s"><v>{}</v></c>'.format
    sheet = "".join(f'<row ht="20">{cell(2 * row)}{cell(2 * row + 1)}</row>' for row in range(len(rows)))
    write_rows(path, HEADER, [])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/sharedStrings.xml"] = f"<sst {namespace}>{texts}</sst>"
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {namespace}><sheetData>{sheet}</sheetData></worksheet>"
    entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(b"</Types>", entry.encode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def save(path, rows):
    if path.stem == "excel":
        save_as_excel_does(path, [HEADER, *rows])
    else:
        write_rows(path, HEADER, rows)


@pytest.mark.parametrize(
    ("name", "few"),
    [("a.csv", 300), ("a.tsv", 300), ("a.jsonl", 300), ("a.parquet", 4200), ("excel.xlsx", 300)],
)
def test_copying_takes_no_more_memory_for_more_rows(tmp_path, name, few):
    source, copy = tmp_path / name, tmp_path / f"copy-{name}"

    def copy_rows():
        with open_rows(source, texts=2) as rows:
            write_rows(copy, rows.header, (row.cells for row in rows))

    peaks = []
    for count in (few, few + 2000):
        pairs = [(f"{number} {'طويلة' * 200}", "جملة قصيرة") for number in range(count)]
        save(source, pairs)
        peaks.append(peak_memory(copy_rows))
    assert texts_of(copy) == pairs
    # Holding the added rows would take 4 MB.
    assert peaks[1] - peaks[0] < 2 * MEGABYTE


@pytest.mark.parametrize(
    ("name", "piece"),
    [
        ("a.csv", "word "),
        ("a.csv", "word " * 99 + "\n"),
        ("a.tsv", "word " * 99 + "\n"),
        ("a.jsonl", "word "),
        ("excel.xlsx", "word "),
    ],
    ids=["csv", "csv-lines", "tsv-lines", "jsonl", "xlsx"],
)
def test_a_50_megabyte_cell_is_refused_without_being_held(tmp_path, name, piece):
    save(tmp_path / name, [["a b\nc", "c d"], ["e f", piece * (50 * MEGABYTE // len(piece))]])

    def read():
        with pytest.raises(InputError, match=f"row {2 if 'jsonl' in name else 3}: too long.*200,000"):
            texts_of(tmp_path / name)

    assert peak_memory(read) < 30 * MEGABYTE


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.parquet", "excel.xlsx"])
def test_the_cell_limit_is_exact(tmp_path, name):
    save(tmp_path / name, [["a b", "ب" * 200_000]])
    assert texts_of(tmp_path / name) == [("a b", "ب" * 200_000)]
    save(tmp_path / name, [["a b", "ب" * 200_001]])
    with pytest.raises(InputError, match="too long"):
        texts_of(tmp_path / name)
