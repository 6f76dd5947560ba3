"""The paper's six classes, cut from continuous gold scores by a decision tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from feature_engine.discretisation import DecisionTreeDiscretiser

from modeling_siamesebert.model.configuration_siamesebert import LEVELS


class Levels(NamedTuple):
    edges: list[float]  # The highest score of each class but the last.
    values: list[float]  # Six; the mean score of each class.


def fit_levels(scores: Sequence[float]) -> Levels:
    """Fit on training scores alone. Few or binary scores give fewer classes; the spare levels go unused.

    Example:
        >>> fit_levels([0, 0, 5, 5])
        Levels(edges=[2.5], values=[0.0, 5.0, 5.0, 5.0, 5.0, 5.0])
    """
    gold = pd.Series(scores, dtype=float)
    if gold.nunique() <= 2:
        # feature-engine refuses to regress on two values.
        values = sorted(set(gold))
        return _padded([sum(values) / 2] * (len(values) - 1), values)
    everything = np.arange(len(gold))
    discretiser = DecisionTreeDiscretiser(
        bin_output="bin_number",
        param_grid={"max_leaf_nodes": [LEVELS]},
        # With one setting there is nothing to cross-validate, and folds would fail on a few pairs.
        cv=[(everything, everything)],
        regression=True,
        random_state=0,
    ).fit(gold.to_frame("score"), gold)
    edges = [float(edge) for edge in discretiser.binner_dict_["score"][1:-1]]
    return _padded(edges, gold.groupby(np.searchsorted(edges, gold)).mean().tolist())


def _padded(edges: list[float], values: list[float]) -> Levels:
    return Levels(edges, values + values[-1:] * (LEVELS - len(values)))
