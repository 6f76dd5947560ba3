"""Finds the nearest text that says the same, among many."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple, Self

import torch

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.inference.scorer import Scorer
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import Tokens, as_list
from modeling_siamesebert.model.differences import compare
from modeling_siamesebert.search.neighbours import Neighbours
from modeling_siamesebert.search.respellings import vowels_disagree
from modeling_siamesebert.search.store import TextStore
from modeling_siamesebert.search.stored_pairs import StoredPairs

_CANDIDATES = 10
_BLOCK = 512

# The score of a text's best match, and which text that is.
Best = tuple[float, int]


class Distinct(NamedTuple):
    """Distinct texts, where each occurs, and their vectors."""

    texts: list[str]
    tokens: list[Tokens]
    places: list[list[int]]
    store: TextStore


class Listed(NamedTuple):
    """A list's texts that are not empty, by place, and every row's tokens."""

    texts: dict[int, str]
    tokens: list[Tokens]

    @classmethod
    def of(cls, model: SiameseBert, texts: Iterable[str], name: str) -> Self:
        listed = as_list(texts, name, "a list of texts")
        tokens = model.reader.read(listed, lambda index: f"{name}[{index}]", allow_empty=True)
        return cls({place: text for place, text in enumerate(listed) if tokens[place]}, tokens)

    def encode(self, scorer: Scorer, places: Iterable[int]) -> Distinct:
        copies: dict[str, list[int]] = {}
        for place in places:
            copies.setdefault(self.texts[place], []).append(place)
        tokens = [self.tokens[first] for first, *_ in copies.values()]
        return Distinct(list(copies), tokens, list(copies.values()), TextStore.encode(scorer, tokens))


class Matcher:
    """Finds, for each distinct text, its best match at or above the threshold among the targets."""

    def __init__(self, scorer: Scorer, texts: Distinct, targets: Distinct, threshold: float) -> None:
        self._scorer, self._threshold = scorer, threshold
        self._texts, self._targets = texts.store, targets.store
        self._own, self._others = texts, targets
        self._pairs = StoredPairs(scorer, texts.store, targets.store)
        self._neighbours = Neighbours(texts.store.pooled.shape[1])

    def match_all(self) -> dict[int, Best]:
        self._neighbours.add(range(len(self._targets)), self._targets.pooled)
        matches: dict[int, Best] = {}
        for block in self._blocks():
            matches |= self._match_indexed(block)
        return matches

    def match_earlier(self) -> dict[int, Best]:
        """Only kept texts enter the index, so copies can neither crowd it nor form a chain."""
        matches: dict[int, Best] = {}
        for block in self._blocks():
            matches |= self._match_indexed(block)
            matches |= self._match_within([number for number in block if number not in matches])
            kept = [number for number in block if number not in matches]
            self._neighbours.add(kept, self._texts.pooled[kept])
        return matches

    def matching_all(self, candidates: dict[int, list[int]]) -> set[int]:
        """The texts that match every one of their candidates."""
        scores = self._score([(number, key) for number, keys in candidates.items() for key in keys])
        return {n for n, keys in candidates.items() if all(self._best(n, [key], scores) for key in keys)}

    def _blocks(self) -> Iterable[range]:
        with progress_bar(len(self._texts), "texts") as bar:
            for start in range(0, len(self._texts), _BLOCK):
                block = range(start, min(start + _BLOCK, len(self._texts)))
                yield block
                bar.update(len(block))

    def _match_indexed(self, block: range) -> dict[int, Best]:
        found = self._neighbours.nearest(self._texts.pooled[block.start : block.stop], _CANDIDATES)
        nearest = dict(zip(block, found, strict=True))
        scores = self._score([(number, key) for number, keys in nearest.items() for key in keys])
        return {
            number: best for number, keys in nearest.items() if (best := self._best(number, keys, scores))
        }

    def _match_within(self, numbers: list[int]) -> dict[int, Best]:
        pooled = self._texts.pooled[numbers].float()
        orders = torch.tensor(numbers)[(pooled @ pooled.T).argsort(descending=True)].numpy()
        earlier = {number: order[order < number] for number, order in zip(numbers, orders, strict=True)}
        # Scored together in advance; only a text whose nearest were dropped needs more.
        scores = self._score([(n, key) for n in numbers for key in earlier[n][:_CANDIDATES].tolist()])
        matches: dict[int, Best] = {}
        for number in numbers:
            keys = list(islice(filterfalse(matches.__contains__, map(int, earlier[number])), _CANDIDATES))
            if unscored := [(number, key) for key in keys if (number, key) not in scores]:
                scores |= self._score(unscored)
            if best := self._best(number, keys, scores):
                matches[number] = best
        return matches

    def _score(self, pairs: list[tuple[int, int]]) -> dict[tuple[int, int], float]:
        return dict(zip(pairs, self._pairs.reaching(pairs, self._threshold).tolist(), strict=True))

    def _best(self, number: int, keys: Sequence[int], scores: dict[tuple[int, int], float]) -> Best | None:
        close = [(scores[number, key], key) for key in keys if scores[number, key] >= self._threshold]
        return next((best for best in sorted(close, reverse=True) if not self._differ(number, best[1])), None)

    def _differ(self, number: int, key: int) -> bool:
        """As `explain` finds, or in their written vowels, which no model sees."""
        sides = (self._own, number), (self._others, key)
        a, b = (self._scorer.reader.read(side.tokens[index]).reading for side, index in sides)
        return bool(compare(a, b).clashes) or vowels_disagree(*(side.texts[index] for side, index in sides))
