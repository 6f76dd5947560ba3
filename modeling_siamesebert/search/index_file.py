"""A saved index: one safetensors file, with its texts and rows inside as JSON."""

import json
import os
import tempfile
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.search.neighbours import Neighbours
from modeling_siamesebert.search.store import TextStore

FORMAT_VERSION = 1
_FORMAT = "siamesebert-index"
_SAMPLES = 64
_PROBE = "ذَهَبَ ٱلطالب ٥ کیف"


def is_index(path: str | Path) -> bool:
    """By its first bytes, so that a damaged index is still told from a table."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(256)
    return start[8:9] == b"{" and f'"{_FORMAT}"'.encode() in start


def check_index_destination(path: Path) -> None:
    if path.exists() and not is_index(path):
        raise InputError(f"{path} exists and is not an index; choose another name")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}; create it first")


def write_index(
    path: Path, model: SiameseBert, store: TextStore, neighbours: Neighbours, contents: Any
) -> None:
    check_index_destination(path)
    tensors = {field.name: getattr(store, field.name) for field in fields(store)} | {
        "graph": torch.from_numpy(neighbours.to_array()),
        "contents": torch.frombuffer(
            bytearray(json.dumps(contents, default=str).encode()), dtype=torch.uint8
        ),
        "model": _signature(model),
    }
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=path.parent) as scratch:
        partial = Path(scratch, "index")
        save_file(tensors, partial, {"format": _FORMAT, "format_version": str(FORMAT_VERSION)})
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)


def read_index(path: Path, model: SiameseBert) -> tuple[TextStore, Neighbours, Any]:
    if not is_index(path):
        raise InputError(f"{path} is not a saved index" if path.exists() else f"{path}: no such file")
    try:
        with safe_open(path, "pt") as file:
            if (version := int(file.metadata()["format_version"])) > FORMAT_VERSION:
                raise InputError(f"{path} is in index format {version}; upgrade siamesebert to open it")
            saved, ours = file.get_tensor("model"), _signature(model)
            if saved.shape != ours.shape or not torch.allclose(saved, ours, rtol=0, atol=1e-6):
                raise InputError(
                    f"{path} was made by a different model; use that model, or index the corpus again"
                )
            store = TextStore(*(file.get_tensor(field.name) for field in fields(TextStore)))
            neighbours = Neighbours(store.pooled.shape[1], file.get_tensor("graph").numpy())
            return store, neighbours, json.loads(file.get_tensor("contents").numpy().tobytes())
    except (SafetensorError, RuntimeError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged; index the corpus again") from error


def _signature(model: SiameseBert) -> Tensor:
    """A sample of every weight. A hash would tell apart two machines' roundings of the same model."""
    weights = [value.detach().flatten() for _, value in sorted(model.model.named_parameters())]
    samples = [values[:: len(values) // _SAMPLES + 1].cpu().double() for values in weights]
    (tokens,) = model.reader.read([_PROBE], str)
    return torch.cat([*samples, torch.tensor([*tokens, model.config.window], dtype=torch.float64)])
