"""A card says what was recorded and measured, and no more."""

import pytest
from huggingface_hub import ModelCard

from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.evaluation.report import evaluate_model
from modeling_siamesebert.publishing.card import model_card

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ARABERT = "aubmindlab/bert-base-arabertv02"


def run(*names, **hyperparameters):
    data = [{"dataset": name, "pairs": 1234} for name in names]
    return {"recipe": "custom", "data": data, "hyperparameters": hyperparameters}


def result(name, split="test", value=0.5):
    estimate = {"value": value, "low": None, "high": None}
    return {"dataset": name, "split": split, "pairs": 9, "metrics": {"spearman": estimate}}


@pytest.fixture
def card_for(tiny, monkeypatch):
    def card(**provenance):
        monkeypatch.setattr(tiny.config, "provenance", provenance)
        return ModelCard(str(model_card(tiny)))

    return card


def test_results_are_those_of_an_evaluation(tiny, card_for):
    evaluation = evaluate_model(tiny, load_corpus("sample"))
    card = card_for(results=[result("stsb-dev", "dev"), evaluation.to_dict() | {"split": "test"}])
    indexed = {entry.metric_type: entry.metric_value for entry in card.data.eval_results}
    measured = [evaluation.metrics[name].value for name in ("pearson", "spearman", "mse")]
    assert indexed == pytest.approx(
        dict(zip(("pearsonr", "spearmanr", "mse"), measured, strict=True)), abs=1e-4
    )
    test, dev = card.text.split("### Dev")
    assert f"| `sample` | 200 | {evaluation.metrics['pearson']} |" in test
    assert "| `stsb-dev` | 9 | 0.500 |" in dev


def test_an_unmeasured_model_has_no_figures(card_for):
    card = card_for()
    assert "model-index" not in card.content
    assert "base_model" not in card.content
    assert "has not been evaluated" in card.text
    assert "No training is recorded" in card.text


def test_undefined_figures_stay_out_of_the_index_and_files_stay_apart(card_for):
    card = card_for(results=[result("custom", "dev", value) for value in (0.25, None, 0.75)])
    assert [(e.dataset_split, e.metric_value) for e in card.data.eval_results] == [
        ("dev", 0.25),
        ("dev", 0.75),
    ]
    assert card.content.count("dataset:") == 2
    assert "| undefined |" in card.text


def test_every_stage_and_its_data_are_credited(card_for):
    training = [run("semeval2017-train", "stsb-train", seed=7), run("sample", "custom", learning_rate=0.03)]
    card = card_for(backbone=MINILM, backbone_revision="abc123", training=training)
    assert (card.data.base_model, card.data.language) == (MINILM, ["ar"])
    for fact in ("abc123", "| seed | 7 |", "| learning_rate | 0.03 |", "1,234 pairs", "Cer et al., 2017"):
        assert fact in card.text
    assert "model-labelled" in card.text
    assert "10.5220/0011624800003393" in card.text


@pytest.mark.parametrize(
    ("backbone", "data", "licence"),
    [
        (MINILM, "sample", "apache-2.0"),
        ("asafaya/bert-base-arabic", "sample", "mit"),
        (ARABERT, "sample", "other"),
        ("team/own-bert", "sample", "unknown"),
        (None, "sample", "unknown"),
        (MINILM, "nsurl2019", "cc-by-nc-sa-4.0"),
        (ARABERT, "nsurl2019", "other"),
        (None, "nsurl2019", "other"),
    ],
)
def test_licence_follows_the_backbone_and_every_stage_s_data(card_for, backbone, data, licence):
    card = card_for(backbone=backbone, training=[run(data), run("custom")])
    assert card.data.license == licence
    assert bool(card.data.license_name) == bool(card.data.license_link) == (licence == "other")
    assert ("Not for commercial use" in card.text) == (data == "nsurl2019")
    assert ("share-alike" in card.text) == (backbone == ARABERT)


def test_supervised_figures_are_called_so(card_for):
    results = [result("semrel-arq-test"), result("semrel-ary-test"), result("sample")]
    text = card_for(training=[run("semrel-arq-train", "sample")], results=results).text
    assert "`semrel-arq-test` are supervised" in text
    assert "171 of the test pairs" in text
    assert "`semrel-ary-test` are supervised" not in text
    assert "`sample` is in the training data too" in text


def test_widget_outputs_are_the_model_s_own(cli, tiny, tiny_folder):
    card = ModelCard(cli("export", "--card", "--model", tiny_folder).out)
    assert card.data.pipeline_tag == "sentence-similarity"
    assert len(card.data.widget) >= 2
    for example in card.data.widget:
        scores = tiny.predict([(example["source_sentence"], other) for other in example["sentences"]])
        assert [item["label"] for item in example["output"]] == example["sentences"]
        assert [item["score"] for item in example["output"]] == pytest.approx(scores / 5, abs=1e-3)
