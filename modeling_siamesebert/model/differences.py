"""Sets two readings side by side: which words match, and where the texts say different things."""

from collections.abc import Collection, Iterable, Iterator
from math import fsum, sqrt
from typing import NamedTuple

from .quantities import Quantity, agree
from .reading import Fact, Reading
from .words import Phrase

KINDS = ("negation", "quantity", "opposite", "name", "order")
# The share of two sentences' other words that match. Below the first, they are not about one thing;
# between the other two, a difference goes from saying nothing to deciding the score.
_RELATED, _FAR, _NEAR = 0.3, 0.45, 0.8
_SCOPE = 3  # The words after a negator that it may deny.
_LONGEST_REORDERED = 200


class Clash(NamedTuple):
    """A difference, with the positions of the words concerned on each side."""

    kind: str
    a: tuple[int, ...]
    b: tuple[int, ...]

    def turned(self) -> "Clash":
        return Clash(self.kind, self.b, self.a)


class Comparison(NamedTuple):
    partners: list[int]  # For each word of the first text, a bit for each word of the second that it matches.
    letters: float  # The weaker side's share of trigrams that the other has too.
    clashes: list[Clash]
    conflict: float  # From 0 to 1: how much of the texts the clashes decide.


class _Sentence:
    """A sentence, as it stands to one sentence of the other text."""

    def __init__(self, reading: Reading, span: range, partners: list[int], other: range) -> None:
        self.span, self.words = span, reading.words
        self.partners = {index: partners[index] & _bits(other) for index in span}
        self.facts = [fact for fact in reading.facts if fact.words[0] in span]

    def of_kind(self, kind: str) -> list[Fact]:
        return [fact for fact in self.facts if fact.kind == kind]

    def unmatched(self) -> list[int]:
        return [index for index, bits in self.partners.items() if not bits]

    def weights(self, ignored: set[int]) -> tuple[float, float]:
        """Of the matched words, and of all."""
        kept = [index for index in self.span if index not in ignored]
        return sum(self.words[i].weight for i in kept if self.partners[i]), sum(
            self.words[i].weight for i in kept
        )


def compare(a: Reading, b: Reading, without: Collection[str] = ()) -> Comparison:
    """The same for either order of the texts, but for which side is which."""
    a_to_b, b_to_a = [0] * len(a.words), [0] * len(b.words)
    for key in a.places.keys() & b.places.keys():
        for index in _positions(a.places[key]):
            a_to_b[index] |= b.places[key]
        for index in _positions(b.places[key]):
            b_to_a[index] |= a.places[key]

    clashes: list[Clash] = []
    decided = 0.0
    spans = set(_closest(a, b, a_to_b)) | {(x, y) for y, x in _closest(b, a, b_to_a)}
    for span_a, span_b in sorted(spans, key=lambda spans: (spans[0].start, spans[1].start)):
        first, second = _Sentence(a, span_a, a_to_b, span_b), _Sentence(b, span_b, b_to_a, span_a)
        if found := [
            c
            for c in _clashes(first, second)
            if ("word_order" if c.kind == "order" else "lexicon") not in without
        ]:
            overlap = _overlap(first, second, found)
            if overlap >= _RELATED:
                clashes += [clash for clash in found if clash not in clashes]
                nearness = min(max((overlap - _FAR) / (_NEAR - _FAR), 0), 1)
                decided += nearness**2 * (len(span_a) / len(a.words) + len(span_b) / len(b.words)) / 2
    shared = fsum([min(a.trigrams[key], b.trigrams[key]) for key in a.trigrams.keys() & b.trigrams.keys()])
    # By the root, so that one sentence in ten still shows.
    return Comparison(
        a_to_b, shared / max(a.trigram_weight, b.trigram_weight, 1e-9), clashes, sqrt(min(decided, 1))
    )


def _closest(a: Reading, b: Reading, partners: list[int]) -> Iterator[tuple[range, range]]:
    """Each sentence of `a` with the sentence of `b` that is most like it, unless they share too little."""
    others = [(_bits(span), span) for span in b.sentences]
    for span in a.sentences:
        matched = [(partners[index], a.words[index].weight) for index in span if partners[index]]
        if len(span) > 4 and sum(w for _, w in matched) < _RELATED / 2 * sum(a.words[i].weight for i in span):
            continue
        if len(others) == 1:
            yield span, others[0][1]
        elif others:
            own = [word.spelling for word in a.words[span.start : span.stop]]

            def likeness(other: tuple[int, range]) -> tuple[float, bool, int]:
                bits, there = other
                shared = sum(weight for mask, weight in matched if mask & bits)
                is_copy = len(there) == len(own) and own == [b.words[i].spelling for i in there]
                return shared / sqrt(len(span) + len(there)), is_copy, -abs(there.start - span.start)

            yield span, max(others, key=likeness)[1]


def _clashes(a: _Sentence, b: _Sentence) -> list[Clash]:
    opposites = list(_opposites(a, b))
    negations = [*_negations(a, b, {i for c in opposites for i in c.a})]
    negations += [clash.turned() for clash in _negations(b, a, {i for c in opposites for i in c.b})]
    swaps = list(_swaps(a, b))
    # "Not dangerous" is close to "safe", and "A is taller than B" is "B is shorter than A".
    if opposites and any(not clash.a or not clash.b for clash in negations if _denies(clash, opposites)):
        opposites, negations = [], []
    elif opposites and swaps:
        opposites, swaps = [], []
    return [*negations, *_quantities(a, b), *opposites, *_names(a, b), *swaps]


def _denies(negation: Clash, opposites: list[Clash]) -> bool:
    return any(
        0 <= word - negator <= _SCOPE
        for opposite in opposites
        for negators, words in ((negation.a, opposite.a), (negation.b, opposite.b))
        for negator in negators
        for word in words
    )


def _negations(a: _Sentence, b: _Sentence, opposed: set[int]) -> Iterator[Clash]:
    """Where `a` denies what `b` states."""
    sure = [fact.words[0] for fact in a.of_kind("negation") if fact.is_sure]
    theirs = b.of_kind("negation")
    if len(sure) <= sum(fact.is_sure for fact in theirs):
        return
    # A doubtful negator negates if the other text denies the word after it.
    denied = sum(1 << fact.words[0] + step for fact in theirs for step in (0, 1, 2))
    for negator in sure:
        scope = [i for i in range(negator, negator + _SCOPE + 1) if i in a.span]
        stated = [
            i
            for i in scope
            if i in opposed or (a.partners[i] and (i > negator or len(a.words[i].spelling) > 4))
        ]
        if (
            len(a.span) == 1
            or (stated and not a.partners[stated[0]] & denied)
            or (negator == a.span[-1] and not theirs)
        ):
            yield Clash("negation", (negator,), ())


def _opposites(a: _Sentence, b: _Sentence) -> Iterator[Clash]:
    """One side has more of one pole, and the other more of the other."""
    ours, theirs = _poles(a), _poles(b)
    found = set()
    for pole, words in ours.items():
        others = theirs.get(pole ^ 1, [])
        if len(words) > len(theirs.get(pole, ())) and len(others) > len(ours.get(pole ^ 1, ())):
            # Not where both words are matched elsewhere, as synonyms.
            here, there = (
                [i for i in indices if not side.partners[i]] for side, indices in ((a, words), (b, others))
            )
            if here or there:
                found.add(Clash("opposite", tuple(here or words[-1:]), tuple(there or others[-1:])))
    return iter(sorted(found))


def _poles(sentence: _Sentence) -> dict[int, list[int]]:
    poles: dict[int, list[int]] = {}
    for index in sentence.span:
        for pole in sentence.words[index].entry.poles:
            poles.setdefault(pole, []).append(index)
    return poles


def _quantities(a: _Sentence, b: _Sentence) -> Iterator[Clash]:
    """Each side has an amount that the other lacks. One that only adds an amount contradicts nothing."""
    ours, theirs = a.of_kind("quantity"), b.of_kind("quantity")
    if ours and theirs:
        here, there = _lacking(ours, theirs), _lacking(theirs, ours)
        if here and there:
            yield Clash("quantity", _words(here), _words(there))


def _lacking(ours: list[Fact], theirs: list[Fact]) -> list[Fact]:
    amounts = list(
        {fact.value[2:]: fact.value for fact in theirs if isinstance(fact.value, Quantity)}.values()
    )
    return [
        f
        for f in ours
        if isinstance(f.value, Quantity) and not any(agree(f.value, other) for other in amounts)
    ]


def _names(a: _Sentence, b: _Sentence) -> Iterator[Clash]:
    """Each side names something of one kind that the other does not, or puts another name in its place."""
    ours, theirs = _strangers(a, b), _strangers(b, a)
    for kind in sorted(ours.keys() & theirs.keys()):
        yield Clash("name", _words(ours[kind]), _words(theirs[kind]))
    if not ours.keys() & theirs.keys():
        here, there = a.unmatched(), b.unmatched()
        if len(here) == len(there) == 1 and here[0] - a.span.start == there[0] - b.span.start:
            x, y = a.words[here[0]], b.words[there[0]]
            may_name = [
                any(i in fact.words for fact in side.of_kind("name")) or not side.words[i].entry.is_listed
                for side, i in ((a, here[0]), (b, there[0]))
            ]
            is_slip = len(set(x.spelling) ^ set(y.spelling)) <= 2 and not (ours and theirs)
            if (
                all(may_name)
                and not is_slip
                and min(x.weight, y.weight) > 0.1
                and (x.spelling + y.spelling).isalpha()
            ):
                yield Clash("name", (here[0],), (there[0],))


def _strangers(a: _Sentence, b: _Sentence) -> dict[str, list[Fact]]:
    """The sure names that `b` lacks, by kind."""
    known = {fact.value.key for fact in b.of_kind("name") if isinstance(fact.value, Phrase)}
    shared = {
        fact.words for fact in a.of_kind("name") if isinstance(fact.value, Phrase) and fact.value.key in known
    }
    strangers: dict[str, list[Fact]] = {}
    for fact in a.of_kind("name"):
        is_matched = fact.words in shared or all(a.partners[index] for index in fact.words)
        if isinstance(fact.value, Phrase) and fact.is_sure and not is_matched:
            strangers.setdefault(fact.value.kind, []).append(fact)
    return strangers


def _swaps(a: _Sentence, b: _Sentence) -> Iterator[Clash]:
    """Two words that trade places round a third, as in "from A to B". Moving one phrase never does that."""
    if max(len(a.span), len(b.span)) > _LONGEST_REORDERED:
        return
    single = [(i, bits.bit_length() - 1) for i, bits in a.partners.items() if bits.bit_count() == 1]
    links = [
        (i, j) for i, j in single if b.partners[j].bit_count() == 1 and not _joins(a, i) and not _joins(b, j)
    ]
    for place, (_, middle) in enumerate(links):
        before = [link for link in links[:place] if link[1] > middle]
        after = [link for link in links[place + 1 :] if link[1] < middle] if before else []
        if after:
            ends = before[-1], after[0]
            yield Clash("order", tuple(i for i, _ in ends), tuple(sorted(j for _, j in ends)))
            return


def _joins(sentence: _Sentence, index: int) -> bool:
    """Whether the words on the two sides of this one can change places, as with أو."""
    word = sentence.words[index]
    return "joiner" in word.entry.roles or word.spelling[0] == "و"


def _overlap(a: _Sentence, b: _Sentence, clashes: list[Clash]) -> float:
    """How far the sentences match apart from their clashes. Two that hold nothing else match wholly."""
    matched_a, all_a = a.weights({index for clash in clashes for index in clash.a if not a.partners[index]})
    matched_b, all_b = b.weights({index for clash in clashes for index in clash.b if not b.partners[index]})
    return (matched_a + matched_b + 1e-6) / (all_a + all_b + 1e-6)


def _words(facts: Iterable[Fact]) -> tuple[int, ...]:
    return tuple(sorted({index for fact in facts for index in fact.words}))


def _bits(span: range) -> int:
    return (1 << span.stop) - (1 << span.start)


def _positions(bits: int) -> Iterator[int]:
    while bits:
        yield (last := bits.bit_length() - 1)
        bits ^= 1 << last
