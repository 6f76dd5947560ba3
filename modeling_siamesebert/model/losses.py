"""What each head learns from. Gold scores run from 0 to 5."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

# The weight left to a label's face value, where it is on its corpus's own scale.
_RELATIVE_TRUST = 0.15


def level_loss(logits: Tensor, gold: Tensor, edges: list[float]) -> Tensor:
    """The paper's: cross-entropy against the class that each gold score falls in."""
    return cross_entropy(logits, torch.bucketize(gold, gold.new_tensor(edges)))


def score_loss(scores: Tensor, gold: Tensor, scale_ids: Tensor | None) -> Tensor:
    """Squared error. Pairs that share a scale id above 0 mostly learn their order among themselves."""
    losses = (scores - gold) ** 2
    if scale_ids is None:
        return losses.mean()
    peers = scale_ids[:, None] == scale_ids
    disorder = (gold[:, None] - gold).relu() * softplus(3 * (scores - scores[:, None])) * peers
    ranked = _RELATIVE_TRUST * losses + 4 * disorder.sum(1) / peers.sum(1)
    return torch.where(scale_ids > 0, ranked, losses).mean()


def drift_loss(states: Tensor, mask: Tensor, anchors: Tensor) -> Tensor:
    """How far each text's mean vector has turned from its anchor."""
    return (1 - torch.cosine_similarity((states * mask[..., None]).sum(1), anchors)).mean()
