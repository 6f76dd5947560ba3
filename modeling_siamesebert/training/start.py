"""The model that a run starts from, with the parts that learn switched on."""

import sys
from pathlib import Path
from typing import Any

import torch
from torch import nn

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.assembly import Loaded, from_backbone, keep_layers, noise_directions
from modeling_siamesebert.inference.loading import load
from modeling_siamesebert.model.adapters import scale_adapters
from modeling_siamesebert.model.aligned_head import AlignedHead
from modeling_siamesebert.training.corpora import RunData
from modeling_siamesebert.training.recipe import Recipe

# Parts that only the head of format 1 has. A recipe may still name them.
_FORMER_PARTS = ("worst_token", "dialect_gate")


def starting_model(recipe: Recipe, data: RunData, checkpoint: str | None = None) -> Loaded:
    """A checkpoint is taken as it is, since a later release may build another model from the recipe."""
    if checkpoint or recipe.model:
        model, tokenizer = load(Path(checkpoint)) if checkpoint else load(recipe.model, recipe.revision)
        if recipe.head not in (None, model.config.head):
            raise InputError(f"{recipe.model} has the {model.config.head} head; a new one needs --backbone")
    else:
        model, tokenizer = _new_model(recipe, data)
    if not checkpoint:
        _adapt(model, tokenizer, recipe)
    if recipe.dropout is not None:
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = recipe.dropout

    for name, parameter in model.encoder.named_parameters():
        if recipe.encoder == "tuned":
            # Most of a multilingual model's weights are word embeddings that a small data set never meets.
            parameter.requires_grad = recipe.tune_embeddings or "word_embeddings" not in name
        else:
            parameter.requires_grad = recipe.encoder == "adapters" and ".adapter_" in name
    if isinstance(model.head, AlignedHead):
        model.head.log_shares.requires_grad = recipe.tune_shares
    return model, tokenizer


def _adapt(model: Any, tokenizer: Any, recipe: Recipe) -> None:
    parts = sys.modules[type(model.config).__module__].PARTS  # Those of the model's own format.
    if unknown := set(recipe.without or ()) - {*parts, *_FORMER_PARTS}:
        raise InputError(f"unknown head part {min(unknown)}; choose from {', '.join(parts)}")
    model.config.without = [part for part in recipe.without or () if part in parts]
    scale_adapters(model.encoder, recipe.adapter_scale)
    if recipe.keep_layers:
        numbers = model.config.provenance.get("backbone_layers") or range(len(model.encoder.encoder.layer))
        keep_layers(model.encoder, recipe.keep_layers)
        model.config.encoder_config.num_hidden_layers = len(recipe.keep_layers)
        model.config.provenance["backbone_layers"] = [numbers[kept] for kept in recipe.keep_layers]
    if recipe.reset_head and model.config.head == "aligned":
        reset_head(model)
        if isinstance(model.head, AlignedHead):
            model.head.noise = noise_directions(model, tokenizer)
    if recipe.encoder == "adapters":
        model.add_adapters(recipe.adapter_rank)


def reset_head(model: Any) -> None:
    for parameter, value in model.head.initial_values():
        parameter.data[:] = torch.as_tensor(value)


def _new_model(recipe: Recipe, data: RunData) -> Loaded:
    assert recipe.backbone
    settings = {}
    if recipe.head == "paper":
        # Imported here, since feature-engine takes seconds to load.
        from modeling_siamesebert.training.discretization import fit_levels

        levels = fit_levels([score for corpus in data.train for score in corpus.scores])
        settings = {"level_edges": levels.edges, "level_values": levels.values}
    return from_backbone(
        recipe.backbone,
        recipe.revision,
        normalize=recipe.normalize,
        head=recipe.head or "aligned",
        use_attention=recipe.use_attention,
        truncate=recipe.truncate,
        **settings,
    )
