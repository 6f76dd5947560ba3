"""Puts an export in a folder: all of it or none, and never over a file that no export wrote."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from modeling_siamesebert.errors import InputError

FORMAT_VERSION = 1
MANIFEST = "export.json"
_WEIGHTS = "model.safetensors"


def read_manifest(path: Path) -> dict[str, str]:
    """The SHA-256 of each file of an export, by name. Empty if `path` is no manifest."""
    try:
        manifest = json.loads(path.read_bytes())
        version, hashes = int(manifest["format_version"]), dict(manifest["sha256"])
    except (FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError):
        return {}
    if version > FORMAT_VERSION:
        raise InputError("the earlier export was written by a later release; upgrade siamesebert")
    return {name: digest for name, digest in hashes.items() if Path(name).name == name}


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds something else. Hidden files, such as a clone's, do not count."""
    if folder.is_file():
        raise InputError(f"{folder} is a file; a model is exported to a folder")
    if any(folder.glob("[!.]*")) and not read_manifest(folder / MANIFEST):
        raise InputError(f"{folder} holds other files, and no earlier export; choose a new or empty folder")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` if the block succeeds."""
    check_folder(folder)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    # Inside the destination, so that the moves stay on one file system.
    staging = Path(tempfile.mkdtemp(prefix=".export-", dir=folder))
    try:
        yield staging
        hashes = {file.name: _digest(file) for file in sorted(staging.iterdir())}
        manifest = {"format_version": FORMAT_VERSION, "sha256": hashes}
        (staging / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        _swap(staging, folder, _replaceable(folder, hashes))
    finally:
        shutil.rmtree(staging)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _replaceable(folder: Path, new: dict[str, str]) -> list[str]:
    """The files that make way: those of the earlier export, as it wrote them."""
    old = read_manifest(folder / MANIFEST)
    if (folder / "run.json").exists() and old.get(_WEIGHTS) != new.get(_WEIGHTS):
        raise InputError(
            f"{folder} holds the model of a training run; to export that one, pass it as --model "
            "and name a new folder"
        )
    names = [MANIFEST] if old else []
    for name in sorted(old.keys() | new.keys()):
        path = folder / name
        if path.is_file() and _digest(path) in (old.get(name), new.get(name)):
            names.append(name)
        elif name in new and path.exists():
            raise InputError(f"{path} is not as an export left it; move it away, or choose another folder")
    return names


def _swap(staging: Path, folder: Path, old: list[str]) -> None:
    previous = Path(tempfile.mkdtemp(prefix=".previous-", dir=folder))
    # config.json leaves first and arrives last, so a mix of two models never loads.
    leaving = sorted(old, key=lambda name: name != "config.json")
    arriving = sorted((file.name for file in staging.iterdir()), key=lambda name: name == "config.json")
    moves = [(folder / name, previous / name) for name in leaving]
    moves += [(staging / name, folder / name) for name in arriving]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        with suppress(OSError):
            previous.rmdir()
        raise
    shutil.rmtree(previous)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
