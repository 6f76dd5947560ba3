"""Fits a model's scores to the user's own labels, and leaves its weights alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, astuple, dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from modeling_siamesebert.data.corpora.splitting import linked_groups
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.data.reading.labels import to_scores
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.evaluation.metrics import Estimate, best_threshold, estimate, f1_at, rmse, roc_auc
from modeling_siamesebert.inference.labels import MARK, MATCH, MarkLine, marks
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import as_list

FEWEST_PAIRS, _FEWEST_OF_A_LABEL = 20, 5
_FOLDS = 5

Folds = list[tuple[np.ndarray, np.ndarray]]  # For each: the pairs to fit to, and those to predict.
Predict = Callable[[np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray], Predict]


@dataclass(frozen=True)
class Calibration:
    """What `calibrate` learned, and how well that does on pairs that it did not see.

    Attributes:
        rule: The threshold or the line, in words.
        measure: `F1`, or `RMSE` in the user's own marks.
        after: That measure, cross-validated.
        before: The same without calibration, if the model had a threshold or the labels are marks.
        guess: The same without a model: calling every pair a match, or giving each the mean mark.
        pairs: How many pairs there were.
        folds_share_texts: Whether the pairs were too closely linked to be kept apart by their texts.
    """

    rule: str
    measure: str
    after: Estimate
    before: Estimate | None
    guess: Estimate
    pairs: int
    folds_share_texts: bool

    def __str__(self) -> str:
        folds = (
            "that share texts, so new texts may do worse" if self.folds_share_texts else "that share no text"
        )
        guess = "matching all" if self.measure == "F1" else "the mean mark"
        figures = {"calibrated": self.after, "as it was": self.before, guess: self.guess}
        return "\n".join(
            [
                self.rule,
                f"{self.measure} ({'higher' if self.measure == 'F1' else 'lower'} is better) "
                f"on {self.pairs:,} pairs, cross-validated in {_FOLDS} folds {folds}:",
                *(f"{name:<15}{figure}" for name, figure in figures.items() if figure),
            ]
        )


def calibrate(
    model: SiameseBert, labelled: Corpus | Iterable[Sequence[Any]], scale: str | None = None
) -> Calibration:
    """Give `model` a threshold if the labels are binary, and otherwise a line from its scores to the marks.

    Args:
        model: It is changed in place. Save it to keep the calibration.
        labelled: Rows of two texts and a label, as a list or a DataFrame; or what `read_corpus` returns.
            Fifty are enough.
        scale: The range of the rows' marks, such as `"0-20"`.

    Example:
        >>> print(calibrate(model, [(reference, answer, 15), ...], scale="0-20"))
        >>> model.predict_marks([(reference, answer)])
    """
    corpus = labelled if isinstance(labelled, Corpus) else _as_corpus(labelled, scale)
    check_labels(corpus)
    scores, gold = model.predict(corpus.texts).astype(float), np.array(corpus.labels)
    if not (roc_auc(scores, gold) > 0.5 if corpus.binary else fit_line(scores, gold, corpus.scale).slope > 0):
        raise InputError(
            f"{corpus.name}: the labels do not rise with the scores; check that a higher label means closer"
        )
    config, (folds, share_texts) = model.config, folds_of(corpus)
    held_out = partial(cross_validated, folds, scores, gold)
    if corpus.binary:
        f1 = f1_at(0.5)
        before = None if config.threshold is None else estimate(f1, scores >= config.threshold, gold)
        after = estimate(f1, held_out(lambda x, y: partial(np.less_equal, best_threshold(x, y))), gold)
        guess = estimate(f1, np.ones_like(gold), gold)
        config.threshold = best_threshold(scores, gold)
        config.calibration = {"label": MATCH, "pairs": len(corpus)}
        rule = f"A pair matches from a score of {config.threshold:.3f}."
    else:
        before = estimate(rmse, np.interp(scores, (0, 5), corpus.scale), gold)
        after = estimate(rmse, held_out(partial(fit_line, scale=corpus.scale)), gold)
        guess = estimate(rmse, held_out(lambda _, y: partial(np.full_like, fill_value=y.mean())), gold)
        config.calibration = {
            "label": MARK,
            "pairs": len(corpus),
            **asdict(fit_line(scores, gold, corpus.scale)),
        }
        rule = "mark = {:.3f} + {:.3f} × score, kept between {:g} and {:g}.".format(*astuple(marks(config)))
    return Calibration(
        rule, "F1" if corpus.binary else "RMSE", after, before, guess, len(corpus), share_texts
    )


def _as_corpus(labelled: Iterable[Sequence[Any]], scale: str | None) -> Corpus:
    name, expected = "labelled", "rows of two texts and a label"
    rows = [as_list(row, name, expected) for row in as_list(labelled, name, expected)]
    if {len(row) for row in rows} != {3}:
        raise InputError(f"{name} must be {expected}")
    scores, ends = to_scores(name, [(number, row[2]) for number, row in enumerate(rows, 1)], scale)
    return Corpus.of(name, [row[:2] for row in rows], scores, ends)


def check_labels(corpus: Corpus) -> None:
    if len(corpus) < FEWEST_PAIRS:
        raise InputError(f"{corpus.name} has {len(corpus)} pairs; calibration needs {FEWEST_PAIRS} or more")
    _, counts = np.unique(corpus.scores, return_counts=True)
    if len(counts) < 2:
        raise InputError(f"{corpus.name}: all pairs have the same label, so there is nothing to learn")
    if corpus.binary and counts.min() < _FEWEST_OF_A_LABEL:
        raise InputError(f"{corpus.name}: calibration needs {_FEWEST_OF_A_LABEL} or more pairs of each label")


def cross_validated(folds: Folds, scores: np.ndarray, gold: np.ndarray, fit: Fit) -> np.ndarray:
    """Each pair's label, as predicted by a fit to the other folds."""
    predicted = np.empty(len(gold))
    for seen, unseen in folds:
        predicted[unseen] = fit(scores[seen], gold[seen])(scores[unseen])
    return predicted


def folds_of(corpus: Corpus) -> tuple[Folds, bool]:
    """The folds, and whether they share texts. Pairs linked by a text stay together if they can."""
    gold = np.array(corpus.scores)
    splitter = (StratifiedGroupKFold if corpus.binary else GroupKFold)(_FOLDS)
    groups = linked_groups(corpus)
    if len(set(groups)) >= _FOLDS:
        folds = list(splitter.split(gold, gold, groups))
        has_both_labels = not corpus.binary or all(np.ptp(gold[seen]) for seen, _ in folds)
        if has_both_labels and all(len(unseen) and len(seen) >= len(gold) / 2 for seen, unseen in folds):
            return folds, False
    return list(splitter.split(gold, gold, np.arange(len(gold)))), len(set(groups)) < len(gold)


def fit_line(scores: np.ndarray, gold: np.ndarray, scale: tuple[float, float]) -> MarkLine:
    """Least squares. A freer curve does no better on many pairs, and worse on 50."""
    slope = max(np.cov(scores, gold, ddof=0)[0, 1] / max(scores.var(), 1e-9), 0.0)
    return MarkLine(float(gold.mean() - slope * scores.mean()), float(slope), *scale)
