"""Everything stored is written whole or not at all, and carries a format version."""

import errno
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from modeling_siamesebert.errors import InputError

# A writer's hidden folder holds its lock, the new files and, during a swap, the old ones and a list of both.
_SCRATCH, _LOCK, _NEW, _OLD, _JOURNAL = ".siamesebert-writing-", "lock", "new", "old", "swap.json"
# safetensors, tokenizers, lxml and torch tell of a full disk only in their messages.
_NO_ROOM = {
    code: rf"\[Errno {code}]|\(os error {code}\)|^IO_{name}$|inline_container.*(unexpected pos|write failed)"
    for name in ("ENOSPC", "EDQUOT", "EFBIG")
    for code in [getattr(errno, name)]
}


def locks_mapped_files() -> bool:
    """Windows cannot replace a file while tensors that were loaded from it are still mapped."""
    return sys.platform == "win32"


def check_version(version: object, newest: int, source: str | Path) -> None:
    if version not in range(1, newest + 1):
        raise InputError(
            f"{source} has format_version {version!r}, and this release reads up to {newest}; "
            "upgrade siamesebert"
        )


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. If the block succeeds, that file takes the place of `path`."""
    target = path.resolve()
    with _staging(target.parent, path) as staging:
        draft = staging / target.name
        yield draft
        _settle(draft, target)
        try:
            draft.replace(target)
        except PermissionError as error:
            raise InputError(f"{path}: cannot replace it; close it or choose another") from error


@contextmanager
def staged_folder(folder: Path, outdated: Callable[[Path], Iterable[str]] = lambda _: ()) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its entries replace their namesakes in `folder`.

    Args:
        folder: Made if need be.
        outdated: Given the filled staging folder, names other files to remove, or raises to change nothing.
    """
    if folder.is_file():
        raise InputError(f"{folder} is a file; name a folder")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _staging(folder, folder) as staging:
            yield staging
            _swap(staging.parent, outdated(staging))
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def recover(folder: Path) -> None:
    """Put back what killed writers had moved out of `folder`, and delete their drafts."""
    # A writer makes this folder only once it holds its lock, which the system releases when it dies.
    for staging in folder.glob(f"{_SCRATCH}*/{_NEW}"):
        with suppress(OSError):  # A live writer's, or another user's.
            with FileLock(staging.parent / _LOCK, blocking=False):
                _undo(staging.parent)
            shutil.rmtree(staging.parent)


@contextmanager
def reporting_full_disk(destination: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for code, pattern in _NO_ROOM.items():
            if re.search(pattern, str(error)):
                raise OSError(code, f"no room to write {destination} ({os.strerror(code)})") from error
        raise


@contextmanager
def _staging(folder: Path, destination: Path) -> Iterator[Path]:
    recover(folder)
    try:
        # Inside the destination, so that the moves stay on one file system.
        scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=folder))
    except OSError as error:
        raise InputError(f"{destination}: cannot write there ({error.strerror}); choose another") from error
    try:
        with reporting_full_disk(destination), FileLock(scratch / _LOCK):
            (scratch / _NEW).mkdir()
            try:
                yield scratch / _NEW
            finally:
                _undo(scratch)
    finally:
        if not (scratch / _JOURNAL).exists():
            shutil.rmtree(scratch, ignore_errors=True)


def _settle(draft: Path, target: Path) -> None:
    """Flush a file to disk, and give it the mode of the one that it replaces, or else the umask's."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    # safetensors writes for its owner alone, which would lock out a server that runs as another user.
    with suppress(PermissionError):  # Some file systems have no modes.
        draft.chmod(target.stat().st_mode if target.exists() else draft.parent.stat().st_mode & 0o666)


def _swap(scratch: Path, outdated: Iterable[str]) -> None:
    folder = scratch.parent
    arriving = [entry.name for entry in (scratch / _NEW).iterdir()]
    leaving = [name for name in {*outdated, *arriving} if os.path.lexists(folder / name)]
    for name in leaving:
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder, and in the way; move it, or write elsewhere")
    for name in arriving:
        if (scratch / _NEW / name).is_file():
            _settle(scratch / _NEW / name, folder / name)
    (scratch / _JOURNAL).write_text(json.dumps([leaving, arriving]), encoding="utf-8")
    (scratch / _OLD).mkdir()
    for source, target in _moves(scratch):
        try:
            source.replace(target)
        except PermissionError as error:
            raise InputError(
                f"{folder / source.name}: cannot replace it; close what has it open, or write elsewhere"
            ) from error
    (scratch / _JOURNAL).unlink()


def _moves(scratch: Path) -> list[tuple[Path, Path]]:
    # config.json leaves first and arrives last, so a mix of two models never loads.
    leaving, arriving = (
        sorted((Path(name).name for name in names), key="config.json".__eq__)
        for names in json.loads((scratch / _JOURNAL).read_bytes())
    )
    moves = [(scratch.parent / name, scratch / _OLD / name) for name in reversed(leaving)]
    return moves + [(scratch / _NEW / name, scratch.parent / name) for name in arriving]


def _undo(scratch: Path) -> None:
    """Take back an unfinished swap. This may itself be cut short and run again."""
    if (scratch / _JOURNAL).exists() and (scratch / _OLD).exists():
        for source, target in reversed(_moves(scratch)):
            if os.path.lexists(target) and not os.path.lexists(source):
                target.replace(source)
    (scratch / _JOURNAL).unlink(missing_ok=True)
