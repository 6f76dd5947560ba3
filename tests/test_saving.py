"""Saving a model never costs the user another one, or a file of their own."""

import os
import shutil

import pytest
import transformers as tf
from stored import add_onnx, contents, holds, train

from modeling_siamesebert import InputError, SiameseBert, from_backbone
from modeling_siamesebert.publishing.folder import export_model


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
