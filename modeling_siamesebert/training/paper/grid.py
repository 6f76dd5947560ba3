"""The cells of the experiment, and what Saidi, Jarray and Alsuhaibani (2023) report for them."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

BACKBONES = {"arabicbert": "ArabicBERT", "camelbert": "CAMeLBERT", "arabert": "AraBERT", "mbert": "mBERT"}
CORPORA = {"msrpar": "MSRpar", "msrvid": "MSRvid", "smteuroparl": "SMTeuroparl"}
PAPER_HEADS = ("attention", "no-attention")
ALIGNED = "aligned"
# The shipped model, scored as it is. It brings its own backbone.
DEFAULT = "default"
HEADS = (*PAPER_HEADS, ALIGNED, DEFAULT)

# How a cell's predictions can be read. The first choice of each is the default.
READINGS = {
    "pairs": {"sts17": "the 250 STS17 pairs", "within": "the held-out pairs of each corpus"},
    "checkpoint": {
        "dev": "checkpoint chosen on dev",
        "test": "checkpoint chosen on the test pairs, as in the paper (inflated)",
    },
    "prediction": {"expected": "expected value", "top": "top class"},
    "gold": {"continuous": "continuous gold", "discretised": "discretised gold"},
}

# Pearson and MSE on each of CORPORA.
_REPORTED = {
    ("arabicbert", "attention"): ((0.851, 0.188), (0.773, 0.238), (0.760, 0.371)),
    ("arabicbert", "no-attention"): ((0.823, 0.251), (0.755, 0.289), (0.738, 0.302)),
    ("camelbert", "attention"): ((0.690, 0.325), (0.651, 0.372), (0.804, 0.201)),
    ("camelbert", "no-attention"): ((0.671, 0.332), (0.584, 0.386), (0.666, 0.339)),
    ("arabert", "attention"): ((0.925, 0.154), (0.457, 0.550), (0.782, 0.220)),
    ("arabert", "no-attention"): ((0.906, 0.186), (0.438, 0.559), (0.757, 0.251)),
    ("mbert", "attention"): ((0.771, 0.285), (0.502, 0.489), (0.714, 0.382)),
    ("mbert", "no-attention"): ((0.755, 0.302), (0.452, 0.498), (0.690, 0.395)),
}


class Cell(NamedTuple):
    backbone: str | None
    corpus: str
    head: str

    @property
    def name(self) -> str:
        return "-".join(filter(None, self))

    @property
    def reported(self) -> dict[str, float] | None:
        if self.backbone is None or self.head not in PAPER_HEADS:
            return None
        pearson, mse = _REPORTED[self.backbone, self.head][list(CORPORA).index(self.corpus)]
        return {"pearson": pearson, "mse": mse}


class Reading(NamedTuple):
    pairs: str
    checkpoint: str
    prediction: str
    gold: str


def cells(
    backbones: Sequence[str] = tuple(BACKBONES),
    corpora: Sequence[str] = tuple(CORPORA),
    heads: Sequence[str] = HEADS,
) -> list[Cell]:
    trained = [Cell(b, c, h) for b, h, c in product(backbones, heads, corpora) if h != DEFAULT]
    shipped = [Cell(None, corpus, DEFAULT) for corpus in corpora if DEFAULT in heads]
    return list(dict.fromkeys(trained + shipped))


def readings() -> list[Reading]:
    return [Reading(*choices) for choices in product(*READINGS.values())]
