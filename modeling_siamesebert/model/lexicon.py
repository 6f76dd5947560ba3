"""Negators, numbers and opposites: the small words that make a near copy mean something else."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from .configuration_siamesebert import SiameseBertConfig
from .spelling import POINT, ZERO, Letters, is_digit, offsets, shift
from .words import READINGS, Words, WordTable

# A word stands for one or more concepts, numbered as follows. Concept 0 is "none".
NEGATOR = 1
DOUBTFUL_NEGATOR = 2  # Negates in some contexts only, like ما.
CANCELS_NEGATOR = 3  # لا يزال and لا بد deny nothing.
LOOKALIKE = 4  # Shaped like a negated verb, as مراكش and لايزال are.
DENIED = 5  # A doubtful negator before it is a sure one, as in ما بدي.
RELATIVE = 6  # Unless this comes first, as in كل ما عندي.
JOINER = 7  # The words on its two sides can change places, as with أو.
DIGITS = 8  # Ten for each of units, tens and hundreds, so that 25 and خمسة وعشرون agree.
SCALES = DIGITS + 30  # Thousand, million, billion.
DECIMALS = SCALES + 3  # Ten for each of three places.
POLES = DECIMALS + 30  # Two for each opposition.

CONFLICTS = 6
# Log-odds: a doubtful negator negates more often than the words that the probe learns from.
_DOUBTFUL_PRIOR = 2
PROBE_GAIN = 8  # Unit vectors have small entries.


class Roles(NamedTuple):
    concepts: Tensor  # (S, W, width)
    negates: Tensor  # (S, W)
    may_negate: Tensor  # (S, W)
    joins: Tensor  # (S, W)
    last_tokens: Tensor  # (S, W)


class Lexicon(nn.Module):
    """A word's row has its concepts. A doubtful negator counts as far as its vector is like a sure one's."""

    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        self.concepts = POLES + 2 * config.oppositions
        self.table = WordTable(config, "lexicon")
        self.negator_probe = nn.Linear(config.encoder_config.hidden_size, 1)

    def look_up(self, letters: Letters, words: Words, fronts: Tensor) -> Roles:
        """`fronts` comes from the thesaurus, which knows enough words to tell لايمكن from لايقاف."""
        # A negator stands bare, a number may have a prefix, and an opposite an ending too.
        concepts, _ = self.table(words, [POLES if end else DIGITS if front else 0 for front, end in READINGS])

        def has(concept: int, step: int = 0) -> Tensor:
            found = pad((concepts == concept).any(2), (1, 1))
            return found[:, 1 + step :][:, : concepts.shape[1]]

        def opens(start: str) -> Tensor:
            return (words.opening[..., : len(start)] == fronts.new_tensor(list(map(ord, start)))).all(2)

        def is_behind(prefix: str) -> Tensor:
            found = (opens(prefix) & (fronts == 2)) | (opens("و" + prefix) & (fronts == 3))
            return found & ~has(LOOKALIKE)

        # People join the negator to the verb, and dialects wrap the verb in it: لايمكن, مابعرف, معرفتش.
        unlisted = (words.lengths > 4) & (concepts == 0).all(2)
        wrapped = unlisted & opens("م") & (words.closing[..., 0] == ord("ش"))
        denies = has(DOUBTFUL_NEGATOR) & has(DENIED, 1) & ~has(RELATIVE, -1)
        negates = has(NEGATOR) | wrapped | denies | is_behind("لا")
        doubtful = has(DOUBTFUL_NEGATOR) | (unlisted & opens("ما")) | is_behind("ما")
        last_tokens = letters.tokens.gather(1, words.ends)
        return Roles(concepts, negates, doubtful & ~negates, has(JOINER) | opens("و"), last_tokens)

    def forward(self, letters: Letters, roles: Roles, vectors: Tensor) -> Tensor:
        """What each text mentions (S, M): its negators, its numbers, then each side of each opposition."""
        mentioned = torch.cat([roles.concepts.flatten(1), *_digit_concepts(letters.codes)], 1)
        counts = vectors.new_zeros(vectors.shape[0], self.concepts)
        counts = counts.scatter_add(1, mentioned, torch.ones_like(mentioned, dtype=counts.dtype))
        chances = (self._negator_odds(roles, vectors) + _DOUBTFUL_PRIOR).sigmoid()
        negation = ((roles.negates + chances * roles.may_negate).sum(1) - counts[:, CANCELS_NEGATOR]).relu()
        return torch.cat([negation[:, None], counts[:, DIGITS:]], 1)

    def probe_loss(self, words: Words, roles: Roles, vectors: Tensor) -> Tensor:
        """Teaches the probe to tell sure negators from ordinary words, which needs no labels."""
        teaches = (words.lengths > 0) & ~roles.may_negate
        losses = binary_cross_entropy_with_logits(
            self._negator_odds(roles, vectors),
            roles.negates.to(vectors.dtype),
            pos_weight=vectors.new_tensor(20),
            reduction="none",
        )
        return ((losses * teaches).sum(1) / teaches.sum(1).clamp(min=1)).mean()

    def _negator_odds(self, roles: Roles, vectors: Tensor) -> Tensor:
        return self.negator_probe(vectors.detach())[..., 0].gather(1, roles.last_tokens) * PROBE_GAIN


def conflicts(a: Tensor, b: Tensor, swapped: Tensor) -> Tensor:
    """How two texts' mentions and order disagree, each way from 0 to 1: (N, CONFLICTS)."""
    numbers = slice(1, 1 + POLES - DIGITS)
    negated = (a[:, 0] - b[:, 0]).abs().clamp(max=1)
    # One text has more of one side, and the other more of the other.
    surplus = (a - b)[:, numbers.stop :]
    opposed = (-surplus[:, 0::2] * surplus[:, 1::2]).relu().sum(1).clamp(max=1)
    differ = (a - b)[:, numbers].abs().sum(1).clamp(max=1)
    both_count = torch.minimum(a[:, numbers].sum(1), b[:, numbers].sum(1)).clamp(max=1)
    return torch.stack(
        [
            negated * (1 - opposed),
            opposed * (1 - negated) * (1 - swapped),  # "A is taller than B" is "B is shorter than A".
            negated * opposed,  # "Not dangerous" is close to "safe".
            differ * both_count,
            differ * (1 - both_count),
            swapped * (1 - opposed),
        ],
        1,
    )


def _digit_concepts(codes: Tensor) -> tuple[Tensor, Tensor]:
    """The concept of each digit, and the scale (thousand and up) that it lies in."""
    digit = is_digit(codes)
    offset, place = offsets(digit)
    position = torch.arange(codes.shape[1], device=codes.device)
    decimal = shift(codes, 1).gather(1, position - offset) == POINT
    value = codes - ZERO
    counted = digit & ((value > 0) | (~decimal & (offset + place == 0)))
    concept = torch.where(decimal, DECIMALS + offset.clamp(max=2) * 10, DIGITS + place % 3 * 10) + value
    scale = SCALES + (place // 3 - 1).clamp(max=2)
    # ألف is "one thousand" without the "one".
    leading_one = ~decimal & (value == 1) & (offset == 0) & (place >= 3) & (place % 3 == 0)
    return concept * (counted & ~leading_one), scale * (counted & ~decimal & (place >= 3))
