"""Loads a saved model, or a shipped one: a pinned backbone plus the trained part in this package."""

from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import TokenizersBackend

from modeling_siamesebert import storage
from modeling_siamesebert.console import quiet
from modeling_siamesebert.errors import InputError, first_line
from modeling_siamesebert.inference import format1
from modeling_siamesebert.inference.assembly import Loaded
from modeling_siamesebert.inference.trained_part import load_trained_part
from modeling_siamesebert.model.configuration_siamesebert import SiameseBertConfig
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification

SHIPPED = ("default", "fast")


class OtherKindOfModel(InputError):
    """What was named is a model, but not one of ours."""


def shipped_name(name: str | Path | None) -> str | None:
    """Which of the package's own models is meant, if any. A user's model folder of that name comes first."""
    if name is None:
        return SHIPPED[0]
    return str(name) if name in SHIPPED and not Path(name, "config.json").exists() else None


def load(name: str | Path | None = None, revision: str | None = None) -> Loaded:
    """Load a folder, a Hub repository or a shipped model, in float32. Runs no unchecked code."""
    if shipped := shipped_name(name):
        if revision is not None:
            raise InputError(f"the {shipped} model has no revisions; name a Hub repository to use one")
        with as_file(files("modeling_siamesebert.inference") / shipped) as folder:
            return load_trained_part(folder)
    assert name is not None
    path = Path(name).expanduser()
    if path.is_dir():
        if not (path / "config.json").is_file():
            storage.recover(path)  # A save may have been killed midway.
        if not (path / "config.json").is_file():
            raise InputError(f"{name} holds no finished model: it has no config.json")
    elif isinstance(name, Path) or str(name).count("/") != 1 or name[0] in "./~" or path.parent.is_dir():
        raise InputError(f"no such model folder: {name}")
    try:
        with quiet():
            return _load_saved(str(path) if path.is_dir() else str(name), revision or "main")
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(f"could not load the model {name}: {first_line(error)}") from error


def _load_saved(name: str, revision: str) -> Loaded:
    stored, _ = SiameseBertConfig.get_config_dict(name, revision=revision)
    if stored.get("model_type") != SiameseBertConfig.model_type:
        raise OtherKindOfModel(
            f"{name} is not a SiameseBERT model; to train one on it, pass it as --backbone"
        )
    is_first_head = stored.get("format_version") == 1 and stored.get("head") == "aligned"
    architecture = format1.model_class(name, revision) if is_first_head else SiameseBertForPairClassification
    loaded: Any = architecture.from_pretrained(
        name,
        revision=revision,
        dtype=torch.float32,
        use_safetensors=True,
        output_loading_info=True,
        disable_mmap=storage.locks_mapped_files() or None,
    )
    model, report = loaded
    if wrong := [*report["missing_keys"], *report["unexpected_keys"]]:
        raise InputError(f"the weights in {name} do not match its config.json, at {min(wrong)}")
    return model, TokenizersBackend.from_pretrained(name, revision=revision)
