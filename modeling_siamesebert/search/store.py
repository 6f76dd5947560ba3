"""The encoder's output for a whole corpus, kept so that any of its texts can be scored again cheaply."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.embeddings import pooled
from modeling_siamesebert.inference.scorer import Prepared, Scorer, take
from modeling_siamesebert.inference.texts import Tokens


@dataclass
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
                ids, states = scorer.encode([texts[index] for index in batch])
                places, mask = store._places(torch.tensor(batch))
                store.ids[places[mask]] = ids.cpu()[mask]
                store.states[places[mask]] = states.cpu()[mask].half()
                store.pooled[batch] = pooled(scorer, ids, states).half()
                bar.update(len(batch))
        return store

    def __len__(self) -> int:
        return len(self.pooled)

    def __getstate__(self) -> dict[str, Any]:
        """Without the room that `extend` keeps, which a view would take along."""
        return {name: tensor.clone() for name, tensor in self.tensors().items()}

    def extend(self, other: "TextStore") -> None:
        """Some room is kept at the end, so that adding one text does not copy all the others."""
        rooms = vars(self).setdefault("_rooms", {})
        for name, new in (other.tensors() | {"offsets": other.offsets[1:] + self.offsets[-1]}).items():
            old = getattr(self, name)
            size = len(old) + len(new)
            if name not in rooms or len(rooms[name]) < size:
                with torch.inference_mode(False):
                    rooms[name] = torch.empty(size + size // 4, *old.shape[1:], dtype=old.dtype)
                rooms[name][: len(old)] = old
            rooms[name][len(old) : size] = new
            setattr(self, name, rooms[name][:size])

    def select(self, numbers: list[int]) -> Self:
        """Only these texts. The numbers rise."""
        lengths, is_kept = self.offsets.diff(), torch.zeros(len(self), dtype=torch.bool)
        is_kept[numbers] = True
        tokens = is_kept.repeat_interleave(lengths)
        offsets = pad(lengths[is_kept].cumsum(0), (1, 0))
        return type(self)(self.ids[tokens], self.states[tokens], offsets, self.pooled[is_kept])

    def tensors(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @torch.inference_mode()
    def prepare(self, scorer: Scorer, indices: Sequence[int] | np.ndarray) -> Prepared:
        """The head's view of these texts, worked out once for each distinct one."""
        distinct, repeats = torch.as_tensor(indices).unique(return_inverse=True)
        places, mask = self._places(distinct)
        ids = torch.where(mask, self.ids[places], scorer.model.config.pad_token_id)
        device = scorer.model.device
        prepared = scorer.model.head.prepare(ids.to(device), self.states[places].to(device).float())
        return take(prepared, repeats.tolist())

    def lengths(self, indices: np.ndarray) -> np.ndarray:
        starts, stops = self._ends(torch.from_numpy(indices))
        return (stops - starts).numpy()

    def _ends(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        return self.offsets[numbers], self.offsets[numbers + 1]

    def _places(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        starts, stops = self._ends(numbers[:, None])
        places = starts + torch.arange(int((stops - starts).max()))
        return torch.minimum(places, stops - 1), places < stops


class Runs(TextStore):
    """A document's sentences. Those that follow one another can be scored as one text, at no new encoding."""

    def number(self, run: range) -> int:
        return run.start + len(self) * (len(run) - 1)

    def _ends(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        first = numbers % len(self)
        return self.offsets[first], self.offsets[first + numbers // len(self) + 1]
