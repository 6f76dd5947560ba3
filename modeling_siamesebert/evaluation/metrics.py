"""Agreement between scores and gold labels, with bootstrap intervals."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 2000
CONFIDENCE = 0.95

# Takes scores and gold, and works along the last axis, so that all resamples go in one call.
Statistic = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Estimate(NamedTuple):
    """A value and its 95% interval. NaN is undefined, as is the correlation of a constant."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "undefined"
        return f"{self.value:.3f}" + ("" if np.isnan(self.low) else f" [{self.low:.3f}, {self.high:.3f}]")

    def to_dict(self) -> dict[str, float | None]:
        return {key: for_json(value) for key, value in self._asdict().items()}


def for_json(value: float) -> float | None:
    """Rounded, and `None` where undefined."""
    return None if np.isnan(value) else round(float(value), 6)


def pearson(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    if scores.shape[-1] < 2:
        return np.full(scores.shape[:-1], np.nan)
    with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
        return stats.pearsonr(scores, gold, axis=-1).statistic


def spearman(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    return pearson(stats.rankdata(scores, axis=-1), stats.rankdata(gold, axis=-1))


def mse(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    return ((scores - gold) ** 2).mean(-1)


def rmse(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    return np.sqrt(mse(scores, gold))


def roc_auc(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """By the rank-sum identity, which unlike scikit-learn's takes many resamples at once."""
    positive = gold > 0
    positives, negatives = positive.sum(-1), (~positive).sum(-1)
    rank_sum = (stats.rankdata(scores, axis=-1) * positive).sum(-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (rank_sum - positives * (positives + 1) / 2) / (positives * negatives)


def f1_at(threshold: float) -> Statistic:
    def f1(scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
        predicted, positive = scores >= threshold, gold > 0
        with np.errstate(invalid="ignore"):
            return 2 * (predicted & positive).sum(-1) / (predicted.sum(-1) + positive.sum(-1))

    return f1


def statistics_for(binary: bool, threshold: float | None = None) -> dict[str, Statistic]:
    if not binary:
        return {"pearson": pearson, "spearman": spearman, "mse": mse}
    return {"roc_auc": roc_auc} | ({} if threshold is None else {"f1": f1_at(threshold)})


def best_threshold(scores: ArrayLike, gold: ArrayLike) -> float:
    """The threshold with the highest F1, half way between two neighbouring scores."""
    from sklearn.metrics import precision_recall_curve

    precision, recall, thresholds = precision_recall_curve(np.asarray(gold) > 0, scores)
    best = int((precision * recall / np.maximum(precision + recall, 1e-12))[:-1].argmax())
    return float(thresholds[max(best - 1, 0) : best + 1].mean())


def estimate(statistic: Statistic, scores: ArrayLike, gold: ArrayLike) -> Estimate:
    """A statistic with its percentile bootstrap interval over pairs.

    Example:
        >>> print(estimate(spearman, model.predict(corpus.texts), corpus.scores))
    """
    return _bootstrap(statistic, scores, gold)


def difference(statistic: Statistic, ours: ArrayLike, theirs: ArrayLike, gold: ArrayLike) -> Estimate:
    """Our statistic minus theirs, resampling the same pairs for both."""
    return _bootstrap(lambda a, b, labels: statistic(a, labels) - statistic(b, labels), ours, theirs, gold)


def _bootstrap(statistic: Callable[..., np.ndarray], *columns: ArrayLike) -> Estimate:
    arrays = [np.asarray(column, dtype=np.float64) for column in columns]
    value = float(statistic(*arrays))
    if np.isnan(value) or len(arrays[0]) < 2:
        return Estimate(value, np.nan, np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        resampled = stats.bootstrap(
            arrays,
            lambda *samples, axis: statistic(*samples),
            paired=True,
            vectorized=True,
            n_resamples=RESAMPLES,
            batch=max(1_000_000 // len(arrays[0]), 1),
            method="percentile",
            rng=np.random.default_rng(0),
        ).bootstrap_distribution
    # A resample of a few pairs can be constant, which leaves its correlation undefined.
    low, high = np.nanquantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(value, float(low), float(high))
