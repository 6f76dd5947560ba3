"""What `explain` and `align` return."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

Span = tuple[int, int]  # Where something starts and ends in a text, in characters.


class Difference(NamedTuple):
    """Where two texts say different things.

    Attributes:
        kind: `negation`, `quantity`, `opposite`, `name` or `order`.
        a: The words concerned in the first text, as typed.
        b: Those in the second.
    """

    kind: str
    a: str
    b: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.a or '-'} / {self.b or '-'}"


class Mark(NamedTuple):
    """Where some words are in a text, and their `kind`: `matched`, `unmatched`, or that of a difference."""

    start: int
    end: int
    kind: str


class WordMatch(NamedTuple):
    """A word of each text, and how well they match: 1 for the same stem, sense or value."""

    a: str
    b: str
    strength: float


@dataclass(frozen=True)
class Explanation:
    """Why a pair got its score.

    Attributes:
        score: From 0 to 5.
        differences: Each changed negation, quantity, opposite, name or order.
        matches: Each word of either text with its best match in the other, where it has a good one.
        unmatched_a: The other words of the first text, but for greetings, links and emoji.
        unmatched_b: Those of the second.
        marks_a: Where each of these words is in the first text, in order, for highlighting.
        marks_b: The same in the second.
    """

    score: float
    differences: list[Difference]
    matches: list[WordMatch]
    unmatched_a: list[str]
    unmatched_b: list[str]
    marks_a: list[Mark] = field(repr=False)
    marks_b: list[Mark] = field(repr=False)

    def __str__(self) -> str:
        lines = {
            "differences": "; ".join(map(str, self.differences)) or "none",
            "matched": ", ".join(a if a == b else f"{a} = {b}" for a, b, _ in self.matches),
            "only in the first": " ".join(self.unmatched_a),
            "only in the second": " ".join(self.unmatched_b),
        }
        return "\n".join([f"{self.score:.2f}", *(f"{name}: {line}" for name, line in lines.items() if line)])


@dataclass(frozen=True)
class Alignment:
    """Which words of one text the words of another are matched with.

    Attributes:
        words_a: The words of the first text, as typed between spaces.
        words_b: The words of the second.
        weights: (words_a, words_b); each row sums to 1. The aligned head puts a row on its best match,
            and the paper's head spreads it as its attention.
        score: The pair's score, from 0 to 5.
        probabilities: The chance of each of the six levels.
        strengths: (words_a,) how good each word's match is, from 0 to 1. All are 1 for a head that
            does not measure it.
    """

    words_a: list[str]
    words_b: list[str]
    weights: np.ndarray
    score: float
    probabilities: np.ndarray
    strengths: np.ndarray
