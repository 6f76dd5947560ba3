"""Scores stored texts against one another, with no more work than the answer needs."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, compress, pairwise, starmap

import numpy as np
import torch

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.scorer import Scorer
from modeling_siamesebert.search.store import TextStore

Pairs = Sequence[tuple[int, int]]


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 1 < threshold <= 5:
        raise InputError(f"the threshold is a score, not a cosine: above 1 and up to 5, not {threshold}")


class StoredPairs:
    """Scores texts of one store against texts of another, named by their numbers there."""

    def __init__(self, scorer: Scorer, a: TextStore, b: TextStore) -> None:
        self._scorer, self._a, self._b = scorer, a, b

    @torch.inference_mode()
    def scores(self, pairs: Pairs, ceiling: bool = False) -> np.ndarray:
        """A `ceiling` is never below the score, and is quicker to find."""
        first, second = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        scores, scorer = np.empty(len(first), dtype=np.float32), self._scorer
        options = {"ceiling": ceiling} if scorer.reads else {}
        lengths = np.maximum(self._a.lengths(first), self._b.lengths(second)).tolist()
        for batch in length_batches(lengths, 2 * scorer.batch_tokens):
            sides = self._a.prepare(scorer, first[batch]), self._b.prepare(scorer, second[batch])
            scores[batch] = (
                scorer.model.expected_scores(scorer.model.head(*sides, **options)[0]).cpu().numpy()
            )
        return scores

    def reaching(self, pairs: Pairs, least: float) -> np.ndarray:
        """The scores that are `least` or more. The others are only known to be below it."""
        scores = self.scores(pairs, ceiling=True)
        self._settle(scores, pairs, scores >= least)
        return scores

    def best(self, candidates: Mapping[int, list[int]], count: int) -> dict[int, list[tuple[float, int]]]:
        """For each text of the first store, the scores of its best `count` candidates and maybe some more."""
        pairs = [(number, key) for number, keys in candidates.items() for key in keys]
        scores = self.scores(pairs, ceiling=True)
        ends = list(accumulate(map(len, candidates.values()), initial=0))
        is_settled = np.zeros(len(pairs), bool)
        # First the highest ceilings, and then every ceiling above the worst of their scores.
        for is_first in (True, False):
            is_due = np.zeros_like(is_settled)
            for own in starmap(slice, pairwise(ends)):
                ranked = np.sort(scores[own] if is_first else scores[own][is_settled[own]])
                is_due[own] = scores[own] >= ranked[-count:].min(initial=np.inf)
            self._settle(scores, pairs, is_due & ~is_settled)
            is_settled |= is_due
        found: dict[int, list[tuple[float, int]]] = {number: [] for number in candidates}
        for index in np.flatnonzero(is_settled):
            found[pairs[index][0]].append((float(scores[index]), pairs[index][1]))
        return found

    def _settle(self, ceilings: np.ndarray, pairs: Pairs, chosen: np.ndarray) -> None:
        if self._scorer.reads:  # The other heads have no ceiling but their score.
            ceilings[chosen] = self.scores(list(compress(pairs, chosen)))
