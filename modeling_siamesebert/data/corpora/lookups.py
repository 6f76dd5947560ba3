"""Public data sets in which the right text is to be found among many."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from modeling_siamesebert.data.corpora.downloads import DataDir, public_lines, public_records
from modeling_siamesebert.data.pairs import MAX_SCORE, Pair

_FAQ_QUESTIONS, _ASKED_QUESTIONS = 3, 10  # Of each intent.
_FLORES_DIALECTS = ("arz", "ary", "apc", "ajp", "acm", "aeb")


class Labelled(NamedTuple):
    text: str
    label: str


class Lookup(NamedTuple):
    """A candidate answers the queries that have its label."""

    queries: list[Labelled]
    candidates: list[Labelled]

    def pairs(self) -> Iterator[Pair]:
        """Each query with one right candidate and one wrong one."""
        choose = random.Random(0).choice
        for text, label in self.queries:
            for is_right in (True, False):
                others = [other.text for other in self.candidates if (other.label == label) == is_right]
                yield Pair(text, choose(others), MAX_SCORE * is_right)


def _translations(texts: Sequence[str], translations: Sequence[str], step: int = 1) -> Lookup:
    queries = list(map(Labelled, texts, translations))
    return Lookup(queries[::step], list(map(Labelled, translations, translations)))


def _arbanking77(folder: DataDir) -> list[Lookup]:
    intents: dict[str, list[Labelled]] = defaultdict(list)
    for text, label in {
        r["text"]: r["label"] for r in public_records("arbanking77/MSA_PAL_val.csv", folder)
    }.items():
        intents[label].append(Labelled(text, label))
    lookup, shuffle = Lookup([], []), random.Random(0).shuffle
    for questions in intents.values():
        shuffle(questions)
        lookup.candidates.extend(questions[:_FAQ_QUESTIONS])
        lookup.queries.extend(questions[_FAQ_QUESTIONS:][:_ASKED_QUESTIONS])
    return [lookup]


def _dial2msa(folder: DataDir) -> list[Lookup]:
    files = (
        public_records(f"dial2msa/{dialect}_dev.csv", folder) for dialect in ("egy", "glf", "lev", "mgr")
    )
    return [
        _translations(
            [row["cleanedtweet2"] for row in rows], [row.get("msa") or row["msa_verified"] for row in rows]
        )
        for rows in files
    ]


def _flores(folder: DataDir) -> list[Lookup]:
    """The first 300 lines in English, and 100 of them in each dialect."""

    def lines(language: str) -> list[str]:
        return public_lines(f"parallel/flores.{language}", folder)[:300]

    return [_translations(lines(f"{dialect}_Arab"), lines("eng_Latn"), 3) for dialect in _FLORES_DIALECTS]


LOOKUPS: dict[str, Callable[[DataDir], list[Lookup]]] = {
    "arbanking77-dev": _arbanking77,
    "dial2msa-dev": _dial2msa,
    "flores-dev": _flores,
}
