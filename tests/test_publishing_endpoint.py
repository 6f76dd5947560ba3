"""handler.py, behind a loopback server, driven by the real `InferenceClient`."""

import runpy

import pytest
from huggingface_hub import InferenceClient
from huggingface_hub.errors import BadRequestError
from loopback import TOKEN, confined_to, endpoint, serving

from modeling_siamesebert.publishing.folder import export_model


@pytest.fixture(scope="module")
def handler(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("endpoint")
    export_model(tiny, folder)
    return runpy.run_path(str(folder / "handler.py"))["EndpointHandler"](str(folder))


@pytest.fixture(scope="module")
def client(handler):
    with serving(endpoint(handler)) as address, confined_to(address):
        yield InferenceClient(address, token=TOKEN)


def test_similarity_is_a_bare_list_from_0_to_1(client, tiny, pairs):
    source = pairs[0][0]
    others = [source, "رجل يقرأ " * 300, *(second for _, second in pairs)]
    expected = tiny.predict([(source, other) for other in others]) / 5
    assert client.sentence_similarity(source, others) == pytest.approx(expected.tolist(), abs=1e-4)
    assert client.sentence_similarity(source, []) == []


def test_a_text_pair_gets_its_levels_and_score(client, handler, tiny, pairs):
    pair = {"text": pairs[0][0], "text_pair": pairs[0][1]}
    levels = client.text_classification(pair)
    expected = {str(level): chance for level, chance in enumerate(tiny.predict_levels(pairs[:1])[0])}
    assert {level.label: level.score for level in levels} == pytest.approx(expected, abs=1e-4)
    assert levels[0]["similarity"] == pytest.approx(tiny.predict(pairs[:1])[0], abs=1e-4)
    assert [level.label for level in client.text_classification(pair, top_k=1)] == [
        max(expected, key=expected.get)
    ]
    assert handler({"inputs": list(pairs[0])}) == handler({"inputs": [pair]})


def test_the_client_sees_why_it_was_refused(client):
    with pytest.raises(BadRequestError, match="pair 2: the second text is empty"):
        client.sentence_similarity("رجل", ["رجل", " "])


def similarity(source, sentences):
    return {"inputs": {"source_sentence": source, "sentences": sentences}}


@pytest.mark.parametrize(
    ("request_body", "message"),
    [
        ([], "expected"),
        ({}, "expected"),
        ({"inputs": "رجل"}, "expected"),
        ({"inputs": ["رجل"]}, "two texts"),
        ({"inputs": [None]}, "two texts"),
        ({"inputs": {"text": "رجل"}}, "two texts"),
        ({"inputs": {"sentences": ["رجل"]}}, "source_sentence"),
        ({"inputs": ["رجل", "ولد"], "parameters": {"top_k": 0}}, "top_k"),
        ({"inputs": ["رجل", "ولد"], "parameters": 3}, "parameters"),
        (similarity("رجل", "ولد"), "a list of texts"),
        (similarity(7, ["ولد"]), "first text must be text"),
        (similarity("رجل", ["\ud800"]), "not valid Unicode"),
        (similarity("رجل", ["ولد"] * 1001), "1,001 pairs; the limit is 1,000"),
        (similarity("رجل", ["a" * 300_000]), "300,000 characters"),
        (similarity("7 " * 1000, ["ولد"] * 300), "over 200,000 tokens"),
    ],
)
def test_a_faulty_request_is_refused(handler, request_body, message):
    with pytest.raises(ValueError, match=message):
        handler(request_body)
