"""Reads a normalised text: its sentences, its words, and the negations, quantities and names in them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from .orthography import fold
from .quantities import Quantity, QuantityReader
from .words import Entry, Lexicon, Phrase, rows_of

_WORD = re.compile(
    r"""(?P<link> (?:https?://|www\.)\S+ | (?<!\S)@\w+ )
    | (?P<code> (?<![\w-]) (?:ab|[a-z]) (?:\+\+|[-+#−]) (?![\w+-]) | [\w.+-]{1,64}@[\w.-]*\w )  # B-, C++, addresses
    | (?P<face> :-?[()] (?!\w) | [^\w\s!-~،؛؟«»\u2010-\u206f] )
    | \d+(?:[.,،]\d+)* | [^\W\d_]+(?:['’][a-z]+)? | [%$]""",
    re.VERBOSE,
)
# Not after a single letter, as in د. or U.S., nor inside a number or a link.
_SENTENCE_END = re.compile(r"(?:(?<=\w\w)|(?<=[\d\s)\"'»”%]))[.!?؟]{1,9}[)\"'»”]?(?= \S)")
_TITLE = re.compile(r"\b(?:mr|mrs|ms|dr|prof|st|no|vs|inc|corp|co|sen|gov|gen|jr)$", re.IGNORECASE)
_SHORTEST_SENTENCE = 3  # Words. A shorter one is read with its neighbour.
_ASIDE_WEIGHT = 0.02
_NEGATED = frozenset({"=not"})


class Word(NamedTuple):
    start: int
    end: int
    spelling: str  # Folded.
    keys: frozenset[str]
    weight: float
    entry: Entry


class Fact(NamedTuple):
    """Words that one text cannot change without saying something else."""

    kind: str  # negation, quantity or name
    words: range
    value: Quantity | Phrase | None = None
    is_sure: bool = True


class Reading(NamedTuple):
    words: list[Word]
    sentences: list[range]  # Of words.
    facts: list[Fact]
    places: dict[str, int]  # For each key, a bit for each word that has it.


def sentence_starts(text: str) -> list[int]:
    """Where each sentence but the first begins."""
    starts = [0]
    for end in _SENTENCE_END.finditer(text):
        is_title = _TITLE.search(text, max(end.start() - 5, 0), end.start())
        if not is_title and text.count(" ", starts[-1] + 1, end.end()) + 1 >= _SHORTEST_SENTENCE:
            starts.append(end.end())
    return starts[1 : len(starts) - (text.count(" ", starts[-1]) < _SHORTEST_SENTENCE)]


class Reader:
    """
    Example:
        >>> Reader(lists).read("لم يصل الطرد").facts[0].kind
        'negation'
    """

    def __init__(self, lists: Mapping[str, str]) -> None:
        self._lexicon = Lexicon(lists)
        self._quantities = QuantityReader(*(rows_of(lists.get(name, "")) for name in ("numbers", "units")))

    def read(self, text: str) -> Reading:
        folded = fold(text)
        found = list(_WORD.finditer(folded)) or list(re.finditer(r"\S+", folded))
        words = [self._word(match) for match in found]
        asides = {index for index, match in enumerate(found) if match.lastgroup in ("link", "face")}
        facts = [
            Fact("name", range(index, index + 1), Phrase("code", f"={match[0]}"))
            for index, match in enumerate(found)
            if match.lastgroup == "code" or (len(match[0]) < 3 and text[match.start() : match.end()] in _BLOOD)
        ]
        for span, phrase in self._phrases(words):
            if phrase.kind == "aside":
                asides.update(span)
            else:
                facts.append(Fact("name", span, phrase, phrase.is_sure))
        taken = asides.union(*(fact.words for fact in facts if fact.is_sure))
        facts += [fact for fact in self._amounts(folded, words) if not taken.issuperset(fact.words)]
        facts += [fact for fact in self._negations(folded, words) if fact.words[0] not in taken]

        for fact in facts:
            keys = _keys(fact)
            for index in fact.words:
                words[index] = words[index]._replace(keys=words[index].keys | keys)
        # A greeting says little beside a message, but it is all that a card says.
        faces = {index for index, match in enumerate(found) if match.lastgroup == "face"}
        for index in next((light for light in (asides, faces) if len(light) < len(words)), ()):
            words[index] = words[index]._replace(weight=_ASIDE_WEIGHT)
        places: dict[str, int] = defaultdict(int)
        for index, word in enumerate(words):
            for key in word.keys:
                places[key] |= 1 << index
        firsts = [0, *(_first_after(words, start) for start in sentence_starts(text)), len(words)]
        return Reading(words, [range(*ends) for ends in pairwise(firsts) if ends[0] < ends[1]], facts, places)

    def _word(self, match: re.Match[str]) -> Word:
        spelling = match[0].replace("'", "").replace("’", "") or match[0]
        entry = self._lexicon.look_up(spelling)
        return Word(*match.span(), spelling, entry.keys, entry.weight, entry)

    def _phrases(self, words: list[Word]) -> Iterator[tuple[range, Phrase]]:
        stop = 0
        for index, word in enumerate(words):
            for rest, phrase in self._lexicon.phrases_from(word.spelling):
                end = index + 1 + len(rest)
                # One spelling may name two things, as عمان does.
                if (index >= stop or (end == stop and index == start)) and rest == [w.spelling for w in words[index + 1 : end]]:
                    start, stop = index, end
                    yield range(index, end), phrase

    def _amounts(self, text: str, words: list[Word]) -> Iterator[Fact]:
        for quantity in self._quantities.find(text):
            if span := range(_first_after(words, quantity.start), _first_after(words, quantity.end)):
                yield Fact("quantity", span, quantity)

    def _negations(self, text: str, words: list[Word]) -> Iterator[Fact]:
        for index, word in enumerate(words):
            if not word.entry.roles & {"sure", "doubtful"}:
                continue
            before = words[index - 1].entry.roles if index else frozenset()
            after = words[index + 1] if index + 1 < len(words) else None
            if after and "cancelling" in after.entry.roles:
                continue
            is_sure = "sure" in word.entry.roles
            if word.spelling in ("لا", "no") and after and text[word.end : after.start].strip(" \"«"):
                continue  # An answer, as in لا، أريد غيره.
            if not is_sure and after and "relative" not in before:
                is_asking = index == 0 and text.endswith(("؟", "?"))
                is_verb = not is_asking and self._lexicon.is_verb(after.spelling)
                is_sure = word.spelling == "no" or "denied" in after.entry.roles or (is_verb and word.spelling.endswith(("ما", "لم")))
            yield Fact("negation", range(index, index + 1), None, is_sure)


_BLOOD = ("B", "O", "AB")


def _keys(fact: Fact) -> frozenset[str]:
    """What lets the words of one fact match those of the same fact in other words."""
    if isinstance(fact.value, Quantity):
        return frozenset({f"={fact.value.value}"})
    if isinstance(fact.value, Phrase):
        return frozenset({fact.value.key})
    return _NEGATED if fact.is_sure else frozenset()


def _first_after(words: list[Word], offset: int) -> int:
    return bisect_right(words, offset, key=lambda word: word.end)
