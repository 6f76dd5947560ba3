"""The paper's grid, on a tiny backbone and the real SemEval pairs."""

import json
import shutil

import numpy as np
import pytest
from scipy.stats import pearsonr
from transformers import Trainer

from modeling_siamesebert.cli import main
from modeling_siamesebert.data.corpora.catalogue import load_corpus

CELL = "mbert-msrvid-attention"
DEFAULT_READING = {"pairs": "sts17", "checkpoint": "dev", "prediction": "expected", "gold": "continuous"}


@pytest.fixture(scope="module")
def flags(backbones, shared):
    chosen = ["--backbones", "mbert", "--corpora", "msrvid", "--heads", "attention"]
    chosen += ["--backbone", backbones["bert"], "--data_dir", shared / "data", "--num_train_epochs", 3]
    return [str(flag) for flag in (*chosen, "--per_device_train_batch_size", 64, "--learning_rate", 0.003)]


@pytest.fixture(scope="module")
def finished(flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    assert main(["reproduce", *flags, "--output_dir", str(folder)]) == 0
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "grid")


def stored(folder, cell=CELL):
    return json.loads((folder / cell / "predictions.json").read_text())


def reported(folder, cell=CELL):
    for entry in json.loads((folder / "results.json").read_text())["cells"]:
        if "-".join(filter(None, (entry["backbone"], entry["corpus"], entry["head"]))) == cell:
            return entry


def figures(folder, cell=CELL, **choices):
    wanted = (DEFAULT_READING | choices).items()
    return next((result for result in reported(folder, cell)["results"] if wanted <= result.items()), None)


def test_one_run_feeds_every_reading_and_the_rest_say_not_run(finished):
    entry = reported(finished)
    assert entry["paper"] == {"pearson": 0.502, "mse": 0.489}
    assert len(entry["results"]) == 16
    assert entry["curves"]["epoch"] == [1, 2, 3]
    assert entry["curves"]["loss"][0] > entry["curves"]["loss"][-1]
    assert reported(finished, "arabert-msrpar-attention")["run"] is False
    page = (finished / "results.md").read_text()
    assert page.count("| AraBERT | attention | MSRpar |  | not run |  | 0.925 / 0.154 |") == 16
    assert page.count("as in the paper") == 8
    assert (finished / "curves.png").stat().st_size > 0
    assert not list(finished.glob("*/checkpoint*"))


@pytest.mark.parametrize("pairs", ["sts17", "within"])
@pytest.mark.parametrize("checkpoint", ["dev", "test"])
def test_figures_come_from_the_chosen_epoch(finished, pairs, checkpoint):
    record = stored(finished)

    def correlations(part):
        return [
            pearsonr(e["predictions"][part]["expected"], record["gold"][part])[0] for e in record["epochs"]
        ]

    best = int(np.argmax(correlations("dev" if checkpoint == "dev" else pairs)))
    errors = np.subtract(record["epochs"][best]["predictions"][pairs]["expected"], record["gold"][pairs])
    result = figures(finished, pairs=pairs, checkpoint=checkpoint)
    assert result["epoch"] == best + 1
    assert result["pearson"]["value"] == pytest.approx(correlations(pairs)[best], abs=1e-5)
    assert result["mse"]["value"] == pytest.approx((errors**2).mean(), abs=1e-5)


def test_each_reading_of_known_predictions(cli, folder):
    """The first epoch is right on dev and constant elsewhere; the second gives each test pair its class."""
    record = stored(folder)
    edges, values = record["levels"]["edges"], record["levels"]["values"]
    gold = record["gold"]
    classes = [values[sum(score > edge for edge in edges)] for score in gold["sts17"]]
    first, second, _ = (epoch["predictions"] for epoch in record["epochs"])
    first["dev"]["top"], first["sts17"]["top"] = gold["dev"], [values[2]] * 250
    second["sts17"]["top"] = classes
    (folder / CELL / "predictions.json").write_text(json.dumps(record))

    result = cli("reproduce", "--report_only", "--output_dir", folder, "--prediction", "top")
    assert "| mBERT (custom) | attention | MSRvid | 1 of 3 | undefined |" in result.out
    assert figures(folder, prediction="top")["pearson"]["value"] is None
    exact = figures(folder, prediction="top", checkpoint="test", gold="discretised")
    assert (exact["epoch"], exact["pearson"]["value"], exact["mse"]["value"]) == (2, 1, 0)
    assert figures(folder, prediction="top", checkpoint="test")["mse"]["value"] > 0


def test_the_page_gives_the_least_error_that_a_reported_pearson_allows(finished, shared):
    least = [
        np.var(load_corpus(name, shared / "data").scores) * (1 - 0.773**2)
        for name in ("sts17-ar-ar", "semeval2017-msrvid")
    ]
    row = "| ArabicBERT | attention | MSRvid | 0.773 | 0.238 | {:.3f} | {:.3f} |".format(*least)
    assert row in (finished / "results.md").read_text()


def test_the_parts_divide_the_corpus(finished, shared):
    gold = stored(finished)["gold"]
    corpus = load_corpus("semeval2017-msrvid", shared / "data")
    assert sorted(gold["train"] + gold["dev"] + gold["within"]) == sorted(corpus.scores)
    assert gold["sts17"] == load_corpus("sts17-ar-ar", shared / "data").scores


def test_an_interrupted_grid_resumes_to_the_same_predictions(cli, flags, finished, tmp_path, monkeypatch):
    steps, original = [], Trainer.training_step

    def step(*arguments, **options):
        steps.append(None)
        if len(steps) == 7:
            raise KeyboardInterrupt
        return original(*arguments, **options)

    monkeypatch.setattr(Trainer, "training_step", step)
    stopped = cli("reproduce", *flags, "--output_dir", tmp_path)
    assert stopped.status == 130
    assert "same command resumes" in stopped.err
    assert "| MSRvid |  | not finished |" in cli("reproduce", "--report_only", "--output_dir", tmp_path).out
    assert "Resuming" in cli("reproduce", *flags, "--output_dir", tmp_path).err
    assert stored(tmp_path) == stored(finished)
    taken = len(steps)
    assert cli("reproduce", *flags, "--output_dir", tmp_path).status == 0
    assert len(steps) == taken


def test_other_settings_do_not_replace_a_finished_cell(cli, flags, folder, finished):
    result = cli("reproduce", *flags, "--output_dir", folder, "--seed", 1)
    assert result.status == 2
    assert "other settings" in result.err
    assert "--overwrite_output_dir" in result.err
    assert stored(folder) == stored(finished)


def test_further_heads_join_the_same_table(cli, flags, folder):
    more = ["--heads", "no-attention", "aligned", "--num_train_epochs", 1]
    assert cli("reproduce", *flags, *more, "--output_dir", folder).status == 0
    for cell in (CELL, "mbert-msrvid-no-attention", "mbert-msrvid-aligned"):
        assert figures(folder, cell)["mse"]["value"] > 0
    assert reported(folder, "mbert-msrvid-aligned")["paper"] is None


def test_the_default_model_is_not_scored_on_its_training_pairs(cli, shared, tmp_path):
    chosen = ["--heads", "default", "--corpora", "msrvid", "smteuroparl", "--pairs", "within"]
    result = cli("reproduce", *chosen, "--data_dir", shared / "data", "--output_dir", tmp_path)
    assert "| default | MSRvid |  | trained on these pairs |" in result.out
    assert figures(tmp_path, "msrvid-default", pairs="within") is None
    assert figures(tmp_path, "msrvid-default")["pearson"]["value"] > 0.75
    assert figures(tmp_path, "smteuroparl-default", pairs="within")


def test_a_missing_backbone_fails_with_its_cause_and_keeps_the_table(cli, flags, folder, tmp_path):
    (tmp_path / "empty").mkdir()
    other = ["--backbones", "arabert", "--backbone", tmp_path / "empty"]
    result = cli("reproduce", *flags, *other, "--output_dir", folder)
    assert result.status == 2
    assert "could not load the backbone" in result.err
    assert "| mBERT (custom) | attention | MSRvid | " in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--backbones", "bert"], "arabert"),
        (["--train_file", "mine.csv"], "does not apply"),
        (["--num_train_epoch", "1"], "did you mean num_train_epochs"),
        (["--backbone", "folder"], "--backbones"),
        (["--num_train_epochs", "0"], "above 0"),
        (["--report_only"], "no such folder"),
    ],
)
def test_mistakes(cli, tmp_path, arguments, message):
    result = cli("reproduce", "--output_dir", tmp_path / "new", *arguments)
    assert result.status == 2
    assert message in result.err
    assert not (tmp_path / "new").exists()
