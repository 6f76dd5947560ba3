"""An export's list of its files, by which a later write knows what it may replace."""

import hashlib
import json
from pathlib import Path

from modeling_siamesebert.storage import check_version

FORMAT_VERSION = 1
MANIFEST = "export.json"


def read_manifest(path: Path) -> dict[str, str]:
    """The SHA-256 of each file of an export, by name. Empty if `path` is no manifest."""
    try:
        manifest = json.loads(path.read_bytes())
        version, hashes = int(manifest["format_version"]), dict(manifest["sha256"])
    except (FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError):
        return {}
    check_version(version, FORMAT_VERSION, "the earlier export")
    return {name: value for name, value in hashes.items() if Path(name).name == name}


def write_manifest(folder: Path, hashes: dict[str, str | None]) -> None:
    manifest = {"format_version": FORMAT_VERSION, "sha256": hashes}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def exported_files(folder: Path) -> set[str]:
    """The files that are still as an export left them, its manifest included."""
    hashes = read_manifest(folder / MANIFEST)
    return (
        {name for name in hashes if digest(folder / name) == hashes[name]} | {MANIFEST} if hashes else set()
    )


def differing_files(staging: Path, folder: Path, besides: set[str]) -> list[str]:
    """The files of `folder`, other than `besides`, whose contents would be lost to those of `staging`."""
    names = sorted({file.name for file in staging.iterdir()} - besides)
    return [
        name for name in names if (folder / name).exists() and digest(folder / name) != digest(staging / name)
    ]


def digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
