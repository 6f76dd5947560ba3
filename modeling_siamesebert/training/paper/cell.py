"""Trains one cell and records its predictions after each epoch, so that one run feeds every reading."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from modeling_siamesebert.console import quiet
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.corpora.splitting import split_corpus, without_overlap
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.training.corpora import RunData
from modeling_siamesebert.training.discretization import fit_levels
from modeling_siamesebert.training.paper.grid import ALIGNED, DEFAULT, Cell
from modeling_siamesebert.training.paper.results import FORMAT_VERSION, PREDICTIONS
from modeling_siamesebert.training.recipe import parse_settings
from modeling_siamesebert.training.run_folder import RunFolder, fingerprint
from modeling_siamesebert.training.wiring import build_trainer, precision, trainable_model, training_arguments

logger = logging.getLogger(__name__)

_HEAD_FLAGS = {
    "attention": [],
    "no-attention": ["--use_attention", "false"],
    # Its weights are a few logarithms, which the encoder's rate would leave where they start.
    ALIGNED: ["--head", "aligned", "--head_learning_rate", "0.02"],
    DEFAULT: [],
}
# What the grid decides, or has no use for.
_FIXED_FLAGS = (
    *("recipe", "model", "first_stage", "head", "use_attention", "train_data", "dev_data", "test_data"),
    *("push_to_hub", "trained_part_dir", "resume_from_checkpoint", "metric_for_best_model"),
)


class CellRun:
    """One cell's settings, data and folder. Making it checks them all, before any cell trains."""

    def __init__(self, cell: Cell, output: Path, flags: Sequence[str]) -> None:
        self.cell = cell
        recipe = ["--recipe", f"paper-{cell.backbone or 'mbert'}"]
        if fixed := parse_settings(flags).flags.keys() & _FIXED_FLAGS:
            raise InputError(
                f"the setting {min(fixed)} does not apply to the paper's grid; see `siamesebert train`"
            )
        own = ["--output_dir", str(output / cell.name), "--eval_strategy", "no", "--save_total_limit", "1"]
        self._settings = parse_settings([*recipe, *_HEAD_FLAGS[cell.head], *own, *flags])
        self._parts = self._split()
        self._data = RunData([self._parts["train"]], [1.0], [self._parts["dev"]], [])
        self._folder = RunFolder(output / cell.name, fingerprint(self._settings, self._data))
        if cell.head != DEFAULT and not self._folder.is_finished:
            self._folder.check(self._settings.recipe.overwrite_output_dir)

    def run(self) -> None:
        """Train the cell, or resume it. The default model may have changed, so it is always scored again."""
        if self.cell.head == DEFAULT:
            self._folder.start(keep=None)
            record = self._score_default()
        elif self._folder.is_finished:
            return
        else:
            record = self._train()
        levels = fit_levels(self._parts["train"].scores)
        record |= {
            "format_version": FORMAT_VERSION,
            "levels": levels._asdict(),
            "gold": {name: part.scores for name, part in self._parts.items()},
        }
        self._folder.finish(partial(_write, record), {}, self._settings.recipe.keep_checkpoints)

    def _split(self) -> dict[str, Corpus]:
        recipe = self._settings.recipe
        corpus = load_corpus(f"semeval2017-{self.cell.corpus}", recipe.data_dir)
        sts17 = load_corpus("sts17-ar-ar", recipe.data_dir)
        rest, within = split_corpus(without_overlap(corpus, [sts17]), recipe.dev_fraction)
        train, dev = split_corpus(rest, recipe.dev_fraction / (1 - recipe.dev_fraction))
        if not all(map(len, (train, dev, within))):
            raise InputError(
                f"{corpus.name} cannot be split three ways with dev_fraction {recipe.dev_fraction}"
            )
        return {"train": train, "dev": dev, "within": within, "sts17": sts17}

    def _train(self) -> dict[str, Any]:
        recipe, arguments = self._settings.recipe, training_arguments(self._settings)
        if arguments.world_size > 1 or arguments.n_gpu > 1:
            raise InputError("several devices would change the paper's batch; set CUDA_VISIBLE_DEVICES=0")
        model = start = trainable_model(recipe, self._data, arguments)
        self._folder.start(keep=None)
        if checkpoint := self._folder.last_checkpoint():
            model = trainable_model(recipe, self._data, arguments, str(checkpoint))
        logger.info("%s %s", "Resuming" if checkpoint else "Training", self.cell.name)
        scored = {name: part for name, part in self._parts.items() if name != "train"}
        with quiet():
            trainer = build_trainer(model, recipe, arguments, self._data, start)
            del start
            trainer.add_callback(_RecordPredictions(model, scored))
            trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        history = trainer.state.log_history
        losses = {entry["step"]: entry["loss"] for entry in history if "loss" in entry}
        return {
            "settings": {
                "backbone": model.config.provenance.get("backbone", "custom"),
                "precision": precision(arguments),
                "seed": arguments.seed,
                "learning_rate": arguments.learning_rate,
                "batch_size": arguments.train_batch_size * arguments.gradient_accumulation_steps,
            },
            "epochs": [
                entry | {"loss": losses.get(entry["step"])} for entry in history if "predictions" in entry
            ],
            "training_fit": _predict(model, self._parts["train"]),
        }

    def _score_default(self) -> dict[str, Any]:
        model = SiameseBert(dtype="float32")
        seen = {data["dataset"] for run in model.config.provenance["training"] for data in run["data"]}
        is_seen = seen & {"semeval2017-train", self._parts["train"].name}
        names = ["sts17"] if is_seen else ["sts17", "within"]
        predictions = {name: _predict(model, self._parts[name]) for name in names}
        return {"settings": {"precision": "float32"}, "epochs": [{"epoch": 0, "predictions": predictions}]}


class _RecordPredictions(TrainerCallback):
    """Into Trainer's own log, which is saved with each checkpoint and so resumes with it."""

    def __init__(self, model: SiameseBert, parts: dict[str, Corpus]) -> None:
        self._model, self._parts = model, parts

    def on_epoch_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        predictions = {name: _predict(self._model, part) for name, part in self._parts.items()}
        epoch = round(state.epoch or 0, 2)
        entry: dict[str, Any] = {"epoch": epoch, "step": state.global_step, "predictions": predictions}
        state.log_history.append(entry)


def _predict(model: SiameseBert, corpus: Corpus) -> dict[str, list[float]]:
    chances = model.predict_levels(corpus.texts, show_progress_bar=False).astype(np.float64)
    values = np.array(model.config.level_values)
    return {"expected": (chances @ values).round(6).tolist(), "top": values[chances.argmax(1)].tolist()}


def _write(record: dict[str, Any], folder: Path) -> None:
    (folder / PREDICTIONS).write_text(json.dumps(record) + "\n", encoding="utf-8")
