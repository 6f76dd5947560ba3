"""From scores to the labels of a calibrated model: a mark on the user's scale, or whether a pair matches."""

from typing import Any, NamedTuple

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
    return MarkLine(*(config.calibration[name] for name in MarkLine._fields))


class MarkLine(NamedTuple):
    """A rising line, kept within the scale."""

    intercept: float
    slope: float
    low: float
    high: float

    def __call__(self, scores: Any) -> np.ndarray:
        return np.clip(self.intercept + self.slope * np.asarray(scores), self.low, self.high)
