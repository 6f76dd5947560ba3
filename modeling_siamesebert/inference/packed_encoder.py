"""The encoder's arithmetic for inference on a CPU: no padding, and weights laid out once."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad, scaled_dot_product_attention

from modeling_siamesebert.inference.products import (
    Product,
    Weights,
    float_product,
    int8_feed_forward,
    int8_product,
)
from modeling_siamesebert.model.layout import windows_of
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification

# oneDNN compiles a kernel for each number of rows, so that number moves in steps.
_ROW_STEP = 16
# So many tokens go through all the layers together, and their vectors stay in the CPU's cache.
_BLOCK_TOKENS = 1024

Shapes = list[tuple[int, int]]  # Of windows that follow one another: how many, and how long.


class _Layer(NamedTuple):
    query_key_value: Product
    attention_output: Product
    attention_norm: nn.LayerNorm
    feed_forward: Product
    output_norm: nn.LayerNorm


def can_pack(model: SiameseBertForPairClassification) -> bool:
    config = model.config.encoder_config
    return (
        model.device.type == "cpu"
        and config.model_type in ("bert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and not config.is_decoder
    )


class PackedEncoder:
    """Computes what `model.encode` does. Only the matrix products are rounded; their sums stay float32."""

    def __init__(self, model: SiameseBertForPairClassification, layers: Iterable[_Layer]) -> None:
        self._config = model.config
        self._embeddings = model.encoder.embeddings
        self._first_position = model.first_position
        self._layers = list(layers)

    @classmethod
    def in_floats(cls, model: SiameseBertForPairClassification, dtype: torch.dtype) -> Self:
        return cls(model, (_float_layer(layer, dtype) for layer in model.encoder.encoder.layer))

    @classmethod
    def in_int8(cls, model: SiameseBertForPairClassification, sample: Tensor) -> Self:
        """The scales come from `sample`, which holds rows from `lay_out`."""
        encoder = cls(model, map(_int8_layer, model.encoder.encoder.layer))
        lengths, _, _, positions, known = windows_of(sample.numpy(), model.config)
        with torch.no_grad():
            encoder._through_layers(encoder._embed(known, positions), _shapes(lengths))
        return encoder

    @torch.no_grad()
    def __call__(self, ids: Tensor) -> Tensor:
        """Token vectors (S, L, H) for rows from `lay_out`."""
        lengths, rows, places, positions, known = windows_of(ids.numpy(), self._config)
        padded = torch.zeros(*ids.shape, self._config.encoder_config.hidden_size)
        start = 0
        for block in _blocks(lengths):
            count, shapes = sum(block), _shapes(block)
            part = slice(start, start := start + count)
            states = pad(self._embed(known[part], positions[part]), (0, 0, 0, -count % _ROW_STEP))  # (T, H)
            padded[rows[part], places[part]] = self._through_layers(states, shapes)[:count]
        return padded

    def _through_layers(self, states: Tensor, shapes: Shapes) -> Tensor:
        attended = torch.zeros_like(states)
        for layer in self._layers:
            self._attend(layer.query_key_value(states), shapes, attended)
            states = _normalize(states.add_(layer.attention_output(attended)), layer.attention_norm)
            states = _normalize(states.add_(layer.feed_forward(states)), layer.output_norm)
        return states

    def _embed(self, ids: Any, positions: Any) -> Tensor:
        embeddings = self._embeddings
        states = embeddings.word_embeddings(torch.from_numpy(ids)).float()
        states += embeddings.token_type_embeddings.weight[0]
        states += embeddings.position_embeddings(torch.from_numpy(positions + self._first_position))
        return _normalize(states, embeddings.LayerNorm)

    def _attend(self, projected: Tensor, shapes: Shapes, result: Tensor) -> None:
        """Windows of one length attend together, and need no mask."""
        heads = self._config.encoder_config.num_attention_heads
        projected, start = projected.float(), 0
        for count, length in shapes:
            stop = start + count * length
            query, key, value = projected[start:stop].view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            attended = scaled_dot_product_attention(query, key, value)
            result[start:stop].view(count, length, heads, -1).copy_(attended.transpose(1, 2))
            start = stop


class _FittedOnFirstUse:
    """A product whose scales come from its first input: what the products before it made of the sample."""

    def __init__(self, fit: Callable[[Tensor], Product]) -> None:
        self._fit = fit
        self._product: Product | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._product is None:
            self._product = self._fit(inputs)
        return self._product(inputs)


def _int8_layer(layer: Any) -> _Layer:
    return _with_norms(
        layer,
        _FittedOnFirstUse(lambda sample: int8_product(_joined(layer), sample)),
        _FittedOnFirstUse(lambda sample: int8_product(_weights(layer.attention.output.dense), sample)),
        _FittedOnFirstUse(lambda sample: int8_feed_forward(*_feed_forward(layer), sample)),
    )


def _float_layer(layer: Any, dtype: torch.dtype) -> _Layer:
    weights = _feed_forward(layer)
    up, down = float_product(weights[0], dtype, then_gelu=True), float_product(weights[1], dtype)
    return _with_norms(
        layer,
        float_product(_joined(layer), dtype),
        float_product(_weights(layer.attention.output.dense), dtype),
        lambda states: down(up(states)),
    )


def _with_norms(layer: Any, joined: Product, output: Product, feed_forward: Product) -> _Layer:
    return _Layer(joined, output, layer.attention.output.LayerNorm, feed_forward, layer.output.LayerNorm)


def _weights(linear: Any) -> Weights:
    plain = linear.merged() if hasattr(linear, "merged") else linear
    return Weights(plain.weight.detach().float(), plain.bias.detach().float())


def _joined(layer: Any) -> Weights:
    attention = layer.attention.self
    parts = map(_weights, (attention.query, attention.key, attention.value))
    return Weights(*map(torch.cat, zip(*parts, strict=True)))


def _feed_forward(layer: Any) -> tuple[Weights, Weights]:
    return _weights(layer.intermediate.dense), _weights(layer.output.dense)


def _blocks(lengths: list[int]) -> list[list[int]]:
    """Runs of windows, about equal in their tokens."""
    total = sum(lengths)
    count = max(round(total / _BLOCK_TOKENS), 1)
    blocks: list[list[int]] = [[] for _ in range(count)]
    before = 0
    for length in lengths:
        blocks[before * count // total].append(length)
        before += length
    return list(filter(None, blocks))


def _shapes(lengths: list[int]) -> Shapes:
    return [(len(list(run)), length) for length, run in groupby(lengths)]


def _normalize(states: Tensor, norm: nn.LayerNorm) -> Tensor:
    return layer_norm(states, norm.normalized_shape, norm.weight.float(), norm.bias.float(), norm.eps)
