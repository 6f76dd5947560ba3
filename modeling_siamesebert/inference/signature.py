"""Tells one model from another, cheaply and on any machine."""

import zlib
from typing import NamedTuple

import torch
from torch import Tensor

from modeling_siamesebert.inference.texts import TextReader
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification

_SAMPLES = 64
_PROBE = "ذَهَبَ ٱلطالب ٥ کیف"


class Signature(NamedTuple):
    """Saved indexes hold these, so how they are made is part of that format."""

    weights: Tensor
    buffers: Tensor

    def matches(self, other: "Signature") -> bool:
        return all(map(is_close, self, other))


def sign(model: SiameseBertForPairClassification, reader: TextReader) -> Signature:
    (tokens,) = reader.read([_PROBE], str)
    weights = [number for _, value in sorted(model.named_parameters()) for number in sample(value)]
    saved = model.state_dict().keys()
    buffers = [
        number for name, value in sorted(model.named_buffers()) if name in saved for number in sample(value)
    ]
    parts = [*weights, *tokens, model.config.window], buffers
    return Signature(*(torch.tensor(part, dtype=torch.float64) for part in parts))


def is_close(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and torch.allclose(a, b, rtol=0, atol=1e-6)


def sample(tensor: Tensor) -> list[float]:
    """Only whole numbers are hashed: a hash would tell apart two machines' roundings of the same weights."""
    values = tensor.detach().flatten()
    if values.is_floating_point():
        return values[:: len(values) // _SAMPLES + 1].tolist()
    return [zlib.crc32(values.cpu().contiguous().numpy().data)]
