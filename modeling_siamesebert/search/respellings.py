"""Finds the texts that are another text typed differently. No model takes part."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from tokenizers import PreTokenizedString, Regex, pre_tokenizers

from modeling_siamesebert.model.orthography import fold
from modeling_siamesebert.text.normalization import arabic_normalizer

_NORMALIZER = arabic_normalizer()
_SIGNS = str.maketrans("،؛؟", ",;?")
# After a number or a lone letter, ! is a factorial.
_STOP = re.compile(r"(?:(?<![ .?!]) ?([.?])|(?<=[^\W\d]{2}) ?(!))$")
# Before a short word, ما and لا can spell another: ما لك, لا حق.
_JOINED_AT_WILL = re.compile(
    r"\b((?:و|يا|[فبل]?(?:عبد|ابو)|ف?[مل]ا(?= ?(?:\w{4}|(?:هو|هي|بد|زال)\b)))+) (?=[^\W\d])"
)
# A space counts between words, within a number, and beside a minus: -5, 5-, B-.
_TOKEN = re.compile(r"-?\.?\d+(?:[.,]\d+)*-?|[^\W\d]+(?:(?<=[A-Za-z])-)?|\S")
# What the normaliser erases though it can matter: raised, lowered and circled signs, the regions of
# flags, and a number plate's ررر.
_ERASED = re.compile(r"([²³¹⁰-₟①-⓿\U000e0020-\U000e007f])|\b(([ء-ي])\3{2,})\b")
_VOWEL = re.compile("[\u064b-\u0650\u0652]")
_SHADDA = "\u0651"
# Without ء, so that the letters of شيء and شئ line up.
_LETTERS = pre_tokenizers.Split(Regex("[آ-ي]"), "removed", invert=True)

# What a writer may leave out, but two copies cannot disagree on: a place, and what is written there.
Marks = dict[tuple[int, str], object]


def find_respellings(texts: Mapping[int, str], reference: Mapping[int, str] | None) -> dict[int, int]:
    """The place of each copy, and that of the kept text before it (or the reference's) that it repeats."""
    spell = cache(_spell)
    groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, listed in enumerate([texts, reference or {}]):
        for place, text in listed.items():
            groups[spell(text)[0]][side].append(place)

    @cache
    def marks(text: str) -> Marks:
        return _vowels(text) | spell(text)[1]

    found = {}
    for places, targets in groups.values():
        if not places or len(places) + len(targets) == 1:
            continue
        originals = _Originals()
        for place in targets:
            originals.add(place, marks((reference or {})[place]))
        for place in places:
            if (match := originals.find(marks(texts[place]))) is not None:
                found[place] = match
            if reference is None:
                # A kept text takes on its copies' marks, so عمان cannot stand for both عُمان and عَمّان.
                originals.add(found.get(place, place), marks(texts[place]))
    return found


def vowels_disagree(a: str, b: str) -> bool:
    """Whether the texts have the same letters, and a letter has one vowel here and another there."""
    ours, theirs = _vowels(a), _vowels(b)
    return (
        any(theirs.get(where, mark) != mark for where, mark in ours.items()) and _spell(a)[0] == _spell(b)[0]
    )


class _Originals:
    """Texts with the same letters. Each is one bit, so a text is compared with all of them at once."""

    def __init__(self) -> None:
        self._places: list[int] = []
        self._numbers: dict[int, int] = {}
        self._written: dict[object, int] = defaultdict(int)

    def add(self, place: int, marks: Marks) -> None:
        if place not in self._numbers:
            self._numbers[place] = len(self._places)
            self._places.append(place)
        bit = 1 << self._numbers[place]
        for where, mark in marks.items():
            self._written[where] |= bit
            self._written[where, mark] |= bit

    def find(self, marks: Marks) -> int | None:
        """The first text that does not disagree with these marks."""
        disagree = 0
        for where, mark in marks.items():
            disagree |= self._written[where] ^ self._written[where, mark]
        first = (~disagree & (disagree + 1)).bit_length() - 1
        return self._places[first] if first < len(self._places) else None


def _spell(text: str) -> tuple[str, Marks]:
    """What all copies of a text share, and whether its closing stop, if it has one, asks a question."""
    plain = _NORMALIZER.normalize_str(text).translate(_SIGNS)
    plain = re.sub("ش[يى]ء", "شئ", plain)
    # Only Arabic is folded: case tells mW from MW.
    plain = re.sub("[ء-ي ]+", lambda words: fold(words[0]), plain)
    marks: Marks = {}
    if re.search(r"\w", plain) and (stop := _STOP.search(plain)):
        plain, marks = plain[: stop.start()], {(0, "question"): stop[1] == "?"}
    tokens = _TOKEN.findall(_JOINED_AT_WILL.sub(r"\1", plain))
    return " ".join(tokens + [f"\0{erased[0]}" for erased in _ERASED.finditer(text)]), marks


def _vowels(text: str) -> Marks:
    """Each marked letter's vowel, and whether it is doubled: دَرَسَ is not دَرَّسَ."""
    if not re.search("[\u064b-\u0652]", unicodedata.normalize("NFKC", text)):
        return {}
    letters = PreTokenizedString(text)
    letters.normalize(_NORMALIZER.normalize)
    _LETTERS.pre_tokenize(letters)
    starts = [start for _, (start, _), _ in letters.get_splits()]
    marks: Marks = {}
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], None], strict=False)):
        typed = unicodedata.normalize("NFKC", text[start:stop])
        if vowels := "".join(_VOWEL.findall(typed)):
            marks[number, "vowel"] = vowels
        if vowels or _SHADDA in typed:
            marks[number, "doubled"] = _SHADDA in typed
    return marks
