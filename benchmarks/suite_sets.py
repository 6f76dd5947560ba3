"""The suite's sets. People made them all, and none is a test split."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from modeling_siamesebert import ReadOptions, load_corpus
from modeling_siamesebert.data.corpora.downloads import FOLDER_VARIABLE
from modeling_siamesebert.data.corpora.lookups import LOOKUPS, Lookup
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.evaluation.metrics import roc_auc, spearman

SEMEVAL = tuple(
    f"semeval2017-{name}" for name in ("msrpar", "msrvid", "smteuroparl", "msrpar-en", "msrvid-en")
)
NAMED = (*SEMEVAL, "semrel-arq-dev", "semrel-ary-dev", "nsurl2019", "stsb-dev", "ans-dev")
# Parts of public sets that have no address. They count where the data folder holds them.
UNPUBLISHED = {"semrel2024/arb_choosing.csv": "0-1", "asag/dev.csv": "0-5"}
MOST_PAIRS = 2000


class DevSet(NamedTuple):
    """Labelled pairs, or queries to find the right candidate for."""

    name: str
    corpus: Corpus | None = None
    lookups: tuple[Lookup, ...] = ()

    @property
    def measure(self) -> str:
        return "first place" if self.corpus is None else "ROC-AUC" if self.corpus.binary else "Spearman"

    @property
    def texts(self) -> list[str]:
        pairs = self.corpus.texts if self.corpus else []
        sides = [side for lookup in self.lookups for side in lookup]
        return list(
            dict.fromkeys([*(t for pair in pairs for t in pair), *(t for side in sides for t, _ in side)])
        )

    def figure(self, scores: np.ndarray) -> float:
        """`scores` has one for each pair, or for each lookup's queries against its candidates."""
        if self.corpus:
            return float((roc_auc if self.corpus.binary else spearman)(scores, np.array(self.corpus.scores)))
        hits = [
            candidates[best].label == query.label
            for (queries, candidates), matrix in zip(self.lookups, scores, strict=True)
            for query, best in zip(queries, matrix.argmax(1), strict=True)
        ]
        return float(np.mean(hits))


def dev_sets() -> Iterator[DevSet]:
    for name in NAMED:
        corpus = load_corpus(name)
        yield DevSet(name, corpus.select(range(0, len(corpus), -(-len(corpus) // MOST_PAIRS))))
    for name, read in LOOKUPS.items():
        yield DevSet(name, lookups=tuple(read(None)))
    for name, scale in UNPUBLISHED.items():
        if (path := Path(os.environ.get(FOLDER_VARIABLE, "."), name)).is_file():
            yield DevSet(name, load_corpus(path, options=ReadOptions(scale=scale)))
