"""Saving costs the user no file and no value, whether it succeeds, fails or is killed."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import torch
import transformers as tf
from conftest import SAMPLE, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from modeling_siamesebert import InputError, SearchIndex, SiameseBert, from_backbone
from modeling_siamesebert.publishing.folder import export_model
from modeling_siamesebert.storage import staged_file, staged_folder

TEXTS = [row[0] for row in SAMPLE[:3]]


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def train(model):
    for parameter in model.model.head.parameters():
        parameter.data += 0.05
    return model


def holds(folder, model):
    return SiameseBert(folder).signature().matches(model.signature())


def add_onnx(model, folder):
    (folder / "model.onnx").write_text("graph")


@pytest.fixture
def model(tiny_folder):
    return SiameseBert(tiny_folder, dtype="float32")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parent / "format1/stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_another_model_is_replaced_only_on_request(model, tiny_folders, tmp_path):
    export_model(SiameseBert(tiny_folders["paper"]), tmp_path, [add_onnx])
    (tmp_path / "notes.py").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"another model.*overwrite=True"):
        model.save_pretrained(tmp_path)
    assert contents(tmp_path) == before
    model.save_pretrained(tmp_path, overwrite=True)
    assert contents(tmp_path).keys() == contents(tiny_folders["xlmr"]).keys() | {"notes.py"}
    assert holds(tmp_path, model)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "modeling_siamesebert.py"])
def test_a_user_s_file_is_replaced_only_on_request(model, tmp_path, name):
    mine = {"README.md": b"---\ntitle: mine", "model.onnx": b"mine", name: b"[1]"}
    for file, content in mine.items():
        (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=name):
        model.save_pretrained(tmp_path)
    assert contents(tmp_path) == mine
    model.save_pretrained(tmp_path, overwrite=True)
    assert holds(tmp_path, model)
    assert contents(tmp_path).items() > mine.items() - {(name, b"[1]")}


def test_overwriting_removes_the_old_code_and_sets_a_written_card_aside(model, tiny_folder, tmp_path):
    shutil.copytree(tiny_folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "retired.py").write_text("")
    with (tmp_path / "modeling_siamesebert.py").open("a") as code:
        code.write("from .retired import head\n")
    (tmp_path / "README.md").write_text("---\nmy card")
    train(model).save_pretrained(tmp_path, overwrite=True)
    assert contents(tmp_path).keys() == contents(tiny_folder).keys() | {"README.replaced-1.md"}
    assert (tmp_path / "README.replaced-1.md").read_text() == "---\nmy card"


def test_a_model_is_saved_again_until_another_takes_its_place(model, tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "work").mkdir()
    (folder / "README.md").write_text("mine")
    model.save_pretrained("~/work")
    SiameseBert(tiny_folder).save_pretrained(folder)  # The same model, as when a script runs twice.
    model.save_pretrained(folder)
    SiameseBert.from_model(train(model).model, model.tokenizer).save_pretrained("work")
    assert holds(folder, model)
    assert (os.listdir(), (folder / "README.md").read_text()) == (["work"], "mine")  # noqa: PTH208

    train(other := SiameseBert(folder)).save_pretrained(folder)
    with pytest.raises(InputError, match="another model"):
        model.save_pretrained(folder)
    assert holds(folder, other)


@pytest.mark.parametrize("name", ["aligned", "export", "finished"])
def test_a_model_goes_back_to_a_folder_of_the_first_release(released, tiny, tmp_path, name):
    folder = shutil.copytree(released / name, tmp_path / name)
    (folder / "model.onnx").write_text("mine")
    before = contents(folder)
    (model := train(SiameseBert(folder))).save_pretrained(folder)
    after = contents(folder)
    assert holds(folder, model)
    assert "README.md" not in after
    for kept in ("handler.py", "requirements.txt", "run.json", "model.onnx"):
        assert after.get(kept) == before.get(kept)
    with pytest.raises(InputError):
        export_model(tiny, folder)
    assert contents(folder) == after


def test_an_export_stays_one_when_its_model_is_saved_back(model, tmp_path):
    export_model(model, tmp_path, [add_onnx])
    before = contents(tmp_path)
    model.save_pretrained(tmp_path)
    assert contents(tmp_path) == before
    train(model).save_pretrained(tmp_path)
    assert before.keys() - contents(tmp_path).keys() == {"README.md", "model.onnx"}
    export_model(model, tmp_path)
    assert contents(tmp_path).keys() == before.keys() - {"model.onnx"}


@pytest.mark.parametrize("head", ["aligned", "paper"])
def test_loading_and_saving_a_model_leaves_it_the_same_model(backbones, tmp_path, head):
    built = SiameseBert.from_model(*from_backbone(backbones["xlmr"], head=head))
    export_model(built, tmp_path, [add_onnx])
    before = contents(tmp_path).keys()
    SiameseBert(tmp_path).save_pretrained(tmp_path)
    built.save_pretrained(tmp_path)
    assert contents(tmp_path).keys() == before


def killed(work, after_moves):
    """Runs `work` in a child that dies before a given move, and says whether it got that far."""
    if (child := os.fork()) == 0:
        moves, replace = count(), Path.replace

        def move(source, target):
            if next(moves) == after_moves:
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(source, target)

        Path.replace = move
        try:
            work()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def test_a_kill_at_any_move_is_undone_by_the_next_write(tmp_path):
    def write(names, text):
        with staged_folder(tmp_path, lambda _: ["gone"]) as staging:
            for name in names:
                (staging / name).write_text(text)

    write(["config.json", "weights", "gone"], "old")
    before = contents(tmp_path)
    for moves in range(6):
        assert killed(lambda: write(["config.json", "weights", "added"], "new"), moves)
        assert (tmp_path / "config.json").exists() == (moves == 0)
        with staged_file(tmp_path / "other") as draft:
            draft.write_text("")
        assert contents(tmp_path) == before | {"other": b""}


@pytest.mark.parametrize("write", [export_model, SiameseBert.save_pretrained])
def test_a_killed_save_loses_no_model(model, tiny, tmp_path, write):
    write(model, tmp_path)
    before = contents(tmp_path)
    train(model)
    assert killed(lambda: write(model, tmp_path), len(before) + 2)
    assert holds(tmp_path, tiny)
    assert contents(tmp_path) == before
    assert killed(lambda: write(model, tmp_path), len(before))
    write(model, tmp_path)
    assert (holds(tmp_path, model), contents(tmp_path).keys()) == (True, before.keys())


def test_a_live_writer_s_draft_is_left_alone(tmp_path):
    with staged_file(tmp_path / "slow") as slow:
        slow.write_text("slow")
        with staged_folder(tmp_path) as quick:
            (quick / "quick").write_text("quick")
    assert contents(tmp_path) == {"slow": b"slow", "quick": b"quick"}


def test_new_files_follow_the_umask_and_replaced_ones_keep_their_mode(model, tmp_path):
    index, umask = SearchIndex(model, TEXTS), os.umask(0o027)
    try:
        index.save(tmp_path / "index")
        model.save_pretrained(tmp_path)
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o640}
    (tmp_path / "index").chmod(0o600)
    index.save(tmp_path / "index")
    assert (tmp_path / "index").stat().st_mode & 0o777 == 0o600


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("size", [100, 30_000])
def test_a_full_disk_leaves_the_saved_model(model, tmp_path, size):
    model.save_pretrained(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(OSError, match=f"no room to write {tmp_path} "), room_for(size):
        train(model).save_pretrained(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["export new", "search in.csv --save-index new"])
def test_a_full_disk_is_one_line(cli, tiny_folder, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    source = write_csv(tmp_path / "in.csv", [["text"], *([row[0]] for row in SAMPLE)])
    with room_for(30_000):
        result = cli(*command.split(), "--model", tiny_folder)
    assert (result.status, "no room to write new " in result.err.splitlines()[-1]) == (2, True)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("checkpoints", ["no", "epoch"])
def test_training_on_a_full_disk_is_one_line_and_runs_again(cli, tiny_folder, tmp_path, checkpoints):
    source = write_csv(tmp_path / "in.csv", [["sentence1", "sentence2", "score"], *SAMPLE[:30]])
    command = ["train", "--train_file", source, "--model", tiny_folder, "--output_dir", tmp_path / "run"]
    command += ["--num_train_epochs", 1, "--save_strategy", checkpoints]
    with room_for(30_000):
        result = cli(*command)
    assert (result.status, f"no room to write {tmp_path / 'run'} " in result.err) == (2, True), result.err
    assert cli(*command).status == 0


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".csv", ".jsonl"])
def test_a_table_on_a_full_disk_prints_no_traceback_even_at_exit(tmp_path, suffix):
    code = f"""
import gc, pathlib, resource
from modeling_siamesebert.data.writing import write_rows
for rows in (60, 250, 5000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (300 if rows > 60 or "{suffix}" != ".xlsx" else 4500, -1))
    try:
        write_rows(pathlib.Path("out{suffix}"), ["a"], [[row * 1001] for row in range(rows)])
    except OSError as error:
        print(error.strerror)
    gc.collect()
"""
    result = subprocess.run([sys.executable, "-Bc", code], cwd=tmp_path, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (f"no room to write out{suffix} (File too large)\n" * 3, "")
    assert contents(tmp_path) == {}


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


@pytest.mark.parametrize("head", ["aligned", "paper"])
def test_a_repeated_line_in_vocab_txt_gives_no_two_tokens_one_id(tmp_path, head, capfd):
    lines = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "قط", "قط", "قط", "كلب", "بيت", "باب"]
    size = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    tf.BertModel(tf.BertConfig(vocab_size=len(lines), **size)).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    built = SiameseBert.from_model(*from_backbone(tmp_path, head=head))
    built.save_pretrained(tmp_path / "saved")
    loaded, pairs = SiameseBert(tmp_path / "saved", dtype="float32"), [("قط باب", "بيت ! 🫸"), ("باب", "#")]
    for model in (built, loaded):
        ids = sorted(model.tokenizer.get_vocab().values())
        assert (ids, model.config.known_tokens) == (list(range(len(ids))), len(lines))
        assert model.tokenizer("قط كلب بيت باب")["input_ids"] == [2, 7, 8, 9, 10, 3]
    assert loaded.predict(pairs) == pytest.approx(built.predict(pairs))
    assert capfd.readouterr().out == ""


def test_a_named_index_of_a_dataframe_is_a_column_too(tiny):
    rows = pd.DataFrame({"id": [7], "note": ["x"]}).set_index("id")
    assert SearchIndex(tiny, ["نص"], rows).search("نص")[0]["row"] == {"id": 7, "note": "x"}
