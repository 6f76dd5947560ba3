"""From scores to the labels of a calibrated model: a mark on the user's scale, or whether a pair matches."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from modeling_siamesebert.errors import InputError

MARK, MATCH = "mark", "match"


def label_name(config: Any) -> str | None:
    """What the model was calibrated to give, if anything."""
    calibration = getattr(config, "calibration", None)  # Format 1 has it only once it is calibrated.
    return calibration["label"] if calibration else None


def labels(config: Any, score: float) -> dict[str, Any]:
    """The label by its name, to show beside the score. Empty unless the model is calibrated."""
    if (name := label_name(config)) == MARK:
        return {MARK: round(float(marks(config)(score)), 3)}
    return {MATCH: bool(score >= config.threshold)} if name else {}


def marks(config: Any) -> "MarkLine":
    if label_name(config) != MARK:
        raise InputError("this model gives no marks; calibrate it on marked pairs first")
    return MarkLine(*(config.calibration[field.name] for field in fields(MarkLine)))


@dataclass(frozen=True)
class MarkLine:
    """A rising line, kept within the scale."""

    intercept: float
    slope: float
    low: float
    high: float

    def __call__(self, scores: Any) -> np.ndarray:
        return np.clip(self.intercept + self.slope * np.asarray(scores), self.low, self.high)
