"""The lexicon's table, from the bundled lists of negators, numbers and opposites."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from modeling_siamesebert.bundle import bundled_rows
from modeling_siamesebert.model.lexicon import (
    CANCELS_NEGATOR,
    DENIED,
    DIGITS,
    DOUBTFUL_NEGATOR,
    JOINER,
    LOOKALIKE,
    NEGATOR,
    POLES,
    RELATIVE,
    SCALES,
)
from modeling_siamesebert.text.word_tables import Table, build_table, other_forms, stem_hashes

_NEGATOR_KINDS = {
    "sure": NEGATOR,
    "doubtful": DOUBTFUL_NEGATOR,
    "cancelling": CANCELS_NEGATOR,
    "lookalike": LOOKALIKE,
    "denied": DENIED,
    "relative": RELATIVE,
    "joiner": JOINER,
}

Concepts = dict[int, set[int]]  # By a word's hash.


def opposition_count() -> int:
    return len(bundled_rows("opposites.tsv"))


@cache
def lexicon_table() -> Table:
    sides = [
        (word, POLES + 2 * index + side)
        for index, row in enumerate(bundled_rows("opposites.tsv"))
        for side, words in enumerate(row)
        for word in words.split()
    ]
    listed, poles = _by_hash(_negators_and_numbers()), _by_hash(sides)
    forms = [(form, concept) for word, concept in sides for form in other_forms(word)]
    inherited = _by_hash(forms)
    # The head takes no affix off a word that is in the table, so باردا needs the concepts of بارد too.
    for whole, *stems in stem_hashes([word for word, _ in sides + forms]).tolist():
        inherited[whole].update(*(poles.get(stem, ()) for stem in stems))

    rows = {}
    for key in {*listed, *inherited}:
        # What a word inherits yields to a negator or number, and to its own opposite: زوجة is not زوج + ة.
        opposed = {_opposition(concept) for concept in poles[key]}
        is_taken = listed[key] - {DENIED, RELATIVE}
        gained = set() if is_taken else {c for c in inherited[key] if _opposition(c) not in opposed}
        rows[key] = tuple(sorted(listed[key] | poles[key] | gained, reverse=True))
    return build_table(rows)


def _opposition(concept: int) -> int:
    return (concept - POLES) // 2


def _by_hash(entries: Iterable[tuple[str, int]]) -> Concepts:
    words, concepts = zip(*entries, strict=True)
    found: Concepts = defaultdict(set)
    for key, concept in zip(stem_hashes(list(words))[:, 0].tolist(), concepts, strict=True):
        found[key].add(concept)
    return found


def _negators_and_numbers() -> Iterator[tuple[str, int]]:
    for kind, words in bundled_rows("negators.tsv"):
        for word in words.split():
            yield from ((start + word, _NEGATOR_KINDS[kind]) for start in ("", "و"))
    for value, words in bundled_rows("numbers.tsv"):
        for word in words.split():
            forms = [word, *other_forms(word)] if len(word) == 2 else [word]
            yield from ((form, concept) for form in forms for concept in _atoms(value))


def _atoms(value: str) -> Iterator[int]:
    """The concepts of a number, as the head reads them from its digits."""
    for place, digit in enumerate(map(int, reversed(value))):
        if digit and place >= 3:
            yield SCALES + place // 3 - 1
        if value == "0" or (digit and not (digit == 1 and place >= 3)):
            yield DIGITS + place % 3 * 10 + digit
