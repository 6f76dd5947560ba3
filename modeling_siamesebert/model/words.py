"""The words of a text, each read with and without its affixes, and hash tables to look them up in."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from .configuration_siamesebert import SiameseBertConfig
from .layout import as_size
from .spelling import CODE_LIMIT, HASH_MODULUS, SPACE, mix, shift

PREFIXES = "و ف ب ل ك س ال لل وب ول وس وال فال بال كال ولل عال لا ما ولا وما"
ENDINGS = "ه ت ا ي ك ن ات ان ين ون وا نا ها هم هن كم تم ته يه يا"
_LONGEST_PREFIX, _LONGEST_ENDING, _SHORTEST_STEM = 3, 2, 3
# The letters that each reading takes off the front and off the end, likeliest first.
READINGS = ((0, 0), (0, 1), (1, 0), (2, 0), (3, 0), (0, 2), (1, 1), (2, 1), (1, 2), (3, 1), (2, 2), (3, 2))

ROW_LIMIT = 2**20  # An entry is `hash * ROW_LIMIT + row`.
PROBES = 16  # An entry lies this close to the slot `hash % slots`.


class Words(NamedTuple):
    owners: Tensor  # (S, C) the word that each letter is in, from 1; 0 between words
    lengths: Tensor  # (S, W), 0 for padding
    ends: Tensor  # (S, W) the position of the last letter
    opening: Tensor  # (S, W, 3) the first letters
    closing: Tensor  # (S, W, 2) the last letters, backwards
    stems: Tensor  # (S, W, readings) a hash for each reading, or 0 where the word has no such affixes


def read_words(codes: Tensor) -> Words:
    in_word = (codes != 0) & (codes != SPACE)
    opens = in_word & ~shift(in_word, 1)
    owners = opens.long().cumsum(1) * in_word
    position = torch.arange(codes.shape[1], device=codes.device)
    empty = owners.new_zeros(owners.shape[0], as_size(owners.max().clamp(min=1), 1) + 1)
    starts = empty.scatter_add(1, owners, position * opens)
    places = (position - starts.gather(1, owners))[..., None]
    starts, lengths = starts[:, 1:], empty.scatter_add(1, owners, in_word.long())[:, 1:]
    ends = (starts + lengths - 1).clamp(min=0)

    # A stem's hash is a sum over its letters, so a running sum for each prefix length serves all readings.
    fronts = torch.arange(_LONGEST_PREFIX + 1, device=codes.device)
    sums = (mix(codes[..., None], places - fronts) * (places >= fronts)).cumsum(1)
    sums = pad(sums, (0, 0, 1, 0)).flatten(1)
    front, end = codes.new_tensor(READINGS).unbind(1)
    before = _at(sums, starts[..., None] * len(fronts) + front)
    through = _at(sums, (ends[..., None] + 1 - end) * len(fronts) + front)

    opening = _at(pad(codes, (0, _LONGEST_PREFIX)), starts[..., None] + fronts[:_LONGEST_PREFIX])
    closing = _at(codes, ends[..., None] - fronts[:_LONGEST_ENDING])
    fits = _spells(opening, PREFIXES)[..., front] & _spells(closing, ENDINGS[::-1])[..., end]
    fits = fits & (lengths[..., None] >= torch.where(front + end > 0, front + end + _SHORTEST_STEM, 1))
    return Words(owners, lengths, ends, opening, closing, (through - before) % HASH_MODULUS * fits)


def _at(values: Tensor, places: Tensor) -> Tensor:
    """`values` (S, C) at `places` (S, W, K)."""
    return values.gather(1, places.clamp(min=0).flatten(1)).view_as(places)


def _spells(letters: Tensor, affixes: str) -> Tensor:
    """Whether the first 0, 1, 2... of the letters (S, W, K) are an affix: (S, W, K + 1)."""
    scales = letters.new_tensor([CODE_LIMIT**place for place in range(letters.shape[2])])
    known = [
        sum(ord(letter) * CODE_LIMIT**place for place, letter in enumerate(a)) for a in ["", *affixes.split()]
    ]
    return (pad((letters * scales).cumsum(2), (1, 0))[..., None] == letters.new_tensor(known)).any(3)


class WordTable(nn.Module):
    """Gives each listed word a row of numbers. Row 0 is all zeros, for any other word."""

    entries: Tensor
    rows: Tensor

    def __init__(self, config: SiameseBertConfig, name: str, least_width: int = 1) -> None:
        super().__init__()
        self.slots, rows, width = config.tables.get(name, (1, 1, least_width))
        self.register_buffer("entries", torch.zeros(self.slots + PROBES, dtype=torch.int64))
        self.register_buffer("rows", torch.zeros(rows, width, dtype=torch.int32))

    def forward(self, words: Words, lowest: Sequence[int] = (0,)) -> tuple[Tensor, Tensor]:
        """The row of each word's first listed reading (S, W, width), and its prefix's length (S, W).

        A reading admits only the numbers from its `lowest` up. For that, a row must start with its highest.
        """
        stems = words.stems[..., None]
        nearby = self.entries[stems % self.slots + torch.arange(PROBES, device=stems.device)]
        found = nearby - stems * ROW_LIMIT
        found = (found * ((found > 0) & (found < ROW_LIMIT))).sum(3)  # (S, W, readings)
        floors = found.new_tensor(lowest).expand_as(found)
        found = found * (self.rows[:, 0][found] >= floors)
        reading = (found.cumsum(2) == 0).sum(2, keepdim=True) % len(READINGS)
        rows = self.rows[found.gather(2, reading)[..., 0]].long()
        fronts = found.new_tensor([front for front, _ in READINGS])[reading[..., 0]]
        return rows * (rows >= floors.gather(2, reading)), fronts
