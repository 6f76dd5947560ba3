"""The encoder's arithmetic for inference on a CPU: no padding, and weights laid out once."""

from collections.abc import Callable, Iterable
from functools import partial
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
    plain_product,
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
        product = partial(float_product, dtype=dtype)
        return cls(model, (_float_layer(layer, product) for layer in model.encoder.encoder.layer))

    @classmethod
    def plain(cls, model: SiameseBertForPairClassification) -> Self:
        """In float32, and ready at once: its weights are not laid out."""
        product = partial(plain_product, dtype=torch.float32)
        return cls(model, (_float_layer(layer, product) for layer in model.encoder.encoder.layer))

    @classmethod
    @torch.no_grad()
    def in_int8(cls, model: SiameseBertForPairClassification, sample: Tensor) -> Self:
        """The scales come from `sample`, which holds rows from `lay_out`."""
        encoder = cls(model, [])
        lengths, _, _, positions, known = windows_of(sample.numpy(), model.config)
        states = encoder._embed(known, positions)
        for layer in model.encoder.encoder.layer:
            states = encoder._add_int8_layer(layer, states, _shapes(lengths))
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
            attended = torch.zeros_like(states)
            for layer in self._layers:
                self._attend(layer.query_key_value(states), shapes, attended)
                states = _normalize(states.add_(layer.attention_output(attended)), layer.attention_norm)
                states = _normalize(states.add_(layer.feed_forward(states)), layer.output_norm)
            padded[rows[part], places[part]] = states[:count]
        return padded

    def _embed(self, ids: Any, positions: Any) -> Tensor:
        embeddings = self._embeddings
        states = embeddings.word_embeddings(torch.from_numpy(ids)).float()
        states += embeddings.token_type_embeddings.weight[0]
        states += embeddings.position_embeddings(torch.from_numpy(positions + self._first_position))
        return _normalize(states, embeddings.LayerNorm)

    def _attend(self, projected: Tensor, shapes: Shapes, result: Tensor) -> Tensor:
        """Windows of one length attend together, and need no mask."""
        heads = self._config.encoder_config.num_attention_heads
        projected, start = projected.float(), 0
        for count, length in shapes:
            stop = start + count * length
            query, key, value = projected[start:stop].view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            attended = scaled_dot_product_attention(query, key, value)
            result[start:stop].view(count, length, heads, -1).copy_(attended.transpose(1, 2))
            start = stop
        return result

    def _add_int8_layer(self, layer: Any, states: Tensor, shapes: Shapes) -> Tensor:
        """Fit each product to what the one before it makes of the sample, and return the last result."""
        joined, output, up, down = _weights(layer)
        norms = layer.attention.output.LayerNorm, layer.output.LayerNorm
        query_key_value = int8_product(joined, states)
        attended = self._attend(query_key_value(states), shapes, torch.empty_like(states))
        attention_output = int8_product(output, attended)
        states = _normalize(states + attention_output(attended), norms[0])
        feed_forward = int8_feed_forward(up, down, states)
        self._layers.append(_Layer(query_key_value, attention_output, norms[0], feed_forward, norms[1]))
        return _normalize(states + feed_forward(states), norms[1])


def _float_layer(layer: Any, product: Callable[..., Product]) -> _Layer:
    joined, output, *feed_forward = _weights(layer)
    up, down = product(feed_forward[0], then_gelu=True), product(feed_forward[1])
    return _Layer(
        product(joined),
        product(output),
        layer.attention.output.LayerNorm,
        lambda states: down(up(states)),
        layer.output.LayerNorm,
    )


def _weights(layer: Any) -> list[Weights]:
    """Of query, key and value joined; of attention's output; and of the feed-forward's two."""
    attention = layer.attention.self
    dense = layer.attention.output.dense, layer.intermediate.dense, layer.output.dense
    plain = [
        linear.merged() if hasattr(linear, "merged") else linear
        for linear in (attention.query, attention.key, attention.value, *dense)
    ]
    weights = [Weights(linear.weight.detach().float(), linear.bias.detach().float()) for linear in plain]
    return [Weights(*map(torch.cat, zip(*weights[:3], strict=True))), *weights[3:]]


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
