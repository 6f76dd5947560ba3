"""Expands the bundled word lists into the hash table that the aligned head reads."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from modeling_siamesebert.data.bundle import bundled_rows
from modeling_siamesebert.data.tokenization import spell
from modeling_siamesebert.model.lexicon import (
    CANCELS_NEGATOR,
    CONCEPT_LIMIT,
    DIGITS,
    DOUBTFUL_NEGATOR,
    ENDINGS,
    LOOKALIKE,
    NEGATOR,
    POLES,
    PROBES,
    SCALES,
)
from modeling_siamesebert.model.spelling import word_hashes

_NEGATOR_KINDS = {
    "sure": NEGATOR,
    "doubtful": DOUBTFUL_NEGATOR,
    "cancelling": CANCELS_NEGATOR,
    "lookalike": LOOKALIKE,
}
_CONJUNCTIONS = ("", "و")
_PROCLITICS = ("", "ال", "ب", "بال", "ل", "لل")

Entry = tuple[int, int]  # A word's hash, and a concept.


class LexiconTable(NamedTuple):
    entries: torch.Tensor
    slots: int
    oppositions: int


@cache
def lexicon_table() -> LexiconTable:
    oppositions = bundled_rows("opposites.tsv")
    listed = list(_negators_and_numbers())
    poles = [
        (word, POLES + 2 * index + side)
        for index, row in enumerate(oppositions)
        for side, words in enumerate(row)
        for word in words.split()
    ]
    listed_keys, pole_keys = _keys(listed), _keys(poles)
    prefixed = _keys([(form, concept) for word, concept in poles for form in _inflections(word)])
    known = {key for key, _ in pole_keys + prefixed}
    # The head takes no ending off a word that is in the table, so باردا needs the concepts of بارد too.
    ended = _keys([(word + ending, concept) for word, concept in poles if word[2:] for ending in ENDINGS])
    inflected = prefixed + [entry for entry in ended if entry[0] in known]
    keys = {*listed_keys, *pole_keys, *_inflected_entries(inflected, listed_keys, pole_keys)}
    entries = np.array(sorted(key * CONCEPT_LIMIT + concept for key, concept in keys))

    slots = 2 * len(entries) + 1
    while (table := _place(entries, slots)) is None:
        slots += len(entries) // 10 + 1
    return LexiconTable(torch.from_numpy(table), slots, len(oppositions))


def _inflected_entries(inflected: list[Entry], listed: list[Entry], poles: list[Entry]) -> set[Entry]:
    """An inflection yields to a negator or number, and to its own opposite: زوجة is not زوج + ة."""
    taken, opposed = {key for key, _ in listed}, {(key, (concept - POLES) // 2) for key, concept in poles}
    return {
        (key, concept)
        for key, concept in inflected
        if key not in taken and (key, (concept - POLES) // 2) not in opposed
    }


def _place(entries: np.ndarray, slots: int) -> np.ndarray | None:
    """Linear probing, in order of home slot. None if an entry lands too far from home."""
    entries = entries[np.argsort(entries // CONCEPT_LIMIT % slots, kind="stable")]
    homes, order = entries // CONCEPT_LIMIT % slots, np.arange(len(entries))
    places = np.maximum.accumulate(homes - order) + order
    if (places - homes).max() >= PROBES:
        return None
    table = np.zeros(slots + PROBES, dtype=np.int64)
    table[places] = entries
    return table


def _keys(words: list[tuple[str, int]]) -> list[Entry]:
    hashes, _, after = word_hashes(torch.from_numpy(spell([word for word, _ in words])).long())
    return list(zip((hashes * (after == 0)).sum(1).tolist(), (concept for _, concept in words), strict=True))


def _negators_and_numbers() -> Iterator[tuple[str, int]]:
    for kind, words in bundled_rows("negators.tsv"):
        for word in words.split():
            for start in _CONJUNCTIONS:
                yield start + word, _NEGATOR_KINDS[kind]
    for value, words in bundled_rows("numbers.tsv"):
        for word in words.split():
            for conjunction in _CONJUNCTIONS:
                for start in _PROCLITICS if len(word) > 2 else ("",):
                    yield from ((conjunction + start + word, concept) for concept in _atoms(value))


def _atoms(value: str) -> Iterator[int]:
    """The concepts of a number, as the head reads them from its digits."""
    for place, digit in enumerate(map(int, reversed(value))):
        if digit and place >= 3:
            yield SCALES + place // 3 - 1
        if value == "0" or (digit and not (digit == 1 and place >= 3)):
            yield DIGITS + place % 3 * 10 + digit


def _inflections(word: str) -> Iterator[str]:
    """A word behind each prefix. The head takes endings off by itself."""
    if word.isascii():
        return
    stems = [word]
    proclitics: tuple[str, ...] = _PROCLITICS if len(word) > 2 else ("",)
    if word[-1] in "ةى" and len(word) > 3:
        stems += [word[:-1] + "ت", word[:-1] + "ات"]
    elif word[0] in "يت" and len(word) > 3:
        proclitics = (*proclitics, "س") if word[0] == "ت" else ("", "س", "ب", "ل")
        stems += ["ا" + word[1:], "ن" + word[1:]] if word[0] == "ي" else []
    yield from (first + second + stem for first in _CONJUNCTIONS for second in proclitics for stem in stems)
