"""What `compare` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from modeling_siamesebert.inference.explanation import Difference, Mark, Span

# Of a text that is covered less, most sentences have no match, and listing them says nothing.
_MOSTLY = 0.5


class SentenceMatch(NamedTuple):
    """A sentence of one document, and the one to three of the other that say the same or nearly so.

    Attributes:
        span_a: Where it starts and ends in the first document, in characters.
        span_b: The same in the second.
        score: From 0 to 5. A difference lowers it.
        differences: Each changed negation, quantity, opposite, name or order.
        kind: `copied`, `reworded` or `translated`.
        a: The text at `span_a`.
        b: The text at `span_b`.
    """

    span_a: Span
    span_b: Span
    score: float
    differences: list[Difference]
    kind: str
    a: str
    b: str

    def __str__(self) -> str:
        heading = f"{self.score:.2f} {self.kind}" + "".join(f"; {found}" for found in self.differences)
        return f"{heading}\n  A: {one_line(self.a)}\n  B: {one_line(self.b)}"


@dataclass(frozen=True)
class Comparison:
    """Which sentences of two documents correspond.

    Attributes:
        matches: In the order of the first document.
        coverage_a: The share of the first document's sentences that have a match, by their characters.
        coverage_b: The same for the second.
        unmatched_a: Where the other sentences of the first document start and end.
        unmatched_b: Those of the second.
        text_a: The first document.
        text_b: The second.
        marks_a: Where the words of each difference are in the first document.
        marks_b: The same in the second.
    """

    matches: list[SentenceMatch]
    coverage_a: float
    coverage_b: float
    unmatched_a: list[Span]
    unmatched_b: list[Span]
    text_a: str = field(repr=False)
    text_b: str = field(repr=False)
    marks_a: list[Mark] = field(repr=False)
    marks_b: list[Mark] = field(repr=False)

    def missing(self) -> list[tuple[int, Span]]:
        """The unmatched sentences of a document that is mostly matched, each with its side: 0 or 1.

        In a translation or a revision, these were dropped or added.
        """
        sides = (self.coverage_a, self.unmatched_a), (self.coverage_b, self.unmatched_b)
        return [
            (side, span) for side, (share, spans) in enumerate(sides) if share >= _MOSTLY for span in spans
        ]

    def quote(self, side: int, span: Span) -> str:
        """On one line."""
        return one_line((self.text_a, self.text_b)[side][slice(*span)])

    def summary(self) -> str:
        differing = sum(bool(match.differences) for match in self.matches)
        return (
            f"Matched: {percent(self.coverage_a)} of A and {percent(self.coverage_b)} of B. "
            f"Matches: {len(self.matches):,}, of which {differing:,} with differences. "
            f"Sentences without a match: {len(self.unmatched_a):,} in A and {len(self.unmatched_b):,} in B."
        )

    def __str__(self) -> str:
        missing = (f"only in {'AB'[side]}: {self.quote(side, span)}" for side, span in self.missing())
        return "\n\n".join([self.summary(), *map(str, self.matches), *missing])

    def to_html(self, name_a: str = "A", name_b: str = "B") -> str:
        """One page that needs no other file: the documents side by side, under these names.

        Example:
            >>> Path("report.html").write_text(model.compare(a, b).to_html(), encoding="utf-8")
        """
        from modeling_siamesebert.search.comparison_page import page

        return page(self, (name_a, name_b))


def percent(share: float) -> str:
    """Rounded, but never to all or nothing."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def one_line(text: str) -> str:
    return " ".join(text.split())
