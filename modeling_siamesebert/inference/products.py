"""A linear layer's matrix product on a CPU, in floats or in 8-bit integers.

oneDNN comes with PyTorch, but its operators have no public name. They are called from this file alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, linear

Product = Callable[[Tensor], Tensor]

# How far past the sample's range an input may go before it is clipped.
_HEADROOM, _GELU_HEADROOM = 1.5, 2.0
# How much of a wide input's range its weights take over (SmoothQuant: Xiao et al., 2023).
_SMOOTHING = 0.8
# GELU's outputs share one scale, so the widest of every so many stays a float and spares the rest.
_ONE_WIDE_IN = 24
_LEAST_GELU = -0.17
_TINY = 1e-6


class Weights(NamedTuple):
    weight: Tensor  # (out, in)
    bias: Tensor


def has_onednn(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available() or torch.cpu.get_capabilities()["architecture"] != "x86_64":
        return False
    if dtype == torch.int8:
        return all(hasattr(torch.ops.onednn, name) for name in ("qlinear_prepack", "qlinear_pointwise"))
    names = ("_reorder_linear_weight", "_linear_pointwise", "_is_mkldnn_bf16_supported")
    return all(hasattr(torch.ops.mkldnn, name) for name in names) and (
        dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


def float_product(weights: Weights, dtype: torch.dtype, then_gelu: bool = False) -> Product:
    weight, bias = (tensor.to(dtype) for tensor in weights)
    if not has_onednn(dtype):
        return lambda inputs: (gelu if then_gelu else torch.as_tensor)(linear(inputs.to(dtype), weight, bias))
    weight = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
    activation = "gelu" if then_gelu else "none"
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(
        inputs.to(dtype), weight, bias, activation, [], "none"
    )


def int8_product(weights: Weights, sample: Tensor, dtype: torch.dtype = torch.float32) -> Product:
    """`sample` (T, in) shows each input's range. Fixed scales keep a text's result apart from its batch."""
    grid = _Grid.fit(sample, weights.weight)
    product = _whole_product(weights, grid, sample, dtype)
    return lambda inputs: product(grid.round(inputs))


def int8_feed_forward(up: Weights, down: Weights, sample: Tensor) -> Product:
    """`down(gelu(up(x)))`, whose wide middle never leaves 8 bits."""
    middle = gelu(linear(sample, *up))
    peaks, order = middle.amax(0).sort(descending=True)
    wide, narrow = order.tensor_split([-(-len(order) // _ONE_WIDE_IN)])
    step = (_GELU_HEADROOM * max(peaks[len(wide)].item(), -_LEAST_GELU) - _LEAST_GELU) / 254
    zero = int(-_LEAST_GELU / step) + 1

    grid = _Grid.fit(sample, up.weight)
    to_wide = _whole_product(Weights(up.weight[wide], up.bias[wide]), grid, sample, torch.float32, True)
    to_narrow = _whole_product(Weights(up.weight[narrow], up.bias[narrow]), grid, sample, (step, zero), True)
    narrow_grid = _Grid(torch.tensor(step), torch.tensor(-zero * step))
    from_narrow = _whole_product(Weights(down.weight[:, narrow], down.bias), narrow_grid, middle[:, narrow])
    from_wide = down.weight[:, wide].T.contiguous()

    def feed_forward(inputs: Tensor) -> Tensor:
        rounded = grid.round(inputs)
        return from_narrow(to_narrow(rounded)).addmm_(to_wide(rounded), from_wide)

    return feed_forward


class _Grid:
    """The byte `n` stands for `start + n * step`, for each input."""

    def __init__(self, step: Tensor, start: Tensor) -> None:
        self.step, self.start = step, start
        self._factor, self._offset = 1 / step, 0.5 - start / step

    @classmethod
    def fit(cls, sample: Tensor, weight: Tensor) -> "_Grid":
        low, high = sample.aminmax(dim=0)
        width = (high - low).clamp(min=_TINY)
        step = width**_SMOOTHING / weight.abs().amax(0).clamp(min=_TINY) ** (1 - _SMOOTHING)
        step *= (width / step).max() * _HEADROOM / 255
        return cls(step, (high + low - 255 * step) / 2)

    def round(self, inputs: Tensor) -> Tensor:
        return torch.addcmul(self._offset, inputs, self._factor).clamp_(0, 255).int().byte()


def _whole_product(
    weights: Weights,
    grid: _Grid,
    sample: Tensor,
    output: torch.dtype | tuple[float, int] = torch.float32,
    then_gelu: bool = False,
) -> Product:
    """From bytes on `grid`, to floats or to bytes of this step and zero."""
    scaled = weights.weight * grid.step
    scales = scaled.abs().amax(1).clamp(min=_TINY**2) / 127
    whole = scaled.div_(scales[:, None]).round_()
    # Exact for the sample's mean, which takes out most of what rounding the weights adds.
    mean = sample.mean(0)
    bias = linear(mean, *weights) - scales * (whole @ ((mean - grid.start) / grid.step))
    packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
    zeros = torch.zeros_like(scales, dtype=torch.int64)
    form = (*output, None) if isinstance(output, tuple) else (1.0, 0, output)
    activation: tuple[str, list[float], str] = ("gelu", [], "none") if then_gelu else ("none", [], "")
    return lambda inputs: torch.ops.onednn.qlinear_pointwise.default(
        inputs, 1.0, 0, packed, scales, zeros, bias, *form, *activation
    )
