"""Builds the hash tables that the aligned head looks words up in."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch

from modeling_siamesebert.model.words import PROBES, ROW_LIMIT, read_words
from modeling_siamesebert.text.tokenization import spell


class Table(NamedTuple):
    """The buffers of a `WordTable`."""

    entries: torch.Tensor
    rows: torch.Tensor

    @property
    def shape(self) -> list[int]:
        return [len(self.entries) - PROBES, *self.rows.shape]


def build_table(row_of: Mapping[int, tuple[int, ...]], least_width: int = 1) -> Table:
    """From each word's hash to its row. Equal rows are stored once."""
    numbers = {row: number for number, row in enumerate([(), *sorted(set(row_of.values()))])}
    width = max(least_width, *map(len, numbers))
    rows = torch.tensor([row + (0,) * (width - len(row)) for row in numbers], dtype=torch.int32)
    entries = np.array(sorted(key * ROW_LIMIT + numbers[row] for key, row in row_of.items()))
    slots = 2 * len(entries) + 1
    while (placed := _place(entries, slots)) is None:
        slots += len(entries) // 10 + 1
    return Table(torch.from_numpy(placed), rows)


def _place(entries: np.ndarray, slots: int) -> np.ndarray | None:
    """Linear probing, in order of home slot. None if an entry lands too far from home."""
    entries = entries[np.argsort(entries // ROW_LIMIT % slots, kind="stable")]
    homes, order = entries // ROW_LIMIT % slots, np.arange(len(entries))
    places = np.maximum.accumulate(homes - order) + order
    if (places - homes).max() >= PROBES:
        return None
    table = np.zeros(slots + PROBES, dtype=np.int64)
    table[places] = entries
    return table


def stem_hashes(words: list[str]) -> np.ndarray:
    """The hash of each reading of each word, the whole word first: (words, readings)."""
    return read_words(torch.from_numpy(spell(words)).long()).stems[:, 0].numpy()


def other_forms(word: str) -> Iterator[str]:
    """The forms of an Arabic word that the head cannot get back from by taking affixes off."""
    if word.isascii():
        return
    if len(word) == 2:
        yield from ("و" + word, "ال" + word)
    elif word[-1] in "ةى" and len(word) > 3:
        yield from (word[:-1] + "ت", word[:-1] + "ات")
    if word[0] == "ي" and len(word) > 3:
        # Not where the first person would read as the article.
        yield from (person + word[1:] for person in ("تن" if word[1] == "ل" else "تنا"))
