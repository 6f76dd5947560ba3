"""Sets two readings side by side: which words match, and where the texts say different things."""

from collections.abc import Collection, Iterator
from math import fsum, sqrt
from typing import NamedTuple

from .clashes import Clash, Sentence, bits_of, find_clashes
from .reading import Reading

# The parts of the head that mark a pair down for its clashes.
CLASH_PARTS = ("lexicon", "word_order")
# The share of two sentences' other words that match. Below the first, they are not about one thing;
# between the other two, a difference goes from saying nothing to deciding the score.
_RELATED, _FAR, _NEAR = 0.3, 0.45, 0.85
_LOST_IN_TRANSLATION = 0.2  # So much of a faithful translation finds no match in the thesaurus.
# These change a detail, where the other kinds turn the statement round.
_SEVERITY = {"quantity": 0.8, "name": 0.8}
_BUT_FOR_ASIDES = 0.96
_SHORT_SENTENCE = 10  # Words. In a longer one, a difference is a smaller part of what is said.


class Comparison(NamedTuple):
    partners: list[int]  # For each word of the first text, a bit for each word of the second that it matches.
    likeness: float  # The least similarity: 1 if the texts differ only in how they are typed.
    letters: float  # The weaker side's share of trigrams that the other has too.
    clashes: list[Clash]
    conflict: float  # From 0 to 1: how far the clashes decide the score.


def compare(a: Reading, b: Reading, without: Collection[str] = ()) -> Comparison:
    """The same for either order of the texts, but for which side is which."""
    a_to_b, b_to_a = [0] * len(a.words), [0] * len(b.words)
    for key in a.places.keys() & b.places.keys():
        for index in _positions(a.places[key]):
            a_to_b[index] |= b.places[key]
        for index in _positions(b.places[key]):
            b_to_a[index] |= a.places[key]

    clashes: dict[Clash, None] = {}
    decided = []
    spans: set[tuple[range, range]] = set()
    # Even clashes that do not count can cancel out and make words match, but only if some are opposites.
    if any(part not in without for part in CLASH_PARTS) or any(pole ^ 1 in b.poles for pole in a.poles):
        spans = {*_closest(a, b, a_to_b), *((x, y) for y, x in _closest(b, a, b_to_a))}
    for span_a, span_b in sorted(spans, key=lambda spans: (spans[0].start, spans[1].start)):
        first, second = Sentence(a, span_a, a_to_b, span_b), Sentence(b, span_b, b_to_a, span_a)
        found, cancelled = find_clashes(first, second)
        for clash in cancelled:
            for index in clash.a:
                a_to_b[index] |= sum(1 << other for other in clash.b)
        found = [c for c in found if ("word_order" if c.kind == "order" else "lexicon") not in without]
        if found and (overlap := _overlap(first, second, found)) >= _RELATED:
            clashes.update(dict.fromkeys(found))
            overlap /= 1 - _LOST_IN_TRANSLATION * abs(a.arabic - b.arabic)
            nearness = min(max((overlap - _FAR) / (_NEAR - _FAR), 0), 1)
            said = min(len(span_a) + len(span_b), 2 * _SHORT_SENTENCE)
            severity = max(_SEVERITY.get(clash.kind, 1) for clash in found)
            decided.append((severity * nearness) ** 2 * said / (len(a.words) + len(b.words)))
    shared = fsum([min(a.trigrams[key], b.trigrams[key]) for key in a.trigrams.keys() & b.trigrams.keys()])
    letters = shared / max(a.trigram_weight, b.trigram_weight, 1e-9)
    # By the root, so that one sentence in ten still shows.
    return Comparison(a_to_b, _likeness(a, b), letters, list(clashes), sqrt(min(fsum(decided), 1)))


def _likeness(a: Reading, b: Reading) -> float:
    if not a.words or not (a.plain == b.plain or (a.typed == b.typed and a.typed.isalpha() and a.arabic)):
        return 0.0
    # A space can be all that tells لا حق from لاحق.
    negators = [sum(fact.kind == "negation" and fact.is_sure for fact in side.facts) for side in (a, b)]
    return 0.0 if negators[0] != negators[1] else 1.0 if a.asides == b.asides else _BUT_FOR_ASIDES


def _closest(a: Reading, b: Reading, partners: list[int]) -> Iterator[tuple[range, range]]:
    """Each sentence of `a` with the sentence of `b` that is most like it, unless they share too little."""
    for span in a.sentences:
        matched = [(partners[index], a.words[index].weight) for index in span if partners[index]]
        # A quick bound on `_overlap`: no clash can account for these words.
        other = sum([a.words[i].weight for i in span if not partners[i] and not a.words[i].may_clash])
        if b.sentences and sum([weight for _, weight in matched]) * (1 - _RELATED) >= other * _RELATED:
            yield span, b.sentences[0] if len(b.sentences) == 1 else _likest(a, span, matched, b)


def _likest(a: Reading, span: range, matched: list[tuple[int, float]], b: Reading) -> range:
    def likeness(there: range) -> tuple[bool, float, int]:
        bits = bits_of(there)
        is_copy = len(span) == len(there) and all(
            a.words[i].plain == b.words[j].plain for i, j in zip(span, there, strict=True)
        )
        shared = sum(weight for mask, weight in matched if mask & bits)
        return is_copy, shared / sqrt(len(span) + len(there)), -abs(there.start - span.start)

    return max(b.sentences, key=likeness)


def _overlap(a: Sentence, b: Sentence, clashes: list[Clash]) -> float:
    """How far the sentences match apart from their clashes. Two that hold nothing else match wholly."""
    matched, unmatched = [1e-6], []
    for side, clashing in ((a, {i for c in clashes for i in c.a}), (b, {i for c in clashes for i in c.b})):
        matched += [side.words[i].weight for i in side.span if side.partners[i]]
        unmatched += [side.words[i].weight for i in side.unmatched() if i not in clashing]
    return fsum(matched) / fsum(matched + unmatched)


def _positions(bits: int) -> Iterator[int]:
    while bits:
        yield (last := bits.bit_length() - 1)
        bits ^= 1 << last
