"""Chooses the shipped models' match threshold, and the shape of the map from scores to marks.

python benchmarks/labels.py [--model NAME]
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from common import print_table
from sklearn.isotonic import IsotonicRegression
from suite_sets import dev_sets

from modeling_siamesebert import SiameseBert, load_corpus
from modeling_siamesebert.evaluation.calibration import Fit, cross_validated, fit_line, folds_of
from modeling_siamesebert.evaluation.metrics import f1_at, rmse

THRESHOLDS = np.arange(2, 4.01, 0.25)
# The sets in which people say whether two Arabic texts match. The others hold translations.
BINARY = ("nsurl2019", "ans-dev", "arbanking77-dev")
FEW, DRAWS = 50, 20


def thresholds(model: SiameseBert) -> None:
    rows = {}
    for corpus in map(load_corpus, BINARY):
        scores, gold = model.predict(corpus.texts), np.array(corpus.scores)
        rows[corpus.name] = [float(f1_at(threshold)(scores, gold)) for threshold in THRESHOLDS]
    rows["mean"] = np.mean(list(rows.values()), axis=0).tolist()
    print_table(["F1 at", *(f"{t:g}" for t in THRESHOLDS)], ([name, *row] for name, row in rows.items()))


def on_few(fit: Fit, draw: Callable[[int], np.ndarray]) -> Fit:
    return lambda scores, gold: fit(scores[chosen := draw(len(gold))[:FEW]], gold[chosen])


def shapes(model: SiameseBert) -> None:
    fits: dict[str, Fit] = {
        "a line": partial(fit_line, scale=(0, 5)),
        "isotonic": lambda scores, gold: IsotonicRegression(out_of_bounds="clip").fit(scores, gold).predict,
    }
    rows = []
    for dev in dev_sets():
        if dev.corpus is None or dev.corpus.binary:
            continue
        corpus, folds = dev.corpus, folds_of(dev.corpus)[0]
        scores, gold = model.predict(corpus.texts).astype(float), np.array(corpus.scores)
        errors = [rmse(scores, gold)]
        errors += [rmse(cross_validated(folds, scores, gold, fit), gold) for fit in fits.values()]
        for fit in fits.values():
            few = on_few(fit, np.random.default_rng(0).permutation)
            errors.append(
                np.mean([rmse(cross_validated(folds, scores, gold, few), gold) for _ in range(DRAWS)])
            )
        rows.append([dev.name, *errors])
    print_table(["RMSE", "as it is", *fits, *(f"{name}, from {FEW} pairs" for name in fits)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    model = SiameseBert(parser.parse_args().model)
    thresholds(model)
    shapes(model)


if __name__ == "__main__":
    main()
