"""Writes a model's encoder as a plain sentence-transformers folder, which needs no code of ours."""

import json
from copy import deepcopy
from pathlib import Path

import torch
from safetensors.torch import save
from transformers import PreTrainedModel

from modeling_siamesebert.console import quiet
from modeling_siamesebert.inference.embeddings import without_noise
from modeling_siamesebert.inference.saving import write_model
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.publishing.card import embeddings_card
from modeling_siamesebert.publishing.destination import check_empty
from modeling_siamesebert.storage import staged_folder

_MODULES = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense", "3_Normalize": "Normalize"}


def export_embeddings(model: SiameseBert, folder: str | Path, *, repo_id: str | None = None) -> None:
    """Write a folder for `SentenceTransformer`, whose vectors are those of `model.encode`.

    Args:
        model: Its encoder and its normaliser are written. Its head and word lists are not.
        folder: A new or empty folder.
        repo_id: The model's name on the Hub, for the card's snippet.

    Example:
        >>> export_embeddings(SiameseBert(), "my-embeddings")
        >>> SentenceTransformer("my-embeddings").encode(["ما ساعات العمل؟"])
    """
    check_empty(folder := Path(folder).expanduser(), "an embedding model")
    hidden, window = model.config.encoder_config.hidden_size, model.config.window
    # In the names that every release of sentence-transformers reads.
    settings = {
        "modules.json": [
            {"idx": number, "name": str(number), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for number, (path, kind) in enumerate(_MODULES.items())
        ],
        "sentence_bert_config.json": {"max_seq_length": window, "do_lower_case": False},
        "config_sentence_transformers.json": {"similarity_fn_name": "cosine"},
        "1_Pooling/config.json": {"word_embedding_dimension": hidden, "pooling_mode_mean_tokens": True},
        "2_Dense/config.json": {
            "in_features": hidden,
            "out_features": hidden,
            "bias": False,
            "activation_function": "torch.nn.modules.linear.Identity",
        },
    }
    with staged_folder(folder) as staging:
        write_model(_plain_encoder(model), model.tokenizer, staging)
        for name, values in settings.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")
        projection = without_noise(model.scorer, torch.eye(hidden)).T.cpu().contiguous()
        (staging / "2_Dense/model.safetensors").write_bytes(save({"linear.weight": projection}))
        (staging / "README.md").write_text(f"{embeddings_card(model, repo_id)}\n", encoding="utf-8")


@torch.no_grad()
def _plain_encoder(model: SiameseBert) -> PreTrainedModel:
    network = deepcopy(model.model).cpu()
    network.merge_adapters()
    encoder, known = network.encoder, model.config.known_tokens
    with quiet():
        table = encoder.resize_token_embeddings(max(len(model.tokenizer), known), mean_resizing=False).weight
    # Our tokenizer spells out the characters that the encoder lacks, and the encoder reads each as unknown.
    table[known:] = table[model.config.unk_token_id].clone()
    # `AutoModel` builds a pooler, and would warn that its weights are missing. Mean pooling never uses it.
    dense = torch.nn.Linear(table.shape[1], table.shape[1])
    for weight in dense.parameters():
        weight.zero_()
    encoder.pooler = torch.nn.ModuleDict({"dense": dense})
    return encoder
