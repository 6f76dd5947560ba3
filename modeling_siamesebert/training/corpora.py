"""The training, dev and test data of a run."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from modeling_siamesebert.data.corpora.catalogue import CATALOGUE, load_corpus
from modeling_siamesebert.data.corpora.groups import GROUPS, Group
from modeling_siamesebert.data.corpora.splitting import (
    sentence_key,
    sentence_keys,
    split_corpus,
    without_overlap,
)
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.training.recipe import Recipe, Settings

logger = logging.getLogger(__name__)

_WEIGHTED = re.compile(r"(.+?)(?:\*(\d*\.?\d+))?")
_FEWEST_DEV_PAIRS = 3
RIVALS = 6  # A lesson sets so many groups against one another.


@dataclass(frozen=True)
class Unscored:
    name: str
    kind: str  # How the encoder learns from it: translation, group, anchor or teacher.
    groups: list[Group]
    weight: float


@dataclass(frozen=True)
class RunData:
    train: list[Corpus]
    weights: list[float]  # How often each training corpus is seen in an epoch.
    dev: list[Corpus]
    test: list[Corpus]
    unscored: Sequence[Unscored] = ()


def load_run_data(settings: Settings, later_dev: Sequence[Corpus] = ()) -> RunData:
    """Read the recipe's data. No training pair shares a sentence with a dev pair, or with `later_dev`."""
    recipe = settings.recipe

    def read(names: list[str]) -> list[Corpus]:
        return [load_corpus(name, recipe.data_dir, settings.read) for name in names]

    weighted = _weighted(recipe.train_data)
    names = [name for name, _ in weighted]
    for name in [*names, *(recipe.dev_data or [])]:
        if name in CATALOGUE and CATALOGUE[name].is_test:
            raise InputError(f"{name} is a test split; pass it as --test_data")
        if name in GROUPS:
            raise InputError(f"{name} has no scores; pass it as --translation_data, --group_data or the like")

    whole = read(names)
    if recipe.dev_data:
        dev = read(recipe.dev_data)
    else:
        # Not by the training seed, so that runs and stages are judged on the same pairs.
        dev = [split_corpus(corpus, recipe.dev_fraction)[1] for corpus in whole]
    dev = [corpus for corpus in dev if len(corpus) >= _FEWEST_DEV_PAIRS and len(set(corpus.scores)) > 1]
    train = [without_overlap(corpus, [*dev, *later_dev]) for corpus in whole]

    if not dev:
        raise InputError(
            f"too little data to judge training by: the dev split needs {_FEWEST_DEV_PAIRS} or more pairs, "
            "with different labels, whose sentences are not in training; add pairs or raise --dev_fraction"
        )
    kept, held = sum(map(len, train)), sum(map(len, dev))
    if not kept:
        raise InputError(
            "every training pair shares a sentence with the dev split, so none is left to train on"
        )
    logger.info("Training on %s pairs, with %s dev pairs", f"{kept:,}", f"{held:,}")
    if dropped := sum(map(len, whole)) - kept - (0 if recipe.dev_data else held):
        logger.info("Left out %s pairs that share a sentence with the dev split", f"{dropped:,}")
    test = read(recipe.test_data or [])
    unscored = list(_unscored(recipe, train, [*dev, *later_dev, *test]))
    return RunData(train, [weight for _, weight in weighted], dev, test, unscored)


def _weighted(sources: list[str] | None) -> list[tuple[str, float]]:
    matches = filter(None, map(_WEIGHTED.fullmatch, sources or []))
    return [(match[1], float(match[2] or 1)) for match in matches]


def _unscored(recipe: Recipe, train: list[Corpus], held_out: list[Corpus]) -> Iterator[Unscored]:
    sources = {
        "translation": recipe.translation_data,
        "group": recipe.group_data,
        "anchor": recipe.anchor_data,
        "teacher": recipe.teacher_data,
    }
    scored = {corpus.name: corpus for corpus in train}
    taken = sentence_keys(held_out) if any(sources.values()) else set()
    for kind, names in sources.items():
        own = scored if kind in ("anchor", "teacher") else {}
        for name, weight in _weighted(names):
            if name in GROUPS:
                groups = GROUPS[name].read(recipe.data_dir)
            elif name in own:
                groups = [Group((text,)) for text in dict.fromkeys(chain(*own[name].texts))]
            else:
                choices = ", ".join([*GROUPS, *own])
                raise InputError(f"{kind}_data cannot take {name}; the sets without scores are {choices}")
            if kind == "translation" and not groups[0].english:
                raise InputError(f"{name} has no English side, so it cannot be translation_data")
            if kind == "group" and sum(len(group.texts) > 1 for group in groups) < RIVALS:
                raise InputError(
                    f"{name} has under {RIVALS} groups of like texts, so it cannot be group_data"
                )
            if not weight:
                continue
            free = [
                Group(tuple(text for text in texts if sentence_key(text) not in taken), english)
                for texts, english in groups
                if not english or sentence_key(english) not in taken
            ]
            yield Unscored(name, kind, free, weight)
