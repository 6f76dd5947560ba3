"""One training run, from its settings to a finished folder."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from transformers import PreTrainedModel, TrainingArguments

from modeling_siamesebert.console import quiet
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.evaluation.metrics import best_threshold
from modeling_siamesebert.evaluation.report import Evaluation, evaluate_model
from modeling_siamesebert.inference.assembly import load_encoder, loading_backbone
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.trained_part import round_to_part, save_trained_part
from modeling_siamesebert.storage import reporting_full_disk
from modeling_siamesebert.training.corpora import RunData, load_run_data
from modeling_siamesebert.training.provenance import record_training
from modeling_siamesebert.training.recipe import Recipe, Settings, first_stage_settings
from modeling_siamesebert.training.run_folder import RunFolder, fingerprint
from modeling_siamesebert.training.wiring import (
    build_trainer,
    dev_metrics,
    trainable_model,
    training_arguments,
)

logger = logging.getLogger(__name__)

WriteModel = Callable[[SiameseBert, Path], object]


@dataclass(frozen=True)
class Outcome:
    """`before` and `after` are the mean Spearman (or ROC-AUC) over the dev corpora.

    `errors` is the RMSE before and after, over those that are not binary.
    """

    model: SiameseBert
    folder: Path
    before: float
    after: float
    kept_start: bool
    dev: list[Evaluation]
    test: list[Evaluation]
    errors: tuple[float, float] | None = None


def train(
    settings: Settings,
    write_model: WriteModel = SiameseBert.save_pretrained,
    *,
    later_dev: list[Corpus] | None = None,
) -> Outcome | None:
    """Run a recipe, resuming it if it was cut short. Ranks other than the first return `None`.

    A first stage gets `later_dev`, the dev pairs of the stages after it, and does not train on them.

    Example:
        >>> train(parse_settings(["--train_file", "mine.xlsx"])).model.predict(pairs)
    """
    recipe = settings.recipe
    is_first_stage = later_dev is not None
    data = load_run_data(settings, later_dev or [])
    arguments = training_arguments(settings)
    folder = _open_folder(settings, data, arguments, is_first_stage)
    if folder.is_finished:
        return None
    if recipe.first_stage:
        train(first_stage_settings(settings, folder.first_stage), later_dev=[*data.dev, *(later_dev or [])])
        recipe = replace(recipe, model=str(folder.first_stage), revision=None)
        # New arguments reset Accelerate's state, which holds the first stage's precision.
        arguments = training_arguments(settings)
        arguments.output_dir = str(folder.path)

    model = start = trainable_model(recipe, data, arguments)
    backbone = _backbone(recipe, start) if recipe.trained_part_dir else None
    if recipe.keep_layers:
        # With all its layers: it is the teacher, and what the result is set against.
        start = SiameseBert(recipe.model, device=arguments.device, revision=recipe.revision)
    if checkpoint := _resume_point(folder, arguments):
        model = trainable_model(recipe, data, arguments, checkpoint)
    with quiet(), reporting_full_disk(folder.path):
        trainer = build_trainer(model, recipe, arguments, data, start)
        # After `trainer.evaluate`, Accelerate takes the model as prepared, and the ranks train apart.
        before, error_before = _dev_figures(start, data)
        del start
        trainer.train(resume_from_checkpoint=checkpoint)
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    trainer.accelerator.wait_for_everyone()

    outcome = None
    if arguments.should_save:
        after, error_after = _dev_figures(model, data)
        kept_start = bool(recipe.model) and not (recipe.reset_head or recipe.keep_layers) and after < before
        if kept_start:
            model = SiameseBert(
                recipe.model, device=arguments.device, dtype="float32", revision=recipe.revision
            )
        else:
            record_training(model.config, settings, arguments, data)
            model = SiameseBert.from_model(model.model, model.tokenizer, "float32")
        part = round_to_part(model.model, backbone) if backbone else {}
        errors = None if error_before is None or error_after is None else (error_before, error_after)
        dev, test = _evaluate(model, data, kept_start, recipe.threshold)
        outcome = Outcome(model, folder.path, before, after, kept_start, dev, test, errors)
        if recipe.trained_part_dir:
            save_trained_part(model.model, part, Path(recipe.trained_part_dir))
        if not is_first_stage:
            model.model.merge_adapters()
        log = {"before": before, "after": after, "kept_start": kept_start, "log": trainer.state.log_history}
        folder.finish(lambda path: write_model(model, path), log, recipe.keep_checkpoints)
    if is_first_stage:
        trainer.accelerator.wait_for_everyone()
    return outcome


def _backbone(recipe: Recipe, model: SiameseBert) -> PreTrainedModel:
    named = model.config.provenance
    if not (backbone := named.get("backbone") or recipe.backbone):
        raise InputError(f"trained_part_dir needs the backbone, and {recipe.model} does not name its own")
    with loading_backbone(backbone):
        return load_encoder(backbone, named.get("backbone_revision"), named.get("backbone_layers"))


def _open_folder(
    settings: Settings, data: RunData, arguments: TrainingArguments, may_be_finished: bool
) -> RunFolder:
    identity = fingerprint(settings, data)
    if given := settings.trainer.get("output_dir"):
        folder = RunFolder(Path(given).expanduser(), identity)
    else:
        folder = RunFolder.numbered(settings.name, identity)
    if may_be_finished and folder.is_finished:
        return folder
    folder.check(settings.recipe.overwrite_output_dir or may_be_finished)
    arguments.output_dir = str(folder.path)
    named = _named_checkpoint(arguments)
    # Every rank has looked at the folder before one changes it.
    arguments.distributed_state.wait_for_everyone()
    if arguments.should_save:
        folder.start(keep=named)
    arguments.distributed_state.wait_for_everyone()
    return folder


def _named_checkpoint(arguments: TrainingArguments) -> Path | None:
    named = arguments.resume_from_checkpoint
    if named is None or str(named).lower() in ("true", "last", "latest"):
        return None
    if not Path(named, "trainer_state.json").is_file():
        raise InputError(f"{named} is not a whole checkpoint; leave the flag out to resume from the last one")
    return Path(named).resolve()


def _resume_point(folder: RunFolder, arguments: TrainingArguments) -> str | None:
    if checkpoint := _named_checkpoint(arguments) or folder.last_checkpoint():
        logger.info("Resuming from %s", checkpoint)
    return str(checkpoint) if checkpoint else None


def _dev_figures(model: SiameseBert, data: RunData) -> tuple[float, float | None]:
    scores = model.predict([pair for corpus in data.dev for pair in corpus.texts])
    metrics = dev_metrics(data.dev, scores)
    return metrics["agreement"], metrics["mse"] ** 0.5 if "mse" in metrics else None


def _evaluate(
    model: SiameseBert, data: RunData, kept_start: bool, threshold: float | None
) -> tuple[list[Evaluation], list[Evaluation]]:
    """Choose the duplicate threshold on dev, then score dev and test, and note the results for the card."""
    config = model.config
    binary = [corpus for corpus in data.dev if corpus.binary]
    if binary or threshold is not None or not kept_start:
        config.calibration = None  # It was fitted to other scores, or with another threshold.
    if threshold is not None:
        config.threshold = threshold
    elif binary:
        scores = np.concatenate([model.predict(corpus.texts) for corpus in binary])
        config.threshold = best_threshold(scores, [score for corpus in binary for score in corpus.scores])
    elif not kept_start:
        config.threshold = None
    dev, test = ([evaluate_model(model, corpus) for corpus in corpora] for corpora in (data.dev, data.test))
    results: list[dict[str, Any]] = config.provenance.get("results", []) if kept_start else []
    for split, evaluations in (("dev", dev), ("test", test)):
        results += [evaluation.to_dict() | {"split": split} for evaluation in evaluations]
    config.provenance["results"] = results
    return dev, test
