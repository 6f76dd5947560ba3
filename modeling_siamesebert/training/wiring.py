"""Sets up the stock Trainer."""

import math
import os
import uuid
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainingArguments, set_seed

from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.errors import InputError, first_line
from modeling_siamesebert.evaluation.metrics import mse
from modeling_siamesebert.evaluation.trainer_metric import SimilarityMetric
from modeling_siamesebert.inference.hardware import has_gpu, has_native_bfloat16
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.training.corpora import RunData
from modeling_siamesebert.training.examples import Examples
from modeling_siamesebert.training.lesson_loss import LessonLoss
from modeling_siamesebert.training.lessons import Lessons
from modeling_siamesebert.training.progress import BriefProgress
from modeling_siamesebert.training.recipe import Recipe, Settings
from modeling_siamesebert.training.start import starting_model

_DEFAULTS = {
    "eval_strategy": "epoch",
    "logging_strategy": "epoch",
    "metric_for_best_model": "standing",
    "save_total_limit": 2,
    "per_device_eval_batch_size": 64,
    "report_to": "none",
    "ddp_find_unused_parameters": False,
    # The buffers are constant tables.
    "ddp_broadcast_buffers": False,
}
_FIXED = {"remove_unused_columns": False, "label_names": ["labels"]}


def training_arguments(settings: Settings) -> TrainingArguments:
    """The recipe over our defaults. Trainer gets no Hub flag: it would pickle the token and upload it."""
    given = {
        key: value for key, value in settings.trainer.items() if not key.startswith(("push_to_hub", "hub_"))
    }
    use_cpu = given.get("use_cpu") or not has_gpu()
    values: dict[str, Any] = _DEFAULTS | {"use_cpu": use_cpu, "dataloader_pin_memory": not use_cpu}
    if not given.keys() & {"bf16", "fp16"} and (settings.recipe.cpu_bf16 or not use_cpu):
        bf16 = has_native_bfloat16(torch.device("cpu" if use_cpu else "cuda"))
        values |= {"bf16": bf16, "fp16": not bf16 and not use_cpu}
    values |= _schedule(given) | given | _FIXED
    values.setdefault("greater_is_better", not values["metric_for_best_model"].endswith(("mse", "loss")))
    try:
        arguments = TrainingArguments(**values)
    except ValueError as error:
        raise InputError(first_line(error)) from error
    if arguments.n_gpu > 1:
        # Without a launcher Trainer would use `DataParallel`, which cuts our batches at the wrong places.
        arguments._n_gpu = 1
    return arguments


def _use_cpu_threads(recipe: Recipe, arguments: TrainingArguments) -> None:
    """`accelerate launch` holds even a lone process to one thread, which leaves the other cores idle."""
    is_held = "ACCELERATE_MIXED_PRECISION" in os.environ and os.environ.get("OMP_NUM_THREADS") == "1"
    if recipe.cpu_threads:
        torch.set_num_threads(recipe.cpu_threads)
    elif is_held and arguments.use_cpu and arguments.world_size == 1:
        torch.set_num_threads(joblib.cpu_count(only_physical_cores=True))


def _schedule(given: dict[str, Any]) -> dict[str, Any]:
    """The best checkpoint can be kept only if saving and evaluating go in step, so either sets both."""
    steps = given.get("save_steps", given.get("eval_steps"))
    strategy = given.get("save_strategy", given.get("eval_strategy", "steps" if steps else "epoch"))
    if "no" in (given.get("save_strategy"), given.get("eval_strategy")):
        return {"save_strategy": "epoch"}
    values = {"save_strategy": strategy, "load_best_model_at_end": True}
    values |= {} if strategy == "best" else {"eval_strategy": strategy}
    values |= {"save_steps": steps, "eval_steps": steps} if steps else {}
    return values | ({"logging_strategy": "steps"} if "logging_steps" in given else {})


def precision(arguments: TrainingArguments) -> str:
    return "bfloat16" if arguments.bf16 else "float16" if arguments.fp16 else "float32"


def trainable_model(
    recipe: Recipe, data: RunData, arguments: TrainingArguments, checkpoint: str | None = None
) -> SiameseBert:
    _use_cpu_threads(recipe, arguments)
    set_seed(arguments.seed)
    model, tokenizer = starting_model(recipe, data, checkpoint)
    if arguments.use_cpu:
        # Fused attention's backward pass is several times slower on a CPU.
        model.encoder.set_attn_implementation("eager")
    return SiameseBert.from_model(model.to(arguments.device), tokenizer, precision(arguments))


def build_trainer(
    model: SiameseBert, recipe: Recipe, arguments: TrainingArguments, data: RunData, start: SiameseBert
) -> Trainer:
    """`start` is the model before any training, which differs from `model` in a resumed run."""
    examples = Examples(model)
    batch = arguments.train_batch_size * arguments.world_size * arguments.gradient_accumulation_steps
    train = examples.training_dataset(data.train, data.weights, batch, recipe.misspell)
    dev = examples.dataset(data.dev)
    folder, loss = Path(arguments.output_dir or "."), None
    if recipe.has_lessons:
        if not model.scorer.reads:
            raise InputError("only a model with the aligned head, in format 2, learns from unscored data")
        lessons = Lessons(start, data.unscored, recipe.misspell, arguments.seed, folder)
        train = examples.with_lessons(train, lessons)
        loss = LessonLoss(lessons.distractors, arguments.gradient_accumulation_steps)
    elif recipe.encoder == "frozen":
        examples.cache_states(folder)
    elif recipe.anchor:
        examples.cache_anchors(start)

    optimizer_class, options = Trainer.get_optimizer_cls_and_kwargs(arguments, model.model)
    groups = _parameter_groups(model, recipe, arguments)
    trainer = Trainer(
        model=model.model,
        args=arguments,
        data_collator=examples,
        train_dataset=train,
        eval_dataset=dev,
        processing_class=model.tokenizer,
        compute_loss_func=loss,
        compute_metrics=lambda output: dev_metrics(data.dev, output.predictions[-1]),
        optimizers=(optimizer_class(groups, **options), None),
    )
    trainer.remove_callback(PrinterCallback if arguments.disable_tqdm else ProgressCallback)
    trainer.add_callback(BriefProgress)
    return trainer


def _parameter_groups(
    model: SiameseBert, recipe: Recipe, arguments: TrainingArguments
) -> list[dict[str, Any]]:
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, parameter in model.model.named_parameters():
        if parameter.requires_grad:
            rate = (name.startswith("head.") and recipe.head_learning_rate) or arguments.learning_rate
            decays = parameter.ndim > 1 and not name.endswith("log_weights")  # A table in format 1.
            groups.setdefault((rate, arguments.weight_decay * decays), []).append(parameter)
    return [
        {"params": members, "lr": rate, "weight_decay": decay} for (rate, decay), members in groups.items()
    ]


def dev_metrics(corpora: list[Corpus], scores: np.ndarray) -> dict[str, float]:
    """Means over the corpora, whose scales differ. `agreement` is Spearman, or ROC-AUC if binary.

    `standing` is the same, but that a tie, which a small dev set often gives, goes to the lower error.
    """
    metric = SimilarityMetric(keep_in_memory=True, experiment_id=uuid.uuid4().hex)
    parts = np.split(scores, np.cumsum([len(corpus) for corpus in corpora])[:-1])
    results = [
        metric.compute(predictions=part, references=corpus.scores, binary=corpus.binary)
        for corpus, part in zip(corpora, parts, strict=True)
    ]
    for result in results:
        # A constant prediction has no correlation, and must not win.
        result["agreement"] = np.nan_to_num(result.get("spearman", result.get("roc_auc")), nan=-1)
    names = dict.fromkeys(name for result in results for name in result)
    means = {name: float(np.mean([result[name] for result in results if name in result])) for name in names}
    # Rounded down, so that a CPU's last bits cannot make a tie beat an earlier checkpoint.
    agreement = math.floor(means["agreement"] * 1e9 + 1e-3) / 1e9
    error = round(float(mse(scores, np.concatenate([corpus.scores for corpus in corpora]))), 3)
    return means | {"agreement": agreement, "standing": agreement - 1e-8 * error}
