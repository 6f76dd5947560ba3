"""Training the encoder on texts without scores, and shipping the change."""

import json

import numpy as np
import pytest
import torch
from conftest import ROOT, SAMPLE, launch_two_ranks
from safetensors.torch import load_file
from transformers import Trainer

from modeling_siamesebert import SiameseBert, from_backbone
from modeling_siamesebert.data.corpora.groups import GROUPS, Group, NamedGroups
from modeling_siamesebert.inference.trained_part import load_trained_part
from modeling_siamesebert.training.corpora import load_run_data
from modeling_siamesebert.training.recipe import parse_settings

TEXTS = [row[0] for row in SAMPLE[:24]]
OTHERS = [" ".join(row[0].split()[:2]) for row in SAMPLE[40:64]]
FLAGS = ["--encoder", "tuned", "--dropout", 0, "--learning_rate", 3e-3, "--dev_fraction", 0.05]


@pytest.fixture(autouse=True)
def toy_data(tmp_path, monkeypatch):
    """A random encoder sees nothing common to a text and its "translation", or to the texts of a group."""
    monkeypatch.chdir(tmp_path)
    for name, groups in {
        "toy-translations": [Group((text,), other) for text, other in zip(TEXTS, OTHERS, strict=True)],
        "toy-groups": [Group(tuple(TEXTS[start : start + 3])) for start in range(0, 24, 3)],
    }.items():
        monkeypatch.setitem(GROUPS, name, NamedGroups(lambda _, groups=groups: groups, "Toy's maker", "CC0"))
    monkeypatch.setattr("modeling_siamesebert.training.corpora.sentence_keys", lambda _: set())


@pytest.fixture
def train(cli, backbones):
    def run(*flags, folder="out"):
        command = ["train", "--backbone", backbones["xlmr"], *FLAGS, "--output_dir", folder]
        result = cli(*command, "--num_train_epochs", 1, "--per_device_train_batch_size", 4, *flags)
        assert result.status == 0, result.err
        return SiameseBert(folder, dtype="float32")

    return run


def vectors(model, texts):
    ids, states = model.scorer.encode(model.reader.read(texts, str))
    return torch.nn.functional.normalize((states * (ids != model.config.pad_token_id)[..., None]).sum(1))


def test_a_text_is_drawn_to_its_translation_and_the_card_credits_the_data(train, tiny, tmp_path):
    def found(model):
        return ((vectors(model, TEXTS) @ vectors(tiny, OTHERS).T).argmax(1) == torch.arange(24)).sum()

    assert (
        found(tiny)
        < 6
        < 12
        < found(
            train(
                "--translation_data", "toy-translations*40", "--num_train_epochs", 4, "--save_strategy", "no"
            )
        )
    )
    card = (tmp_path / "out/README.md").read_text("utf-8")
    assert "Drawn to their English translations: `toy-translations`." in card
    assert "| `toy-translations` | Toy's maker | CC0 |" in card


def test_a_group_is_drawn_together(train, tiny):
    def found(model):
        cosines = (vectors(model, TEXTS) @ vectors(model, TEXTS).T).fill_diagonal_(-1)
        return (cosines.argmax(1) // 3 == torch.arange(24) // 3).sum()

    assert found(tiny) < 12 < 20 < found(train("--group_data", "toy-groups*40"))


def test_anchors_keep_their_vectors(train, tiny):
    free, held = train(), train("--anchor_data", "toy-groups*20", folder="held")
    drift = [1 - (vectors(model, TEXTS) * vectors(tiny, TEXTS)).sum(1).mean() for model in (free, held)]
    assert drift[1] < drift[0] / 2


def test_kept_layers_learn_to_copy_the_whole_encoder(cli, tiny, tiny_folder):
    def distance(*flags):
        flags = ["--model", tiny_folder, "--keep_layers", 1, *FLAGS, "--num_train_epochs", 2, *flags]
        result = cli("train", *flags, "--output_dir", "out", "--overwrite_output_dir")
        assert result.status == 0, result.err
        student = SiameseBert("out", dtype="float32")
        assert len(student.model.encoder.encoder.layer) == 1
        (ids, ours), (_, theirs) = (m.scorer.encode(m.reader.read(TEXTS, str)) for m in (student, tiny))
        return 1 - torch.cosine_similarity(ours, theirs, dim=2)[ids != tiny.config.pad_token_id].mean()

    assert distance("--teacher_data", "toy-groups*30", "sample*3") < distance() / 2
    for wrong in ([2], [1, 0], [-1]):
        flags = ["--model", tiny_folder, "--keep_layers", *wrong]
        assert "rising numbers from 0 to 1" in cli("train", *flags).err


def test_a_shipped_model_cut_again_loads_and_names_the_backbones_layers(cli):
    flags = ["--model", "fast", "--keep_layers", 1, 5, "--max_steps", 1, "--save_strategy", "no"]
    assert cli("train", *flags, "--output_dir", "out").status == 0
    assert SiameseBert("out").config.provenance["backbone_layers"] == [2, 11]


def test_groups_of_one_text_are_refused(cli, tiny_folder):
    result = cli("train", "--model", tiny_folder, *FLAGS, "--group_data", "toy-translations")
    assert "cannot be group_data" in result.err


def test_no_dev_sentence_is_a_lesson(monkeypatch):
    monkeypatch.undo()
    groups = [Group((row[0] + "!", row[1])) for row in SAMPLE]
    monkeypatch.setitem(GROUPS, "toy", NamedGroups(lambda _: groups, "", ""))
    data = load_run_data(parse_settings(["--encoder", "tuned", "--group_data", "toy"]))
    taught = {text.removesuffix("!") for group in data.unscored[0].groups for text in group.texts}
    assert taught == {text for pair in data.train[0].texts for text in pair}


def test_a_run_with_lessons_resumes_to_the_same_weights(train, cli, monkeypatch):
    flags = ["--translation_data", "toy-translations", "--group_data", "toy-groups*2", "--save_steps", 16]
    flags += ["--misspell", 0.5]
    unbroken = train(*flags, folder="unbroken").model.state_dict()
    step = Trainer.training_step

    def interrupted(trainer, *arguments):
        if trainer.state.global_step == 20:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    with monkeypatch.context() as patch, pytest.raises(AssertionError):
        patch.setattr(Trainer, "training_step", interrupted)
        train(*flags)
    torch.testing.assert_close(train(*flags).model.state_dict(), unbroken, atol=0, rtol=0)


def test_two_ranks_and_accumulation_match_one_process(train, backbones):
    flags = ["--translation_data", "written-translations*0.02", "--anchor_data", "sample*0.3"]
    flags += ["--optim", "sgd", "--max_steps", 6, "--max_grad_norm", 0, "--learning_rate", 1e-3]
    one = train(*flags, "--per_device_train_batch_size", 8).model.state_dict()
    train(*flags, "--gradient_accumulation_steps", 2, folder="accumulated")
    flags += ["--per_device_train_batch_size", 4, "--output_dir", "two"]
    launch_two_ranks(ROOT / "train.py", "--backbone", backbones["xlmr"], *FLAGS, *flags)
    for other in ("two", "accumulated"):
        torch.testing.assert_close(SiameseBert(other).model.state_dict(), one, atol=1e-5, rtol=0)


def test_the_trained_part_gives_the_model_that_was_measured(train, backbones, tmp_path, monkeypatch, pairs):
    trained = train("--tune_embeddings", "--trained_part_dir", "part")
    settings = json.loads((tmp_path / "part/settings.json").read_text())
    settings["provenance"] |= {"backbone": str(backbones["xlmr"]), "backbone_revision": None}
    (tmp_path / "part/settings.json").write_text(json.dumps(settings))
    monkeypatch.setattr(
        "modeling_siamesebert.inference.trained_part.hf_hub_download",
        lambda folder, name, **_: f"{folder}/{name}",
    )
    shipped = SiameseBert.from_model(*load_trained_part(tmp_path / "part"))
    torch.testing.assert_close(shipped.model.encoder.state_dict(), trained.model.encoder.state_dict())
    np.testing.assert_allclose(shipped.predict(pairs), trained.predict(pairs), atol=1e-5)
    assert not torch.equal(
        vectors(shipped, TEXTS), vectors(SiameseBert.from_model(*from_backbone(backbones["xlmr"])), TEXTS)
    )

    unrounded = train("--tune_embeddings", folder="unrounded")
    np.testing.assert_allclose(shipped.predict(pairs), unrounded.predict(pairs), atol=0.15)
    rows = load_file("part/trained.safetensors")["encoder.embeddings.word_embeddings.weight:rows"]
    assert 0 < len(rows) < trained.config.known_tokens
