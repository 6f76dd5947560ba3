"""Approximate nearest neighbours among pooled vectors, through usearch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor
from usearch.index import Index

_SEARCH_BREADTH = 128


class Neighbours:
    def __init__(self, dimensions: int, saved: np.ndarray | None = None) -> None:
        self._graph = Index(ndim=dimensions, metric="cos", dtype="bf16", expansion_search=_SEARCH_BREADTH)
        if saved is not None:
            self._graph.load(memoryview(saved.data))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._graph.ndim, self.to_array())

    def __len__(self) -> int:
        return len(self._graph)

    def add(self, keys: Sequence[int], vectors: Tensor) -> None:
        if len(keys):
            # On one thread, so that the same corpus gives the same graph.
            self._graph.add(np.array(keys), vectors.float().numpy(), threads=1)

    def remove(self, keys: Sequence[int]) -> None:
        if keys:
            self._graph.remove(np.array(keys), threads=1)

    def nearest(self, vectors: Tensor, count: int) -> list[list[int]]:
        """For each vector, the keys of up to `count` others."""
        if not len(self._graph) or not len(vectors):
            return [[] for _ in vectors]
        found = self._graph.search(vectors.float().numpy(), min(count, len(self._graph)))
        each: list[Any] = [found] if len(vectors) == 1 else [found[index] for index in range(len(vectors))]
        return [matches.keys.tolist() for matches in each]

    def to_array(self) -> np.ndarray:
        return np.frombuffer(bytearray(self._graph.save() or b""), dtype=np.uint8)
