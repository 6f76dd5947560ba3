"""What users stored with the first release opens whole. format1/freeze.py made the files."""

import json
import pickle
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import SAMPLE
from sentence_transformers import SentenceTransformer

from modeling_siamesebert import (
    InputError,
    SearchIndex,
    SiameseBert,
    calibrate,
    export_embeddings,
    export_model,
)

FOLDERS = ["aligned", "paper", "export", "finished"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Unpacks the files into the working folder, and gives the results that they had."""
    with tarfile.open(Path(__file__).parent / "format1/stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text("utf-8"))


def scores(folder, stored):
    return SiameseBert(folder, dtype="float32").predict(stored["pairs"])


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_model_gives_its_scores_and_keeps_them_through_an_export(stored, cli, folder):
    expected = pytest.approx(stored["scores"][folder], abs=1e-3)
    assert scores(folder, stored) == expected
    assert cli("export", "again", "--model", folder).status == 0
    assert scores("again", stored) == expected


@pytest.mark.parametrize("folder", ["aligned", "paper"])
def test_a_model_ranks_aligns_and_searches(stored, folder):
    model = SiameseBert(folder, dtype="float32")
    for (a, b), score in zip(stored["pairs"], stored["scores"][folder], strict=True):
        assert model.rank(a, [b])[0]["score"] == pytest.approx(score, abs=1e-3)
        assert model.align(a, b).score == pytest.approx(score, abs=1e-3)
        assert SearchIndex(model, [b]).search(a)[0]["score"] == pytest.approx(score, abs=1e-2)


def test_an_export_is_replaced_by_a_later_one(stored, cli):
    assert cli("export", "export", "--model", "paper").status == 0
    assert scores("export", stored) == pytest.approx(stored["scores"]["paper"], abs=1e-3)


def test_an_index_finds_what_it_found(stored):
    found = SearchIndex.load("aligned.index", SiameseBert("aligned", dtype="float32")).search(stored["query"])
    assert found == [
        match | {"score": pytest.approx(match["score"], abs=1e-3)} for match in stored["aligned.index"]
    ]


def test_an_index_of_the_default_model_keeps_its_texts_and_rows(stored, real):
    found = SearchIndex.load("default.index", real).search(stored["query"])
    assert found[0]["corpus_id"] == stored["default.index"][0]["corpus_id"]
    assert {m["corpus_id"]: (m["text"], m["row"]) for m in found} == {
        m["corpus_id"]: (m["text"], m["row"]) for m in stored["default.index"]
    }


@pytest.mark.parametrize("run", ["new-head", "aligned", "paper"])
def test_a_stopped_run_resumes_to_the_scores_of_an_unbroken_one(stored, cli, run):
    result = cli("train", *stored["runs"][run].split(), "--output_dir", f"stopped-{run}")
    assert (result.status, "Resuming" in result.err) == (0, True), result.err
    assert scores(f"stopped-{run}", stored) == pytest.approx(stored["resumed"][run], abs=5e-3)


def test_a_model_is_fine_tuned_as_it_was(stored, cli):
    # The epochs tie on dev, and by this measure, which the release used, the first is kept.
    flags = [*stored["runs"]["aligned"].split(), "--metric_for_best_model", "agreement"]
    assert cli("train", *flags, "--output_dir", "tuned").status == 0
    assert scores("tuned", stored) == pytest.approx(stored["resumed"]["aligned"], abs=5e-3)
    assert scores("tuned", stored) != pytest.approx(stored["scores"]["aligned"], abs=5e-2)


@pytest.mark.parametrize("name", ["aligned", "paper"])
def test_a_model_takes_on_the_newer_jobs(stored, name):
    model, rows = SiameseBert(name, dtype="float32"), [row[:2] for row in SAMPLE[:30]]
    texts = [first for first, _ in rows[:4]]
    export_embeddings(model, f"{name}-vectors")
    assert SentenceTransformer(f"{name}-vectors").encode(texts) == pytest.approx(
        model.encode(texts), abs=1e-5
    )
    assert model.compare(" ".join(texts), " ".join(texts[::-1]), threshold=1.1).matches
    marks = 2 * model.predict(rows)
    calibrate(model, [(*pair, mark) for pair, mark in zip(rows, marks, strict=True)], "0-10")
    export_model(model, f"{name}-grader")
    assert SiameseBert(f"{name}-grader", dtype="float32").predict_marks(rows) == pytest.approx(
        marks, abs=1e-3
    )


def test_a_recipe_trains_and_a_finished_run_is_still_protected(stored, cli):
    assert "holds a finished run;" in cli("train", "--recipe", "recipe.yaml", "--output_dir", "finished").err
    assert cli("train", "--recipe", "recipe.yaml", "--output_dir", "fresh").status == 0
    assert SiameseBert("fresh").config.provenance["training"][0]["hyperparameters"]["adapter_rank"] == 2


def test_an_index_of_the_default_model_is_encoded_again_with_a_notice(stored, real, caplog):
    best = SearchIndex.load("default.index", real).search(stored["query"])[0]
    assert "encoded again" in caplog.text
    assert best["score"] == pytest.approx(real.predict([(stored["query"], best["text"])])[0], abs=0.01)


def test_changed_code_in_a_folder_is_refused_and_never_run(stored):
    with Path("aligned/words.py").open("a") as file:
        file.write("open('ran', 'w').close()\n")
    with pytest.raises(InputError, match=r"words\.py is missing or not as released"):
        SiameseBert("aligned")
    assert not Path("ran").exists()


def test_a_model_with_windows_line_ends_opens_and_goes_to_another_process(stored):
    for file in Path("aligned").glob("*.py"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    Path("model.pickle").write_bytes(pickle.dumps((SiameseBert("aligned", dtype="float32"), stored["pairs"])))
    code = (
        "import pickle; m, pairs = pickle.load(open('model.pickle', 'rb')); print(m.predict(pairs).tolist())"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert json.loads(printed) == pytest.approx(stored["scores"]["aligned"], abs=1e-3)


def test_a_model_explains(stored):
    explanation = SiameseBert("aligned", dtype="float32").explain(*stored["pairs"][6])
    assert explanation.score == pytest.approx(stored["scores"]["aligned"][6], abs=1e-3)
    assert explanation.differences == [("negation", "آمن", "غير آمن")]
