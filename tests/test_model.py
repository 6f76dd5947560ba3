"""The model's invariants, through `tokenizer(a, b)` as AutoModel users call it."""

import math

import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from modeling_siamesebert import (
    SiameseBert,
    SiameseBertConfig,
    SiameseBertForPairClassification,
    from_backbone,
)

WORDS = [
    "رجل",
    "لا",
    "ما",
    "يقرأ",
    "كتابا",
    "50",
    "خمسة",
    "ارتفع",
    "انخفض",
    "ڨال",
    "😀",
    "hello",
    "</s>",
    "[SEP]",
    "؟",
]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join)


@pytest.fixture(scope="module", params=["bert", "xlmr"])
def scrambled(request, tiny_folders):
    """An aligned head with wild parameters: the invariants must hold whatever training does."""
    wrapped = SiameseBert(tiny_folders[request.param], dtype="float32")
    torch.manual_seed(1)
    for parameter in wrapped.model.head.parameters():
        parameter.data += torch.randn_like(parameter)
    return wrapped


@torch.no_grad()
def forward(wrapped, pairs, padding_side="right", **options):
    first, second = map(list, zip(*pairs, strict=True))
    encoding = wrapped.tokenizer(first, second, padding=True, padding_side=padding_side, return_tensors="pt")
    return wrapped.model(**encoding, **options)


@settings(max_examples=25)
@given(pairs=st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_order_padding_and_batch_leave_scores_alone(scrambled, pairs):
    scores = forward(scrambled, pairs).scores
    assert ((scores >= 0) & (scores <= 5)).all()
    for other in (
        forward(scrambled, [(b, a) for a, b in pairs]).scores,
        forward(scrambled, pairs, "left").scores,
        torch.cat([forward(scrambled, [pair]).scores for pair in pairs]),
        torch.from_numpy(scrambled.predict(pairs)),
    ):
        torch.testing.assert_close(other, scores, atol=1e-3, rtol=0)


@settings(max_examples=25)
@given(text=st.one_of(texts, texts.map(lambda text: f"{text} " * 40), st.text(min_size=1, max_size=30)))
def test_a_text_matches_itself(scrambled, text):
    assume(scrambled.tokenizer.tokenize(text))
    assert forward(scrambled, [(text, text)]).scores.item() >= 4.9


def test_an_empty_side_scores_low_and_a_lone_text_is_refused(scrambled):
    batched = forward(scrambled, [("رجل", ""), ("", "رجل")]).scores
    assert (batched < 4).all()
    with pytest.raises(ValueError, match="pass two texts"):
        scrambled.model(**scrambled.tokenizer("رجل", return_tensors="pt"))


@pytest.mark.parametrize("name", ["bert", "xlmr", "paper"])
def test_empty_texts_are_not_alike(tiny_folders, name):
    model = SiameseBert(tiny_folders[name], dtype="float32")
    assert forward(model, [("", ""), (" \u200f", "َ"), ("رجل", "")]).scores.max() < 0.01


def test_outputs(tiny, pairs):
    output = forward(tiny, pairs, labels=torch.linspace(0, 5, len(pairs)), output_alignment=True)
    assert output.logits.shape == (len(pairs), 6)
    assert tiny.config.level_values == [0, 1, 2, 3, 4, 5]
    torch.testing.assert_close(output.scores, output.logits.softmax(1) @ torch.arange(6.0))
    assert 0 <= output.alignment.min() < output.alignment.max() == 1
    assert output.loss > forward(tiny, pairs, labels=output.scores).loss
    assert list(forward(tiny, pairs)) == ["logits", "scores"]


def test_the_sides_must_be_marked(tiny):
    with pytest.raises(ValueError, match="token_type_ids"):
        tiny.model(input_ids=tiny.tokenizer("أ", "ب", return_tensors="pt").input_ids)


def looped_paper_logits(model, a, b, use_attention):
    """The paper's equations, one number at a time, on unpadded token vectors."""

    def dot(u, v):
        return sum(x * y for x, y in zip(u, v, strict=True))

    def attend(sources, targets):
        for source in sources:
            energies = [dot(source, target) for target in targets]
            weights = [math.exp(energy - max(energies)) for energy in energies]
            yield [dot(weights, column) / sum(weights) for column in zip(*targets, strict=True)]

    def layer(linear, inputs):
        return [
            dot(row, inputs) + bias
            for row, bias in zip(linear.weight.tolist(), linear.bias.tolist(), strict=True)
        ]

    parts = [a, attend(a, b), b, attend(b, a)] if use_attention else [a, b]
    pooled = [max(column) for vectors in parts for column in zip(*vectors, strict=True)]
    return layer(model.head.classifier, [max(value, 0) for value in layer(model.head.dense, pooled)])


@pytest.mark.parametrize("family", ["bert", "xlmr"])
@pytest.mark.parametrize("use_attention", [True, False])
@pytest.mark.parametrize("padding_side", ["right", "left"])
def test_paper_head_follows_its_equations(backbones, pairs, family, use_attention, padding_side):
    from transformers import AutoModel

    torch.manual_seed(0)
    model, tokenizer = from_backbone(backbones[family], head="paper", use_attention=use_attention)
    for parameter in model.head.parameters():
        parameter.data.normal_(std=0.3)
    encoder = AutoModel.from_pretrained(backbones[family])

    def vectors(text):
        return encoder(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state[0].tolist()

    expected = [looped_paper_logits(model, vectors(a), vectors(b), use_attention) for a, b in pairs[:4]]
    actual = forward(SiameseBert.from_model(model, tokenizer), pairs[:4], padding_side).logits
    torch.testing.assert_close(actual, torch.tensor(expected), atol=1e-3, rtol=1e-4)


def test_paper_loss_uses_the_stored_classes(backbones, pairs):
    edges, values = [1.1, 2.45, 3.1, 3.9, 4.55], [0.4, 1.8, 2.8, 3.5, 4.2, 4.8]
    model, tokenizer = from_backbone(backbones["bert"], head="paper", level_edges=edges, level_values=values)
    output = forward(
        SiameseBert.from_model(model, tokenizer), pairs[:3], labels=torch.tensor([1.0, 2.0, 4.5])
    )
    torch.testing.assert_close(
        output.loss, torch.nn.functional.cross_entropy(output.logits, torch.tensor([0, 1, 4]))
    )
    torch.testing.assert_close(output.scores, output.logits.softmax(1) @ torch.tensor(values))


def test_adapters_start_as_no_change_and_merge_exactly(tiny_folder, pairs, tmp_path):
    wrapped = SiameseBert(tiny_folder, dtype="float32")
    plain = forward(wrapped, pairs).scores
    wrapped.model.add_adapters(4)
    torch.testing.assert_close(forward(wrapped, pairs).scores, plain)
    for name, parameter in wrapped.model.named_parameters():
        if name.endswith("adapter_up"):
            parameter.data.normal_(std=0.3)
    adapted = forward(wrapped, pairs).scores
    assert (adapted - plain).abs().max() > 0.01

    wrapped.save_pretrained(tmp_path)
    assert SiameseBert(tmp_path, dtype="float32").predict(pairs) == pytest.approx(adapted.numpy(), abs=1e-3)
    wrapped.model.merge_adapters()
    torch.testing.assert_close(forward(wrapped, pairs).scores, adapted, atol=1e-3, rtol=0)


def test_a_model_can_be_built_from_a_config_alone(tiny):
    model = SiameseBertForPairClassification(SiameseBertConfig(tiny.config.encoder_config)).eval()
    ids, sides = torch.tensor([[2, 9, 8, 3, 2, 9, 8, 3]]), torch.tensor([[0, 0, 0, 0, 1, 1, 1, 1]])
    assert model(ids, token_type_ids=sides).scores.item() >= 4.9


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"head": "other"}, "Unknown head"), ({"without": ["x"]}, "part"), ({"format_version": 99}, "Upgrade")],
)
def test_config_refuses(setting, message):
    with pytest.raises(ValueError, match=message):
        SiameseBertConfig(**setting)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_model_still_scores_once_cast(tiny_folder, pairs, dtype):
    wrapped = SiameseBert(tiny_folder, dtype="float32")
    exact = forward(wrapped, pairs).scores
    wrapped.model.to(dtype)
    torch.testing.assert_close(forward(wrapped, pairs).scores, exact, atol=0.2, rtol=0)
