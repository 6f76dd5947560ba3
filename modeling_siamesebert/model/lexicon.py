"""Negators, numbers and opposites: the small words that make a near copy mean something else."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from .configuration_siamesebert import SiameseBertConfig
from .spelling import POINT, SPACE, ZERO, Letters, is_digit, offsets, shift, word_hashes

# A word stands for one or more concepts, numbered as follows. Concept 0 is "none".
NEGATOR = 1
DOUBTFUL_NEGATOR = 2  # Negates in some contexts only, like ما.
CANCELS_NEGATOR = 3  # لا يزال and لا بد deny nothing.
LOOKALIKE = 4  # Shaped like a negated verb, as مراكش is.
DIGITS = 5  # Ten for each of units, tens and hundreds, so that 25 and خمسة وعشرون agree.
SCALES = DIGITS + 30  # Thousand, million, billion.
DECIMALS = SCALES + 3  # Ten for each of three places.
POLES = DECIMALS + 30  # Two for each opposition.

CONCEPT_LIMIT = 2**16  # An entry is `hash * CONCEPT_LIMIT + concept`.
PROBES = 16  # An entry lies this close to the slot `hash % slots`.
CONFLICTS = 5
ENDINGS = ("ه", "ت", "ا", "ي", "ك", "ات", "ان", "ين", "ون", "وا", "نا", "ها", "هم", "تم", "ته", "يه", "يا")
# Log-odds: a doubtful negator negates more often than the words that the probe learns from.
_DOUBTFUL_PRIOR = 2
PROBE_GAIN = 8  # Unit vectors have small entries.


class Lexicon(nn.Module):
    """Looks words up in a hash table. A doubtful negator counts as far as its vector is like a sure one's."""

    entries: Tensor

    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        self.slots = max(config.lexicon_slots, 1)
        self.concepts = POLES + 2 * config.oppositions
        self.register_buffer("entries", torch.zeros(self.slots + PROBES, dtype=torch.int64))
        self.negator_probe = nn.Linear(config.encoder_config.hidden_size, 1)

    def forward(self, letters: Letters, vectors: Tensor) -> Tensor:
        """What each text mentions (S, M): its negators, its numbers, then each side of each opposition."""
        concepts, doubtful, wrapped = self._look_up(letters.codes)
        mentioned = torch.cat([concepts.flatten(1), wrapped * NEGATOR, *_digit_concepts(letters.codes)], 1)
        counts = vectors.new_zeros(vectors.shape[0], self.concepts)
        counts = counts.scatter_add(1, mentioned, torch.ones_like(mentioned, dtype=counts.dtype))
        negates = (self._negator_odds(letters, vectors) + _DOUBTFUL_PRIOR).sigmoid()
        negation = (counts[:, NEGATOR] + (negates * doubtful).sum(1) - counts[:, CANCELS_NEGATOR]).relu()
        return torch.cat([negation[:, None], counts[:, DIGITS:]], 1)

    def probe_loss(self, letters: Letters, vectors: Tensor) -> Tensor:
        """Teaches the probe to tell sure negators from ordinary words, which needs no labels."""
        concepts, doubtful, wrapped = self._look_up(letters.codes)
        following = pad(letters.codes, (0, 1))[:, 1:]
        teaches = (following == SPACE) & ~doubtful
        losses = binary_cross_entropy_with_logits(
            self._negator_odds(letters, vectors),
            ((concepts == NEGATOR).any(2) | wrapped).to(vectors.dtype),
            pos_weight=vectors.new_tensor(20),
            reduction="none",
        )
        return ((losses * teaches).sum(1) / teaches.sum(1).clamp(min=1)).mean()

    def _negator_odds(self, letters: Letters, vectors: Tensor) -> Tensor:
        return self.negator_probe(vectors.detach())[..., 0].gather(1, letters.tokens) * PROBE_GAIN

    def _look_up(self, codes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The concepts of the word that ends at each letter (S, C, PROBES); if it may, or does, negate."""
        hashes, before, after = word_hashes(codes)
        position = torch.arange(codes.shape[1], device=codes.device)
        nearby = self.entries[(hashes % self.slots)[..., None] + torch.arange(PROBES, device=codes.device)]
        concepts = nearby - hashes[..., None] * CONCEPT_LIMIT
        found = (concepts > 0) & (concepts < CONCEPT_LIMIT)
        listed = found.any(2)
        # An opposite may carry an ending, unless the whole word is listed as something else.
        is_stem = _precedes_ending(codes, before, after) & ~listed.gather(1, position + after)
        concepts = concepts * (found & ((after == 0)[..., None] | (is_stem[..., None] & (concepts >= POLES))))
        # Dialects join the negator to the verb, or wrap the verb in it: مابعرف, معرفتش.
        first, second = (pad(codes, (0, 1)).gather(1, position - before + step) for step in (0, 1))
        unlisted = (first == ord("م")) & (before >= 4) & (after == 0) & ~listed
        wrapped = unlisted & (codes == ord("ش"))
        joined = unlisted & (second == ord("ا")) & ~wrapped
        return concepts, (concepts == DOUBTFUL_NEGATOR).any(2) | joined, wrapped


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


def _precedes_ending(codes: Tensor, before: Tensor, after: Tensor) -> Tensor:
    ahead = pad(codes, (0, 2))
    rest = ahead[:, 1:-1] * 2**21 + ahead[:, 2:] * (after == 2)
    endings = codes.new_tensor([ord(ending[0]) * 2**21 + ord(ending[1:] or "\0") for ending in ENDINGS])
    return (before >= 2) & (after <= 2) & (rest[..., None] == endings).any(2)
