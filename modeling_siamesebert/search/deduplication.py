"""Removes texts that say what an earlier one says."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.data.corpora.splitting import folded_words
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.scorer import Scorer
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import as_list
from modeling_siamesebert.search.index import group_copies
from modeling_siamesebert.search.neighbours import Neighbours
from modeling_siamesebert.search.store import TextStore, score_stored

THRESHOLD = 4.99
_CANDIDATES = 10
_BLOCK = 512
_ARTICLE = re.compile("^و?(بال|ال|لل)(?=..)")
_PREPOSITIONS = {*folded_words("من إلى عن على في مع ضد لي لك له لها لنا لكم لهم")}

# The score of a text's best match, and which text that is.
Best = tuple[float, int]


class Duplicate(NamedTuple):
    """A dropped text's place, and the place of the kept (or reference) text that it matches."""

    corpus_id: int
    match_id: int
    score: float


@dataclass(frozen=True)
class Deduplication:
    kept: tuple[int, ...]
    dropped: tuple[Duplicate, ...]


def deduplicate(
    model: SiameseBert,
    texts: Iterable[str],
    threshold: float = THRESHOLD,
    *,
    reference: Iterable[str] | None = None,
) -> Deduplication:
    """Keep the first of each group. A text goes only if it scores `threshold` against one that is kept.

    With a `reference`, a text goes if it matches one there, and the texts are not compared with each
    other. Empty texts are kept.

    Example:
        >>> deduplicate(SiameseBert(), ["أين المدرسة؟", "ما سعر التذكرة؟", "اين المدرسه"]).kept
        (0, 1)
    """
    if not 1 < threshold <= 5:
        raise InputError(f"the threshold is a score, not a cosine: above 1 and up to 5, not {threshold}")
    own = _Distinct.of(model, texts, "texts")
    targets = own if reference is None else _Distinct.of(model, reference, "reference")
    matcher = _Matcher(model.scorer, own, targets, threshold)
    matches = matcher.match_earlier() if reference is None else matcher.match_all()

    dropped = []
    for number, places in enumerate(own.places):
        if number in matches:
            score, match = matches[number]
            dropped += [Duplicate(place, targets.places[match][0], score) for place in places]
        elif reference is None:
            dropped += [Duplicate(place, places[0], 5.0) for place in places[1:]]
    gone = {duplicate.corpus_id for duplicate in dropped}
    return Deduplication(
        tuple(place for place in range(own.rows) if place not in gone), tuple(sorted(dropped))
    )


class _Distinct(NamedTuple):
    """A list's distinct texts: where each occurs, its vectors, and its folded words."""

    rows: int
    places: list[list[int]]
    store: TextStore
    spellings: list[str]  # Joined by spaces.

    @classmethod
    def of(cls, model: SiameseBert, texts: Iterable[str], name: str) -> Self:
        listed = as_list(texts, name, "a list of texts")
        copies = group_copies(model.reader.read(listed, lambda index: f"{name}[{index}]", allow_empty=True))
        spellings = [" ".join(folded_words(listed[places[0]])) for places in copies.values()]
        return cls(
            len(listed), list(copies.values()), TextStore.encode(model.scorer, list(copies)), spellings
        )


class _Matcher:
    """Finds, for each distinct text, its best match at or above the threshold among the targets."""

    def __init__(self, scorer: Scorer, texts: _Distinct, targets: _Distinct, threshold: float) -> None:
        self._scorer, self._threshold = scorer, threshold
        self._texts, self._targets = texts.store, targets.store
        self._spellings, self._target_spellings = texts.spellings, targets.spellings
        self._neighbours = Neighbours(texts.store.pooled.shape[1])
        # The encoder may put a respelling far from its original, so that one is always a candidate.
        firsts = {spelling: number for number, spelling in reversed(list(enumerate(targets.spellings)))}
        self._originals = [firsts.get(spelling) for spelling in texts.spellings]

    def match_all(self) -> dict[int, Best]:
        self._neighbours.add(range(len(self._targets)), self._targets.pooled)
        matches: dict[int, Best] = {}
        for block in self._blocks():
            matches |= self._match_indexed(block, lambda _: True)
        return matches

    def match_earlier(self) -> dict[int, Best]:
        """Only kept texts enter the index, so copies can neither crowd it nor form a chain."""
        matches: dict[int, Best] = {}
        indexed: set[int] = set()
        for block in self._blocks():
            matches |= self._match_indexed(block, indexed.__contains__)
            matches |= self._match_within([number for number in block if number not in matches])
            kept = [number for number in block if number not in matches]
            self._neighbours.add(kept, self._texts.pooled[kept])
            indexed.update(kept)
        return matches

    def _blocks(self) -> Iterable[range]:
        with progress_bar(len(self._texts), "texts") as bar:
            for start in range(0, len(self._texts), _BLOCK):
                block = range(start, min(start + _BLOCK, len(self._texts)))
                yield block
                bar.update(len(block))

    def _match_indexed(self, block: range, is_indexed: Callable[[int], bool]) -> dict[int, Best]:
        found = self._neighbours.nearest(self._texts.pooled[block.start : block.stop], _CANDIDATES)
        nearest = dict(zip(block, found, strict=True))
        for number, keys in nearest.items():
            if (original := self._originals[number]) is not None and is_indexed(original):
                keys.append(original)
        scores = self._score([(number, key) for number, keys in nearest.items() for key in keys])
        return {
            number: best for number, keys in nearest.items() if (best := self._best(number, keys, scores))
        }

    def _match_within(self, numbers: list[int]) -> dict[int, Best]:
        pooled = self._texts.pooled[numbers].float()
        orders = torch.tensor(numbers)[(pooled @ pooled.T).argsort(descending=True)].numpy()
        earlier = {
            number: order[order < number].tolist() for number, order in zip(numbers, orders, strict=True)
        }
        for number, keys in earlier.items():
            if (original := self._originals[number]) in keys:
                keys.insert(0, keys.pop(keys.index(original)))
        # Scored together in advance; only a text whose nearest were dropped needs more.
        scores = self._score([(number, key) for number in numbers for key in earlier[number][:_CANDIDATES]])
        matches: dict[int, Best] = {}
        for number in numbers:
            keys = [key for key in earlier[number] if key not in matches][:_CANDIDATES]
            scores |= self._score([(number, key) for key in keys if (number, key) not in scores])
            if best := self._best(number, keys, scores):
                matches[number] = best
        return matches

    def _score(self, pairs: list[tuple[int, int]]) -> dict[tuple[int, int], float]:
        return dict(
            zip(pairs, score_stored(self._scorer, self._texts, self._targets, pairs).tolist(), strict=True)
        )

    def _best(self, number: int, keys: Sequence[int], scores: dict[tuple[int, int], float]) -> Best | None:
        close = [(scores[number, key], key) for key in keys if scores[number, key] >= self._threshold]
        if self._threshold >= THRESHOLD:
            own = self._spellings[number]
            close = [best for best in close if not _may_differ(own, self._target_spellings[best[1]])]
        return max(close, default=None)


def _may_differ(a: str, b: str) -> bool:
    """Whether the words change order or a preposition is replaced, which the model can take for no change."""
    ours, theirs = ([_ARTICLE.sub("", word) for word in text.split()] for text in (a, b))
    in_both = set(ours) & set(theirs)
    orders = [[word for word in words if word in in_both] for words in (ours, theirs)]
    replaced = all(_PREPOSITIONS.intersection(words) - in_both for words in (ours, theirs))
    return replaced or orders[0] != orders[1]
