"""The training, dev and test data of a run."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from modeling_siamesebert.data.corpora.catalogue import CATALOGUE, load_corpus
from modeling_siamesebert.data.corpora.splitting import split_corpus, without_overlap
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.training.recipe import Settings

logger = logging.getLogger(__name__)

_WEIGHTED = re.compile(r"(.+?)(?:\*(\d*\.?\d+))?")
_FEWEST_DEV_PAIRS = 3


@dataclass(frozen=True)
class RunData:
    train: list[Corpus]
    weights: list[float]  # How often each training corpus is seen in an epoch.
    dev: list[Corpus]
    test: list[Corpus]


def load_run_data(settings: Settings, later_dev: Sequence[Corpus] = ()) -> RunData:
    """Read the recipe's data. No training pair shares a sentence with a dev pair, or with `later_dev`."""
    recipe = settings.recipe

    def read(names: list[str]) -> list[Corpus]:
        return [load_corpus(name, recipe.data_dir, settings.read) for name in names]

    weighted = [
        match.groups("1") for source in recipe.train_data or [] if (match := _WEIGHTED.fullmatch(source))
    ]
    names = [name for name, _ in weighted]
    for name in [*names, *(recipe.dev_data or [])]:
        if name in CATALOGUE and CATALOGUE[name].is_test:
            raise InputError(f"{name} is a test split; pass it as --test_data")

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
    return RunData(train, [float(weight) for _, weight in weighted], dev, read(recipe.test_data or []))
