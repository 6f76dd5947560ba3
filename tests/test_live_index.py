"""Adding to an index and removing from it."""

import pickle

import numpy as np
import pytest
from conftest import SAMPLE
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file
from stored import train

from modeling_siamesebert import InputError, SearchIndex

TEXTS = [row[0] for row in SAMPLE[:12]]
STEPS = st.one_of(
    st.tuples(st.just("add"), st.lists(st.sampled_from([*TEXTS, "", f"{TEXTS[0]}ـ"]), max_size=5)),
    st.tuples(st.just("remove"), st.lists(st.integers(0, 100), max_size=5)),
    st.tuples(st.sampled_from(["reopen", "pickle"]), st.just([])),
)


def everything(index):
    return {
        m["corpus_id"]: (m["text"], m["row"], pytest.approx(m["score"], abs=2e-3))
        for m in index.search(TEXTS[0], 99)
    }


@settings(max_examples=40)
@given(st.lists(STEPS, max_size=10))
def test_after_any_changes_an_index_answers_as_a_new_one(tiny, tmp_path_factory, steps):
    index, texts, path = SearchIndex(tiny, []), [], tmp_path_factory.mktemp("live") / "index"
    for step, items in steps:
        if step == "add":
            ids = list(range(len(texts), len(texts) + len(items)))
            assert index.add(items, [{"id": place} for place in ids]) == ids
            texts += items
        elif step == "remove" and texts:
            index.remove(places := [place % len(texts) for place in items])
            texts = ["" if place in places else text for place, text in enumerate(texts)]
        elif step == "reopen":
            index.save(path)
            index = SearchIndex.load(path, tiny)
        elif step == "pickle":
            index = pickle.loads(pickle.dumps(index))
    fresh = SearchIndex(tiny, texts, [{"id": place} for place in range(len(texts))])
    assert {
        m["corpus_id"]: (m["text"], m["row"], m["score"]) for m in index.search(TEXTS[0], 99)
    } == everything(fresh)


def test_only_new_texts_are_encoded(model, monkeypatch, tmp_path):
    SearchIndex(model, TEXTS[:10]).save(tmp_path / "index")
    index, seen, encode = SearchIndex.load(tmp_path / "index", model), [], model.scorer.encode
    monkeypatch.setattr(model.scorer, "encode", lambda texts: seen.extend(texts) or encode(texts))
    assert index.add([TEXTS[10], TEXTS[3]]) == [10, 11]
    index.remove(np.arange(8))
    index.save(tmp_path / "index")
    assert len(seen) == 1
    assert index.search(TEXTS[3], 1)[0]["corpus_id"] == 11


def test_nothing_of_a_removed_text_is_saved(tiny, tmp_path):
    index = SearchIndex(tiny, TEXTS[:3])
    index.remove(index.add([TEXTS[3]], [{"secret": 1}]))
    index.save(tmp_path / "changed")
    SearchIndex(tiny, [*TEXTS[:3], ""]).save(tmp_path / "never had it")
    changed, clean = load_file(tmp_path / "changed"), load_file(tmp_path / "never had it")
    assert all(changed[name].equal(clean[name]) for name in clean)


def test_a_refused_change_changes_nothing(model):
    index = SearchIndex(model, TEXTS[:3])
    before = index.search(TEXTS[0])
    for ids in ([0, 3], [0, -1], [0, "1"], [True]):
        with pytest.raises(InputError, match="no corpus_id"):
            index.remove(ids)
    with pytest.raises(InputError, match=r"texts\[1\] must be text"):
        index.add([TEXTS[5], None])
    with pytest.raises(InputError, match="1 texts but 2 rows"):
        index.add([TEXTS[5]], [{}, {}])
    assert (index.search(TEXTS[0]), index.texts) == (before, TEXTS[:3])
    train(model)
    with pytest.raises(InputError, match="model has changed"):
        index.add([TEXTS[5]])
