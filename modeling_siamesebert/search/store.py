"""The encoder's output for a whole corpus, kept so that any of its texts can be scored again cheaply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, pairwise, starmap
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.scorer import Prepared, Scorer, take
from modeling_siamesebert.inference.texts import Tokens

Pairs = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class TextStore:
    """Texts end to end, without padding. Half precision moves a score by about 0.001."""

    ids: Tensor  # (T,)
    states: Tensor  # (T, H) float16
    offsets: Tensor  # (S + 1,)
    pooled: Tensor  # (S, H) float16, unit length

    @classmethod
    def encode(cls, scorer: Scorer, texts: Sequence[Tokens]) -> Self:
        config = scorer.model.config
        lengths = [len(scorer.lay_out(text)) for text in texts]
        hidden = config.encoder_config.hidden_size
        store = cls(
            torch.empty(sum(lengths), dtype=torch.int64),
            torch.empty(sum(lengths), hidden, dtype=torch.float16),
            torch.tensor([0, *lengths]).cumsum(0),
            torch.empty(len(texts), hidden, dtype=torch.float16),
        )
        with progress_bar(len(texts), "texts") as bar:
            for batch in length_batches(lengths, scorer.batch_tokens):
                ids, states = (tensor.cpu() for tensor in scorer.encode([texts[index] for index in batch]))
                places, mask = store._places(batch)
                store.ids[places[mask]] = ids[mask]
                store.states[places[mask]] = states[mask].half()
                pooled = (states * mask[..., None]).sum(1)
                if scorer.reads:
                    pooled = scorer.model.head.cleaned(pooled.to(scorer.model.device)).cpu()
                store.pooled[batch] = normalize(pooled).half()
                bar.update(len(batch))
        return store

    def __len__(self) -> int:
        return len(self.pooled)

    @torch.inference_mode()
    def prepare(self, scorer: Scorer, indices: np.ndarray) -> Prepared:
        """The head's view of these texts, worked out once for each distinct one."""
        distinct, repeats = torch.as_tensor(indices).unique(return_inverse=True)
        places, mask = self._places(distinct)
        ids = torch.where(mask, self.ids[places], scorer.model.config.pad_token_id)
        device = scorer.model.device
        prepared = scorer.model.head.prepare(ids.to(device), self.states[places].to(device).float())
        return take(prepared, repeats.tolist())

    def lengths(self, indices: np.ndarray) -> np.ndarray:
        offsets = self.offsets.numpy()
        return offsets[indices + 1] - offsets[indices]

    def _places(self, indices: Sequence[int] | Tensor) -> tuple[Tensor, Tensor]:
        rows = torch.as_tensor(indices)
        starts, stops = self.offsets[rows, None], self.offsets[rows + 1, None]
        places = starts + torch.arange(int((stops - starts).max()))
        return torch.minimum(places, stops - 1), places < stops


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
