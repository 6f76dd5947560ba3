"""A saved index: one safetensors file, with its texts and rows inside as JSON."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from modeling_siamesebert import storage
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.signature import Signature, is_close
from modeling_siamesebert.search.neighbours import Neighbours
from modeling_siamesebert.search.row_values import decode, encode_rows
from modeling_siamesebert.search.store import TextStore
from modeling_siamesebert.storage import check_version, staged_file

FORMAT_VERSION = 2
_FORMAT = "siamesebert-index"
# What follows the two low bytes of the header's length, which is a multiple of 8 and under 2,048.
_OPENING = bytes(6) + b'{"__metadata__":{"format'
_NAMED_WITHIN = 80
# Format 1 does not say that the default model made an index, so this is that model's signature.
_FIRST_DEFAULT = Path(__file__).with_name("first_default.npy")


def is_index(path: str | Path) -> bool:
    """By its first bytes, so that an index that is damaged or cut short is still told from a table."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(256)
    if 0 < len(start) < _NAMED_WITHIN:
        return start[0] % 8 == 0 and start[1:2] < b"\x08" and _OPENING.startswith(start[2:][: len(_OPENING)])
    return start[8:9] == b"{" and f'"{_FORMAT}"'.encode() in start


def check_index_destination(path: Path) -> None:
    # One byte may as well be a letter of the user's.
    if path.exists() and not (is_index(path) and path.stat().st_size > 1):
        raise InputError(f"{path} exists and is not an index; choose another name")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}; create it first")


def write_index(
    path: Path, signature: Signature, store: TextStore, neighbours: Neighbours, contents: dict[str, Any]
) -> None:
    check_index_destination(path)
    text = json.dumps(contents | {"rows": encode_rows(contents["rows"])})
    tensors = store.tensors() | {
        "graph": torch.from_numpy(neighbours.to_array()),
        "contents": torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8),
        "model": signature.weights,
        "buffers": signature.buffers,
    }
    with staged_file(path) as draft:
        save_file(tensors, draft, {"format": _FORMAT, "format_version": str(FORMAT_VERSION)})


def read_index(path: Path, model: SiameseBert) -> tuple[dict[str, Any], tuple[TextStore, Neighbours] | None]:
    """The contents and their encoding, which is `None` if another release's shipped model made it."""
    if not is_index(path):
        raise InputError(f"{path} is not a saved index" if path.exists() else f"{path}: no such file")
    ours = model.signature()
    try:
        with safe_open(path, "pt") as file:
            check_version(version := int(file.metadata()["format_version"]), FORMAT_VERSION, path)
            weights = file.get_tensor("model")
            contents = json.loads(file.get_tensor("contents").numpy().tobytes())
            if version == 1:
                is_default = is_close(weights, torch.from_numpy(np.load(_FIRST_DEFAULT)).double())
                contents["shipped_as"] = "default" if is_default else None
            else:
                contents["rows"] = decode(contents["rows"])
            if ours.matches(Signature(weights, file.get_tensor("buffers") if version > 1 else ours.buffers)):
                tensors = (file.get_tensor(field.name) for field in fields(TextStore))
                store = TextStore(*(map(torch.clone, tensors) if storage.locks_mapped_files() else tensors))
                return contents, (store, Neighbours(store.pooled.shape[1], file.get_tensor("graph").numpy()))
            if contents["shipped_as"] and contents["shipped_as"] == model.shipped_as():
                return contents, None
    except InputError:
        raise
    except (SafetensorError, RuntimeError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged; index the corpus again") from error
    maker = f"model ({contents['shipped_as']})" if contents["shipped_as"] else "model"
    raise InputError(f"{path} was made by a different {maker} or word lists; use those, or index it again")
