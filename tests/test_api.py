"""`SiameseBert`: predict, rank and align."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from modeling_siamesebert import InputError, SiameseBert, from_backbone
from modeling_siamesebert.inference.assembly import noise_directions


@pytest.fixture
def encoded(tiny_folder, monkeypatch):
    """A model, and the list of texts that reach its encoder."""
    model, seen = SiameseBert(tiny_folder, dtype="float32"), []
    encode = model.scorer.encode
    monkeypatch.setattr(model.scorer, "encode", lambda texts: seen.extend(texts) or encode(texts))
    return model, seen


def test_predict_takes_the_usual_containers(tiny, pairs):
    expected = tiny.predict(pairs)
    assert expected.shape == (len(pairs),)
    for same in (iter(pairs), np.array(pairs), pd.DataFrame(pairs), [list(pair) for pair in pairs]):
        assert tiny.predict(same) == pytest.approx(expected)
    assert tiny.predict([]).shape == (0,)
    assert tiny.predict_levels(pairs) @ np.arange(6) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("أ", "ب"), ("أ", "")], r"pairs\[1\]\[1\] is empty"),
        ([(" \u200fَ", "ب")], r"pairs\[0\]\[0\] is empty"),
        ([("أ", None)], r"pairs\[0\]\[1\] must be text, not None"),
        ([(float("nan"), "ب")], r"pairs\[0\]\[0\] must be text, not nan"),
        ([("\ud800", "ب")], "not valid Unicode"),
        ("أب", "pairs must be a list of pairs.*bare string"),
        (("أب", "جد"), r"pairs\[0\] must be two texts.*bare string"),
        ([("أ", "ب", "ج")], r"pairs\[0\] has 3 items"),
        ([{"a": "أ", "b": "ب"}], r"pairs\[0\] must be two texts"),
        (None, "not None"),
    ],
)
def test_a_bad_item_is_named(tiny, pairs, message):
    with pytest.raises(InputError, match=message):
        tiny.predict(pairs)


def test_a_repeated_text_is_encoded_once_however_far_apart(encoded, tiny):
    model, seen = encoded
    model.scorer.batch_tokens = 16
    pairs = [(f"سؤال {index % 60}", f"جواب {index % 7}") for index in range(200)]
    assert model.predict(pairs) == pytest.approx(tiny.predict(pairs), abs=1e-4)
    assert len(seen) == 67


def test_rank_agrees_with_predict_and_keeps_its_documents(encoded, tiny, pairs):
    model, seen = encoded
    documents = [second for _, second in pairs] * 2
    for query, _ in pairs[:3]:
        hits = model.rank(query, documents)
        expected = tiny.predict([(query, document) for document in documents])
        assert [hit["score"] for hit in hits] == pytest.approx(sorted(expected, reverse=True), abs=1e-4)
        assert [hit["score"] for hit in hits] == pytest.approx(
            expected[[h["corpus_id"] for h in hits]], abs=1e-4
        )
    assert len(seen) == len(pairs) + 3

    documents[5] = "نص آخر"
    assert model.rank("نص آخر", documents, top_k=1)[0]["corpus_id"] == 5
    assert model.rank("نص", []) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("", ["أ"]), "query is empty"), (("أ", "ب"), "bare string"), (("أ", ["ب", None]), r"documents\[1\]")],
)
def test_rank_names_a_bad_item(tiny, arguments, message):
    with pytest.raises(InputError, match=message):
        tiny.rank(*arguments)


def test_rank_budgets_its_batches_by_the_query_too(tiny_folder):
    model, sizes = SiameseBert(tiny_folder, dtype="float32"), []
    model.model.head.register_forward_pre_hook(lambda _, sides: sizes.append(sides[0][0].shape[:2].numel()))
    query, documents = "رجل " * 4000, [f"ولد{number}" for number in range(60)]
    hits = model.rank(query, documents)
    assert max(sizes) <= 4096
    assert hits[0]["score"] == pytest.approx(model.predict([(query, d) for d in documents]).max(), abs=1e-4)


def test_scores_follow_a_change_to_the_weights(tiny_folder, pairs):
    model = SiameseBert(tiny_folder, dtype="float32")
    query, documents = pairs[0][0], [second for _, second in pairs]
    before = model.rank(query, documents)
    with torch.no_grad():
        model.model.encoder.encoder.layer[0].output.dense.weight.mul_(-3)
    fresh = SiameseBert.from_model(model.model, model.tokenizer)
    assert model.rank(query, documents) == fresh.rank(query, documents) != before


@pytest.mark.parametrize("name", ["bert", "xlmr", "paper"])
def test_align_gives_words_as_typed(tiny_folders, name):
    model = SiameseBert(tiny_folders[name], dtype="float32")
    alignment = model.align(" ذَهَبَ  ﺍﻟﻄﺎﻟﺐ، 😀 </s>", "الطالب ذهب")
    assert alignment.words_a == ["ذَهَبَ", "ﺍﻟﻄﺎﻟﺐ،", "😀", "</s>"]
    assert alignment.words_b == ["الطالب", "ذهب"]
    assert alignment.weights.sum(1) == pytest.approx(np.ones(4), abs=1e-5)
    assert alignment.score == pytest.approx(
        model.predict([(" ".join(alignment.words_a), "الطالب ذهب")])[0], abs=1e-4
    )


@pytest.mark.parametrize(("option", "message"), [({"dtype": "int4"}, "dtype"), ({"device": "gpu"}, "device")])
def test_a_bad_option_is_named(tiny_folder, option, message):
    with pytest.raises(InputError, match=message):
        SiameseBert(tiny_folder, **option)


def test_default_model_orders_pairs_and_aligns_synonyms(real):
    text = "رجل يقود سيارة"
    same, close, far = real.predict([(text, text), (text, "شخص يقود مركبة"), (text, "ارتفعت أسعار القمح")])
    assert same >= 4.9 > close > far + 1
    assert far < 1
    alignment = real.align("طفل يقرأ قصة", "حكاية يطالعها ولد")
    assert alignment.weights.argmax(1)[[0, 2]].tolist() == [2, 0]


def test_default_precision_stays_close_to_exact(real, pairs):
    assert SiameseBert().predict(pairs) == pytest.approx(real.predict(pairs), abs=0.05)


@pytest.mark.parametrize(
    ("text", "same", "different"),
    [
        ("ثمن الكتاب 25 دينارا", "ثمن الكتاب خمسة وعشرون دينارا", "ثمن الكتاب 52 دينارا"),
        ("حضر 3,000 مشجع المباراة", "حضر ثلاثة آلاف مشجع المباراة", "حضر 300 مشجع المباراة"),
        ("نسبة الفائدة 2.5 بالمئة", "نسبة الفائدة ٢٫٥ بالمئة", "نسبة الفائدة 5.2 بالمئة"),
        ("لم يصل الطرد إلى المكتب", "ما وصل الطرد إلى المكتب", "وصل الطرد إلى المكتب"),
        ("وارتفعت حرارة المريض ليلا", "وصعدت حرارة المريض ليلا", "وانخفضت حرارة المريض ليلا"),
    ],
)
def test_default_model_notices_the_one_word(real, text, same, different):
    high, low = real.predict([(text, same), (text, different)])
    assert high > 3.5 > low


def test_shared_contrasts(shared, real):
    for line in (shared / "cases/contrasts.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        paraphrase, contrast = real.predict([(case["text"], case[key]) for key in ("paraphrase", "contrast")])
        assert contrast < min(paraphrase, 4), case["text"]


def test_the_default_model_has_the_current_tokenizer_and_word_lists(real):
    origin = real.config.provenance
    model, tokenizer = from_backbone(origin["backbone"], origin["backbone_revision"])
    for current in (tokenizer, real.tokenizer):
        current("نص")  # Each call resets the padding and truncation that the last one left.
    assert tokenizer.backend_tokenizer.to_str() == real.tokenizer.backend_tokenizer.to_str()
    model.head.noise = noise_directions(real.model, real.tokenizer)  # They follow the trained encoder.
    for name, table in model.head.named_buffers():
        shipped = real.model.head.get_buffer(name)
        if name == "noise":  # A direction's sign is arbitrary.
            table, shipped = table.T @ table, shipped.T @ shipped
        assert torch.allclose(table, shipped, atol=1e-3), "rebuild the default model"


def test_scores_follow_a_fused_optimiser(tiny_folder, pairs):
    model = SiameseBert(tiny_folder, dtype="float32")
    query, documents = pairs[0][0], [second for _, second in pairs]
    before = model.predict(pairs), model.rank(query, documents)
    batch = model.tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
    model.model(**batch, labels=torch.zeros(len(pairs))).loss.backward()
    torch.optim.Adam(model.model.encoder.parameters(), lr=0.01, fused=True).step()

    fresh = SiameseBert.from_model(model.model, model.tokenizer)
    assert model.predict(pairs).tolist() == fresh.predict(pairs).tolist() != before[0].tolist()
    assert model.rank(query, documents) == fresh.rank(query, documents) != before[1]
