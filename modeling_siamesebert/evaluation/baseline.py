"""Another model to measure against: one of ours, or any of sentence-transformers'."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modeling_siamesebert.console import quiet
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.errors import InputError, first_line
from modeling_siamesebert.evaluation.metrics import Estimate, difference, estimate, f1_at, statistics_for
from modeling_siamesebert.inference.loading import OtherKindOfModel
from modeling_siamesebert.inference.siamesebert import SiameseBert

Texts = Sequence[Sequence[str]]


class Baseline(NamedTuple):
    name: str
    predict: Callable[[Texts], np.ndarray]
    is_ours: bool = False  # Only then are its scores on the 0-5 scale.
    threshold: float | None = None


class Contrast(NamedTuple):
    """By the name of each metric: the baseline's figure, and the model's less the baseline's."""

    name: str
    threshold: float | None
    metrics: dict[str, tuple[Estimate, Estimate]]

    def to_dict(self) -> dict[str, Any]:
        """Without the name, which may be a folder of the user's."""
        return {
            key: {name: figures[side].to_dict() for name, figures in self.metrics.items()}
            for side, key in enumerate(("metrics", "differences"))
        }


def contrast(baseline: Baseline, corpus: Corpus, scores: np.ndarray, threshold: float | None) -> Contrast:
    theirs = baseline.predict(corpus.texts)
    compared = {
        name: (statistic, scores, theirs)
        for name, statistic in statistics_for(corpus.binary).items()
        if baseline.is_ours or name != "mse"
    }
    if threshold is not None and baseline.threshold is not None:
        compared["f1"] = f1_at(0.5), scores >= threshold, theirs >= baseline.threshold
    return Contrast(
        baseline.name,
        baseline.threshold,
        {
            name: (
                estimate(statistic, other, corpus.scores),
                difference(statistic, own, other, corpus.scores),
            )
            for name, (statistic, own, other) in compared.items()
        },
    )


def load_baseline(name: str, device: str | None = None, dtype: str | None = None) -> Baseline:
    """`default`, `fast`, a folder or a Hub repository. Code that comes with it is not run."""
    folder = Path(name).expanduser()
    if not (folder / "modules.json").is_file():
        try:
            model = SiameseBert(name, device=device, dtype=dtype)
            return Baseline(name, model.predict, True, model.config.threshold)
        except OtherKindOfModel:
            pass
    if find_spec("sentence_transformers") is None:
        raise InputError(f"{name} is not a SiameseBERT model; to run it, pip install sentence-transformers")
    from sentence_transformers import SentenceTransformer

    try:
        with quiet():
            encoder = SentenceTransformer(str(folder) if folder.is_dir() else name, device=device)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"could not load the baseline {name}: {first_line(error)}") from error
    return Baseline(name, lambda pairs: similarities(encoder, pairs))


def similarities(encoder: Any, pairs: Texts, **options: Any) -> np.ndarray:
    """By a sentence-transformers model's own measure, which is mostly the cosine."""
    vectors = encoder.encode([text for pair in pairs for text in pair], convert_to_tensor=True, **options)
    return encoder.similarity_pairwise(vectors[0::2].float(), vectors[1::2].float()).cpu().numpy()
