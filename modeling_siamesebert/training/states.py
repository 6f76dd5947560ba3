"""An encoder's token vectors for many texts, worked out once for a whole run."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.scorer import Scorer
from modeling_siamesebert.inference.texts import Tokens


def encoded(scorer: Scorer, texts: Sequence[Tokens]) -> Iterator[tuple[int, Tensor]]:
    """Each text's index and its vectors (L, H), in no order."""
    with progress_bar(len(texts), "texts") as bar:
        for batch in length_batches([len(text) + 2 for text in texts], scorer.batch_tokens):
            ids, states = scorer.encode([texts[index] for index in batch])
            lengths = (ids != scorer.model.config.pad_token_id).sum(1).tolist()
            for index, row, length in zip(batch, states.cpu(), lengths, strict=True):
                yield index, row[:length]
            bar.update(len(batch))


def stored_states(
    scorer: Scorer, texts: Sequence[Tokens], folder: Path, dtype: type = np.float32
) -> list[np.ndarray]:
    """The vectors go to a nameless file in `folder`, not to memory."""
    hidden = scorer.model.config.encoder_config.hidden_size
    ends = np.cumsum([len(scorer.lay_out(text)) for text in texts])
    with tempfile.TemporaryFile(dir=folder) as file:
        stored: np.ndarray = np.memmap(file, dtype, "w+", shape=(int(ends[-1]), hidden))
    states = np.split(np.asarray(stored), ends[:-1])
    for index, vectors in encoded(scorer, texts):
        states[index][:] = vectors.numpy()
    return states
