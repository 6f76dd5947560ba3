"""The model that a run starts from, with the parts that learn switched on."""

import torch
from torch import nn

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.assembly import Loaded, from_backbone
from modeling_siamesebert.inference.loading import load
from modeling_siamesebert.model.adapters import scale_adapters
from modeling_siamesebert.model.aligned_head import AlignedHead
from modeling_siamesebert.model.configuration_siamesebert import PARTS
from modeling_siamesebert.training.corpora import RunData
from modeling_siamesebert.training.recipe import Recipe


def starting_model(recipe: Recipe, data: RunData) -> Loaded:
    if recipe.model:
        model, tokenizer = load(recipe.model, recipe.revision)
        if recipe.head not in (None, model.config.head):
            raise InputError(f"{recipe.model} has the {model.config.head} head; a new one needs --backbone")
    else:
        model, tokenizer = _new_model(recipe, data)
    if unknown := set(recipe.without or ()) - set(PARTS):
        raise InputError(f"unknown head part {min(unknown)}; choose from {', '.join(PARTS)}")
    model.config.without = recipe.without or []
    if recipe.dropout is not None:
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = recipe.dropout

    if recipe.reset_head and isinstance(model.head, AlignedHead):
        for parameter, value in model.head.initial_values():
            parameter.data[:] = torch.as_tensor(value)
    scale_adapters(model.encoder, recipe.adapter_scale)
    if recipe.encoder == "adapters":
        model.add_adapters(recipe.adapter_rank)
    for name, parameter in model.encoder.named_parameters():
        if recipe.encoder == "tuned":
            # Most of a multilingual model's weights are word embeddings that a small data set never meets.
            parameter.requires_grad = recipe.tune_embeddings or "word_embeddings" not in name
        else:
            parameter.requires_grad = recipe.encoder == "adapters" and ".adapter_" in name
    return model, tokenizer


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
