"""Which words of two texts mean the same, and how much each word says."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .configuration_siamesebert import SiameseBertConfig
from .words import READINGS, ROW_LIMIT, Words, WordTable

SENSES = 4
FULL_WEIGHT = 1000  # That of a word too rare to be listed.
_KEEPS_ENDING = [index for index, (_, end) in enumerate(READINGS) if not end]


class Meanings(NamedTuple):
    """Padding has zeros."""

    weights: Tensor  # (S, W) from 0 to 1
    senses: Tensor  # (S, W, SENSES)
    fronts: Tensor  # (S, W) the letters that had to come off the front for the word to be found


class Thesaurus(nn.Module):
    """A listed word's row has its weight, then the numbers of its senses: none for a grammar word."""

    def __init__(self, config: SiameseBertConfig) -> None:
        super().__init__()
        self.table = WordTable(config, "thesaurus", 1 + SENSES)

    def forward(self, words: Words) -> Meanings:
        rows, fronts = self.table(words)
        weights, senses = rows[..., 0], rows[..., 1:]
        weights = torch.where(weights > 0, weights, FULL_WEIGHT) * (words.lengths > 0)
        # A word with no senses, such as a name, matches its own spelling behind any prefix.
        senses = torch.where(senses[..., :1] > 0, senses, words.stems[..., _KEEPS_ENDING] * ROW_LIMIT)
        return Meanings(weights / FULL_WEIGHT, torch.where(senses > 0, senses, senses[..., :1]), fronts)


def match_words(a: Tensor, b: Tensor) -> Tensor:
    """Whether each word of one text shares a sense with each word of the other: (N, Wa, Wb)."""
    shared = a[:, :, None, 0] == b[:, None, :, 0]
    # One pair of senses at a time, or a long text would need sixteen times the memory.
    for index in range(1, SENSES**2):
        shared = shared | (a[:, :, None, index // SENSES] == b[:, None, :, index % SENSES])
    return shared & (a[:, :, :1] > 0)


def trade_places(matched: Tensor, joins_a: Tensor, joins_b: Tensor) -> Tensor:
    """Whether two words swap round a third, as in "from A to B": (N,). Moving one phrase never does that.

    A word that only joins others, as in "A or B", is passed over.
    """
    sure = matched & (matched.sum(2, keepdim=True) == 1) & (matched.sum(1, keepdim=True) == 1)
    sure = sure & ~joins_a[:, :, None] & ~joins_b[:, None, :]
    there = (sure * torch.arange(1, sure.shape[2] + 1, device=sure.device)).sum(2)  # 0 without a sure match
    here = torch.arange(sure.shape[1], device=sure.device)
    crossed = (here[:, None] < here) & (there[:, :, None] > there[:, None, :]) & (there[:, None, :] > 0)
    return (crossed.any(1) & crossed.any(2)).any(1)
