"""Where an export may go: never over a file that no export wrote."""

from pathlib import Path

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.manifest import MANIFEST, differing_files, digest, exported_files, read_manifest
from modeling_siamesebert.storage import recover

_WEIGHTS = "model.safetensors"


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds something else. Hidden files, such as a clone's, do not count."""
    if folder.is_file():
        raise InputError(f"{folder} is a file; a model is exported to a folder")
    recover(folder)
    if any(folder.glob("[!.]*")) and not read_manifest(folder / MANIFEST):
        raise InputError(f"{folder} holds other files, and no earlier export; choose a new or empty folder")


def check_empty(folder: Path, what: str) -> None:
    """For what has subfolders, which no later write replaces."""
    recover(folder)
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} is in use; {what} is written to a new or empty folder")


def earlier_export(folder: Path, staging: Path) -> set[str]:
    """The files that make way for `staging`: those of the earlier export, as it wrote them."""
    if (folder / "run.json").exists() and digest(folder / _WEIGHTS) != digest(staging / _WEIGHTS):
        raise InputError(
            f"{folder} holds the model of a training run; to export that one, pass it as --model "
            "and name a new folder"
        )
    exported = exported_files(folder)
    if changed := differing_files(staging, folder, exported):
        raise InputError(
            f"{folder / changed[0]} is not as an export left it; move it away, or choose another folder"
        )
    return exported
