"""`siamesebert train`, which is also `accelerate launch train.py`."""

import logging
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from modeling_siamesebert.cli.common import Commands
from modeling_siamesebert.errors import InputError

if TYPE_CHECKING:
    from modeling_siamesebert.publishing.push import Target
    from modeling_siamesebert.training.recipe import Settings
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
    from modeling_siamesebert.publishing.folder import export_model
    from modeling_siamesebert.training.run import train

    if os.environ.get("RANK", "0") != "0":
        logging.getLogger("modeling_siamesebert").setLevel(logging.ERROR)
    _name_idle_gpus(settings, arguments)
    target = _checked_target(settings) if settings.trainer.get("push_to_hub") else None
    outcome = train(settings, export_model)
    if outcome is None:
        return
    _report(outcome)
    if settings.recipe.train_data == ["sample"]:
        print(_SAMPLE_NOTICE)
    if target:
        _push(outcome, target)


def _name_idle_gpus(settings: "Settings", arguments: Sequence[str]) -> None:
    import torch

    from modeling_siamesebert.inference.hardware import has_gpu

    is_alone = int(os.environ.get("WORLD_SIZE", 1)) == 1
    if (
        is_alone
        and not settings.trainer.get("use_cpu")
        and has_gpu()
        and (gpus := torch.cuda.device_count()) > 1
    ):
        launch = f"accelerate launch --multi_gpu --num_processes {gpus} -m modeling_siamesebert.cli train"
        token = settings.trainer.get("hub_token")
        shown = (argument.replace(token, "TOKEN") if token else argument for argument in arguments)
        logger.info("Training on one of %d GPUs. To use all:  %s %s", gpus, launch, shlex.join(shown))


def _checked_target(settings: "Settings") -> "Target":
    from modeling_siamesebert.publishing.push import Target, check_access

    flags = settings.trainer
    # As with Trainer, the repository is by default named after the output folder.
    name = flags.get("hub_model_id") or Path(flags.get("output_dir") or settings.name).absolute().name
    target = Target(
        name,
        public=flags.get("hub_private_repo") is False,
        branch=flags.get("hub_revision"),
        token=flags.get("hub_token"),
    )
    check_access(target)
    return target


def _push(outcome: "Outcome", target: "Target") -> None:
    from modeling_siamesebert.publishing.push import push_model

    try:
        print(f"Pushed to {push_model(outcome.model, target)}")
    except (InputError, OSError) as error:
        again = ["siamesebert", "push", target.repo_id, "--model", str(outcome.folder)]
        again += ["--public"] * target.public + (["--branch", target.branch] if target.branch else [])
        raise InputError(f"{error}. The model is saved; to try again: {shlex.join(again)}") from error


def _report(outcome: "Outcome") -> None:
    for split, evaluations in (("Dev", outcome.dev), ("Test", outcome.test)):
        for evaluation in evaluations:
            print(f"{split}, {evaluation}\n")
    measures = {"ROC-AUC" if evaluation.corpus.binary else "Spearman" for evaluation in outcome.dev}
    measure = " and ".join(sorted(measures)) + (", mean over the corpora" if len(outcome.dev) > 1 else "")
    errors = (
        "; RMSE on the 0-5 scale: {:.3f} before, {:.3f} after".format(*outcome.errors)
        if outcome.errors
        else ""
    )
    print(f"Dev {measure}: {outcome.before:.3f} before training, {outcome.after:.3f} after{errors}")
    if outcome.kept_start:
        print("Training made it worse, so the starting model is kept.")
    print(f"The model is in {outcome.folder}")
