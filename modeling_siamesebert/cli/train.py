"""`siamesebert train`, which is also `accelerate launch train.py`."""

import logging
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from modeling_siamesebert.cli.common import Commands

if TYPE_CHECKING:
    from modeling_siamesebert.training.run import Outcome

logger = logging.getLogger(__name__)

_SAMPLE_NOTICE = (
    "This was a quickstart on a small model-labelled sample: it shows that training works, and no more.\n"
    "For the real recipe:  accelerate launch train.py --recipe default\n"
    "For your own pairs:   accelerate launch train.py --train_file mine.xlsx"
)


def register(commands: Commands) -> None:
    commands.add_parser("train", help="train a model from a recipe, or fine-tune on your own pairs")


def run(arguments: Sequence[str]) -> None:
    from modeling_siamesebert.training.recipe import parse_settings

    settings = parse_settings(arguments)
    from modeling_siamesebert.training.run import train

    if os.environ.get("RANK", "0") != "0":
        logging.getLogger("modeling_siamesebert").setLevel(logging.ERROR)
    outcome = train(settings)
    if outcome is None:
        return
    _report(outcome)
    if settings.recipe.train_data == ["sample"]:
        print(_SAMPLE_NOTICE)


def _report(outcome: "Outcome") -> None:
    for split, evaluations in (("Dev", outcome.dev), ("Test", outcome.test)):
        for evaluation in evaluations:
            print(f"{split}, {evaluation}\n")
    measures = {"ROC-AUC" if evaluation.corpus.binary else "Spearman" for evaluation in outcome.dev}
    measure = " and ".join(sorted(measures)) + (", mean over the corpora" if len(outcome.dev) > 1 else "")
    print(f"Dev {measure}: {outcome.before:.3f} before training, {outcome.after:.3f} after")
    if outcome.kept_start:
        print("Training made it worse, so the starting model is kept.")
    print(f"The model is in {outcome.folder}")
