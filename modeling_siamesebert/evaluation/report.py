"""A model's results on one corpus: as text, as JSON and as a folder of files."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from modeling_siamesebert.data.corpora.catalogue import public_name
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.data.writing import check_destination, write_rows
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.evaluation.baseline import Baseline, Contrast, contrast
from modeling_siamesebert.evaluation.metrics import Estimate, estimate, rmse, statistics_for
from modeling_siamesebert.inference.labels import MARK, label_name, marks
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.storage import staged_folder

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
METRIC_NAMES = {"pearson": "Pearson", "spearman": "Spearman", "mse": "MSE", "roc_auc": "ROC-AUC", "f1": "F1"}
METRIC_NAMES["mark_rmse"] = "Mark RMSE"
_PREDICTIONS = "predictions.csv"


@dataclass(frozen=True)
class Evaluation:
    corpus: Corpus
    scores: np.ndarray
    metrics: dict[str, Estimate]
    threshold: float | None = None
    baseline: Contrast | None = None

    def __str__(self) -> str:
        lines = [f"{self.corpus.name}: {len(self.corpus):,} pairs, with 95% bootstrap intervals"]
        if self.baseline:
            lines += [f"The baseline is {self.baseline.name}.", _line("", "model", "baseline", "difference")]
        compared = self.baseline.metrics if self.baseline else {}
        lines += [
            _line(METRIC_NAMES[name], value, *compared.get(name, ())) for name, value in self.metrics.items()
        ]
        if self.threshold is not None:
            thresholds = self.threshold, self.baseline and self.baseline.threshold
            lines.append(_line("Threshold", *(f"{value:.3f}" for value in thresholds if value is not None)))
        elif self.corpus.binary:
            lines.append(_line("F1", "needs a threshold: pass --threshold, or calibrate on binary labels"))
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, and safe to publish: it names no file of the user's. Undefined is `None`."""
        return {
            "format_version": FORMAT_VERSION,
            "dataset": public_name(self.corpus.name),
            "pairs": len(self.corpus),
            "threshold": self.threshold,
            "metrics": {name: value.to_dict() for name, value in self.metrics.items()},
        } | ({"baseline": self.baseline.to_dict()} if self.baseline else {})

    def save(self, folder: Path) -> None:
        """Write results.json, predictions.csv, scatter.png, calibration.png and confusion.png."""
        from modeling_siamesebert.evaluation import plots

        prepare_folder(folder, self.corpus.name)
        rows = (
            [*pair, round(float(score), 4)]
            for pair, score in zip(self.corpus.pairs, self.scores, strict=True)
        )
        gold = np.array(self.corpus.scores)
        with staged_folder(folder) as staging:
            write_rows(staging / _PREDICTIONS, ["sentence1", "sentence2", "score", "similarity"], rows)
            (staging / "results.json").write_text(
                json.dumps(self.to_dict(), indent=2) + "\n", encoding="utf-8"
            )
            plots.scatter(self.scores, gold).savefig(staging / "scatter.png")
            plots.calibration(self.scores, gold).savefig(staging / "calibration.png")
            plots.confusion(self.scores, gold, self.threshold).savefig(staging / "confusion.png")


def _line(name: str, *figures: object) -> str:
    return (f"{name:<10}" + "".join(f"{figure!s:<25}" for figure in figures)).rstrip()


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        shown = (f"{cell:.3f}" if isinstance(cell, float | np.floating) else str(cell) for cell in cells)
        return f"| {' | '.join(shown)} |"

    return "\n".join(map(line, [header, ["---"] * len(header), *rows]))


def prepare_folder(folder: Path, source: str) -> None:
    """Make the folder for `Evaluation.save`, refusing one where it would replace the evaluated file."""
    if folder.is_file() or (folder.suffix in (".csv", ".json", ".xlsx") and not folder.exists()):
        raise InputError(f"{folder} names a file; the results go into a folder")
    folder.mkdir(parents=True, exist_ok=True)
    check_destination(folder / _PREDICTIONS, [source])


def evaluate_model(
    model: SiameseBert, corpus: Corpus, threshold: float | None = None, baseline: Baseline | None = None
) -> Evaluation:
    """Score a labelled corpus. F1 uses the model's own threshold unless one is given.

    Example:
        >>> print(evaluate_model(SiameseBert(), load_corpus("sts17-ar-ar")))
    """
    if threshold is None:
        threshold = model.config.threshold
    threshold = threshold if corpus.binary else None
    scores = model.predict(corpus.texts)
    statistics = statistics_for(corpus.binary, threshold)
    metrics = {name: estimate(statistic, scores, corpus.scores) for name, statistic in statistics.items()}
    if label_name(model.config) == MARK and not corpus.binary:
        line = marks(model.config)
        if corpus.scale == (line.low, line.high):
            metrics["mark_rmse"] = estimate(rmse, line(scores), corpus.labels)
        else:
            logger.warning(
                "The model marks from %g to %g and this data does not, so its marks are not judged",
                line.low,
                line.high,
            )
    compared = contrast(baseline, corpus, scores, threshold) if baseline else None
    return Evaluation(corpus, scores, metrics, threshold, compared)
