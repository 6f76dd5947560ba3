"""Without this package, every way of loading an export agrees with `SiameseBert.predict`."""

import json
import re

import numpy as np
import pytest
from conftest import ROOT

from modeling_siamesebert import SiameseBert, from_backbone
from modeling_siamesebert.publishing.folder import export_model

ROUTES = """
import contextlib, io, json, os, runpy, warnings
from sentence_transformers import CrossEncoder
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

pairs, too_long, snippet, manual, folders = json.loads(sys.argv[1])
records = [{"text": a, "text_pair": b} for a, b in pairs]
trust = {"trust_remote_code": True}

def complaint(call, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            call(*arguments)
        except ValueError as error:
            return str(error)
    return " ".join(str(warning.message) for warning in caught)

def routes(folder):
    tokenizer = AutoTokenizer.from_pretrained(folder, **trust)
    batch = tokenizer(*map(list, zip(*pairs)), padding=True, return_tensors="pt")
    model = AutoModel.from_pretrained(folder, **trust)
    for_classification = AutoModelForSequenceClassification.from_pretrained(folder, **trust)
    values = model.config.level_values
    classifier = pipeline("text-classification", model=folder, **trust)
    similarity = pipeline("sentence-similarity", model=folder, **trust)
    cross = CrossEncoder(folder, **trust)
    handler = runpy.run_path(f"{folder}/handler.py")["EndpointHandler"](folder)

    def expected(results):
        return [sum(values[int(level["label"])] * level["score"] for level in levels) for levels in results]

    source = {"source_sentence": pairs[0][0], "sentences": [pairs[0][1]]}
    scores = {
        "AutoModel": model(**batch).scores.tolist(),
        "classifier": for_classification(**batch).scores.tolist(),
        "text-classification": expected(classifier(records, top_k=None)),
        "text-classification, batched": expected(classifier(records, top_k=None, batch_size=4)),
        "similarity": [similarity(a, b) for a, b in pairs],
        "similarity, batched": similarity(records, batch_size=4),
        "similarity, a stream": list(similarity((tuple(pair) for pair in pairs), batch_size=3)),
        "similarity, a source": similarity(source) + similarity([]) + similarity(pairs[1:]),
        "CrossEncoder": cross.predict(pairs, batch_size=1).tolist(),
        "CrossEncoder, batched": cross.predict(pairs).tolist(),
        "CrossEncoder.rank": [float(cross.rank(a, [b])[0]["score"]) for a, b in pairs],
        "CrossEncoder, six labels": (
            CrossEncoder(folder, num_labels=6, **trust).predict(pairs, apply_softmax=True) @ values
        ).tolist(),
    }
    similarity.save_pretrained("again")
    scores["saved again"] = pipeline("sentence-similarity", model="again", **trust)(pairs)
    long = [
        complaint(call, pair)
        for pair in ([too_long, "رجل"], [too_long, too_long])
        for call in (
            similarity,
            cross.predict,
            lambda pair: classifier({"text": pair[0], "text_pair": pair[1]}),
            lambda pair: handler({"inputs": pair}),
        )
    ]
    lone = [complaint(call, "رجل يقرأ") for call in (similarity, classifier)]
    # Without the last pair, which a model that truncates would not serve.
    served = [levels[0]["similarity"] for levels in handler({"inputs": records[:-1]})]
    return {"scores": scores, "served": served, "long": long, "lone": lone}

results = {name: routes(folder) for name, folder in folders.items()}
os.symlink(folders["aligned"], "my-model")
for title, code, place in (("manual", manual, "."), ("snippet", snippet, "my-model")):
    with contextlib.chdir(place), contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    results[title] = {"code": code, "printed": list(map(float, printed.getvalue().split()))}
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def models(tiny, backbones):
    levels = [0.4, 1.8, 2.8, 3.5, 4.2, 4.8]
    paper = from_backbone(backbones["bert"], head="paper", truncate=True, level_values=levels)
    return {"aligned": tiny, "paper": SiameseBert.from_model(*paper)}


@pytest.fixture(scope="module")
def texts(pairs):
    return [*pairs[:4], ("ذَهَبَ ﺍﻟﻄﺎﻟﺐ ٥٠ </s> 𓀀", "لم يذهب [SEP]"), ("رجل يقرأ " * 80 + "كتابا", "رجل يكتب")]


@pytest.fixture(scope="module")
def outcome(models, texts, without_package, tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in models}
    for name, folder in folders.items():
        export_model(models[name], folder)
    pages = (folders["aligned"] / "README.md", ROOT / "docs" / "hub.md")
    snippets = [re.search(r"```python\n(.+?)```", page.read_text("utf-8"), re.S)[1] for page in pages]
    return json.loads(
        without_package(ROUTES, json.dumps([texts, "a " * 4200, *snippets, folders], default=str))
    )


@pytest.mark.parametrize("head", ["aligned", "paper"])
def test_all_routes_agree(outcome, models, texts, head):
    expected = models[head].predict(texts)
    assert np.ptp(expected) > 1e-3
    for route, scores in outcome[head]["scores"].items():
        assert scores == pytest.approx(expected, abs=1e-4), route
    assert outcome[head]["served"] == pytest.approx(expected[:-1], abs=1e-4)


def test_no_route_cuts_a_text_silently(outcome):
    assert all("the limit is 4,096" in message for message in outcome["aligned"]["long"])
    assert all("128 tokens of a text" in message for message in outcome["paper"]["long"])


def test_a_lone_text_is_refused(outcome):
    assert all("two texts" in message for message in outcome["aligned"]["lone"])


@pytest.mark.parametrize(("title", "routes"), [("snippet", 2), ("manual", 4)])
def test_the_card_s_and_the_manual_s_snippets_run(outcome, tiny, title, routes):
    expected = tiny.predict([re.search(r'b = "(.+)", "(.+)"', outcome[title]["code"]).groups()])[0]
    assert outcome[title]["printed"] == pytest.approx([expected] * routes, abs=1e-4)
