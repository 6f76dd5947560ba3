"""Texts without scores that ride along with the scored pairs, and teach the encoder.

The teacher is the encoder as it was before training. It understands English and most Standard Arabic.
"""

import json
import math
import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from modeling_siamesebert.data.corpora.groups import Group
from modeling_siamesebert.data.corpora.splitting import misspell
from modeling_siamesebert.inference.scorer import Scorer
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import Tokens
from modeling_siamesebert.training.corpora import RIVALS, Unscored
from modeling_siamesebert.training.states import encoded, stored_states

# A longer text would widen every row of its batch.
_MOST_TOKENS = 60
_NEIGHBOURS = 12  # A group's rivals are drawn from so many of the nearest.
_TEXTS_TO_PLACE_A_GROUP = 12
_MOST_DISTRACTORS = 8192
_SWAPPED_WORDS = 0.2


class Item(NamedTuple):
    text: Tokens
    kind: str  # translation, anchor, teacher or group
    target: Tokens = ()  # The text whose vectors, from the teacher, this one's should have.
    group: int = -1


class Lessons:
    """Dataset rows hold lessons by number. A lesson is some items that must meet in one batch."""

    def __init__(
        self, teacher: SiameseBert, data: Sequence[Unscored], misspelt: float, seed: int, folder: Path
    ) -> None:
        self._random, self._misspelt = random.Random(seed), misspelt
        self._lessons: list[list[Item]] = []
        self._tokens: dict[str, Tokens] = {}
        self._group_count = 0
        for source in data:
            if source.kind == "teacher":
                self._lessons += self._copies(teacher, source)
            elif source.kind == "group":
                self._lessons += self._rivalries(
                    teacher.scorer, self._readable(teacher, source), source.weight
                )
            else:
                self._lessons += self._imitations(self._readable(teacher, source), source)
        self._random.shuffle(self._lessons)

        items = [item for lesson in self._lessons for item in lesson]
        targets = list(dict.fromkeys(item.target for item in items if item.target))
        states = stored_states(teacher.scorer, targets, folder, np.float16) if targets else []
        self._states = dict(zip(targets, states, strict=True))
        english = list(dict.fromkeys(item.target for item in items if item.kind == "translation"))
        self._hidden = teacher.config.encoder_config.hidden_size
        means = [self._vectors(text).mean(0) for text in english[:_MOST_DISTRACTORS]]
        self.distractors = normalize(torch.stack(means)) if means else torch.empty(0, self._hidden)

    def deal(self, rows: int) -> list[list[int]]:
        return [list(range(row, len(self._lessons), rows)) for row in range(rows)]

    def collate(self, numbers: Sequence[int]) -> tuple[list[Tokens], dict[str, Any]]:
        """The texts for the encoder, and what `lesson_loss` needs to know of them."""
        items = [item for number in numbers for item in self._lessons[number]]
        if not items:
            return [], {}
        return [item.text for item in items], {
            "targets": pad_sequence([self._vectors(item.target) for item in items], batch_first=True),
            "is_translation": torch.tensor([item.kind == "translation" for item in items]),
            "is_copy": torch.tensor([item.kind == "teacher" for item in items]),
            "groups": torch.tensor([item.group for item in items]),
        }

    def _vectors(self, target: Tokens) -> Tensor:
        return torch.from_numpy(self._states[target]).float() if target else torch.zeros(1, self._hidden)

    def _readable(self, teacher: SiameseBert, source: Unscored) -> list[Group]:
        """The groups, less their empty and their overlong texts."""
        texts = [text for group in source.groups for text in (*group.texts, group.english)]
        texts += map(misspell, texts.copy())
        tokens = teacher.reader.read(texts, lambda _: f"{source.name}: a text", allow_empty=True)
        self._tokens.update(
            (t, ids) for t, ids in zip(texts, tokens, strict=True) if 0 < len(ids) <= _MOST_TOKENS
        )
        return [
            Group(tuple(filter(self._tokens.get, texts)), english if english in self._tokens else "")
            for texts, english in source.groups
        ]

    def _imitations(self, groups: list[Group], source: Unscored) -> Iterator[list[Item]]:
        if source.kind == "translation":
            pairs = [(text, english) for texts, english in groups for text in texts if english]
        else:
            pairs = [(text, text) for texts, english in groups for text in (*texts, english) if text]
        self._random.shuffle(pairs)
        for index in range(math.ceil(len(pairs) * source.weight)):
            text, target = pairs[index % len(pairs)]
            yield [Item(self._typed(text), source.kind, self._tokens[target])]

    def _copies(self, teacher: SiameseBert, source: Unscored) -> Iterator[list[Item]]:
        """A text that comes again has some other words, so that the encoder meets most words that exist."""
        texts = [text for group in source.groups for text in (*group.texts, group.english) if text]
        self._random.shuffle(texts)
        arabic, english = _listed_words(teacher.scorer.reader.data)

        def swapped(word: str) -> str:
            is_kept = self._random.random() > _SWAPPED_WORDS or not word.isalpha()
            return word if is_kept else self._random.choice(english if word.isascii() else arabic)

        typed = []
        for index in range(math.ceil(len(texts) * source.weight)):
            text = texts[index % len(texts)]
            text = text if index < len(texts) else " ".join(map(swapped, text.split()))
            typed.append(misspell(text) if self._random.random() < self._misspelt else text)
        for tokens in teacher.reader.read(typed, lambda _: f"{source.name}: a text", allow_empty=True):
            if window := tokens[: teacher.config.window - 2]:
                yield [Item(window, "teacher", window)]

    def _rivalries(self, scorer: Scorer, groups: list[Group], weight: float) -> Iterator[list[Item]]:
        """Two texts from each of several groups that the teacher confuses."""
        groups = [group for group in groups if len(group.texts) > 1]
        if len(groups) < RIVALS:
            return
        first, self._group_count = self._group_count, self._group_count + len(groups)
        neighbours = self._neighbours(scorer, groups)
        decks = [self._deck(group.texts) for group in groups]
        leaders = self._deck(range(len(groups)))
        for _ in range(math.ceil(sum(len(group.texts) for group in groups) * weight / (2 * RIVALS))):
            leader = next(leaders)
            rivals = [leader, *self._random.sample(neighbours[leader], RIVALS - 1)]
            yield [
                Item(self._typed(next(decks[rival])), "group", group=first + rival) for rival in rivals * 2
            ]

    def _neighbours(self, scorer: Scorer, groups: list[Group]) -> list[list[int]]:
        owned = [
            (n, text) for n, group in enumerate(groups) for text in group.texts[:_TEXTS_TO_PLACE_A_GROUP]
        ]
        centres = torch.zeros(len(groups), scorer.model.config.encoder_config.hidden_size)
        for index, states in encoded(scorer, [self._tokens[text] for _, text in owned]):
            centres[owned[index][0]] += states.mean(0)
        closeness = (normalize(centres) @ normalize(centres).T).fill_diagonal_(-torch.inf)
        return closeness.topk(min(_NEIGHBOURS, len(groups) - 1)).indices.tolist()

    def _deck(self, items: Sequence[Any]) -> Iterator[Any]:
        """Every item once before any comes again, without end."""
        while True:
            yield from self._random.sample(items, len(items))

    def _typed(self, text: str) -> Tokens:
        is_slip = self._random.random() < self._misspelt
        return (is_slip and self._tokens.get(misspell(text))) or self._tokens[text]


@lru_cache(1)
def _listed_words(data: bytes) -> tuple[list[str], list[str]]:
    """The thesaurus's Arabic words, and its senses, which are English words."""
    rows = [line.split("\t") for line in json.loads(data)["lists"]["thesaurus"].splitlines() if "\t" in line]
    senses = {sense for _, listed in rows for sense in listed.split()}
    return [word for word, _ in rows if not word.isascii()], sorted(filter(str.isalpha, senses))
