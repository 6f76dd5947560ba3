"""Builds the CPU encoder in int8, where that is safe."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from modeling_siamesebert.inference.hardware import has_native_int8
from modeling_siamesebert.inference.packed_encoder import PackedEncoder, can_pack
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification

# Texts of many kinds, from which int8 takes its scales. The first few also check the result.
_SAMPLE = Path(__file__).with_name("int8_sample.txt")
_CHECKED = 5
_LEAST_COSINE = 0.995


def can_round(model: SiameseBertForPairClassification) -> bool:
    return can_pack(model) and has_native_int8(model.device)


@torch.no_grad()
def int8_encoder(
    model: SiameseBertForPairClassification, rows_of: Callable[[list[str]], Tensor]
) -> PackedEncoder | None:
    """`None` if its vectors stray from the exact ones, as they do on a backbone with extreme values."""
    sample = rows_of(_SAMPLE.read_text(encoding="utf-8").splitlines())
    encoder, checked = PackedEncoder.in_int8(model, sample), sample[:_CHECKED]
    cosines = torch.cosine_similarity(encoder(checked), model.encode(checked), dim=2)
    return encoder if cosines[checked != model.config.pad_token_id].mean() >= _LEAST_COSINE else None
