"""The loss of a batch that holds lessons as well as scored pairs."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from modeling_siamesebert.model.losses import score_loss

# Each against the loss of one scored pair.
_TRANSLATION_WEIGHT, _ANCHOR_WEIGHT, _GROUP_WEIGHT = 3.0, 15.0, 1.2
_DISTRACTOR_WEIGHT = 0.1
_DISTRACTOR_SCALE, _GROUP_SCALE = 20.0, 10.0
_SAME_MEANING = 0.85  # A distractor whose cosine with the translation is above this is a translation too.
_USUAL_TOKENS = 16


class LessonLoss:
    """Trainer's `compute_loss_func`. `distractors` are the teacher's vectors of English texts: (D, H)."""

    def __init__(self, distractors: Tensor, accumulation_steps: int) -> None:
        self._distractors, self._accumulation_steps = distractors, accumulation_steps

    def __call__(self, output: Any, labels: Tensor | dict[str, Tensor], **_: Any) -> Tensor:
        if isinstance(labels, Tensor):  # A dev batch.
            return score_loss(output.scores, labels, None)
        loss = score_loss(output.scores, labels["scores"], labels.get("scale_ids"))
        if "targets" in labels:
            loss = loss + self._lessons(output.other_states, labels) / len(output.scores)
        return loss / self._accumulation_steps

    def _lessons(self, states: Tensor, labels: dict[str, Tensor]) -> Tensor:
        is_grouped = labels["groups"] >= 0
        loss = _GROUP_WEIGHT * _rivalry(normalize(states[is_grouped].sum(1)), labels["groups"][is_grouped])

        states = states[~is_grouped]
        targets, is_translation, is_copy = (
            labels[n][~is_grouped] for n in ("targets", "is_translation", "is_copy")
        )
        ours, theirs = normalize(states.sum(1)), normalize(targets.sum(1))
        distance = 2 - (ours * theirs).sum(1) - _alignment(states, targets, is_copy)
        translation = distance + _DISTRACTOR_WEIGHT * self._distraction(ours, theirs)
        losses = torch.where(is_translation, _TRANSLATION_WEIGHT * translation, _ANCHOR_WEIGHT * distance)
        return loss + (losses * (states.any(2).sum(1) / _USUAL_TOKENS).sqrt()).sum()

    def _distraction(self, ours: Tensor, theirs: Tensor) -> Tensor:
        """Without it, a text that the encoder is unsure of moves to the middle, and is near everything."""
        distractors = self._distractors.to(ours.device).T
        wrong = (ours @ distractors).masked_fill(theirs @ distractors > _SAME_MEANING, -1)
        cosines = torch.cat([(ours * theirs).sum(1, keepdim=True), wrong], 1)
        return -(_DISTRACTOR_SCALE * cosines).log_softmax(1)[:, 0]


def _alignment(a: Tensor, b: Tensor, is_copy: Tensor) -> Tensor:
    """The mean cosine of a token with its best match on the other side; in a copy, with itself."""
    in_a, in_b = a.any(2), b.any(2)  # Padding is zeros.
    cosines = normalize(a, dim=2) @ normalize(b, dim=2).transpose(1, 2)
    may_match = ~is_copy[:, None, None] | torch.eye(a.shape[1], b.shape[1], dtype=torch.bool, device=a.device)
    cosines = cosines.masked_fill(~(may_match & in_a[:, :, None] & in_b[:, None]), -1)
    return ((cosines.amax(2) * in_a).sum(1) / in_a.sum(1) + (cosines.amax(1) * in_b).sum(1) / in_b.sum(1)) / 2


def _rivalry(vectors: Tensor, groups: Tensor) -> Tensor:
    """A text should be close to those of its group, and closer than to any other."""
    cosines = vectors @ vectors.T
    is_same = groups[:, None] == groups
    is_mate = is_same.clone().fill_diagonal_(False)
    rivals = (_GROUP_SCALE * cosines.masked_fill(is_same, -1)).logsumexp(1, keepdim=True)
    losses = softplus(rivals - _GROUP_SCALE * cosines + 1) + 1 - cosines
    return ((losses * is_mate).sum(1) / is_mate.sum(1)).sum()
