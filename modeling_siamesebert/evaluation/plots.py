"""Plots of scores against gold labels. They use no pyplot, so they need no screen."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats
from sklearn.metrics import ConfusionMatrixDisplay


def scatter(scores: np.ndarray, gold: np.ndarray) -> Figure:
    figure, axes = _score_axes("Gold score", "Predicted score")
    axes.scatter(gold, scores, s=12, alpha=0.5, linewidths=0)
    return figure


def calibration(scores: np.ndarray, gold: np.ndarray) -> Figure:
    """The mean gold score in each tenth of the predictions, with twice its standard error."""
    figure, axes = _score_axes("Mean predicted score", "Mean gold score")
    bins = np.array_split(np.argsort(scores), min(max(len(scores) // 5, 1), 10))
    axes.errorbar(
        [scores[members].mean() for members in bins],
        [gold[members].mean() for members in bins],
        [2 * stats.sem(gold[members]) if len(members) > 1 else 0 for members in bins],
        fmt="o-",
        capsize=3,
    )
    return figure


def confusion(scores: np.ndarray, gold: np.ndarray, threshold: float | None) -> Figure:
    """Duplicate or not, given a threshold; otherwise scores rounded to the six levels."""
    figure, axes = _axes()
    if threshold is None:
        actual, predicted, names = np.floor(gold + 0.5), np.floor(scores + 0.5), list("012345")
    else:
        actual, predicted, names = gold > 0, scores >= threshold, ["different", "duplicate"]
    ConfusionMatrixDisplay.from_predictions(
        actual.astype(int),
        predicted.astype(int),
        labels=range(len(names)),
        display_labels=names,
        ax=axes,
        cmap="Blues",
        colorbar=False,
    )
    axes.set(xlabel="Predicted", ylabel="Gold")
    return figure


def _axes() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.5, 4.5), dpi=120, layout="constrained")
    return figure, figure.subplots()


def _score_axes(horizontal: str, vertical: str) -> tuple[Figure, Axes]:
    figure, axes = _axes()
    axes.plot([0, 5], [0, 5], color="grey", linestyle="--", linewidth=1)
    axes.set(xlabel=horizontal, ylabel=vertical, xlim=(-0.15, 5.15), ylim=(-0.15, 5.15), aspect="equal")
    return figure, axes
