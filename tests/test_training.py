"""Training through the command line, on tiny backbones."""

import json
import os
import signal
import subprocess
import sys

import pytest
import torch
import yaml
from conftest import ROOT, SAMPLE, launch_two_ranks, write_csv
from safetensors.torch import load_file
from transformers import Trainer

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.training.corpora import load_run_data
from modeling_siamesebert.training.discretization import fit_levels
from modeling_siamesebert.training.examples import Examples
from modeling_siamesebert.training.recipe import parse_settings, recipe_names
from modeling_siamesebert.training.wiring import training_arguments

HEADER = ["sentence1", "sentence2", "score"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def train(cli, backbones):
    def run(*flags, start=("--backbone", backbones["bert"])):
        result = cli("train", *start, "--num_train_epochs", 2, *flags)
        assert result.status == 0, result.err
        return result

    return run


def weights(folder):
    return load_file(f"{folder}/model.safetensors")


def changed(a, b):
    return {name for name, value in weights(a).items() if not torch.equal(value, weights(b)[name])}


def test_quickstart_says_that_it_is_a_sample_and_never_overwrites(train, tmp_path):
    output = train().out
    assert "sample" in output
    assert "accelerate launch train.py --recipe default" in output
    assert not list(tmp_path.glob("runs/quickstart/checkpoint*"))
    assert SiameseBert("runs/quickstart").config.level_values == [0, 1, 2, 3, 4, 5]
    train()
    train("--seed", 1)
    assert not changed("runs/quickstart", "runs/quickstart-2")
    assert changed("runs/quickstart", "runs/quickstart-3")


@pytest.mark.parametrize("encoder", ["frozen", "adapters", "tuned"])
def test_what_learns(train, tiny_folders, encoder):
    train("--encoder", encoder, "--anchor", "--output_dir", "out")
    moved = changed("out", tiny_folders["bert"])
    assert "head.log_shares" in moved
    assert ("encoder.encoder.layer.0.output.dense.weight" in moved) == (encoder != "frozen")
    assert ("encoder.encoder.layer.0.output.LayerNorm.weight" in moved) == (encoder == "tuned")


def test_a_frozen_encoder_reads_each_text_once_whatever_the_epochs(train, monkeypatch):
    from modeling_siamesebert import SiameseBertForPairClassification
    from modeling_siamesebert.inference.scorer import Scorer

    seen, encode = [], Scorer.encode
    monkeypatch.setattr(Scorer, "encode", lambda self, texts: seen.extend(texts) or encode(self, texts))
    in_training, original = [], SiameseBertForPairClassification.encode
    monkeypatch.setattr(
        SiameseBertForPairClassification,
        "encode",
        lambda m, ids: in_training.append(m.training) or original(m, ids),
    )
    train("--num_train_epochs", 3)
    assert 400 <= len(set(seen)) < len(seen) < 400 + 4 * 80, (
        "only the dev texts are read again, to report on them"
    )
    assert not any(in_training)


def test_paper_head_fits_its_classes_on_training_alone_and_can_learn_them(train):
    flags = ["--head", "paper", "--encoder", "tuned", "--dropout", "0", "--learning_rate", "3e-3"]
    flags += ["--num_train_epochs", "25", "--save_strategy", "no", "--output_dir", "out"]
    train(*flags)
    (corpus,) = load_run_data(parse_settings(flags)).train
    model = SiameseBert("out")
    assert model.config.level_values == fit_levels(corpus.scores).values
    assert model.config.level_values != fit_levels([float(row[2]) for row in SAMPLE]).values
    assert abs(model.predict(corpus.texts) - corpus.scores).mean() < 0.6


def test_fine_tuning_a_file_keeps_the_start_if_training_hurts(train, tiny, tiny_folder, tmp_path):
    scores = tiny.predict([row[:2] for row in SAMPLE])
    rows = [[*row[:2], score] for row, score in zip(SAMPLE, scores, strict=True)]
    source = write_csv(tmp_path / "private-name.csv", [HEADER, *rows])
    flags = ["--train_file", source, "--scale", "0-5", "--learning_rate", 0.05, "--output_dir", "out"]
    output = train(*flags, start=("--model", tiny_folder)).out
    assert "1.000 before training" in output
    assert "starting model is kept" in output
    assert not changed("out", tiny_folder)
    assert not any(b"private-name" in file.read_bytes() for file in (tmp_path / "out").iterdir())


def test_binary_labels_leave_a_threshold(train, cli, tiny_folder, tmp_path):
    rows = [[a, a + " نعم" if index % 2 else b, index % 2] for index, (a, b, _) in enumerate(SAMPLE)]
    source = write_csv(tmp_path / "pairs.csv", [HEADER, *rows])
    assert (
        "Dev ROC-AUC"
        in train("--train_file", source, "--output_dir", "out", start=("--model", tiny_folder)).out
    )
    assert 0 < SiameseBert("out").config.threshold < 5
    assert float(cli("evaluate", source, "--model", "out").out.split("F1")[1].split()[0]) > 0.9


def test_two_stages_and_dialect_corpora(train, shared):
    flags = ["--recipe", "default", "--data_dir", shared / "data", "--max_steps", 3, "--cpu_bf16", "false"]
    train(*flags, "--first_stage", "default-adapters", "--output_dir", "out", "--trained_part_dir", "part")
    config = SiameseBert("out").config
    assert [run["recipe"] for run in config.provenance["training"]] == ["default-adapters", "default"]
    assert (config.adapter_rank, config.without) == (0, [])
    assert any(
        value.any() for name, value in load_file("part/trained.safetensors").items() if "adapter_up" in name
    )


def test_stages_nest_and_differ_in_precision(cli, backbones, tmp_path):
    common = "train_data: [sample]\nmax_steps: 2\nencoder: tuned\n"
    (tmp_path / "one.yaml").write_text(f"{common}backbone: {backbones['bert']}\nbf16: true")
    (tmp_path / "two.yaml").write_text(f"{common}first_stage: one.yaml\nreset_head: true")
    (tmp_path / "three.yaml").write_text(f"{common}first_stage: two.yaml\nreset_head: true\nbf16: true")
    result = cli("train", "--recipe", "three.yaml", "--output_dir", "out")
    assert result.status == 0, result.err
    runs = SiameseBert("out").config.provenance["training"]
    assert [run["hyperparameters"]["precision"] for run in runs] == ["bfloat16", "float32", "bfloat16"]


def test_a_misspelt_text_is_anchored_to_its_right_spelling(tiny):
    corpus = load_corpus("sample").select(range(8))
    examples = Examples(tiny)
    rows = examples.training_dataset([corpus], [1], batch=1, misspelt=1).to_list()
    examples.cache_anchors(tiny)
    batch = examples(rows)
    ids, states = tiny.scorer.encode(tiny.reader.read([text for pair in corpus.texts for text in pair], str))
    right = torch.nn.functional.normalize((states * (ids != tiny.config.pad_token_id)[..., None]).sum(1))
    closest = (batch["anchors"] @ right.T).max(1)
    assert closest.values.min() > 0.9999
    assert sorted(closest.indices.tolist()) == list(range(16))
    assert not set("أإة") & set(tiny.tokenizer.decode(batch["input_ids"].flatten()))


def test_a_folder_is_not_overwritten_by_accident(train, cli, backbones, tmp_path):
    train("--output_dir", "out")
    first = weights("out")["head.log_shares"]
    command = ["train", "--backbone", backbones["bert"], "--output_dir"]
    assert "holds a finished run" in cli(*command, "out").err
    assert "holds other files" in cli(*command, tmp_path, "--overwrite_output_dir").err
    assert torch.equal(weights("out")["head.log_shares"], first)
    train("--output_dir", "out", "--overwrite_output_dir", "--seed", 7)
    assert not torch.equal(weights("out")["head.log_shares"], first)


@pytest.mark.parametrize(
    ("method", "call"),
    [("training_step", 14), ("training_step", 21), ("_save_rng_state", 3), ("_save_scaler", 1)],
)
def test_an_interrupted_run_resumes_to_the_same_weights(train, cli, backbones, monkeypatch, method, call):
    flags = ["--encoder", "tuned", "--learning_rate", 1e-3, "--num_train_epochs", 3, "--save_steps", 4]
    train(*flags, "--output_dir", "unbroken")
    calls, original = [], getattr(Trainer, method)

    def interrupted(*arguments, **options):
        calls.append(None)
        if len(calls) == call:
            raise KeyboardInterrupt
        return original(*arguments, **options)

    monkeypatch.setattr(Trainer, method, interrupted)
    command = ["train", "--backbone", backbones["bert"], *flags, "--output_dir", "broken"]
    assert cli(*command).status == 130
    assert "other settings" in cli(*command, "--seed", 5).err
    assert ("Resuming" in train(*flags, "--output_dir", "broken").err) == (call > 1)
    assert not changed("broken", "unbroken")


KILLED_WHILE_SAVING = """
import os, signal, sys, transformers
from modeling_siamesebert.cli import main
def save(state, path, original=transformers.TrainerState.save_to_json):
    original(state, path)
    if state.epoch == 2:
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)
transformers.TrainerState.save_to_json = save
main(sys.argv[1:])
"""


def test_a_run_killed_while_saving_resumes(train, backbones):
    flags = ["--encoder", "adapters", "--learning_rate", "1e-3", "--num_train_epochs", "3"]
    command = ["train", "--backbone", backbones["bert"], *flags, "--output_dir", "killed"]
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, *command]).returncode == -signal.SIGKILL
    assert "checkpoint-10" in train(*flags, "--output_dir", "killed").err
    train(*flags, "--output_dir", "unbroken")
    assert not changed("killed", "unbroken")


def test_two_ranks_and_accumulation_match_one_process(train, backbones):
    flags = ["--encoder", "tuned", "--dropout", 0, "--optim", "sgd", "--num_train_epochs", 2]
    train(*flags, "--per_device_train_batch_size", 14, "--output_dir", "one")
    flags += ["--per_device_train_batch_size", 7]
    train(*flags, "--gradient_accumulation_steps", 2, "--output_dir", "accumulated")
    output = launch_two_ranks(
        ROOT / "train.py", "--backbone", backbones["bert"], *flags, "--output_dir", "two"
    ).stdout
    assert output.count("The model is in") == 1
    for other in ("two", "accumulated"):
        torch.testing.assert_close(weights(other), weights("one"), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("recipe", "flags", "message"),
    [
        (
            {"learning_rat": 1},
            [],
            "unknown key in the recipe r.yaml: learning_rat; did you mean learning_rate?",
        ),
        ({}, ["--epochs", "1"], "unknown flag: epochs; did you mean num_train_epochs?"),
        ({"encoder": "melted"}, [], "invalid choice"),
        ({"format_version": 2}, [], "format_version 2"),
        ({}, ["--train_data", "sts17-ar-ar"], "is a test split"),
        ({"group_data": ["dialogues"]}, [], "need --encoder tuned or adapters"),
        (
            {"encoder": "tuned"},
            ["--group_data", "sample"],
            "group_data cannot take sample; the sets without scores are tatoeba",
        ),
        ({}, ["--train_data", "tatoeba"], "has no scores"),
        ({"keep_layers": [0]}, [], "pass --model"),
        ({}, ["--dev_data", "sample"], "none is left"),
        ({}, ["--dev_fraction", "0.001"], "too little data"),
        ({}, ["--resume_from_checkpoint", "absent"], "not a whole checkpoint"),
    ],
)
def test_a_mistake_is_named(cli, backbones, tmp_path, recipe, flags, message):
    base = {"backbone": str(backbones["bert"]), "train_data": ["sample"]}
    (tmp_path / "r.yaml").write_text(yaml.safe_dump(base | recipe))
    result = cli("train", "--recipe", "r.yaml", *flags)
    assert result.status == 2
    assert message in result.err.splitlines()[-1]


def test_flags_override_the_recipe(tmp_path):
    (tmp_path / "r.yaml").write_text(
        "model: default\ntrain_data: sample\nlearning_rate: 1e-5\nsave_strategy: no\nseed: 3"
    )
    arguments = training_arguments(
        parse_settings(["--recipe", "r.yaml", "--seed", "42", "--hub_token", "secret"])
    )
    assert (arguments.learning_rate, arguments.seed, arguments.save_strategy) == (1e-5, 42, "no")
    assert arguments.hub_token is None


@pytest.mark.parametrize("name", recipe_names())
def test_each_recipe_parses(name):
    flags = ["--train_file", "mine.csv"] if name == "finetune" else []
    arguments = training_arguments(parse_settings(["--recipe", name, *flags]))
    assert arguments.load_best_model_at_end == (
        name not in ("default", "default-encoder", "fast", "fast-encoder", "mpnet", "arabic-triplet")
    )


def test_launch_configs_load():
    from accelerate.commands.config.config_args import load_config_from_file

    configs = [
        load_config_from_file(os.fspath(file)) for file in ROOT.glob("configuration/accelerate/*.yaml")
    ]
    assert sorted((config.num_machines, config.num_processes) for config in configs) == [
        (1, 1),
        (1, 2),
        (2, 2),
    ]


def test_of_epochs_that_tie_on_dev_the_one_with_the_lowest_error_is_kept(train, tiny_folder, tmp_path):
    text = SAMPLE[0][0]
    dev = [(text, text, 5), (text, f"{text} {SAMPLE[1][0]}", 4.9), (text, SAMPLE[2][0], 4.8)]
    write_csv(tmp_path / "dev.csv", [HEADER, *dev])
    write_csv(tmp_path / "train.csv", [HEADER, *([a, b, 5] for a, b, _ in SAMPLE[10:40])])
    flags = ["--train_file", "train.csv", "--dev_file", "dev.csv", "--scale", "0-5", "--output_dir", "out"]
    train(*flags, start=("--model", tiny_folder))
    log = [
        entry for entry in json.loads((tmp_path / "out/run.json").read_text())["log"] if "eval_mse" in entry
    ]
    assert [entry["eval_agreement"] for entry in log] == [1, 1]
    scores = SiameseBert("out", dtype="float32").predict([pair[:2] for pair in dev])
    error = ((scores - [5, 4.9, 4.8]) ** 2).mean()
    assert error == pytest.approx(log[1]["eval_mse"], abs=1e-3)
    assert error < log[0]["eval_mse"] - 0.002


def test_the_run_record_holds_the_learning_curve(train, tmp_path):
    train("--output_dir", "out")
    record = json.loads((tmp_path / "out/run.json").read_text())
    curve = [entry["eval_agreement"] for entry in record["log"] if "eval_agreement" in entry]
    assert len(curve) == 2
    assert record["after"] == pytest.approx(max(curve), abs=1e-3)
