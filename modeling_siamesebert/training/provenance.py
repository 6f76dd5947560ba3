"""Notes in a model's config how it was trained. The config is published, so no path or text goes in."""

from transformers import SchedulerType, TrainingArguments

from modeling_siamesebert.data.corpora.catalogue import public_name
from modeling_siamesebert.data.corpora.groups import GROUPS
from modeling_siamesebert.model.configuration_siamesebert import SiameseBertConfig
from modeling_siamesebert.training.corpora import RunData
from modeling_siamesebert.training.recipe import Settings, recipe_names
from modeling_siamesebert.training.wiring import precision


def record_training(
    config: SiameseBertConfig, settings: Settings, arguments: TrainingArguments, data: RunData
) -> None:
    """Append this run to `config.provenance["training"]`, after those of the model that it started from."""
    recipe = settings.recipe
    length = (
        {"max_steps": arguments.max_steps}
        if arguments.max_steps > 0
        else {"epochs": arguments.num_train_epochs}
    )
    hyperparameters = {
        "encoder": recipe.encoder,
        "adapter_rank": recipe.adapter_rank if recipe.encoder == "adapters" else None,
        "adapter_scale": recipe.adapter_scale if recipe.adapter_scale != 1 else None,
        "anchor": recipe.anchor or None,
        "misspell": recipe.misspell or None,
        **length,
        "batch_size": arguments.train_batch_size
        * arguments.world_size
        * arguments.gradient_accumulation_steps,
        "learning_rate": arguments.learning_rate,
        "head_learning_rate": recipe.head_learning_rate,
        "schedule": SchedulerType(arguments.lr_scheduler_type).value,
        "weight_decay": arguments.weight_decay,
        "dropout": recipe.dropout,
        "precision": precision(arguments),
        "seed": arguments.seed,
    }
    run = {
        "recipe": recipe.recipe if recipe.recipe in recipe_names() else "custom",
        "data": [{"dataset": public_name(corpus.name), "pairs": len(corpus)} for corpus in data.train],
        "hyperparameters": {name: value for name, value in hyperparameters.items() if value is not None},
    }
    if data.unscored:
        run["unscored"] = [
            {
                "dataset": s.name if s.name in GROUPS else public_name(s.name),
                "use": s.kind,
                "texts": sum(len(g.texts) for g in s.groups),
            }
            for s in data.unscored
        ]
    config.provenance["training"] = [*config.provenance.get("training", []), run]
