"""Removes texts that say what an earlier one says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from modeling_siamesebert.data.errors import InputError
from modeling_siamesebert.inference.index import group_copies
from modeling_siamesebert.inference.neighbours import Neighbours
from modeling_siamesebert.inference.scorer import Scorer
from modeling_siamesebert.inference.siamesebert import SiameseBert, progress_bar
from modeling_siamesebert.inference.store import TextStore, score_stored
from modeling_siamesebert.inference.texts import as_list

THRESHOLD = 4.5
_CANDIDATES = 10
_BLOCK = 512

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
    if not 0 < threshold <= 5:
        raise InputError(f"the threshold is a score above 0 and up to 5, not {threshold}")
    tokens = model.reader.read(as_list(texts, "texts", "a list of texts"), "texts[{}]".format, True)
    copies = others = group_copies(tokens)
    if reference is not None:
        listed = as_list(reference, "reference", "a list of texts")
        others = group_copies(model.reader.read(listed, "reference[{}]".format, True))
    store = TextStore.encode(model.scorer, list(copies))
    if reference is None:
        matches = _Matcher(model.scorer, store, store, threshold).match_earlier()
    else:
        matches = _Matcher(
            model.scorer, store, TextStore.encode(model.scorer, list(others)), threshold
        ).match_all()

    firsts = [places[0] for places in others.values()]
    dropped = []
    for number, places in enumerate(copies.values()):
        if number in matches:
            score, match = matches[number]
            dropped += [Duplicate(place, firsts[match], score) for place in places]
        elif reference is None:
            dropped += [Duplicate(place, places[0], 5.0) for place in places[1:]]
    gone = {duplicate.corpus_id for duplicate in dropped}
    return Deduplication(
        tuple(place for place in range(len(tokens)) if place not in gone), tuple(sorted(dropped))
    )


class _Matcher:
    """Finds, for each distinct text, its best match at or above the threshold among the targets."""

    def __init__(self, scorer: Scorer, texts: TextStore, targets: TextStore, threshold: float) -> None:
        self._scorer, self._texts, self._targets, self._threshold = scorer, texts, targets, threshold
        self._neighbours = Neighbours(texts.pooled.shape[1])

    def match_all(self) -> dict[int, Best]:
        self._neighbours.add(range(len(self._targets)), self._targets.pooled)
        return {
            number: best for block in self._blocks() for number, best in self._match_indexed(block).items()
        }

    def match_earlier(self) -> dict[int, Best]:
        """Only kept texts enter the index, so copies can neither crowd it nor form a chain."""
        matches: dict[int, Best] = {}
        for block in self._blocks():
            matches |= self._match_indexed(block)
            matches |= self._match_within([number for number in block if number not in matches])
            kept = [number for number in block if number not in matches]
            self._neighbours.add(kept, self._texts.pooled[kept])
        return matches

    def _blocks(self) -> Iterable[range]:
        with progress_bar(len(self._texts), "texts") as bar:
            for start in range(0, len(self._texts), _BLOCK):
                block = range(start, min(start + _BLOCK, len(self._texts)))
                yield block
                bar.update(len(block))

    def _match_indexed(self, block: range) -> dict[int, Best]:
        nearest = self._neighbours.nearest(self._texts.pooled[block.start : block.stop], _CANDIDATES)
        scores = self._score(
            [(number, key) for number, keys in zip(block, nearest, strict=True) for key in keys]
        )
        found = {
            number: self._best(number, keys, scores) for number, keys in zip(block, nearest, strict=True)
        }
        return {number: best for number, best in found.items() if best}

    def _match_within(self, numbers: list[int]) -> dict[int, Best]:
        pooled = self._texts.pooled[numbers].float()
        orders = torch.tensor(numbers)[(pooled @ pooled.T).argsort(descending=True)].numpy()
        earlier = {
            number: order[order < number].tolist() for number, order in zip(numbers, orders, strict=True)
        }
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
        best = max(((scores[number, key], key) for key in keys), default=None)
        return best if best and best[0] >= self._threshold else None
