"""Labelled sentence pairs, as training and evaluation take them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

MAX_SCORE = 5.0


class Pair(NamedTuple):
    """Two texts and their gold score, from 0 to 5."""

    first: str
    second: str
    score: float


@dataclass(frozen=True)
class Corpus:
    """Pairs from one source. With `binary` labels, every score is 0 (different) or 5 (duplicate).

    `scale` is the lowest and the highest label of the source, for which the scores 0 and 5 stand.
    """

    name: str
    pairs: list[Pair]
    binary: bool = False
    scale: tuple[float, float] = (0.0, MAX_SCORE)

    @classmethod
    def of(
        cls,
        name: str,
        texts: Iterable[Sequence[str]],
        scores: Iterable[float],
        scale: tuple[float, float] | None,
    ) -> Self:
        """Without a `scale`, the labels were binary."""
        pairs = [Pair(first, second, score) for (first, second), score in zip(texts, scores, strict=True)]
        return cls(name, pairs, scale is None, scale or (0.0, 1.0))

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def texts(self) -> list[tuple[str, str]]:
        return [(pair.first, pair.second) for pair in self.pairs]

    @property
    def scores(self) -> list[float]:
        return [pair.score for pair in self.pairs]

    @property
    def labels(self) -> list[float]:
        low, high = self.scale
        return [low + (high - low) * score / MAX_SCORE for score in self.scores]

    def select(self, indices: Iterable[int]) -> Self:
        return replace(self, pairs=[self.pairs[index] for index in indices])
