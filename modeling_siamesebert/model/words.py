"""What a single word says: its stems, its senses, its weight, and whether it negates, opposes or names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from .orthography import fold

LISTS = ("thesaurus", "opposites", "negators", "names", "asides", "numbers", "units")

_PREFIXES = ["", *"و ف ب ل ك س ال لل وب ول وس وال فال بال كال ولل عال وبال هال لا ما ولا وما".split()]  # noqa: SIM905
_ENDINGS = ["", *"ه ت ا ي ك ن ات ان ين ون وا نا ها هم هن كم تم ته يه يا ني هما اته اتي اتك".split()]  # noqa: SIM905
_JOINED = ("و", "ف", "ب", "ل", "ك", "وب", "ول")
_SHORTEST_STEM = 3
_GRAMMAR = "-"
# A word that makes up this share of all text has half the weight of a rare one.
_HALF_WEIGHT = 0.001
_GRAMMAR_WEIGHT = 0.1
_FIRST_RANK = 10


class Entry(NamedTuple):
    keys: frozenset[str]  # Two words match if they share one: a stem or a sense.
    weight: float  # From 0 to 1: the rarer its sense, the more a word says.
    roles: frozenset[str]  # The kinds in the list of negators that it belongs to.
    poles: frozenset[int]  # Line n of the opposites has the poles 2n and 2n + 1.
    is_listed: bool


class Phrase(NamedTuple):
    """A name, with the kind of thing that it names; or an aside, such as a greeting."""

    kind: str
    key: str
    is_sure: bool = True


def rows_of(text: str) -> list[list[str]]:
    return [line.split("\t") for line in fold(text).splitlines() if line.strip() and line[0] != "#"]


class Lexicon:
    """Looks words up in the word lists, which are given as text by name. Words come folded."""

    def __init__(self, lists: Mapping[str, str]) -> None:
        rows = {name: rows_of(lists.get(name, "")) for name in ("thesaurus", "opposites", "negators")}
        self._senses: dict[str, str] = {}
        self._frequency: dict[str, float] = defaultdict(float)
        # By Zipf's law a word's share of all text is about 0.1 / its rank.
        for rank, (word, senses) in enumerate(rows["thesaurus"], _FIRST_RANK):
            # A further line for a word adds senses, but a grammar word stays one.
            known = self._senses.get(word)
            self._senses[word] = (
                f"{known} {senses}" if known and _GRAMMAR not in (known, senses) else known or senses
            )
            for sense in senses.split():
                self._frequency[sense] += 0.1 / rank
        self._poles: dict[str, set[int]] = defaultdict(set)
        for number, sides in enumerate(rows["opposites"]):
            for side, words in enumerate(sides):
                for word in words.split():
                    self._poles[word].add(2 * number + side)
        self._roles: dict[str, set[str]] = defaultdict(set)
        for role, words in rows["negators"]:
            for word in words.split():
                self._roles[word].add(role)

        # By first word, so that most words are passed over with one look.
        self._phrases: dict[str, list[tuple[list[str], Phrase]]] = defaultdict(list)
        for (aside,) in rows_of(lists.get("asides", "")):
            self._add_phrase(aside, Phrase("aside", ""))
        for kind, *columns in rows_of(lists.get("names", "")):
            spellings = [
                (name, n == 0) for n, column in enumerate(columns) for name in column.split("|") if name
            ]
            for spelling, is_sure in spellings:
                self._add_phrase(spelling, Phrase(kind, spellings[0][0], is_sure))

        self.look_up = lru_cache(1 << 16)(self._look_up)
        self.phrases_from = lru_cache(1 << 16)(self._phrases_from)

    def _add_phrase(self, spelling: str, phrase: Phrase) -> None:
        first, *rest = re.findall(r"\w+", spelling.replace("'", "")) or [spelling]
        self._phrases[first].append((rest, phrase))

    def _phrases_from(self, word: str) -> list[tuple[list[str], Phrase]]:
        """The phrases that this word can open, longest first, each with the words that must follow."""
        forms = [word]
        if word not in self._phrases:
            forms += [word[len(p) :] for p in _JOINED if word.startswith(p) and len(word) - len(p) > 2]
            forms += ["ا" + form for form in forms if form.startswith("لل")]
            forms += ["ال" + form[2:] for form in forms if form.startswith("لل")]
            if word in self._senses and not self._is_prefixed(word, forms[1:]):
                forms = [word]
        found = [phrase for form in forms for phrase in self._phrases.get(form, ())]
        return sorted(found, key=lambda phrase: -len(phrase[0]))

    def _is_prefixed(self, word: str, stems: list[str]) -> bool:
        """Whether a listed word means what is left without its first letters, as لمصر does and كعلي not."""
        senses = set(self._senses[word].split())
        return any(senses.intersection(self._senses.get(stem, "").split()) for stem in stems)

    def _look_up(self, word: str) -> Entry:
        stems = list(_stems(word))
        prefix, stem = next(((p, s) for p, s in stems if self._senses_of(s)), ("", None))
        roles = self._roles_of(word, prefix)
        if "sure" in roles and stem is None and word.endswith("ش"):
            return self._look_up(word[:-1].removeprefix("و")[1:].removeprefix("ا"))._replace(roles=roles)
        senses = self._senses_of(stem).split() if stem else []
        # A word that the thesaurus knows is not taken apart further: زوجة is not زوج with an ending.
        forms = [s for _, s in stems if stem is None or s in (word, stem)]
        poles = next((self._poles[s] for _, s in stems if s in self._poles), ())
        if senses == [_GRAMMAR]:
            bare = [
                s for p, s in stems if p in ("و", "ف") and s == word[1:] and self._senses_of(s) == _GRAMMAR
            ]
            return Entry(frozenset(forms + bare), _GRAMMAR_WEIGHT, roles, frozenset(poles), True)
        weight = _HALF_WEIGHT / (_HALF_WEIGHT + self._frequency[senses[0]]) if senses else 1.0
        return Entry(frozenset(forms + senses), weight, roles, frozenset(poles), bool(senses))

    def _senses_of(self, word: str) -> str:
        """An English sense is a word too, which means itself."""
        return self._senses.get(word) or (word if word in self._frequency else "")

    def _roles_of(self, word: str, prefix: str) -> frozenset[str]:
        bare = word[1:] if word[0] in "وف" and word not in self._roles else word
        if bare in self._roles:
            return frozenset(self._roles[bare])
        # People join the negator to the verb, and dialects wrap the verb in it: لايمكن, مابعرف, معرفتش.
        if prefix in ("لا", "ولا") or (
            len(bare) > 4 and bare[0] == "م" and bare[-1] == "ش" and word[0] != "ف"
        ):
            return frozenset({"sure"})
        if prefix in ("ما", "وما"):
            rest = word[len(prefix) :]
            return frozenset(
                {"sure" if "denied" in self._roles.get(rest, ()) or self.is_verb(rest) else "doubtful"}
            )
        return frozenset()

    def is_verb(self, word: str) -> bool:
        """By its shape, and by the other forms that the thesaurus has."""
        if word.startswith("ال") or word.endswith(("ه", "ات")) or "asked" in self._roles.get(word, ()):
            return False
        return (
            word.startswith(("ي", "بي", "بت", "بن"))
            or word.endswith(("ت", "وا", "ني"))
            or any(form in self._senses for form in (word + "ت", "ي" + word, "ي" + word[1:], "ي" + word[2:]))
        )


def _stems(word: str) -> Iterator[tuple[str, str]]:
    """Each way to take a prefix and an ending off, as prefix and stem, likeliest first."""
    yield "", word
    if word.isascii():
        yield from (("", stem) for stem in _english_stems(word))
        return
    prefixes = [prefix for prefix in _PREFIXES if word.startswith(prefix)]
    endings = [ending for ending in _ENDINGS if word.endswith(ending)]
    for prefix, ending in sorted(((p, e) for p in prefixes for e in endings), key=_unlikeliness):
        stem = word[len(prefix) : len(word) - len(ending)]
        if len(stem) < _SHORTEST_STEM - (not ending and prefix in ("و", "ال", "وال", "بال")):
            continue
        yield prefix, stem
        if ending.startswith("ات") or (ending and stem.endswith("ت")):
            yield prefix, (stem if ending.startswith("ات") else stem[:-1]) + "ه"  # The feminine, as listed.
        if stem[0] in "تنا" and len(stem) > _SHORTEST_STEM and not stem.startswith("ال"):
            yield prefix, "ي" + stem[1:]  # A verb's third person, as listed.


def _unlikeliness(affixes: tuple[str, str]) -> tuple[bool, int, int]:
    prefix, ending = affixes
    return bool(prefix and ending), len(prefix + ending) - prefix.endswith("ال"), len(prefix)


def _english_stems(word: str) -> Iterator[str]:
    """By the regular rules. The thesaurus has the irregular forms."""
    if match := re.fullmatch(r"([a-z]{2,}?)(ies|ied|es|s|ed|ing|ly)", word):
        stem, ending = match.groups()
        stems = (
            [stem + "y"]
            if ending.startswith("ie")
            else [stem + "e", stem, stem[:-1] * (stem[-1] == stem[-2])]
        )
        yield from (
            stem for stem in stems[ending == "s" :] if len(stem) >= _SHORTEST_STEM - (stem in ("go", "do"))
        )
