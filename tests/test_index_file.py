"""A saved index gives back its rows as they were, and knows the model that made it."""

import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import SAMPLE
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from stored import contents, train

from modeling_siamesebert import InputError, SearchIndex, SiameseBert

TEXTS = [row[0] for row in SAMPLE[:3]]


def reopened(model, folder, rows):
    SearchIndex(model, TEXTS[: len(rows)], rows).save(folder / "index")
    return SearchIndex.load(folder / "index", model).rows


def test_row_values_keep_their_types(tiny, tmp_path):
    cairo = ZoneInfo("Africa/Cairo")
    values = [
        *(
            np.int64(7),
            np.False_,
            np.float32(4.6),
            np.float64("nan"),
            np.str_("نص"),
            np.datetime64("NaT", "s"),
        ),
        *(True, None, float("nan"), -0.0, 2**80, Decimal("1.10"), b"\xff", (1, (2,)), {3}, 1j, Path("a/b")),
        *(date(2024, 2, 29), time(1, 2, tzinfo=cairo), datetime(2024, 1, 1, tzinfo=UTC), timedelta(-1, 0, 5)),
        *(datetime(2024, 10, 31, 23, 30, tzinfo=cairo, fold=1), pd.NaT, pd.NA, pd.Timedelta(1)),
        *(pd.Timestamp("2024-01-01 00:00:00.000000001", tz=cairo), pd.Timestamp("1200-01-01")),
        *(np.arange(2000).reshape(2, -1).T, np.array(["a", None, [1]], object), np.zeros(1, "i2,f4")),
        {1: {"tuple": [np.uint8(1)]}, (1, 2): None, "1": ""},
    ]
    row = dict(enumerate(values))
    with np.printoptions(threshold=10_000):
        assert repr(reopened(tiny, tmp_path, [row])) == repr([row])


keys = st.one_of(st.none(), st.booleans(), st.integers(), st.text(), st.binary(), st.dates())
leaves = keys | st.floats() | st.decimals() | st.datetimes() | st.times() | st.timedeltas() | st.uuids()
leaves |= arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_side=2))
nested = st.recursive(leaves, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(keys, inner))


@settings(max_examples=40)
@given(row=st.dictionaries(keys, nested, max_size=3))
def test_any_row_comes_back_as_it_was(tiny, tmp_path_factory, row):
    assert repr(reopened(tiny, tmp_path_factory.mktemp("rows"), [row])) == repr([row])


@pytest.mark.parametrize("value", [object(), [len], np.ma.masked_array([1], [True]), pd.Series([1])])
def test_a_value_that_cannot_be_kept_is_named(tiny, tmp_path, value):
    with pytest.raises(InputError, match=r"rows\[1\]\['extra'\] cannot be saved"):
        reopened(tiny, tmp_path, [{}, {"id": 1, "extra": value}])
    assert contents(tmp_path) == {}


def test_rows_may_be_a_data_frame(tiny, tmp_path):
    frame = pd.DataFrame({"id": [2**60 + 1, 2], "price": [0.5, 1], 3: pd.array([None, 1])}, index=[9, 4])
    assert reopened(tiny, tmp_path, frame) == [
        {"id": 2**60 + 1, "price": 0.5, 3: pd.NA},
        {"id": 2, "price": 1.0, 3: 1},
    ]
    with pytest.raises(InputError, match="two columns named 'id'"):
        SearchIndex(tiny, TEXTS[:2], frame[["id", "id"]])
    with pytest.raises(InputError, match="a dict for each text"):
        SearchIndex(tiny, TEXTS, [1, 2, 3])


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_an_index_of_a_table_with_dates_answers_as_the_table_does(cli, tiny_folder, tmp_path, suffix):
    frame = pd.DataFrame({"text": TEXTS, "day": pd.to_datetime(["2024-02-29", None, "2020-01-01"])})
    corpus, index = tmp_path / f"faq{suffix}", tmp_path / "index"
    (frame.to_excel if suffix == ".xlsx" else frame.to_parquet)(corpus, index=False)
    first = cli("search", TEXTS[0], corpus, "--save-index", index, "--model", tiny_folder)
    assert "2024-02-29" in first.out
    assert cli("search", TEXTS[0], index, "--model", tiny_folder).out == first.out


def test_the_command_shows_rows_that_were_made_in_python(cli, tiny, tiny_folder, tmp_path):
    reopened(tiny, tmp_path, [{0: np.arange(2000), "a": pd.NA, "b": np.False_}])
    cli("search", TEXTS[0], tmp_path / "index", "--output", tmp_path / "o.jsonl", "--model", tiny_folder)
    row = json.loads((tmp_path / "o.jsonl").read_text())
    assert (row["0"], row["a"], row["b"]) == (list(range(2000)), None, False)
    assert row["text"] == TEXTS[0]


def test_the_default_model_encodes_an_earlier_default_s_index_again(released, tmp_path, monkeypatch, caplog):
    from modeling_siamesebert.inference import siamesebert

    def default(name):
        with monkeypatch.context() as patch:
            patch.setattr(siamesebert, "load", lambda *_, load=siamesebert.load: load(released / name))
            return SiameseBert(dtype="float32")

    def moved(name, change):
        tensors = load_file(released / "default.index")
        tensors["model"][-100:-99] += change
        with safe_open(released / "default.index", "pt") as file:
            save_file(tensors, tmp_path / name, file.metadata())
        return tmp_path / name

    earlier, later = default("aligned"), default("paper")
    index = SearchIndex(earlier, TEXTS, [{"id": np.int8(place)} for place in range(3)])
    train(earlier)
    index.save(tmp_path / "default")
    SearchIndex(earlier, TEXTS).save(tmp_path / "trained")

    opened = SearchIndex.load(tmp_path / "default", later)
    assert opened.search(TEXTS[1]) == SearchIndex(later, TEXTS, index.rows).search(TEXTS[1])
    first = SearchIndex.load(moved("rounded", 5e-7), later)
    stored = json.loads((released / "expected.json").read_bytes())["default.index"]
    assert all(
        (first.texts[m["corpus_id"]], first.rows[m["corpus_id"]]) == (m["text"], m["row"]) for m in stored
    )
    first.save(tmp_path / "again")
    assert SearchIndex.load(tmp_path / "again", later).rows == first.rows
    assert caplog.text.count("earlier default model") == 2

    refused = [
        (path, later) for path in (tmp_path / "trained", moved("tuned", 1e-4), released / "aligned.index")
    ]
    refused += [(tmp_path / "default", other) for other in (earlier, SiameseBert(released / "paper"))]
    for path, model in refused:
        with pytest.raises(InputError, match="different model"):
            SearchIndex.load(path, model)


def test_one_changed_byte_of_a_word_list_makes_a_different_model(model, tmp_path):
    model.model.head.register_buffer("listed", torch.zeros(10_000, dtype=torch.uint8))
    assert reopened(model, tmp_path, [{}]) == [{}]
    model.model.head.listed[4321] = 1
    with pytest.raises(InputError, match="different model"):
        SearchIndex.load(tmp_path / "index", model)


def test_an_index_cut_at_any_length_is_never_searched(cli, tiny, tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("modeling_siamesebert.cli.search.load_model", lambda _: tiny)
    reopened(tiny, tmp_path, [{}])
    whole, cut = (tmp_path / "index").read_bytes(), tmp_path / "cut.txt"
    for length in [*range(100), *range(100, len(whole), 499), len(whole) - 1]:
        cut.write_bytes(whole[:length])
        result = cli("search", TEXTS[0], cut)
        assert (result.status, ("damaged" if length else "empty") in result.err) == (2, True), length
    assert "is an index" in cli("search", "--queries", cut, tmp_path / "index").err


@pytest.mark.parametrize("flag", ["--output", "--queries"])
def test_the_index_needs_a_file_of_its_own(cli, tmp_path, monkeypatch, flag):
    monkeypatch.chdir(tmp_path)
    result = cli("search", "faq.csv", "--save-index", tmp_path / "same.csv", flag, "./same.csv")
    assert (result.status, f"--save-index and {flag} need different files" in result.err) == (2, True)


def test_a_named_index_of_a_dataframe_is_a_column_too(tiny):
    rows = pd.DataFrame({"id": [7], "note": ["x"]}).set_index("id")
    assert SearchIndex(tiny, ["نص"], rows).search("نص")[0]["row"] == {"id": 7, "note": "x"}
