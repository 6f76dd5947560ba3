"""Negators, numbers and opposites: the small words that make a near copy mean something else."""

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
LOOKALIKE = 4  # Shaped like a negated verb, as مراكش is.
DENIED = 5  # A doubtful negator before it is a sure one, as in ما بدي.
RELATIVE = 6  # Unless this comes first, as in كل ما عندي.
DIGITS = 7  # Ten for each of units, tens and hundreds, so that 25 and خمسة وعشرون agree.
SCALES = DIGITS + 30  # Thousand, million, billion.
DECIMALS = SCALES + 3  # Ten for each of three places.
POLES = DECIMALS + 30  # Two for each opposition.

CONFLICTS = 5
# Log-odds: a doubtful negator negates more often than the words that the probe learns from.
_DOUBTFUL_PRIOR = 2
PROBE_GAIN = 8  # Unit vectors have small entries.


class Lexicon(nn.Module):
    """A word's row has its concepts. A doubtful negator counts as far as its vector is like a sure one's."""

    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        self.concepts = POLES + 2 * config.oppositions
        self.table = WordTable(config, "lexicon")
        self.negator_probe = nn.Linear(config.encoder_config.hidden_size, 1)

    def forward(self, letters: Letters, words: Words, vectors: Tensor) -> Tensor:
        """What each text mentions (S, M): its negators, its numbers, then each side of each opposition."""
        concepts, doubtful, sure = self._look_up(words)
        mentioned = torch.cat([concepts.flatten(1), *_digit_concepts(letters.codes)], 1)
        counts = vectors.new_zeros(vectors.shape[0], self.concepts)
        counts = counts.scatter_add(1, mentioned, torch.ones_like(mentioned, dtype=counts.dtype))
        negates = (self._negator_odds(letters, words, vectors) + _DOUBTFUL_PRIOR).sigmoid()
        negation = ((sure + negates * doubtful).sum(1) - counts[:, CANCELS_NEGATOR]).relu()
        return torch.cat([negation[:, None], counts[:, DIGITS:]], 1)

    def probe_loss(self, letters: Letters, words: Words, vectors: Tensor) -> Tensor:
        """Teaches the probe to tell sure negators from ordinary words, which needs no labels."""
        _, doubtful, sure = self._look_up(words)
        teaches = (words.lengths > 0) & ~doubtful
        losses = binary_cross_entropy_with_logits(
            self._negator_odds(letters, words, vectors),
            sure.to(vectors.dtype),
            pos_weight=vectors.new_tensor(20),
            reduction="none",
        )
        return ((losses * teaches).sum(1) / teaches.sum(1).clamp(min=1)).mean()

    def _negator_odds(self, letters: Letters, words: Words, vectors: Tensor) -> Tensor:
        last_tokens = letters.tokens.gather(1, words.ends)
        return self.negator_probe(vectors.detach())[..., 0].gather(1, last_tokens) * PROBE_GAIN

    def _look_up(self, words: Words) -> tuple[Tensor, Tensor, Tensor]:
        """Each word's concepts (S, W, width), and whether it may negate, or does: (S, W) twice."""
        # A negator stands bare, a number may have a prefix, and an opposite an ending too.
        concepts = self.table(words, [POLES if end else DIGITS if front else 0 for front, end in READINGS])
        # Dialects join the negator to the verb, or wrap the verb in it: مابعرف, معرفتش.
        unlisted = (words.opening[..., 0] == ord("م")) & (words.lengths > 4) & (concepts == 0).all(2)
        wrapped = unlisted & (words.closing[..., 0] == ord("ش"))
        joined = unlisted & (words.opening[..., 1] == ord("ا"))
        doubtful = (concepts == DOUBTFUL_NEGATOR).any(2)
        around = pad(concepts, (0, 0, 1, 1))
        denies = doubtful & (around[:, 2:] == DENIED).any(2) & (around[:, :-2] != RELATIVE).all(2)
        sure = (concepts == NEGATOR).any(2) | wrapped | denies
        return concepts, (doubtful | joined) & ~sure, sure


def conflicts(a: Tensor, b: Tensor) -> Tensor:
    """How two texts' mentions disagree, each way from 0 to 1: (N, CONFLICTS)."""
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
            opposed * (1 - negated),
            negated * opposed,  # "Not dangerous" is close to "safe".
            differ * both_count,
            differ * (1 - both_count),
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
