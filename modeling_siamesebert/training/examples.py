"""From corpora to the Trainer's datasets and batches."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from modeling_siamesebert.data.corpora.catalogue import CATALOGUE
from modeling_siamesebert.data.corpora.splitting import misspell
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import Tokens
from modeling_siamesebert.training.lessons import Lessons
from modeling_siamesebert.training.states import encoded, stored_states

_SIDES = ("first", "second")


class Examples:
    """Holds each distinct text once. Dataset rows point into it, and calling it collates them."""

    def __init__(self, model: SiameseBert) -> None:
        self._model = model
        self._numbers: dict[Tokens, int] = {}
        self._texts: list[Tokens] = []
        self._states: list[np.ndarray] = []
        self._anchors: Tensor | None = None
        self._lessons: Lessons | None = None
        # A training text's anchor is the vector of its right spelling.
        self._sources: dict[int, Tokens] = {}

    def dataset(self, corpora: Sequence[Corpus]) -> Dataset:
        return Dataset.from_list([row for corpus in corpora for row in self._rows(corpus)])

    def training_dataset(
        self, corpora: Sequence[Corpus], weights: Sequence[float], batch: int, misspelt: float = 0.0
    ) -> Dataset:
        """One epoch: each corpus repeated or sampled by its weight, with a share of texts misspelt."""
        random, typist = np.random.default_rng(0), np.random.default_rng(1)
        scales = [getattr(CATALOGUE.get(corpus.name), "as_similarity", None) for corpus in corpora]
        rows = []
        for number, (corpus, weight, as_similarity) in enumerate(
            zip(corpora, weights, scales, strict=True), 1
        ):
            chosen = np.resize(random.permutation(len(corpus)), math.ceil(len(corpus) * weight))
            own = self._training_rows(corpus.select(chosen), typist.random((len(chosen), 2)) < misspelt)
            if any(scales) and self._model.config.head == "aligned":
                for row in own:
                    row["scale_ids"] = number if as_similarity else 0
                    row["labels"] = as_similarity(row["labels"]) if as_similarity else row["labels"]
            rows += own
        # Whole batches only: several ranks would fill up a short one, and so differ from one process.
        order = np.resize(random.permutation(len(rows)), len(rows) + -len(rows) % batch)
        return Dataset.from_list([rows[index] for index in order])

    def with_lessons(self, dataset: Dataset, lessons: Lessons) -> Dataset:
        self._lessons = lessons
        return dataset.add_column("lessons", lessons.deal(len(dataset)))

    def cache_states(self, folder: Path) -> None:
        """Run a frozen encoder once over every text."""
        self._states = stored_states(self._model.scorer, self._texts, folder)

    def cache_anchors(self, start: SiameseBert) -> None:
        sources = list(dict.fromkeys(self._sources.values()))
        pooled = {
            sources[index]: normalize(states.mean(0), dim=0)
            for index, states in encoded(start.scorer, sources)
        }
        # Dev texts have none. Theirs stay zero, which adds a constant to the dev loss.
        self._anchors = torch.zeros(len(self._texts), self._model.config.encoder_config.hidden_size)
        self._anchors[list(self._sources)] = torch.stack([pooled[text] for text in self._sources.values()])

    def __call__(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        config = self._model.config
        opening, closing = (config.cls_token_id,), (config.sep_token_id,)
        pairs = [[opening + self._texts[row[side]] + closing for side in _SIDES] for row in rows]
        input_ids = pad_sequence([torch.tensor(a + b) for a, b in pairs], True, config.pad_token_id)
        first_lengths = torch.tensor([len(a) for a, _ in pairs])
        batch: dict[str, Any] = {
            "input_ids": input_ids,
            "attention_mask": input_ids != config.pad_token_id,
            "token_type_ids": (torch.arange(input_ids.shape[1]) >= first_lengths[:, None]).long(),
        }
        for name in rows[0].keys() & {"labels", "scale_ids"}:
            batch[name] = torch.tensor([row[name] for row in rows])
        texts = [row[side] for side in _SIDES for row in rows]
        if self._states:
            batch["encoder_states"] = pad_sequence([torch.from_numpy(self._states[i]) for i in texts], True)
        if self._anchors is not None:
            batch["anchors"] = self._anchors[texts]
        if self._lessons and "lessons" in rows[0]:
            batch["other_texts"], labels = self._lessons.collate([n for row in rows for n in row["lessons"]])
            labels |= {"scale_ids": batch.pop("scale_ids")} if "scale_ids" in batch else {}
            batch["labels"] = labels | {"scores": batch["labels"]}
        return batch

    def _training_rows(self, corpus: Corpus, slips: np.ndarray) -> list[dict[str, Any]]:
        texts = [text for pair in corpus.texts for text in pair]
        typed = [misspell(text) if slip else text for text, slip in zip(texts, slips.flat, strict=True)]
        rows = self._rows(corpus, typed)
        numbers = [row[side] for row in rows for side in _SIDES]
        sources = self._read(corpus, texts) if slips.any() else [self._texts[number] for number in numbers]
        self._sources.update(zip(numbers, sources, strict=True))
        return rows

    def _read(self, corpus: Corpus, texts: list[str]) -> list[Tokens]:
        return self._model.reader.read(texts, lambda index: f"{corpus.name}: the text {texts[index][:40]!r}")

    def _rows(self, corpus: Corpus, texts: list[str] | None = None) -> list[dict[str, Any]]:
        tokens = self._read(corpus, texts or [text for pair in corpus.texts for text in pair])
        for text in tokens:
            if self._numbers.setdefault(text, len(self._texts)) == len(self._texts):
                self._texts.append(text)
        return [
            {"first": self._numbers[a], "second": self._numbers[b], "labels": score, "length": len(a + b)}
            for a, b, score in zip(tokens[0::2], tokens[1::2], corpus.scores, strict=True)
        ]
