"""An export is whole, and never costs the user a file."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from modeling_siamesebert import InputError, SiameseBert
from modeling_siamesebert.publishing.folder import export_model


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def add_extra(model, folder):
    (folder / "extra.onnx").write_text("graph")


@pytest.fixture(scope="module")
def other(tiny_folders):
    return SiameseBert(tiny_folders["paper"], dtype="float32")


@pytest.fixture
def earlier(tiny, tmp_path):
    export_model(tiny, tmp_path / "model", [add_extra])
    return tmp_path / "model"


def test_writes_the_whole_repository(cli, tiny, tiny_folder, backbones, pairs, tmp_path):
    folder = tmp_path / "new" / "model"
    assert cli("export", folder, "--model", tiny_folder).status == 0
    files = contents(folder)
    assert {"README.md", "handler.py", "similarity_pipeline.py", "tokenizer.json"} < files.keys()
    assert {Path(name).suffix for name in files} == {".py", ".json", ".safetensors", ".md", ".txt"}
    assert b"\ntransformers" in files["requirements.txt"]
    assert b"siamesebert" not in files["requirements.txt"]
    assert not any(str(backbones["xlmr"].parent).encode() in content for content in files.values())
    assert SiameseBert(folder, dtype="float32").predict(pairs) == pytest.approx(tiny.predict(pairs))


def test_replaces_an_earlier_export_and_keeps_all_else(earlier, other):
    (earlier / "notes.txt").write_text("mine")
    (earlier / "checkpoint-5").mkdir()
    (earlier / "checkpoint-5" / "optimizer.pt").write_text("state")
    export_model(other, earlier)
    files = contents(earlier)
    assert SiameseBert(earlier).config.head == "paper"
    assert (files["notes.txt"], files["checkpoint-5/optimizer.pt"]) == (b"mine", b"state")
    assert "extra.onnx" not in files
    assert not [name for name in files if name.startswith(".")]


def test_fills_the_current_folder_beside_hidden_files(tiny, tmp_path, monkeypatch):
    (tmp_path / ".gitattributes").write_text("mine")
    monkeypatch.chdir(tmp_path)
    export_model(tiny, ".")
    assert Path("config.json").is_file()
    assert Path(".gitattributes").read_text() == "mine"


@pytest.mark.parametrize("name", ["thesis.docx", "README.md", "config.json", "export.json"])
def test_an_unrelated_folder_is_refused(cli, tiny_folder, tmp_path, name):
    (tmp_path / name).write_text("[1]")
    result = cli("export", tmp_path, "--model", tiny_folder)
    assert (result.status, "holds other files" in result.err) == (2, True)
    assert "is a file" in cli("export", tmp_path / name, "--model", tiny_folder).err
    assert contents(tmp_path) == {name: b"[1]"}


def test_an_edited_card_is_not_overwritten(earlier, other):
    (earlier / "README.md").write_text("my own words")
    before = contents(earlier)
    with pytest.raises(InputError, match=r"README\.md is not as an export left it"):
        export_model(other, earlier)
    assert contents(earlier) == before


def test_a_run_is_refreshed_but_never_replaced_by_another_model(earlier, other):
    (earlier / "run.json").write_text("{}")
    before = contents(earlier)
    with pytest.raises(InputError, match="training run"):
        export_model(other, earlier)
    assert contents(earlier) == before
    export_model(SiameseBert(earlier), earlier, repo_id="user/named")
    assert "user/named" in (earlier / "README.md").read_text("utf-8")


def test_a_failure_while_writing_changes_nothing(earlier, other, tmp_path):
    def fail(model, folder):
        raise OSError("disk full")

    before = contents(tmp_path)
    for folder in (earlier, tmp_path / "new"):
        with pytest.raises(OSError, match="disk full"):
            export_model(other, folder, [fail])
    assert contents(tmp_path) == before


def test_an_interruption_at_any_move_changes_nothing(earlier, other, monkeypatch):
    before, replace = contents(earlier), Path.replace
    # The new export has one file fewer.
    for failing in range(0, 2 * len(before) - 1, 4):

        def interrupted(source, target, moves=count(), failing=failing):  # noqa: B008
            if next(moves) == failing:
                raise KeyboardInterrupt
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            export_model(other, earlier)
        assert contents(earlier) == before


def test_a_later_format_is_refused(earlier, tiny):
    (earlier / "export.json").write_text(json.dumps({"format_version": 2, "sha256": {}}))
    with pytest.raises(InputError, match="upgrade"):
        export_model(tiny, earlier)


def test_a_source_folder_s_other_files_stay_behind(cli, tiny_folder, tmp_path):
    source = shutil.copytree(tiny_folder, tmp_path / "source")
    for name in ("training_args.bin", "train.csv", "notes.py"):
        (source / name).write_text("private")
    assert cli("export", tmp_path / "out", "--model", source).status == 0
    assert b"private" not in contents(tmp_path / "out").values()
