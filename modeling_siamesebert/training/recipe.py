"""Recipes: a YAML file of settings, any of which a flag overrides."""

import argparse
import difflib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NoReturn

import yaml
from transformers import HfArgumentParser, TrainingArguments

from modeling_siamesebert.bundle import shipped_folder
from modeling_siamesebert.data.options import ReadOptions, add_read_arguments
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.storage import check_version
from modeling_siamesebert.text.normalization import Normalization

_RECIPES = shipped_folder("configuration")
_LAST_STAGE_ONLY = (
    *("first_stage", "test_data", "threshold", "trained_part_dir"),
    *("resume_from_checkpoint", "push_to_hub"),
)


def _setting(default: Any, description: str, *aliases: str) -> Any:
    return field(default=default, metadata={"help": description, "aliases": list(aliases)})


@dataclass
class Recipe:
    """What to train and on what. How to train it is `TrainingArguments`' part."""

    recipe: str | None = _setting(
        None, "a recipe's name or file (default: finetune with data, else quickstart)"
    )
    model: str | None = _setting(
        None, "start from this model: a folder, a Hub repository, `default` or `fast`"
    )
    backbone: str | None = _setting(None, "start a new head on this BERT- or XLM-R-family model")
    first_stage: str | None = _setting(None, "run this recipe first, with the same flags, and start from it")
    revision: str | None = _setting(None, "the Hub revision of the model or backbone")
    head: Literal["aligned", "paper"] | None = _setting(None, "a new model's head (default: aligned)")
    use_attention: bool = _setting(True, "paper head: align the texts before pooling")
    normalize: Normalization = _setting("full", "how far a new model's tokenizer normalises Arabic")
    truncate: bool = _setting(False, "a new model reads only the first 128 tokens of a text")
    dropout: float | None = _setting(None, "dropout in the encoder and the paper head")
    without: list[str] | None = _setting(None, "aligned head: parts to leave out")
    encoder: Literal["frozen", "adapters", "tuned"] = _setting("frozen", "how the encoder learns")
    keep_layers: list[int] | None = _setting(None, "the starting model's layers to keep, from 0")
    adapter_rank: int = _setting(16, "the rank of the adapters")
    adapter_scale: float = _setting(1.0, "the share of the starting model's unmerged adapters to keep")
    reset_head: bool = _setting(False, "train the starting model's aligned head from the beginning")
    anchor: bool = _setting(False, "hold the encoder's pooled vectors close to where they started")
    misspell: float = _setting(0.0, "the share of training texts to give the usual spelling slips")
    cpu_bf16: bool = _setting(False, "use mixed precision on a CPU too, if it has bfloat16 natively")
    cpu_threads: int | None = _setting(None, "threads for training on a CPU (default: one for each core)")
    tune_embeddings: bool = _setting(False, "a tuned encoder's word embeddings learn too")
    tune_shares: bool = _setting(True, "aligned head: the shares of coverage, gist and letters learn")
    head_learning_rate: float | None = _setting(None, "the head's own rate (default: learning_rate)")
    train_data: list[str] | None = _setting(None, "names or files; NAME*2 counts twice", "--train_file")
    translation_data: list[str] | None = _setting(None, "named texts to draw to their English translations")
    group_data: list[str] | None = _setting(None, "named groups of texts to draw together, and apart")
    anchor_data: list[str] | None = _setting(None, "named texts whose vectors are to stay as they are")
    teacher_data: list[str] | None = _setting(None, "named texts on which to copy the starting model")
    dev_data: list[str] | None = _setting(None, "chooses the checkpoint (default: split off)", "--dev_file")
    test_data: list[str] | None = _setting(None, "scored once, at the end, for the card", "--test_file")
    dev_fraction: float = _setting(0.15, "the share of the training data to split off")
    threshold: float | None = _setting(
        None, "the score from which a pair matches (default: by binary dev data)"
    )
    data_dir: str | None = _setting(None, "where the public data sets are (default: download)")
    overwrite_output_dir: bool = _setting(False, "replace the run that is in output_dir")
    keep_checkpoints: bool = _setting(False, "keep checkpoints once the run has finished")
    trained_part_dir: str | None = _setting(
        None, "also write what differs from the backbone here, as the default model ships"
    )

    @property
    def has_lessons(self) -> bool:
        return bool(self.translation_data or self.group_data or self.anchor_data or self.teacher_data)


@dataclass(frozen=True)
class Settings:
    recipe: Recipe
    # For `TrainingArguments`, whose construction starts the process group.
    trainer: dict[str, Any]
    read: ReadOptions
    flags: dict[str, Any]

    @property
    def name(self) -> str:
        return Path(self.recipe.recipe or "").stem


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parse_settings(arguments: Sequence[str]) -> Settings:
    """Read the recipe that the flags name, and lay the flags over it.

    Example:
        >>> parse_settings(["--recipe", "default", "--num_train_epochs", "1"]).trainer["num_train_epochs"]
        1.0
    """
    return _settings(_parse(arguments, "flag"))


def first_stage_settings(settings: Settings, output_dir: Path) -> Settings:
    recipe = settings.recipe
    flags = {key: value for key, value in settings.flags.items() if key not in _LAST_STAGE_ONLY}
    flags |= {"backbone": recipe.backbone, "revision": recipe.revision} if recipe.backbone else {}
    return _settings(flags | {"recipe": recipe.first_stage, "output_dir": str(output_dir)})


def _settings(flags: dict[str, Any]) -> Settings:
    name = flags.get("recipe") or ("finetune" if "train_data" in flags else "quickstart")
    stored = _parse(_as_flags(read_recipe(name)), f"key in the recipe {name}")
    # A flag replaces the recipe's starting point or data as a whole.
    replaced = []
    if flags.keys() & {"model", "backbone"}:
        replaced += ["model", "backbone", "revision", *["first_stage"] * ("model" in flags)]
    if "train_data" in flags:
        replaced += ["dev_data", "test_data", "anchor_data", "teacher_data", "threshold"]
    values: dict[str, Any] = (
        {key: value for key, value in stored.items() if key not in replaced} | flags | {"recipe": name}
    )

    recipe = Recipe(**{item.name: values[item.name] for item in fields(Recipe) if item.name in values})
    _check(recipe)
    trainer = {item.name: values[item.name] for item in fields(TrainingArguments) if item.name in values}
    if trainer.get("num_train_epochs", 1) <= 0:
        raise InputError(f"num_train_epochs must be above 0, not {trainer['num_train_epochs']:g}")
    return Settings(recipe, trainer, ReadOptions.from_arguments(argparse.Namespace(**values)), flags)


def _check(recipe: Recipe) -> None:
    if not recipe.train_data:
        raise InputError("there is nothing to train on: pass --train_file FILE or --train_data NAME")
    if not recipe.first_stage and bool(recipe.model) == bool(recipe.backbone):
        raise InputError("give one of --model (to fine-tune) and --backbone (to train a new head)")
    if recipe.model and not (recipe.use_attention and recipe.normalize == "full" and not recipe.truncate):
        raise InputError("use_attention, normalize and truncate describe a new model: pass --backbone")
    if recipe.keep_layers and not recipe.model:
        raise InputError("keep_layers shortens a trained model: pass --model")
    if not 0 < recipe.dev_fraction < 1:
        raise InputError(f"dev_fraction must lie between 0 and 1, not {recipe.dev_fraction}")
    if not 0 <= recipe.misspell <= 1:
        raise InputError(f"misspell must lie between 0 and 1, not {recipe.misspell}")
    if recipe.threshold is not None and not 0 <= recipe.threshold <= 5:
        raise InputError(f"threshold must lie between 0 and 5, not {recipe.threshold}")
    if recipe.adapter_rank < 1:
        raise InputError(f"adapter_rank must be 1 or more, not {recipe.adapter_rank}")
    if recipe.has_lessons and (recipe.encoder == "frozen" or recipe.anchor):
        raise InputError(
            "translation_data, group_data, anchor_data and teacher_data need --encoder tuned or adapters, "
            "and no --anchor"
        )


def _parse(arguments: Sequence[str], kind: str) -> dict[str, Any]:
    """Only the settings that `arguments` give, without the parser's defaults."""
    classes: list[Any] = [Recipe, TrainingArguments]
    parser = _Parser(classes, prog="train.py", allow_abbrev=False)
    add_read_arguments(parser)
    for action in parser._actions:
        action.default = argparse.SUPPRESS
    values, unknown = parser.parse_known_args(arguments)
    if unknown:
        key = unknown[0].lstrip("-").partition("=")[0]
        names = [action.dest for action in parser._actions]
        close = [name for name in names if name.endswith(f"_{key}")] or difflib.get_close_matches(key, names)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise InputError(
            f"unknown {kind}: {key}{hint if unknown[0][0] == '-' else '; data goes with --train_file'}"
        )
    return vars(values)


def _as_flags(values: dict[str, Any]) -> list[str]:
    """A recipe goes through the flags' parser, so that both get the same checks and types."""
    flags = []
    for key, value in values.items():
        if key == "header":
            flags.append("--header" if value else "--no_header")
        elif isinstance(value, list):
            flags += [f"--{key}", *map(str, value)] if value else []
        elif value is False and key.endswith("_strategy"):
            flags.append(f"--{key}=no")  # YAML reads a bare `no` as false.
        elif value is not None:
            flags.append(f"--{key}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags


def recipe_names() -> list[str]:
    return sorted(
        item.name.removesuffix(".yaml") for item in _RECIPES.iterdir() if item.name.endswith(".yaml")
    )


def read_recipe(name: str) -> dict[str, Any]:
    if name not in recipe_names() and not Path(name).is_file():
        raise InputError(f"no recipe or file is named {name}; the recipes are {', '.join(recipe_names())}")
    source = _RECIPES / f"{name}.yaml" if name in recipe_names() else Path(name)
    try:
        values = yaml.safe_load(source.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise InputError(f"{name} must hold `key: value` lines")
    check_version(values.pop("format_version", 1), 1, name)
    return values
