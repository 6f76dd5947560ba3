"""The head of Saidi, Jarray and Alsuhaibani (2023)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .configuration_siamesebert import LEVELS, SiameseBertConfig


class PaperTexts(NamedTuple):
    mask: Tensor  # (S, L)
    vectors: Tensor  # (S, L, H)


class PaperHead(nn.Module):
    """Soft alignment by plain dot product, max pooling, and a classifier over six levels."""

    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        hidden = config.encoder_config.hidden_size
        self.config = config
        self.dropout = nn.Dropout(config.classifier_dropout)
        self.dense = nn.Linear((4 if config.use_attention else 2) * hidden, hidden)
        self.classifier = nn.Linear(hidden, LEVELS)

    def prepare(self, ids: Tensor, states: Tensor) -> PaperTexts:
        return PaperTexts(ids != self.config.pad_token_id, states)

    def forward(self, a: PaperTexts, b: PaperTexts) -> tuple[Tensor, Tensor]:
        """Return logits (N, 6) and how each token of `a` attends to `b` (N, La, Lb)."""
        energy = a.vectors @ b.vectors.transpose(1, 2)
        a_to_b = energy.masked_fill(~b.mask[:, None], -torch.inf).softmax(2)
        if self.config.use_attention:
            b_to_a = energy.transpose(1, 2).masked_fill(~a.mask[:, None], -torch.inf).softmax(2)
            pooled = [
                _max_pool(a.vectors, a.mask),
                _max_pool(a_to_b @ b.vectors, a.mask),
                _max_pool(b.vectors, b.mask),
                _max_pool(b_to_a @ a.vectors, b.mask),
            ]
        else:
            pooled = [_max_pool(a.vectors, a.mask), _max_pool(b.vectors, b.mask)]
        hidden = self.dense(self.dropout(torch.cat(pooled, 1))).relu()
        logits = self.classifier(self.dropout(hidden))
        # A text of only its two special tokens is like nothing.
        is_empty = torch.minimum(a.mask.sum(1), b.mask.sum(1)) <= 2
        above_zero = torch.arange(LEVELS, device=logits.device) > 0
        return logits.masked_fill(is_empty[:, None] & above_zero, -1e4), a_to_b


def _max_pool(vectors: Tensor, mask: Tensor) -> Tensor:
    return vectors.masked_fill(~mask[..., None], -torch.inf).amax(1)
