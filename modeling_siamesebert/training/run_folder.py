"""A run's folder: it resumes where it stopped, and is not overwritten by accident."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any, Self

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.saving import model_files
from modeling_siamesebert.storage import check_version, staged_file, staged_folder
from modeling_siamesebert.training.corpora import RunData
from modeling_siamesebert.training.recipe import Recipe, Settings

FORMAT_VERSION = 1
_RECORD = "run.json"
_FIRST_STAGE = "first-stage"
# Settings that leave the weights as they are, so a run may resume with others.
_INCIDENTAL = (
    *("output_dir", "overwrite_", "resume_", "keep_checkpoints", "trained_part_", "data_dir", "recipe"),
    *("train_data", "dev_data", "test_data", "push_", "hub_", "log", "report_to", "disable_tqdm"),
    *("save_", "cpu_threads", "threshold"),
)


def fingerprint(settings: Settings, data: RunData) -> str:
    """A hash of all that decides the weights. A setting that a later release adds does not change it."""
    defaults = asdict(Recipe())
    values = {key: value for key, value in asdict(settings.recipe).items() if value != defaults[key]}
    values |= settings.trainer
    deciding = {key: value for key, value in values.items() if not key.startswith(_INCIDENTAL)}
    pairs = [*(corpus.pairs for corpus in data.train + data.dev), *(s.groups for s in data.unscored)]
    return hashlib.sha256(json.dumps([deciding, data.weights, pairs], sort_keys=True).encode()).hexdigest()


class RunFolder:
    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path = path
        self.first_stage = path / _FIRST_STAGE
        self._fingerprint = fingerprint

    @classmethod
    def numbered(cls, name: str, fingerprint: str) -> Self:
        """runs/NAME, or runs/NAME-2 and so on where that holds another run."""
        paths = (Path("runs", name if number == 1 else f"{name}-{number}") for number in count(1))
        folders = (cls(path, fingerprint) for path in paths)
        return next(folder for folder in folders if folder.is_resumable or folder.is_empty)

    @property
    def is_empty(self) -> bool:
        return not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir()))

    @property
    def is_resumable(self) -> bool:
        return self._is_ours and not self._record()["finished"]

    @property
    def is_finished(self) -> bool:
        return self._is_ours and self._record()["finished"]

    def check(self, overwrite: bool) -> None:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file; output_dir must be a folder")
        if self.is_empty or self.is_resumable or (overwrite and self._record()):
            return
        if not (record := self._record()):
            raise InputError(f"{self.path} holds other files; choose a new or empty --output_dir")
        held = "a finished run" if record["finished"] else "an unfinished run"
        held += "" if self._is_ours else " with other settings or data"
        raise InputError(
            f"{self.path} holds {held}; choose another --output_dir, or pass --overwrite_output_dir"
        )

    def start(self, keep: Path | None) -> None:
        """Clear away what cannot be resumed. An earlier model stays until the new one is whole."""
        self.path.mkdir(parents=True, exist_ok=True)
        resumable = self.is_resumable
        for checkpoint in self._checkpoints():
            if checkpoint.resolve() != keep and not (resumable and _is_whole(checkpoint)):
                shutil.rmtree(checkpoint)
        if not resumable:
            shutil.rmtree(self.first_stage, ignore_errors=True)
        self._write({"finished": False})

    def last_checkpoint(self) -> Path | None:
        return max(self._checkpoints(), key=lambda path: int(path.name.partition("-")[2]), default=None)

    def finish(
        self, write_model: Callable[[Path], object], log: dict[str, Any], keep_checkpoints: bool
    ) -> None:
        with staged_folder(self.path, lambda _: model_files(self.path)) as staging:
            write_model(staging)
        self._write({"finished": True, **log})
        if not keep_checkpoints:
            for folder in [*self._checkpoints(), self.first_stage]:
                shutil.rmtree(folder, ignore_errors=True)

    @property
    def _is_ours(self) -> bool:
        return self._record().get("fingerprint") == self._fingerprint

    def _checkpoints(self) -> list[Path]:
        return [path for path in self.path.glob("checkpoint-*") if path.name.partition("-")[2].isdigit()]

    def _record(self) -> dict[str, Any]:
        path = self.path / _RECORD
        record = json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
        check_version(record.get("format_version", 1), FORMAT_VERSION, self.path)
        return record if "fingerprint" in record else {}

    def _write(self, values: dict[str, Any]) -> None:
        record = {"format_version": FORMAT_VERSION, "fingerprint": self._fingerprint, **values}
        with staged_file(self.path / _RECORD) as draft:
            draft.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _is_whole(checkpoint: Path) -> bool:
    """Trainer writes its state last. Each rank writes its own random state, in its own time."""
    try:
        json.loads((checkpoint / "trainer_state.json").read_bytes())
    except (OSError, ValueError):
        return False
    archives = [checkpoint / "optimizer.pt", checkpoint / "scheduler.pt", *checkpoint.glob("rng_state*")]
    return (checkpoint / "model.safetensors").is_file() and all(map(zipfile.is_zipfile, archives))
