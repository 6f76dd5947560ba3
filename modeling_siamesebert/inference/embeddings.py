"""One vector for each text."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.scorer import Progress, Scorer
from modeling_siamesebert.inference.texts import Tokens


def embed(scorer: Scorer, texts: Sequence[Tokens], progress: Progress) -> Tensor:
    """(S, H). A text is read whole, not by sentence, so that a plain encoder gives the same vector."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    distinct = list(numbers)
    vectors = torch.empty(len(distinct), scorer.model.config.encoder_config.hidden_size)
    progress(len(texts) - len(distinct))
    for batch in length_batches([len(text) + 2 for text in distinct], scorer.batch_tokens):
        vectors[batch] = pooled(scorer, *scorer.encode([distinct[i] for i in batch], by_sentence=False))
        progress(len(batch))
    return vectors[[numbers[text] for text in texts]]


def pooled(scorer: Scorer, ids: Tensor, states: Tensor) -> Tensor:
    """(S, H) on the CPU: the mean of each row's token vectors, less its noise, at unit length."""
    sums = (states * (ids != scorer.model.config.pad_token_id)[..., None]).sum(1)
    return normalize(without_noise(scorer, sums)).cpu()


def without_noise(scorer: Scorer, vectors: Tensor) -> Tensor:
    return scorer.model.head.cleaned(vectors.to(scorer.model.device)) if scorer.reads else vectors
