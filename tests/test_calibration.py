"""`calibrate`, the labels that it gives, and `evaluate --baseline`."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import SAMPLE, write_csv

from modeling_siamesebert import (
    InputError,
    ReadOptions,
    SearchIndex,
    SiameseBert,
    calibrate,
    export_embeddings,
    read_corpus,
)

PAIRS = [tuple(row[:2]) for row in SAMPLE[:60]]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def labelled(path, labels, pairs=PAIRS):
    rows = ([*pair, label] for pair, label in zip(pairs, labels, strict=False))
    return write_csv(path, [["sentence1", "sentence2", "score"], *rows])


@pytest.fixture(scope="module")
def scores(tiny):
    return tiny.predict(PAIRS).astype(float)


def test_marks_are_learned_on_the_user_s_scale_and_shown_everywhere(cli, tiny, tiny_folder, scores, tmp_path):
    marks, folder = 10 + 2 * scores, tmp_path / "grader"
    file, flags = labelled(tmp_path / "marked.csv", marks), ["--model", folder, "--dtype", "float32"]
    result = cli(
        "calibrate", file, "--scale", "10-20", "--output", folder, "--model", tiny_folder, *flags[2:]
    )
    assert "mark = 10.000 + 2.000 × score, kept between 10 and 20." in result.out
    assert "calibrated     0.000" in result.out

    grader = SiameseBert(folder, dtype="float32")
    assert grader.predict(PAIRS) == pytest.approx(scores)
    assert grader.predict_marks(PAIRS) == pytest.approx(marks, abs=1e-4)
    assert grader.rank(PAIRS[0][0], [PAIRS[0][1]])[0]["mark"] == pytest.approx(marks[0], abs=1e-3)
    assert cli("score", *PAIRS[0], *flags).out == f"{scores[0]:.2f}\nmark: {marks[0]:.2f}\n"
    write_csv(tmp_path / "new.csv", [["sentence1", "sentence2"], PAIRS[0], [PAIRS[1][0], ""]])
    first, empty = rows_of(cli("score", "--input", tmp_path / "new.csv", "--explain", *flags).out)
    assert list(first)[2:] == ["similarity", "mark", "differences"]
    assert (float(first["mark"]), empty["mark"]) == (pytest.approx(marks[0], abs=1e-3), "")
    # The weights are the same, so an index of the model as it was still opens.
    SearchIndex(tiny, [PAIRS[0][1]]).save(tmp_path / "index")
    (found,) = rows_of(cli("search", PAIRS[0][0], tmp_path / "index", *flags).out)
    assert float(found["mark"]) == pytest.approx(marks[0], abs=0.01)
    assert "Mark RMSE 0.000" in cli("evaluate", file, "--scale", "10-20", *flags).out
    assert "10.000 + 2.000 × score" in (folder / "README.md").read_text("utf-8")


def test_a_threshold_is_learned_from_binary_labels(cli, model, scores, tmp_path):
    with pytest.raises(InputError, match="no threshold"):
        model.predict_matches(PAIRS)
    matches = scores > np.median(scores)
    file = labelled(tmp_path / "pairs.csv", np.where(matches, "نعم", "لا"))
    result = calibrate(model, read_corpus(file))
    assert result.after.value > 0.95 > 0.7 > result.guess.value
    assert model.predict_matches(PAIRS).tolist() == matches.tolist()
    with pytest.raises(InputError, match="gives no marks"):
        model.predict_marks(PAIRS)
    model.save_pretrained(tmp_path / "matcher")
    scored = rows_of(cli("score", "--input", file, "--model", tmp_path / "matcher", "--dtype", "float32").out)
    assert [row["match"].lower() == "true" for row in scored] == matches.tolist()


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_pairs_in_memory_calibrate_as_a_file_does(model, scores, form):
    calibrate(model, form([(*pair, 4 * score) for pair, score in zip(PAIRS, scores, strict=True)]), "0-20")
    assert model.predict_marks(PAIRS) == pytest.approx(4 * scores, abs=1e-4)
    with pytest.raises(InputError, match="two texts and a label"):
        calibrate(model, form(PAIRS))


def test_the_reported_error_is_that_on_unseen_questions(model, tmp_path):
    # Each question has one mark, which its answers' scores give away only to a fit that has seen them.
    pairs = [(question, f"{answer} {n}") for question, answer in PAIRS[:5] for n in range(6)]
    order = np.argsort(np.argsort(model.predict(pairs).reshape(5, 6).mean(1)))
    file = labelled(tmp_path / "marked.csv", np.repeat(order == 4, 6) * 10, pairs)
    result = calibrate(model, read_corpus(file, ReadOptions(scale="0-10")))
    assert not result.folds_share_texts
    assert result.guess.value == pytest.approx(5)  # It would be 4 with the questions mixed.

    one_question = [(PAIRS[0][0], answer) for _, answer in PAIRS]
    file = labelled(tmp_path / "marked.csv", model.predict(one_question), one_question)
    assert "share texts" in str(calibrate(model, read_corpus(file, ReadOptions(scale="0-5"))))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (lambda scores: scores[:19], "needs 20 or more"),
        (lambda scores: [3] * 60, "same label"),
        (lambda scores: 5 - scores, "do not rise"),
    ],
)
def test_labels_that_teach_nothing_are_refused(cli, tiny_folder, scores, tmp_path, labels, message):
    file = labelled(tmp_path / "marked.csv", labels(scores))
    result = cli("calibrate", file, "--scale", "0-5", "--output", tmp_path / "out", "--model", tiny_folder)
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_training_drops_a_calibration_and_reports_the_error(cli, model, scores, tmp_path):
    file = labelled(tmp_path / "marked.csv", scores)
    calibrate(model, read_corpus(file, ReadOptions(scale="0-5")))
    model.save_pretrained(tmp_path / "grader")
    flags = [
        "--model",
        tmp_path / "grader",
        "--reset_head",
        "--max_steps",
        1,
        "--output_dir",
        tmp_path / "out",
    ]
    assert (
        "RMSE on the 0-5 scale: 0.000 before"
        in cli("train", "--train_file", file, "--scale", "0-5", *flags).out
    )
    assert SiameseBert(tmp_path / "out").config.calibration is None


def test_a_user_s_own_training_step_clears_what_no_longer_holds(model, scores):
    calibrate(model, [(*pair, score) for pair, score in zip(PAIRS, scores, strict=True)], "0-5")
    model.config.threshold, model.config.provenance["results"] = 3, ["measured"]
    batch = {**model.tokenizer(*PAIRS[0], return_tensors="pt"), "labels": torch.tensor([4.0])}
    model.model(**batch)
    assert model.config.calibration
    model.model.train()(**batch)
    assert (model.config.calibration, model.config.threshold) == (None, None)
    assert "results" not in model.config.provenance


def test_the_default_model_prints_f1_and_only_the_score(cli, tmp_path):
    file = labelled(tmp_path / "pairs.csv", [int(float(row[2]) >= 3) for row in SAMPLE[:60]])
    assert "\nF1        0." in cli("evaluate", file).out
    assert list(rows_of(cli("score", "--input", file).out)[0])[3:] == ["similarity"]


@pytest.mark.parametrize("kind", ["ours", "sentence-transformers"])
def test_a_baseline_gets_a_paired_difference(cli, tiny_folders, scores, tmp_path, kind):
    baseline = tiny_folders["bert"]
    if kind != "ours":
        export_embeddings(SiameseBert(baseline), baseline := tmp_path / "peer")
    flags = [
        "--model",
        tiny_folders["xlmr"],
        "--dtype",
        "float32",
        "--scale",
        "0-5",
        "--output",
        tmp_path / "out",
    ]
    result = cli("evaluate", labelled(tmp_path / "pairs.csv", scores), "--baseline", baseline, *flags)
    assert "difference" in result.out
    stored = json.loads(text := (tmp_path / "out/results.json").read_text())["baseline"]
    theirs, lead = stored["metrics"]["spearman"], stored["differences"]["spearman"]
    assert 0 < lead["low"] < lead["value"] == pytest.approx(1 - theirs["value"], abs=1e-5)
    assert ("mse" in stored["metrics"]) == (kind == "ours")
    assert str(baseline) not in text
