"""A finished cell's stored predictions, and the figures that each reading gets from them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.evaluation.metrics import Estimate, estimate, mse, pearson
from modeling_siamesebert.storage import check_version
from modeling_siamesebert.training.paper.grid import Cell, Reading

FORMAT_VERSION = 1
PREDICTIONS = "predictions.json"
CORPUS_PARTS = ("train", "dev", "within")


class Figures(NamedTuple):
    epoch: float
    pearson: Estimate
    mse: Estimate


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    record: dict[str, Any]

    @classmethod
    def read(cls, cell: Cell, output: Path) -> Self | None:
        """`None` for a cell that has not been run to its end."""
        path = output / cell.name / PREDICTIONS
        if not path.is_file():
            return None
        try:
            record = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path} is damaged; delete its folder to run the cell again") from error
        check_version(record["format_version"], FORMAT_VERSION, path)
        return cls(cell, record)

    @property
    def epochs(self) -> list[float]:
        return [entry["epoch"] for entry in self.record["epochs"]]

    @property
    def losses(self) -> list[float | None]:
        return [entry.get("loss") for entry in self.record["epochs"]]

    @property
    def training_fit(self) -> float:
        """Pearson on the training pairs after the last epoch."""
        return float(pearson(np.array(self.record["training_fit"]["expected"]), self.gold("train")))

    @property
    def corpus_gold(self) -> np.ndarray:
        return np.concatenate([self.gold(part) for part in CORPUS_PARTS])

    def gold(self, part: str, kind: str = "continuous") -> np.ndarray:
        """Discretised, a score becomes the mean training score of its class, as the predictions are."""
        scores, levels = np.array(self.record["gold"][part]), self.record["levels"]
        if kind == "continuous":
            return scores
        return np.array(levels["values"])[np.searchsorted(levels["edges"], scores)]

    def curve(self, part: str, prediction: str = "expected", gold: str = "continuous") -> np.ndarray:
        """Pearson after each epoch."""
        return pearson(self._predictions(part, prediction), self.gold(part, gold)[None])

    def figures(self, reading: Reading) -> Figures | None:
        """`None` where the model was trained on the pairs."""
        if reading.pairs not in self.record["epochs"][0]["predictions"]:
            return None
        chosen = self._choose(reading) if len(self.epochs) > 1 else 0
        scores = self._predictions(reading.pairs, reading.prediction)[chosen]
        gold = self.gold(reading.pairs, reading.gold)
        return Figures(self.epochs[chosen], estimate(pearson, scores, gold), estimate(mse, scores, gold))

    def _choose(self, reading: Reading) -> int:
        """The epoch with the highest Pearson. Undefined is the worst, and the lower MSE breaks a tie."""
        part = "dev" if reading.checkpoint == "dev" else reading.pairs
        correlations = np.nan_to_num(self.curve(part, reading.prediction, reading.gold), nan=-np.inf)
        errors = mse(self._predictions(part, reading.prediction), self.gold(part, reading.gold))
        return int(np.lexsort((errors, -correlations))[0])

    def _predictions(self, part: str, prediction: str) -> np.ndarray:
        return np.array([entry["predictions"][part][prediction] for entry in self.record["epochs"]])
