"""What the letters of a text say, read back from its token ids: trigrams, digits and hashes."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from .configuration_siamesebert import SiameseBertConfig
from .layout import as_size

TOKEN_WIDTH = 16  # Characters kept of each token.
SPACE, COMMA, POINT, MINUS, ZERO = (ord(character) for character in " ,.-0")
HASH_MODULUS = 2**40 - 87  # Prime.
CODE_LIMIT = 2**21


class Letters(NamedTuple):
    codes: Tensor  # (S, C) code points; one space before and after each word, then zeros
    tokens: Tensor  # (S, C) the position of the token that each comes from


class Spelling(nn.Module):
    """Holds each token's characters, with spelling variants folded and punctuation as a space."""

    characters: Tensor

    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        self.register_buffer("characters", torch.zeros(config.total_tokens, TOKEN_WIDTH, dtype=torch.int32))

    def forward(self, ids: Tensor) -> Letters:
        codes = pad(self.characters[ids].long().flatten(1), (0, 1), value=SPACE)  # (S, L * 16 + 1)
        tokens = (torch.arange(codes.shape[1], device=ids.device) // TOKEN_WIDTH).clamp(max=ids.shape[1] - 1)
        letters = _compact(Letters(codes, tokens.expand_as(codes)), codes != 0)
        codes = _read_separators(letters.codes)
        keep = (codes != 0) & ((codes != SPACE) | (shift(codes, 1) != SPACE))
        return _compact(Letters(codes, letters.tokens), keep)


def _read_separators(codes: Tensor) -> Tensor:
    """Drop the comma of 1,000, keep the point of 2.5 or 2,5 and the sign of -3; other stops are spaces."""
    digit = is_digit(codes)
    ahead = pad(digit, (0, 3))
    in_number = shift(digit, 1) & ahead[:, 1:-2]
    groups = (codes == COMMA) & in_number & ahead[:, 2:-1] & ahead[:, 3:]
    stop = (codes == COMMA) | (codes == POINT)
    is_dash = (codes == MINUS) & ~(ahead[:, 1:-2] & (shift(codes, 1) == SPACE))
    codes = torch.where(is_dash, SPACE, codes)
    return torch.where(stop, torch.where(in_number, POINT, SPACE), codes) * ~groups


def _compact(letters: Letters, keep: Tensor) -> Letters:
    target = keep.long().cumsum(1) * keep  # Column 0 collects what is dropped.
    width = as_size(target.max(), 1)
    empty = target.new_zeros(target.shape[0], width + 1)
    return Letters(*(empty.scatter(1, target, values * keep)[:, 1:] for values in letters))


def shift(values: Tensor, steps: int) -> Tensor:
    """Move each row to the right, filling with zeros."""
    return pad(values, (steps, 0))[:, :-steps]


def is_digit(codes: Tensor) -> Tensor:
    return (codes >= ZERO) & (codes <= ZERO + 9)


def trigram_sets(codes: Tensor) -> Tensor:
    """The distinct character trigrams, as numbers: (S, C), with 0 where there is none."""
    before, earlier = shift(codes, 1), shift(codes, 2)
    trigrams = ((earlier * CODE_LIMIT + before) * CODE_LIMIT + codes) * ((codes != 0) & (earlier != 0))
    ordered = trigrams.sort(1).values
    return ordered * (ordered != shift(ordered, 1))


def compare_trigrams(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """How many trigrams only one of two `trigram_sets` has, and how many both hold in all: (N,) twice."""
    # Sorting keeps the cost near linear, where comparing all with all would not fit a long text.
    merged = torch.cat([a, b], 1).sort(1).values
    present = merged != 0
    shared = ((merged[:, 1:] == merged[:, :-1]) & present[:, 1:]).sum(1)
    total = present.sum(1)
    return total - 2 * shared, total


def offsets(member: Tensor) -> tuple[Tensor, Tensor]:
    """For each place in a run of True, how many places of the run lie before it, and how many after."""
    starts = member & ~shift(member, 1)
    run = starts.long().cumsum(1) * member
    position = torch.arange(member.shape[1], device=member.device)
    empty = pad(torch.zeros_like(run), (0, 1))
    before = position - empty.scatter_add(1, run, position * starts).gather(1, run)
    length = empty.scatter_add(1, run, member.long()).gather(1, run)
    return before * member, (length - 1 - before) * member


def text_hashes(codes: Tensor) -> Tensor:
    """Equal for texts that differ only in spelling slips and punctuation: (S,)."""
    in_word = (codes != 0) & (codes != SPACE)
    # Counting letters and word starts, since a text may or may not open with a space.
    place = (in_word.long() + (in_word & ~shift(in_word, 1)).long()).cumsum(1)
    return (mix(codes, place) * in_word).sum(1)


def mix(codes: Tensor, places: Tensor) -> Tensor:
    mixed = (codes * 2654435761 + (places + 1) * 1540483477) % 2147483647
    return mixed * (mixed + 40503) % HASH_MODULUS
