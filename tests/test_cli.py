"""`siamesebert score` and `siamesebert evaluate`."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from conftest import SAMPLE, launch_two_ranks, write_csv
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score


def test_help_imports_no_heavy_library():
    code = "import sys, contextlib; from modeling_siamesebert.cli import main\n"
    code += "with contextlib.suppress(SystemExit): main(['--help'])\n"
    code += "print({'torch', 'transformers', 'numpy'} & set(sys.modules))"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "score" in output
    assert output.endswith("set()\n")


def test_a_normal_run_prints_the_score_and_nothing_else(real):
    pair = ["وصل القطار متأخرا", "تأخر وصول القطار"]
    command = [sys.executable, "-m", "modeling_siamesebert.cli", "score", *pair]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert float(result.stdout) == pytest.approx(real.predict([pair])[0], abs=0.06)
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "نص"], "two texts"),
        (["score", "نص", " "], "second text is empty"),
        (["score", "أ", "ب", "--model", "./absent"], "no such model folder"),
        (["score", "--input", "absent.csv"], "no such file"),
        (["score", "--bogus"], "--bogus"),
        (["evaluate", "sts17"], "sts17-ar-ar"),
        (["evaluate", "sts17-ar-ar", "--data_dir", "absent"], "fetch"),
        (["evaluate", "sample", "--output", "report.csv"], "into a folder"),
        (["frobnicate"], "invalid choice"),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, message):
    result = cli(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_score_file_keeps_rows_and_columns(cli, tiny, tiny_folder, pairs, tmp_path):
    rows = [
        ["007", *pairs[0], "NA"],
        ["008", "", "نص", "x"],
        ["009", "\u200f", "نص", ""],
        ["010", *pairs[1], "1.50"],
    ]
    source = write_csv(tmp_path / "in.csv", [["id", "sentence1", "sentence2", "note"], *rows])
    result = cli("score", "--input", source, "--model", tiny_folder, "--dtype", "float32")
    header, *scored = csv.reader(io.StringIO(result.out))
    assert header == ["id", "sentence1", "sentence2", "note", "similarity"]
    assert [row[:-1] for row in scored] == rows
    assert [scored[1][-1], scored[2][-1]] == ["", ""]
    assert [float(scored[0][-1]), float(scored[3][-1])] == pytest.approx(tiny.predict(pairs[:2]), abs=1e-3)
    assert "2 of 4 rows" in result.err


def test_a_long_text_names_its_row_and_leaves_no_output(cli, tiny_folder, tmp_path):
    source = write_csv(tmp_path / "in.csv", [["sentence1", "sentence2"], ["أ", "ب"], ["رجل " * 5000, "ب"]])
    result = cli("score", "--input", source, "--output", tmp_path / "out.csv", "--model", tiny_folder)
    assert result.status == 2
    assert "row 3" in result.err
    assert list(tmp_path.iterdir()) == [source]
    assert "is the input" in cli("score", "--input", source, "--output", source).err
    assert "goes with --input" in cli("score", source, "out.csv").err
    assert "goes with --queries" in cli("search", source, source).err


def test_two_ranks_score_each_row_once_and_in_order(tiny, tiny_folder, tmp_path):
    rows = [[str(n), f"{SAMPLE[n % 200][0]} {n}", SAMPLE[n % 7][1] if n % 9 else ""] for n in range(4301)]
    source = write_csv(tmp_path / "in.csv", [["id", "sentence1", "sentence2"], *rows])
    flags = ["--input", source, "--model", tiny_folder, "--dtype", "float32"]
    output = launch_two_ranks("-m", "modeling_siamesebert.cli", "score", *flags).stdout
    _, *scored = csv.reader(io.StringIO(output))
    assert [row[:-1] for row in scored] == rows
    expected = tiny.predict([row[1:] for row in rows if row[2]])
    assert [float(row[-1]) for row in scored if row[2]] == pytest.approx(expected, abs=2e-3)


def test_evaluate_matches_scipy_and_writes_its_files(cli, tiny, tiny_folder, tmp_path):
    result = cli("evaluate", "sample", "--model", tiny_folder, "--dtype", "float32", "--output", tmp_path)
    scores, gold = tiny.predict([row[:2] for row in SAMPLE]), np.array([float(row[2]) for row in SAMPLE])
    expected = {
        "pearson": stats.pearsonr(scores, gold)[0],
        "spearman": stats.spearmanr(scores, gold)[0],
        "mse": ((scores - gold) ** 2).mean(),
    }
    for name, metric in json.loads((tmp_path / "results.json").read_text())["metrics"].items():
        assert metric["low"] < metric["value"] < metric["high"]
        assert metric["value"] == pytest.approx(expected.pop(name), abs=1e-4)
        assert f"{metric['value']:.3f} [{metric['low']:.3f}, {metric['high']:.3f}]" in result.out
    assert not expected
    assert len((tmp_path / "predictions.csv").read_text("utf-8").splitlines()) == 201
    for plot in ("scatter", "calibration", "confusion"):
        assert (tmp_path / f"{plot}.png").read_bytes().startswith(b"\x89PNG")
    assert "is the input" in cli("evaluate", tmp_path / "predictions.csv", "--output", tmp_path).err


def test_evaluate_binary_labels(cli, tiny, tiny_folder, tmp_path):
    gold = [int(float(row[2]) > 3) for row in SAMPLE]
    source = write_csv(
        tmp_path / "in.csv",
        [["q1", "q2", "label"], *([*r[:2], g] for r, g in zip(SAMPLE, gold, strict=True))],
    )
    scores = tiny.predict([row[:2] for row in SAMPLE])
    command = ["evaluate", source, "--model", tiny_folder, "--dtype", "float32"]
    assert "needs a threshold" in cli(*command).out
    threshold = scores.mean()
    output = cli(*command, "--threshold", threshold, "--output", tmp_path / "report").out
    assert f"ROC-AUC   {roc_auc_score(gold, scores):.3f}" in output
    assert f"F1        {f1_score(gold, scores >= threshold):.3f}" in output


def test_a_constant_prediction_is_undefined(cli, tiny_folder, tmp_path):
    rows = [["sentence1", "sentence2", "score"], *(["نص أول", "نص ثان", score] for score in (0.5, 3, 5))]
    result = cli(
        "evaluate", write_csv(tmp_path / "in.csv", rows), "--model", tiny_folder, "--output", tmp_path
    )
    assert "Pearson   undefined\nSpearman  undefined" in result.out
    assert json.loads((tmp_path / "results.json").read_text())["metrics"]["pearson"]["value"] is None
