"""Saves a model to a folder, in place of nothing but its own earlier self unless told to overwrite."""

import json
import logging
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from transformers import PreTrainedModel, TokenizersBackend
from transformers.dynamic_module_utils import get_relative_imports

from modeling_siamesebert.console import quiet
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.manifest import MANIFEST, differing_files, digest, exported_files, write_manifest
from modeling_siamesebert.model.configuration_siamesebert import TOKENIZER_CLASS
from modeling_siamesebert.storage import staged_folder

logger = logging.getLogger(__name__)

_CONFIG, _WEIGHTS, _CARD = "config.json", "model.safetensors", "README.md"
# What makes two models the same. tokenizer_config.json also notes how its tokenizer was loaded.
_CORE = {_CONFIG, _WEIGHTS, "tokenizer.json"}
# Left beside a new model, these would be loaded with it or in its place.
_PARTS = (
    *_CORE,
    *("model.onnx", "model_int8.onnx", "onnx_scorer.py", "reading.json"),
    *("model-*-of-*.safetensors", "model.safetensors.index.json"),
    *("pytorch_model.bin", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
)
_ENDPOINT = {"handler.py", "requirements.txt"}


def save(model: PreTrainedModel, tokenizer: TokenizersBackend, folder: Path, overwrite: bool) -> None:
    with staged_folder(folder, partial(_make_way, model, folder, overwrite)) as staging:
        write_model(model, tokenizer, staging)
    remember_folder(model, folder)


def write_model(model: PreTrainedModel, tokenizer: TokenizersBackend, staging: Path) -> None:
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.no_truncation()
    with quiet():
        model.save_pretrained(staging)
        tokenizer.save_pretrained(staging)
    path = staging / "tokenizer_config.json"
    settings = json.loads(path.read_bytes()) | {"tokenizer_class": TOKENIZER_CLASS}
    path.write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def remember_folder(model: PreTrainedModel, folder: Path) -> None:
    """Note that `folder` holds this model, until something else writes weights there."""
    _own_folders(model)[folder.resolve()] = _stamp(folder)


def remember_origin(model: PreTrainedModel) -> None:
    if model.name_or_path and Path(model.name_or_path).is_dir() and not _own_folders(model):
        remember_folder(model, Path(model.name_or_path))


def model_files(folder: Path) -> set[str]:
    """The files that belong to the model in `folder`, whichever release or library wrote it."""
    names = exported_files(folder)
    # Any other config.json is the user's, and what lies beside it is no model's.
    with suppress(OSError, ValueError, KeyError, TypeError):
        config = json.loads((folder / _CONFIG).read_bytes())
        if config["model_type"]:
            names |= {file.name for pattern in _PARTS for file in folder.glob(pattern)}
            pipelines = (entry["impl"] for entry in config.get("custom_pipelines", {}).values())
            classes = [*config.get("auto_map", {}).values(), *pipelines]
            modules = [str(name).partition(".")[0] for name in classes]
            while modules:
                code = folder / f"{modules.pop()}.py"
                if code.is_file() and code.parent == folder and code.name not in names:
                    names.add(code.name)
                    modules += get_relative_imports(code)
    return names


def _make_way(model: PreTrainedModel, folder: Path, overwrite: bool, staging: Path) -> set[str]:
    """The files to remove for the model in `staging`. It refuses if that would lose something."""
    changed, old = set(differing_files(staging, folder, set())), model_files(folder)
    is_same = _WEIGHTS in old and not changed & _CORE
    is_own = is_same or _own_folders(model).get(folder.resolve()) == _stamp(folder)
    if (lost := changed - old if is_own else changed) and not overwrite:
        held = "another model" if _WEIGHTS in lost else f"a {min(lost)} that is not this model's"
        raise InputError(f"{folder} holds {held}; choose another folder, or pass overwrite=True")

    written, exported = {file.name for file in staging.iterdir()}, exported_files(folder)
    # Without `overwrite`, nothing goes that an export could not write again.
    stale = {name for name in old - written if overwrite or name in exported or name.endswith(".py")}
    if is_own:
        stale = {name for name in stale - _ENDPOINT if name.endswith(".py") or not is_same}
    # Weights that no export wrote stay off the list, so that none replaces them.
    if listed := exported - stale - {MANIFEST} - (set() if is_same else written):
        places = {name: (staging if name in written else folder) / name for name in sorted(listed)}
        write_manifest(staging, {name: digest(path) for name, path in places.items()})
    if dropped := ", ".join(sorted(name for name in stale if name.endswith((".md", ".onnx")))):
        logger.warning("%s: removing the earlier model's %s; export writes new ones", folder, dropped)
    if _CONFIG in old and not is_own and _CARD not in old:
        stale |= _set_card_aside(folder, staging)
    return stale


def _set_card_aside(folder: Path, staging: Path) -> set[str]:
    """A card that no export wrote is someone's own work, but describes the model that is being replaced."""
    if not (folder / _CARD).is_file() or not (card := (folder / _CARD).read_bytes()).startswith(b"---"):
        return set()
    names = (f"README.replaced-{number}.md" for number in count(1))
    spare = next(name for name in names if not (folder / name).exists())
    (staging / spare).write_bytes(card)
    logger.warning("%s: the earlier model's card is now %s", folder, spare)
    return {_CARD}


def _own_folders(model: PreTrainedModel) -> dict[Path, object]:
    # On the network itself, which outlives the wrappers that `from_model` puts round it.
    return vars(model).setdefault("_own_folders", {})


def _stamp(folder: Path) -> object:
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob(_WEIGHTS))]
