"""The encoder's output for a whole corpus, kept so that any of its texts can be scored again cheaply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.scorer import Prepared, Scorer, take
from modeling_siamesebert.inference.texts import Tokens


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
    def prepare(self, scorer: Scorer, indices: Sequence[int]) -> Prepared:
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


@torch.inference_mode()
def score_stored(scorer: Scorer, a: TextStore, b: TextStore, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """The score of each pair of a text in `a` and a text in `b`."""
    first, second = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    scores = np.empty(len(first), dtype=np.float32)
    lengths = np.maximum(a.lengths(first), b.lengths(second)).tolist()
    for batch in length_batches(lengths, 2 * scorer.batch_tokens):
        sides = a.prepare(scorer, first[batch].tolist()), b.prepare(scorer, second[batch].tolist())
        scores[batch] = scorer.model.expected_scores(scorer.model.head(*sides)[0]).cpu().numpy()
    return scores
