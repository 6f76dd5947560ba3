"""What a single word says: its stems, its senses, its weight, and whether it negates, opposes or names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from .orthography import fold

LISTS = ("thesaurus", "opposites", "negators", "names", "asides", "numbers", "units")

_PREFIXES = ("", *"و ف ب ل ك س ال لل وب ول وس وال فال بال كال ولل عال وبال هال لا ما ولا وما".split())  # noqa: SIM905
_ENDINGS = ("", *"ه ت ا ي ك ن ش ات ان ين ون وا نا ها هم هن كم تم ته يه يا ني تش هما اته اتي اتك".split())  # noqa: SIM905
_BEFORE_NAMES = ("و", "ف", "ب", "ل", "ك", "وب", "ول")
_SHORTEST_STEM = 3
_GRAMMAR = "-"
# A word whose sense makes up this share of all text has half the weight of a rare one.
_HALF_WEIGHT = 0.001
_GRAMMAR_WEIGHT = 0.1
_FIRST_RANK = 10


class Entry(NamedTuple):
    keys: frozenset[str]  # Two words match if they share one: a stem or a sense.
    weight: float  # From 0 to 1: the rarer its sense, the more a word says.
    roles: frozenset[str]  # The lines of the list of negators that it is on.
    poles: frozenset[int]  # Line n of the opposites has the poles 2n and 2n + 1.
    is_listed: bool
    is_grammar: bool
    is_joined: bool  # It opens with و, "and".
    is_negated: bool  # It has a negator joined to it.


class Phrase(NamedTuple):
    """A name, with the kind of thing that it names; or an aside, such as a greeting."""

    kind: str
    key: str
    is_sure: bool = True
    country: str = ""  # The key of the country whose capital it is.
    is_inflected: bool = False  # As المصريون is, so it is not one more spelling of مصر.


def rows_of(text: str) -> list[list[str]]:
    return [line.split("\t") for line in fold(text).splitlines() if line.strip() and line[0] != "#"]


class Lexicon:
    """Looks words up in the word lists, which are given as text by name. Words come folded."""

    def __init__(self, lists: Mapping[str, str]) -> None:
        def rows(name: str) -> list[list[str]]:
            return rows_of(lists.get(name, ""))

        self._senses: dict[str, str] = {}
        self._frequency: dict[str, float] = {}
        for rank, (word, senses) in enumerate(rows("thesaurus"), _FIRST_RANK):
            # A further line for a word adds senses, but a grammar word stays one.
            known = self._senses.setdefault(word, senses)
            if known != senses and _GRAMMAR not in (known, senses):
                self._senses[word] += f" {senses}"
            for sense in senses.split():
                # By Zipf's law a word's share of all text is about 0.1 / its rank.
                self._frequency[sense] = self._frequency.get(sense, 0) + 0.1 / rank
        self._poles: dict[str, set[int]] = defaultdict(set)
        for number, (one, other) in enumerate(rows("opposites")):
            for side, words in enumerate((one, other)):
                for word in words.split():
                    self._poles[word].add(2 * number + side)
        self._roles: dict[str, set[str]] = defaultdict(set)
        for role, words in rows("negators"):
            for word in words.split():
                self._roles[word].add(role)

        # By first word, so that most words are passed over with one look.
        self._phrases: dict[str, list[tuple[list[str], Phrase]]] = defaultdict(list)
        for (aside,) in rows("asides"):
            self._add_phrase(aside, Phrase("aside", ""))
        names = rows("names")
        countries = {row[1]: row[-1] for row in names if row[0] == "capital"}
        for kind, sure, *doubtful in (row for row in names if row[0] != "capital"):
            spellings = list(filter(None, "|".join([sure, *doubtful]).split("|")))
            for spelling in spellings:
                key = spellings[0]
                phrase = Phrase(kind, key, spelling in sure.split("|"), countries.get(key, ""))
                self._add_phrase(spelling, phrase)
                if kind == "place" and spelling != key and spelling.endswith("ي") and phrase.is_sure:
                    for form in _inflections(spelling) - {*spellings}:
                        self._add_phrase(form, phrase._replace(is_inflected=True))

        self.look_up = lru_cache(1 << 16)(self._look_up)
        self.phrases_from = lru_cache(1 << 16)(self._phrases_from)

    def is_verb(self, word: str) -> bool:
        """By its shape, and by the other forms that the thesaurus has."""
        if word.startswith("ال") or word.endswith("ات") or "asked" in self._roles.get(word, ()):
            return False
        if word.startswith(("ي", "بي", "بت", "بن")) or word.endswith(("ت", "وا", "ني", "ش")):
            return True
        forms = (f"{word}ت", f"ي{word}", f"ي{word[1:]}", f"ي{word[2:]}")
        return not word.endswith("ه") and any(form in self._senses for form in forms)

    def _add_phrase(self, spelling: str, phrase: Phrase) -> None:
        first, *rest = re.findall(r"\w+", re.sub("'|(?<=عبد) |(?<=ابو) ", "", spelling)) or [spelling]
        self._phrases[first].append((rest, phrase))

    def _phrases_from(self, word: str) -> list[tuple[list[str], Phrase]]:
        """The phrases that this word can open, longest first, each with the words that must follow."""
        stems = [word[len(p) :] for p in _BEFORE_NAMES if word.startswith(p) and len(word) - len(p) > 2]
        stems += [start + form[2:] for form in (word, *stems) if form[:2] == "لل" for start in ("ال", "الل")]
        # A listed word has a prefix only if the rest means the same, as in لمصر but not in بطة.
        if senses := set(self._senses.get(word, "").split()):
            stems = [stem for stem in stems if senses.intersection(self._senses.get(stem, "").split())]
        found = self._phrases.get(word) or [entry for stem in stems for entry in self._phrases.get(stem, ())]
        return sorted(found, key=lambda entry: -len(entry[0]))

    def _look_up(self, word: str) -> Entry:
        bare = word[1:] if word[0] in "وف" and word not in self._roles else word
        roles = self._roles.get(bare, set())
        # Dialects wrap a verb in its negator: معرفتش.
        if not roles and (wrapped := re.fullmatch("و?ما?(..+)ش", word)) and len(bare) > 4:
            # The negator swallows a verb's opening alef: ماشتغلتش.
            verb = next((form for form in (wrapped[1], f"ا{wrapped[1]}") if form in self._senses), wrapped[1])
            return self._look_up(verb)._replace(roles=frozenset({"sure"}), is_negated=True)

        stems = list(_stems(word))
        # لايمكن is لا يمكن, though it could be ل and أيمكن. But لايميل is ل and إيميل, which is another word.
        if joined := re.fullmatch("(و?لا)(ي.{3,})", word):
            verb, rival = (set(self._senses_of(start + joined[2]).split()) for start in ("", "ا"))
            stems[1:1] = [(joined[1], joined[2])] if verb and (verb & rival or not rival) else []
        prefix, stem = next(((p, s) for p, s in stems if self._senses_of(s)), ("", ""))
        senses = self._senses_of(stem).split()
        # And people join it to the verb: لايمكن, مابعرف.
        if is_negated := not roles and prefix.endswith(("لا", "ما")):
            roles = {"sure" if prefix.endswith("لا") or self.is_verb(word[len(prefix) :]) else "doubtful"}
        # A word that the thesaurus knows is not taken apart further: زوجة is not زوج with an ending.
        keys = [word, stem] if stem else [form for _, form in stems]
        unjoined = set(self._senses_of(word[1:]).split()) if word[0] in "وف" else set()
        if is_grammar := senses == [_GRAMMAR]:
            keys, weight = keys + [word[1:]] * (_GRAMMAR in unjoined), _GRAMMAR_WEIGHT
        elif senses:
            # The accusative حديثا is listed as "recently", and is also حديث, "new".
            if stem[-1] == "ا" and len(stem) > 4:
                keys += set(self._senses_of(stem[:-1]).split()) - {_GRAMMAR}
            keys, weight = keys + senses, _HALF_WEIGHT / (_HALF_WEIGHT + self._frequency[senses[0]])
        else:
            weight = 1.0
        is_joined = word[0] == "و" and (stem != word or bool(unjoined.intersection(senses)))
        poles: set[int] = set()
        for form in (form for p, form in stems if form == word or p == prefix or (is_joined and p == "و")):
            # A word's own side of an opposition stands: زوجة does not take that of زوج.
            poles |= {pole for pole in self._poles.get(form, ()) if pole ^ 1 not in poles}
        return Entry(
            frozenset(keys),
            weight,
            frozenset(roles),
            frozenset(poles),
            bool(senses),
            is_grammar,
            is_joined,
            is_negated,
        )

    def _senses_of(self, word: str) -> str:
        """An English sense is a word too, which means itself."""
        return self._senses.get(word) or (word if word in self._frequency else "")


def _inflections(adjective: str) -> set[str]:
    """Of an adjective such as مصري, or كوري شمالي."""
    return {
        " ".join(article + word + ending for word in adjective.split())
        for article in ("", "ال")
        for ending in ("", "ه", "ون", "ين")
    }


def _stems(word: str) -> Iterator[tuple[str, str]]:
    """Each way to take a prefix and an ending off, as prefix and stem, likeliest first."""
    yield "", word
    if word.isascii():
        yield from (
            ("", stem) for stem in _english_stems(word) if len(stem) >= _SHORTEST_STEM or stem == "go"
        )
        return
    prefixes, endings = filter(word.startswith, _PREFIXES), list(filter(word.endswith, _ENDINGS))
    for prefix, ending in sorted(((p, e) for p in prefixes for e in endings), key=_unlikeliness):
        stem = word[len(prefix) : len(word) - len(ending)]
        if len(stem) < _SHORTEST_STEM - (not ending and prefix in ("و", "ال", "وال", "بال")):
            continue
        # The thesaurus lists a feminine noun with its ة, and a verb in the third person.
        if ending.startswith("ات"):
            yield prefix, stem + "ه"
        yield prefix, stem
        if ending and stem.endswith("ت"):
            yield prefix, stem[:-1] + "ه"
        if stem[0] in "تنا" and len(stem) > _SHORTEST_STEM and not stem.startswith("ال"):
            yield prefix, "ي" + stem[1:]


def _unlikeliness(affixes: tuple[str, str]) -> tuple[bool, int, int]:
    prefix, ending = affixes
    return bool(prefix and ending), len(prefix + ending) - prefix.endswith("ال"), len(prefix)


def _english_stems(word: str) -> list[str]:
    """By the regular rules. The thesaurus has the irregular forms."""
    if not (match := re.fullmatch(r"([a-z]{2,}?)(ies|ied|es|s|ed|ing|ly)", word)):
        return []
    stem, ending = match.groups()
    if ending in ("s", "ly"):
        return [stem]
    return [stem + "y"] if ending.startswith("ie") else [stem + "e", stem, stem[:-1] * (stem[-1] == stem[-2])]
