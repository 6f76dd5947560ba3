"""Reads a normalised text: its sentences, its words, and the negations, quantities and names in them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from math import fsum
from typing import Literal, NamedTuple

from .orthography import fold
from .quantities import Quantity, QuantityReader
from .words import Entry, Lexicon, Phrase, rows_of

_WORD = re.compile(
    r"""(?P<link> (?:https?://|www\.|(?<!\S)[a-z.-]{1,40}\.[a-z]{2,7}/)\S+ | (?<!\S)@\w+ )
    | (?P<code> (?<![\w-])(?:ab|[a-z])(?:\+\+|[-+\#])(?![\w+-])  # B-, C++
              | (?<![\w.+-])[a-z\d_.+-]+@[\w.-]*\w
              | (?<=[^\W\d]\ )[ابتجدس](?:[-+](?!\w)|(?=[.،؟]?$)) )  # فيتامين د
    | (?P<sign> [<>=≠≤≥±√↑↓]+ | (?<=\()[-+](?=\)) | (?<=\b[^\W\d]\ )[-+×÷](?=\ [^\W\d]\b) )
    | (?P<face> :-?[()](?!\w) | [^\w\s!-~،؛؟«»\u2010-\u206f\ufffd] )
    | \d+(?:[.,،]\d+)* | \b[a-z]+(?=n['’]t\b)
    | (?:[وفبل]?(?:عبد\ (?=ال)|ابو\ ))?[^\W\d_]+(?:['’][a-z]+)? | [%$\ufffd]""",
    re.VERBOSE,
)
# Not after a single letter, as in د. or U.S., nor inside a number or a link.
_SENTENCE_END = re.compile(r"(?:(?<=\w\w)|(?<=[\d\s)\"'»”%]))[.!?؟]{1,9}[)\"'»”]?(?= \S)")
_TITLE = re.compile(r"\b(?:mr|mrs|ms|dr|prof|st|no|vs|inc|corp|co|sen|gov|gen|jr)$", re.IGNORECASE)
_PAUSE = re.compile(r"[،؛,;:](?= \S)")
_UNSPELT = str.maketrans("", "", "'’ ")
_SPACE = re.compile(" ")
_ARABIC, _LATIN = re.compile("[ء-ي]"), re.compile("[a-z]")
_TO_AND_FROM = ("الي", "من", "ل", "to", "from")
_CONTRACTED = {"nt": "not", "ca": "can", "wo": "will"}
_BLOOD_TYPES = ("A", "B", "O", "AB")
# In words. A shorter sentence is read with its neighbour, and a longer one is cut at a comma.
_SHORTEST_SENTENCE, _LONGEST_SENTENCE = 3, 60
_ASIDE_WEIGHT = 0.02


@dataclass(slots=True)
class Word:
    start: int
    end: int
    spelling: str  # Folded.
    entry: Entry
    keys: frozenset[str]  # Its entry's, and those of the fact that it is part of.
    weight: float
    plain: str  # As any copy of the text has it: a name or an amount in one spelling.
    may_clash: bool  # It is part of a fact, has an opposite, or may be a name.
    is_aside: bool = False


class Fact(NamedTuple):
    """Words that one text cannot change without saying something else."""

    kind: str  # negation, quantity or name
    words: range
    value: Quantity | Phrase | bool | None = (
        None  # For a negator, whether it counts where all else is the same.
    )
    is_sure: bool = True


class Reading(NamedTuple):
    words: list[Word]
    sentences: list[range]  # Of words.
    facts: list[Fact]
    places: dict[str, int]  # For each key, a bit for each word that has it.
    poles: frozenset[int]  # Those of all its words.
    plain: str  # Its words' plain forms, without asides.
    typed: str  # Their spellings.
    asides: str
    trigrams: dict[str, float]  # Each with the weight of its word.
    trigram_weight: float
    arabic: float  # The share of Arabic among its Arabic and Latin letters.


def sentence_starts(text: str, shortest: int = _SHORTEST_SENTENCE) -> list[int]:
    """Where each sentence but the first begins."""
    stops = [
        end.end()
        for end in _SENTENCE_END.finditer(text)
        if not _TITLE.search(text, max(end.start() - 5, 0), end.start())
    ]
    starts = [0]
    for stop in [*stops, len(text)]:
        while text.count(" ", starts[-1], stop) > _LONGEST_SENTENCE:
            spaces = [space.start() for space in islice(_SPACE.finditer(text, starts[-1]), _LONGEST_SENTENCE)]
            pause = _PAUSE.search(text, spaces[len(spaces) // 4], spaces[-1])
            starts.append(pause.end() if pause else spaces[len(spaces) // 2])
        if text.count(" ", starts[-1], stop) >= shortest:
            starts.append(stop)
    return starts[1:-1]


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
        words = list(map(self._word, found))
        # After إلى, a mention is who the sentence is about.
        trimmings = {
            index
            for index, match in enumerate(found)
            if match.lastgroup == "face"
            or (
                match.lastgroup == "link"
                and not (match[0][0] == "@" and index and words[index - 1].spelling in _TO_AND_FROM)
            )
        }
        asides = set(trimmings)
        facts = [
            Fact("name", range(index, index + 1), Phrase(match.lastgroup or "code", match[0]))
            for index, match in enumerate(found)
            if match.lastgroup in ("code", "sign")
            or (index and text[match.start() : match.end()] in _BLOOD_TYPES)
            or (match.lastgroup == "link" and index not in trimmings)
        ]
        for span, phrase in self._phrases(words):
            if phrase.kind != "aside":
                facts.append(Fact("name", span, phrase, phrase.is_sure))
            elif not span.start or "quoting" not in words[span.start - 1].entry.roles:
                asides.update(span)
        taken = asides.union(*(fact.words for fact in facts if fact.is_sure))
        amounts = [fact for fact in self._amounts(folded, words) if not taken.issuperset(fact.words)]
        taken.update(*(fact.words for fact in amounts))
        facts += amounts + [fact for fact in self._negations(text, words) if fact.words[0] not in taken]

        for fact in facts:
            _mark(words[fact.words.start : fact.words.stop], fact)
        # A greeting says little beside a message, but it is all that a card says.
        for index in next((light for light in (asides, trimmings) if len(light) < len(words)), ()):
            words[index].weight, words[index].is_aside = _ASIDE_WEIGHT, True
        firsts = [0, *(_first_after(words, start) for start in sentence_starts(text)), len(words)]
        return _reading(words, [range(*ends) for ends in pairwise(firsts) if ends[0] < ends[1]], facts)

    def _word(self, match: re.Match[str]) -> Word:
        spelling = match[0].translate(_UNSPELT) or match[0]
        if "n't" in match.string[match.start() : match.end() + 3].replace("’", "'"):
            spelling = _CONTRACTED.get(spelling, spelling)
        entry = self._lexicon.look_up(spelling)
        return Word(
            match.start(),
            match.end(),
            spelling,
            entry,
            entry.keys,
            entry.weight,
            spelling,
            bool(entry.poles) or not entry.is_listed,
        )

    def _phrases(self, words: list[Word]) -> Iterator[tuple[range, Phrase]]:
        start = stop = 0
        for index, word in enumerate(words):
            for rest, phrase in self._lexicon.phrases_from(word.spelling):
                end = index + 1 + len(rest)
                # One spelling may name two things, as عمان does.
                if (index >= stop or (end == stop and index == start)) and rest == [
                    w.spelling for w in words[index + 1 : end]
                ]:
                    start, stop = index, end
                    yield range(index, end), phrase

    def _amounts(self, text: str, words: list[Word]) -> Iterator[Fact]:
        for quantity in self._quantities.find(text):
            if span := range(_first_after(words, quantity.start), _first_after(words, quantity.end)):
                # A sign or a bound is no word, but belongs to what is quoted.
                first, last = words[span[0]], words[span[-1]]
                first.start, last.end = min(first.start, quantity.start), max(last.end, quantity.end)
                yield Fact("quantity", span, quantity)

    def _negations(self, text: str, words: list[Word]) -> Iterator[Fact]:
        for index, word in enumerate(words):
            if not word.entry.roles.isdisjoint(("sure", "doubtful")):
                certainty = self._negates(text, words, index)
                if certainty != "never":
                    yield Fact(
                        "negation", range(index, index + 1), certainty == "in a copy", certainty == "surely"
                    )

    def _negates(
        self, text: str, words: list[Word], index: int
    ) -> Literal["surely", "in a copy", "perhaps", "never"]:
        word, is_sure = words[index], "sure" in words[index].entry.roles
        # Only the hamza tells إلا from ألا, and لأسأل from لا أسأل.
        typed = text[word.start : word.end].lstrip("وف")
        if typed.startswith(("إلا", "لإ")) or (typed.startswith("لأ") and word.entry.is_negated):
            return "never"
        if index + 1 == len(words):
            return "surely" if is_sure else "perhaps"
        after, following = words[index + 1], {other.spelling for other in words[index + 1 : index + 7]}
        # لا، أريد غيره answers; لا يزال affirms; لم يحضر إلا خالد and ليس ذكيا فقط بل say "only" and "also".
        is_answer = word.spelling in ("لا", "no") and text[word.end : after.start].strip(' "«')
        if (
            is_answer
            or "cancelling" in after.entry.roles
            or following & {"الا", "سوي"}
            or following >= {"فقط", "بل"}
        ):
            return "never"
        if word.spelling == "ماشي" or (word.spelling == "غير" and not index and after.spelling[:2] == "ال"):
            return "in a copy"  # Also "going", and "he changed".
        if is_sure or word.spelling == "no":
            return "surely"
        if index and "relative" in words[index - 1].entry.roles and word.spelling.endswith("ما"):
            return "perhaps"
        if "denied" in after.entry.roles:
            return "surely"
        if not (word.spelling.endswith(("ما", "لم", "لا")) and self._lexicon.is_verb(after.spelling)):
            return "perhaps"
        is_asking = text.endswith(("؟", "?"))
        if is_asking and not index and after.spelling[-1] != "ش":
            return "perhaps"  # "What".
        # Further in, ما before a verb mostly means "that which".
        first = words[0]
        opens = not index or (
            index == 1 and (first.entry.is_grammar or not self._lexicon.is_verb(first.spelling))
        )
        opens = opens and after.spelling[0] != "ا" and not following & {"هو", "هي"}
        is_clear = opens or typed.endswith("ألا") or word.spelling == "ولا"
        return "surely" if after.spelling[-1] == "ش" or (is_clear and not is_asking) else "in a copy"


def _mark(words: list[Word], fact: Fact) -> None:
    """Let the words of a fact match those of the same fact in other words."""
    for word in words:
        word.may_clash = True
    if isinstance(fact.value, Quantity):
        if (
            fact.value[2:4] == ("2", "")
            and words[0].spelling.endswith(("ان", "ين"))
            and "two" not in words[0].keys
        ):
            return  # A dual such as فاتورتان is a noun as well.
        keys = {fact.value.value, *map(" ".join, fact.value.readings)}
        # In its base unit, where it has just one.
        is_clear = len(fact.value.readings) == 1 and fact.value.unit
        plain = " ".join(min(fact.value.readings) if is_clear else fact.value[2:4]).strip()
    elif isinstance(fact.value, Phrase):
        keys, plain = {fact.value.key}, fact.value.key if fact.is_sure and not fact.value.is_inflected else ""
    else:
        keys, plain = {"not"} if fact.is_sure else set(), ""
    main = next((word for word in words if not word.entry.is_grammar), words[0])
    for word in words:
        word.keys |= {f"={key}" for key in keys}
        if plain:
            word.plain = plain if word is main else ""


def _reading(words: list[Word], sentences: list[range], facts: list[Fact]) -> Reading:
    places: dict[str, int] = {}
    for index, word in enumerate(words):
        for key in word.keys:
            places[key] = places.get(key, 0) | 1 << index
    said = [word for word in words if not word.is_aside]
    trigrams: dict[str, float] = {}
    for word in sorted(said, key=lambda word: word.weight):
        trigrams.update(dict.fromkeys(_trigrams(word.plain), word.weight))
    typed = "".join(word.spelling for word in said)
    arabic, latin = len(_ARABIC.findall(typed)), len(_LATIN.findall(typed))
    # Without the spaces between Arabic words, which people put where they like.
    plain = "".join(
        word.plain if word.plain.isalpha() and not word.plain.isascii() else f" {word.plain} "
        for word in said
        if word.plain
    )
    return Reading(
        words,
        sentences,
        facts,
        places,
        frozenset().union(*(word.entry.poles for word in words)),
        plain,
        typed,
        " ".join(word.spelling for word in words if word.is_aside),
        trigrams,
        fsum(trigrams.values()),
        arabic / max(arabic + latin, 1),
    )


@lru_cache(1 << 16)
def _trigrams(word: str) -> list[str]:
    return [f" {word} "[start : start + 3] for start in range(len(word))]


def _first_after(words: list[Word], offset: int) -> int:
    return bisect_right(words, offset, key=lambda word: word.end)
