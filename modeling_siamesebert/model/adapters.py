"""Low-rank changes to the encoder's linear layers (Hu et al., 2021): small enough to ship in a wheel."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

_ADAPTED = ("query", "value", "dense")


class AdaptedLinear(nn.Module):
    """A linear layer, under its own parameter names, plus `up @ down`."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.adapter_down = nn.Parameter(layer.weight.new_empty(rank, layer.in_features))
        self.adapter_up = nn.Parameter(layer.weight.new_zeros(layer.out_features, rank))
        nn.init.normal_(self.adapter_down, std=layer.in_features**-0.5)

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias) + linear(
            linear(inputs, self.adapter_down), self.adapter_up
        )

    @torch.no_grad()
    def merged(self, in_place: bool = False) -> nn.Linear:
        layer = nn.Linear(self.weight.shape[1], self.weight.shape[0], device="meta")
        weight = self.weight if in_place else self.weight.clone()
        layer.weight = nn.Parameter(weight.addmm_(self.adapter_up, self.adapter_down))
        layer.bias = self.bias
        return layer


def attach_adapters(encoder: nn.Module, rank: int) -> None:
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear) and name.rpartition(".")[2] in _ADAPTED:
            encoder.set_submodule(name, AdaptedLinear(module, rank))


def scale_adapters(encoder: nn.Module, scale: float) -> None:
    for name, parameter in encoder.named_parameters():
        if name.endswith(".adapter_up"):
            parameter.data *= scale


def merge_adapters(encoder: nn.Module) -> None:
    for name, module in list(encoder.named_modules()):
        if isinstance(module, AdaptedLinear):
            encoder.set_submodule(name, module.merged(in_place=True))
