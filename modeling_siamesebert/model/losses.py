"""What each head learns from. Gold scores run from 0 to 5."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus

from .configuration_siamesebert import LEVELS

# The weight left to a label's face value, where it is on its corpus's own scale.
_RELATIVE_TRUST = 0.15


def level_loss(logits: Tensor, gold: Tensor, edges: list[float]) -> Tensor:
    """The paper's: cross-entropy against the class that each gold score falls in."""
    return cross_entropy(logits, torch.bucketize(gold, gold.new_tensor(edges)))


def score_loss(logits: Tensor, scores: Tensor, gold: Tensor, scale_ids: Tensor | None) -> Tensor:
    """Squared error, plus cross-entropy against the two levels either side of each gold score.

    Pairs that share a scale id above 0 mostly learn their order among themselves instead.
    """
    targets = (1 - (gold[:, None] - torch.arange(LEVELS, device=gold.device)).abs()).clamp(min=0)
    losses = (scores - gold) ** 2 + cross_entropy(logits, targets, reduction="none") / 2
    if scale_ids is None:
        return losses.mean()
    peers = scale_ids[:, None] == scale_ids
    disorder = (gold[:, None] - gold).relu() * softplus(3 * (scores - scores[:, None])) * peers
    ranked = _RELATIVE_TRUST * losses + 4 * disorder.sum(1) / peers.sum(1)
    return torch.where(scale_ids > 0, ranked, losses).mean()


def dialect_loss(log_odds: Tensor, is_dialect: Tensor | None) -> Tensor:
    """`log_odds` (2N,) has the first texts, then the second ones."""
    if is_dialect is None:
        return log_odds.sum() * 0  # Distributed training needs a gradient for every parameter.
    return binary_cross_entropy_with_logits(log_odds.view(2, -1).mean(0), is_dialect.to(log_odds.dtype))


def drift_loss(pooled: Tensor, anchors: Tensor) -> Tensor:
    """How far each text's pooled vector has turned from its anchor."""
    return (1 - torch.cosine_similarity(pooled, anchors)).mean()
