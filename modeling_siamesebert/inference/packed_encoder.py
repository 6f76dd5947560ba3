"""The encoder's arithmetic for inference on a CPU: no padding, and weights laid out once for oneDNN."""

from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad, scaled_dot_product_attention

from modeling_siamesebert.model.layout import windows_of
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification

# oneDNN compiles a kernel for each number of rows, so that number moves in steps.
_ROW_STEP = 32


class _Linear:
    def __init__(self, layers: list[Any], dtype: torch.dtype, activation: str = "none") -> None:
        layers = [layer.merged() if hasattr(layer, "merged") else layer for layer in layers]
        weight = torch.cat([layer.weight.to(dtype) for layer in layers])
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        self._bias = torch.cat([layer.bias.to(dtype) for layer in layers])
        self._activation = activation

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(
            inputs, self._weight, self._bias, self._activation, [], "none"
        )


class _Layer(NamedTuple):
    query_key_value: _Linear
    attention_output: _Linear
    attention_norm: nn.LayerNorm
    intermediate: _Linear
    output: _Linear
    output_norm: nn.LayerNorm


def can_pack(model: SiameseBertForPairClassification, dtype: torch.dtype) -> bool:
    config = model.config.encoder_config
    return (
        model.device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.cpu.get_capabilities()["architecture"] == "x86_64"
        and (
            dtype == torch.float32
            or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
        )
        and config.model_type in ("bert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and not config.is_decoder
    )


class PackedEncoder:
    """Computes what `model.encode` does. Only the matrix products are in `dtype`; their sums stay float32."""

    @torch.no_grad()
    def __init__(self, model: SiameseBertForPairClassification, dtype: torch.dtype) -> None:
        self._config = model.config
        self._dtype = dtype
        self._embeddings = model.encoder.embeddings
        self._first_position = model.first_position
        self._layers = [
            _Layer(
                _Linear(
                    [layer.attention.self.query, layer.attention.self.key, layer.attention.self.value], dtype
                ),
                _Linear([layer.attention.output.dense], dtype),
                layer.attention.output.LayerNorm,
                _Linear([layer.intermediate.dense], dtype, "gelu"),
                _Linear([layer.output.dense], dtype),
                layer.output.LayerNorm,
            )
            for layer in model.encoder.encoder.layer
        ]

    @torch.no_grad()
    def __call__(self, ids: Tensor) -> Tensor:
        """Token vectors (S, L, H) for rows from `lay_out`."""
        lengths, *arrays = windows_of(ids.numpy(), self._config)
        rows, places, positions, known = map(torch.from_numpy, arrays)
        shapes = [(len(list(run)), length) for length, run in groupby(lengths)]
        embeddings = self._embeddings
        states = embeddings.word_embeddings.weight[known]
        states += embeddings.token_type_embeddings.weight[0]
        states += embeddings.position_embeddings.weight[positions + self._first_position]
        states = pad(_normalize(states, embeddings.LayerNorm), (0, 0, 0, -len(rows) % _ROW_STEP))  # (T, H)

        attended = torch.zeros_like(states, dtype=self._dtype)
        for layer in self._layers:
            self._attend(layer.query_key_value(states.to(self._dtype)), shapes, attended)
            states = _normalize(states.add_(layer.attention_output(attended)), layer.attention_norm)
            update = layer.output(layer.intermediate(states.to(self._dtype)))
            states = _normalize(states.add_(update), layer.output_norm)

        padded = states.new_zeros(*ids.shape, states.shape[1])
        padded[rows, places] = states[: len(rows)]
        return padded

    def _attend(self, projected: Tensor, shapes: list[tuple[int, int]], result: Tensor) -> None:
        """Windows of one length attend together, and need no mask."""
        heads = self._config.encoder_config.num_attention_heads
        projected, start = projected.float(), 0
        for count, length in shapes:
            stop = start + count * length
            query, key, value = projected[start:stop].view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            attended = scaled_dot_product_attention(query, key, value)
            result[start:stop].view(count, length, heads, -1).copy_(attended.transpose(1, 2))
            start = stop


def _normalize(states: Tensor, norm: nn.LayerNorm) -> Tensor:
    return layer_norm(states, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
