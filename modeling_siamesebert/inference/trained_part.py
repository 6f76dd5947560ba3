"""How a model ships in the wheel: its head, and the change that training made to its backbone."""

import json
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from modeling_siamesebert.inference.assembly import Loaded, assemble, load_encoder, loading_backbone
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification
from modeling_siamesebert.storage import staged_folder
from modeling_siamesebert.text.tokenization import BackboneTokenizer

Weights = dict[str, Tensor]

_WEIGHTS_FILE, _SETTINGS_FILE = "trained.safetensors", "settings.json"
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
_SETTINGS = (
    *("format_version", "head", "window", "max_tokens", "adapter_rank", "without"),
    *("threshold", "provenance"),
)
# A change is kept in steps of this share of its row's largest weight. Most are a few steps, and zip well.
_STEP = 1 / 255


@torch.no_grad()
def round_to_part(model: SiameseBertForPairClassification, backbone: nn.Module) -> Weights:
    """Return the weights to ship. The model's own are rounded alike, so its results are the shipped one's."""
    part = {name: value.cpu() for name, value in model.state_dict().items() if _is_new(name)}
    part |= {name: value.half() for name, value in part.items() if ".adapter_" in name}
    for name, original in backbone.named_parameters():
        weight = model.encoder.get_parameter(name)
        change = weight.cpu() - original
        rows = change.view(len(change), -1).any(1).nonzero()[:, 0]
        if len(rows) and weight.ndim == 1:
            part[f"encoder.{name}"] = weight.cpu().clone()
        elif len(rows):
            widest, largest = (values[rows].abs().amax(1, keepdim=True) for values in (change, original))
            step = torch.maximum(largest * _STEP, widest / 127)
            steps = (change[rows] / step).round().to(torch.int8)
            part |= {
                f"encoder.{name}:rows": rows,
                f"encoder.{name}:step": step,
                f"encoder.{name}:steps": steps,
            }
            weight.copy_(original)
    _apply(part, model)
    return part


def save_trained_part(model: SiameseBertForPairClassification, part: Weights, folder: Path) -> None:
    settings = {name: getattr(model.config, name) for name in _SETTINGS}
    with staged_folder(folder) as staging:
        save_file(part, staging / _WEIGHTS_FILE)
        (staging / _SETTINGS_FILE).write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


def load_trained_part(folder: Path) -> Loaded:
    settings = json.loads((folder / _SETTINGS_FILE).read_text(encoding="utf-8"))
    backbone, revision = (settings["provenance"][key] for key in ("backbone", "backbone_revision"))
    with loading_backbone(backbone):
        encoder = load_encoder(backbone, revision, settings["provenance"].get("backbone_layers"))
        files = [hf_hub_download(backbone, name, revision=revision) for name in _TOKENIZER_FILES]
    model, tokenizer = assemble(encoder, BackboneTokenizer.read(*map(Path, files)), settings)
    part = load_file(folder / _WEIGHTS_FILE)
    if set(filter(_is_new, part)) != set(filter(_is_new, model.state_dict())):
        raise RuntimeError("The shipped model's weights do not fit this code; reinstall siamesebert.")
    _apply(part, model)
    model.merge_adapters()
    return model, tokenizer


@torch.no_grad()
def _apply(part: Weights, model: nn.Module) -> None:
    weights = model.state_dict()
    for key, value in part.items():
        name, _, role = key.partition(":")
        if not role:
            weights[name].copy_(value)
        elif role == "steps":
            weight = weights[name]
            steps, step, rows = (
                part[f"{name}:{role}"].to(weight.device) for role in ("steps", "step", "rows")
            )
            if len(rows) == len(weight):
                weight += steps * step
            else:
                weight.index_add_(0, rows, steps * step)


def _is_new(name: str) -> bool:
    return ".adapter_" in name or (name.startswith("head.") and name != "head.lists")
