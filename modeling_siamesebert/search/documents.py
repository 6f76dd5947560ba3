"""Finds which sentences of one document are copied, reworded or translated in another."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import torch
from torch import Tensor

from modeling_siamesebert.data.reading.documents import MAX_CHARACTERS, check_length
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.explanation import Mark, Span
from modeling_siamesebert.inference.scored_pair import ScoredPair
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import Tokens
from modeling_siamesebert.model.similarity_pipeline import text_fault
from modeling_siamesebert.search.comparison import Comparison, SentenceMatch
from modeling_siamesebert.search.sentences import sentence_spans
from modeling_siamesebert.search.store import Runs
from modeling_siamesebert.search.stored_pairs import StoredPairs, check_threshold

MAX_SENTENCES, MAX_TOKENS = 20_000, 750_000
THRESHOLD = 2.75  # From benchmarks/documents.py.
# Sentences next to a match may score so much less.
_IN_SEQUENCE = 1.0
_REPEATED = 3.75  # From this score a sentence may match twice.
_CANDIDATES, _BLOCK = 3, 1024
_LONGEST_RUN = 3
# A second sentence is tried between these scores, and must add this much.
_WORTH_JOINING, _WHOLE, _GAIN = 1.0, 4.7, 0.15

Link = tuple[range, range]  # Sentences of the first document, and of the second.


def compare_documents(model: SiameseBert, a: str, b: str, threshold: float | None = None) -> Comparison:
    """See `SiameseBert.compare`."""
    check_threshold(threshold)
    sides = _Document.of(model, a, "the first document"), _Document.of(model, b, "the second document")
    links = _Linker(model, sides, threshold or THRESHOLD).link()
    ordered = sorted(links, key=lambda link: (link[0].start, link[1].start))
    spans = [[side.span(run) for side, run in zip(sides, link, strict=True)] for link in ordered]
    texts = [[a[slice(*span_a)], b[slice(*span_b)]] for span_a, span_b in spans]
    tokens = model.reader.read([text for pair in texts for text in pair], lambda _: "a sentence")

    matches: list[SentenceMatch] = []
    marks: tuple[list[Mark], list[Mark]] = [], []
    for number, (link, (span_a, span_b), typed) in enumerate(zip(ordered, spans, texts, strict=True)):
        pair = ScoredPair(model.scorer, typed, tokens[2 * number : 2 * number + 2])
        matches.append(SentenceMatch(span_a, span_b, links[link], pair.differences(), pair.kind(), *typed))
        for side, (start, _) in enumerate(spans[number]):
            marks[side].extend(Mark(start + m.start, start + m.end, m.kind) for m in pair.differing(side))
    (coverage_a, rest_a), (coverage_b, rest_b) = (
        document.covered(link[side] for link in links) for side, document in enumerate(sides)
    )
    return Comparison(matches, coverage_a, coverage_b, rest_a, rest_b, a, b, *map(sorted, marks))


class _Document(NamedTuple):
    spans: list[Span]
    tokens: list[Tokens]

    @classmethod
    def of(cls, model: SiameseBert, text: str, name: str) -> Self:
        if isinstance(text, str):
            check_length(len(text), name)
        if fault := text_fault(text, MAX_CHARACTERS):
            raise InputError(f"{name} {fault}")
        if len(spans := sentence_spans(text)) > MAX_SENTENCES:
            raise InputError(f"{name} has over {MAX_SENTENCES:,} sentences; compare it in parts")
        if not spans:
            raise InputError(f"{name} has no words")
        sentences = [text[start:end] for start, end in spans]
        tokens = model.reader.read(sentences, lambda i: f"{name}: the sentence at character {spans[i][0]:,}")
        if sum(map(len, tokens)) > MAX_TOKENS:
            raise InputError(f"{name} has over {MAX_TOKENS:,} tokens; compare it in parts")
        return cls(spans, tokens)

    def span(self, run: range) -> Span:
        return self.spans[run[0]][0], self.spans[run[-1]][1]

    def size(self, run: range) -> int:
        return sum(len(self.tokens[number]) for number in run)

    def covered(self, runs: Iterable[range]) -> tuple[float, list[Span]]:
        """The share of characters in these runs, and the other sentences."""
        matched = set().union(*runs)
        rest = [span for number, span in enumerate(self.spans) if number not in matched]
        lost, total = (sum(end - start for start, end in spans) for spans in (rest, self.spans))
        return 1 - lost / total, rest


class _Linker:
    """Links sentences by their ceilings, so that one with a changed fact still finds its original."""

    def __init__(self, model: SiameseBert, sides: tuple[_Document, _Document], threshold: float) -> None:
        self._sides, self._threshold = sides, threshold
        self._longest = model.config.max_tokens // 2  # Tokenized whole, a run may come out a little longer.
        self._stores = [Runs.encode(model.scorer, side.tokens) for side in sides]
        self._pairs = StoredPairs(model.scorer, *self._stores)
        self._ceilings: dict[Link, float] = {}
        self._scores: dict[Link, float] = {}
        self._linked: dict[Link, float] = {}
        self._taken: tuple[set[int], set[int]] = set(), set()

    def link(self) -> dict[Link, float]:
        """The links, with their scores."""
        a, b = (store.pooled.float() for store in self._stores)
        nearest = {*_nearest(a, b), *((i, j) for j, i in _nearest(b, a))}
        candidates = self._with_runs([(range(i, i + 1), range(j, j + 1)) for i, j in sorted(nearest)])
        ranked = self._ranked(candidates, self._threshold)
        fresh = self._take(ranked)
        while fresh:
            following = [link for found in fresh for link in self._neighbours(found) if all(self._free(link))]
            fresh = self._take(self._ranked(self._with_runs(following), self._threshold - _IN_SEQUENCE))
        for link in ranked:
            if any(self._free(link)) and self._scores[link] >= max(_REPEATED, self._threshold):
                self._accept(link)
        return self._linked

    def _with_runs(self, links: list[Link]) -> list[Link]:
        """The links, and those to which another sentence adds something. All are measured."""
        self._measure(links, self._ceilings, ceiling=True)
        best: dict[tuple[int, range], Link] = {}
        for link in sorted(links, key=self._ceilings.__getitem__):
            best |= {(0, link[0]): link, (1, link[1]): link}
        growing, found = list(dict.fromkeys(best.values())), list(links)
        for _ in range(_LONGEST_RUN - 1):
            longer = [(link, other) for link in growing for other in self._longer(link)]
            self._measure([other for _, other in longer], self._ceilings, ceiling=True)
            growing = [new for old, new in longer if self._ceilings[new] >= self._ceilings[old] + _GAIN]
            found += growing
        return found

    def _longer(self, link: Link) -> Iterator[Link]:
        """With one more sentence on the side that is shorter, while the other has just one."""
        sizes = [document.size(run) for document, run in zip(self._sides, link, strict=True)]
        side = sizes.index(min(sizes))
        if _WORTH_JOINING <= self._ceilings[link] < _WHOLE and len(link[1 - side]) == 1:
            document, run = self._sides[side], link[side]
            for longer in (range(run.start - 1, run.stop), range(run.start, run.stop + 1)):
                is_inside = longer.start >= 0 and longer.stop <= len(document.spans)
                if is_inside and document.size(longer) <= self._longest:
                    yield (link[0], longer) if side else (longer, link[1])

    def _neighbours(self, link: Link) -> Iterator[Link]:
        for i, j in ((link[0].start - 1, link[1].start - 1), (link[0].stop, link[1].stop)):
            if 0 <= i < len(self._sides[0].spans) and 0 <= j < len(self._sides[1].spans):
                yield range(i, i + 1), range(j, j + 1)

    def _take(self, links: list[Link]) -> list[Link]:
        return [self._accept(link) for link in links if all(self._free(link))]

    def _ranked(self, links: list[Link], least: float) -> list[Link]:
        """Those that reach `least`, best first. Of copies, the one whose place is nearest comes first."""
        close = [link for link in links if self._ceilings[link] >= least]
        self._measure(close, self._scores, ceiling=False)
        return sorted(
            close,
            key=lambda x: (-round(self._ceilings[x] + self._scores[x], 3), abs(x[0].start - x[1].start)),
        )

    def _free(self, link: Link) -> Iterator[bool]:
        return (taken.isdisjoint(run) for taken, run in zip(self._taken, link, strict=True))

    def _accept(self, link: Link) -> Link:
        self._linked[link] = self._scores[link]
        for taken, run in zip(self._taken, link, strict=True):
            taken.update(run)
        return link

    def _measure(self, links: list[Link], known: dict[Link, float], ceiling: bool) -> None:
        new = [link for link in dict.fromkeys(links) if link not in known]
        pairs = [(self._stores[0].number(a), self._stores[1].number(b)) for a, b in new]
        known.update(zip(new, self._pairs.scores(pairs, ceiling).tolist(), strict=True))


def _nearest(vectors: Tensor, others: Tensor) -> Iterator[tuple[int, int]]:
    """Exactly: even at the limit this is a small part of the work."""
    count = min(_CANDIDATES, len(others))
    found = torch.cat([(block @ others.T).topk(count).indices for block in vectors.split(_BLOCK)])
    return ((number, other) for number, row in enumerate(found.tolist()) for other in row)
