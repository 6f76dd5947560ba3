"""The ways in which two sentences can say different things in nearly the same words."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from .quantities import Quantity, agree
from .reading import Fact, Reading, Word
from .words import Phrase

_SCOPE = 3  # The words after a negator that it may deny.
_LIGHT = 0.5  # The weight of a word as common as "want".
_SHORT, _NEARBY = 12, 2  # In words. In a longer sentence, opposites need a shared word nearby.
_LONGEST_SWAPPED = 3
_MEASURES = ("sign", "period")  # Listed as names, but part of an amount.


class Clash(NamedTuple):
    """A difference, with the positions of the words concerned on each side."""

    kind: str  # negation, quantity, opposite, name or order
    a: tuple[int, ...]
    b: tuple[int, ...]


class Sentence:
    """A sentence, as it stands to one sentence of the other text."""

    def __init__(self, reading: Reading, span: range, partners: list[int], other: range) -> None:
        self.span, self.words, bits = span, reading.words, bits_of(other)
        self.partners = {index: partners[index] & bits for index in span}
        self._facts = [fact for fact in reading.facts if fact.words.start in span]

    def facts(self, kind: str) -> list[Fact]:
        return [fact for fact in self._facts if fact.kind == kind]

    def unmatched(self) -> list[int]:
        return [index for index, bits in self.partners.items() if not bits and not self.words[index].is_aside]

    def having(self, role: str) -> list[int]:
        return [index for index in self.span if role in self.words[index].entry.roles]

    def name_kinds(self, index: int) -> set[str]:
        return {f.value.kind for f in self._facts if isinstance(f.value, Phrase) and index in f.words}


def bits_of(span: range) -> int:
    return (1 << span.stop) - (1 << span.start)


def find_clashes(a: Sentence, b: Sentence) -> tuple[list[Clash], list[Clash]]:
    """The differences, and the words that match because two differences cancel out."""
    opposites = _opposites(a, b)
    swaps = list(_swaps(a, b, {clash.a[0]: clash.b[0] for clash in opposites}))
    turned = [Clash(kind, there, here) for kind, here, there in opposites]
    negations = [*_negations(a, b, opposites), *(Clash(k, y, x) for k, x, y in _negations(b, a, turned))]
    # "Not dangerous" is close to "safe", and "A is taller than B" is "B is shorter than A".
    cancelled = [n for n in negations if any({*n.a} & {*o.a} and {*n.b} & {*o.b} for o in opposites)]
    if cancelled:
        negations = [negation for negation in negations if negation not in cancelled]
        opposites = [o for o in opposites if not any({*n.a} & {*o.a} or {*n.b} & {*o.b} for n in cancelled)]
    elif opposites and swaps:
        cancelled, opposites, swaps = opposites, [], []
    return [*negations, *_quantities(a, b), *opposites, *_names(a, b), *swaps], cancelled


def _negations(a: Sentence, b: Sentence, opposites: list[Clash]) -> Iterator[Clash]:
    """Where `a` denies what `b` states, or its opposite."""
    theirs = b.facts("negation")
    # A negator that may be another word counts as one if nothing else differs.
    lone = a.unmatched()
    is_copy = len(lone) <= 1 and not b.unmatched()
    ours = [
        f.words.start
        for f in a.facts("negation")
        if f.is_sure
        or (is_copy and f.value and (f.words.start in lone or a.words[f.words.start].entry.is_negated))
    ]
    refusals = [] if opposites or theirs or a.facts("negation") else a.having("refusing")
    if not ours and not refusals:
        return
    if not (soft := b.having("refusing") + b.having("implying")):
        ours += [i for i in refusals if i in lone and not _has_like(b, a.words[i])]
    # لم is also "why", and ولا "or": the other sentence shows which is meant.
    ours = [i for i in ours if len(b.having(a.words[i].spelling)) <= len(a.having(a.words[i].spelling))]
    if len(ours) <= sum(fact.is_sure for fact in theirs):
        return
    denied = _scopes(fact.words.start for fact in theirs if fact.is_sure or _may_reach(b, fact.words.start))
    denied |= sum({1 << fact.words.start + step for fact in theirs for step in range(2)})
    implied = _scopes(i for i in soft if not b.partners[i])
    for negator in ours:
        scope = [i for i in range(negator, negator + _SCOPE + 1) if i in a.span]
        said = [
            i
            for i in scope
            if not a.words[i].entry.is_grammar and (i > negator or a.words[i].entry.is_negated)
        ]
        if "narrow" in a.words[negator].entry.roles:
            said = [i for i in said if "empty" not in a.words[i].entry.roles or a.partners[i]][:1]
        opposed = [(i, o.b) for i in said for o in opposites if i in o.a]
        # The next word but one is denied only if the other sentence cannot be saying the next in its own way.
        is_reworded = any(not b.words[i].entry.is_grammar for i in b.unmatched())
        reach = 1 if len(a.span) > 8 or (is_reworded and said and a.words[said[0]].weight > _LIGHT) else 2
        stated = [i for i in said[:reach] if a.partners[i]]
        if opposed and not denied >> opposed[0][1][0] & 1:
            yield Clash("negation", tuple(range(negator, opposed[0][0] + 1)), opposed[0][1])
        elif not said and not theirs and (is_copy or len(a.span) == 1):
            yield Clash("negation", (negator,), ())
        elif stated and not a.partners[stated[0]] & (denied | implied):
            yield Clash(
                "negation", tuple(range(negator, stated[0] + 1)), (a.partners[stated[0]].bit_length() - 1,)
            )


def _scopes(negators: Iterable[int]) -> int:
    """A bit for each word that they may deny."""
    return sum({1 << negator + step for negator in negators for step in range(_SCOPE + 1)})


def _may_reach(sentence: Sentence, negator: int) -> bool:
    """Whether a doubtful negator may deny more than the next word: in ما عم يعمل, but not in ما الذي يعمل."""
    if sentence.partners[negator] or negator + 1 not in sentence.span:
        return False
    after = sentence.words[negator + 1]
    return "asked" not in after.entry.roles and not (after.spelling[:2] == "ال" and len(after.spelling) > 3)


def _has_like(sentence: Sentence, word: Word) -> bool:
    """Whether one of its words is on the same side of an opposition, as عارض is with رفض."""
    return any(word.entry.poles & sentence.words[index].entry.poles for index in sentence.span)


def _opposites(a: Sentence, b: Sentence) -> list[Clash]:
    """One side has more of one pole, and the other more of the other."""
    ours, theirs = _poles(a), _poles(b)
    found = set()
    for pole, words in ours.items():
        others = theirs.get(pole ^ 1, [])
        if len(words) > len(theirs.get(pole, ())) and len(others) > len(ours.get(pole ^ 1, ())):
            here, there = (
                [i for i in own if not side.partners[i]] for side, own in ((a, words), (b, others))
            )
            x, y = (here or words)[0], (there or others)[0]
            if (here or there) and _correspond(a, x, b, y):
                found.add(Clash("opposite", (x,), (y,)))
    return sorted(found)


def _correspond(a: Sentence, x: int, b: Sentence, y: int) -> bool:
    """Whether two opposites are said of the same thing."""
    first, second = a.words[x], b.words[y]
    if first.entry.is_grammar or second.entry.is_grammar:
        # A word as common as من is an opposite only before the same word, and no translation keeps it.
        is_translated = _is_link(first) and _is_link(second) and _cross_scripts(first, second)
        return not is_translated and bool(a.partners.get(x + 1, 0) >> y + 1 & 1)
    if not (a.partners[x] or b.partners[y]) and min(len(a.span), len(b.span)) <= _SHORT:
        return True
    near = bits_of(range(max(y - _NEARBY, 0), y + _NEARBY + 1))
    return any(a.partners.get(i, 0) & near for i in range(x - _NEARBY, x + _NEARBY + 1) if i != x)


def _cross_scripts(x: Word, y: Word) -> bool:
    return x.spelling.isascii() != y.spelling.isascii()


def _poles(sentence: Sentence) -> dict[int, list[int]]:
    poles: dict[int, list[int]] = {}
    for index in sorted({*sentence.span} - {*_words(sentence.facts("quantity"))}):
        for pole in sentence.words[index].entry.poles:
            poles.setdefault(pole, []).append(index)
    return poles


def _quantities(a: Sentence, b: Sentence) -> Iterator[Clash]:
    """Each side has an amount that the other lacks. One that only adds an amount contradicts nothing."""
    ours, theirs = a.facts("quantity"), b.facts("quantity")
    if (here := _lacking(ours, theirs)) and (there := _lacking(theirs, ours)):
        # A long number may be typed in groups.
        digits = [
            "".join(side.words[i].spelling for i in _words(own)) for side, own in ((a, here), (b, there))
        ]
        if digits[0] != digits[1] or len(here) == len(there) or len(digits[0]) < 4:
            yield Clash("quantity", _words(here), _words(there))
    else:
        yield from (Clash("quantity", (i,), (j,)) for i, j in _duals(a, b, here))
        yield from (Clash("quantity", (i,), (j,)) for j, i in _duals(b, a, _lacking(theirs, ours)))


def _duals(a: Sentence, b: Sentence, lacking: list[Fact]) -> Iterator[tuple[int, int]]:
    """A noun in the dual, where the other sentence has it in the singular and does not count it."""
    counted = {
        index for fact in b.facts("quantity") for index in range(fact.words.start, fact.words.stop + 1)
    }
    for fact in lacking:
        if len(fact.words) == 1 and (dual := a.words[fact.words.start].spelling).endswith(("ان", "ين")):
            singulars = (dual[:-2], dual[:-2] + "ا", dual[:-3] + "ه")
            yield from (
                (fact.words.start, j) for j in b.span if b.words[j].spelling in singulars and j not in counted
            )


def _lacking(ours: list[Fact], theirs: list[Fact]) -> list[Fact]:
    amounts = [fact.value for fact in theirs if isinstance(fact.value, Quantity)]
    return [f for f in ours if isinstance(f.value, Quantity) and not any(agree(f.value, x) for x in amounts)]


def _names(a: Sentence, b: Sentence) -> Iterator[Clash]:
    """Each side names something of one kind that the other does not, or puts another name in its place."""
    ours, theirs = _strangers(a), _strangers(b)
    # The news says بكين for الصين.
    countries = [
        {
            fact.value.country or fact.value.key
            for fact in side.get("place", ())
            if isinstance(fact.value, Phrase)
        }
        for side in (ours, theirs)
    ]
    if countries[0] and countries[1] and (countries[0] <= countries[1] or countries[1] <= countries[0]):
        del ours["place"]
        if not ours.keys() & theirs.keys():
            return
    kinds = sorted(ours.keys() & theirs.keys())
    for kind in kinds:
        yield Clash("quantity" if kind in _MEASURES else "name", _words(ours[kind]), _words(theirs[kind]))
    here, there = a.unmatched(), b.unmatched()
    if not kinds and len(here) == len(there) == 1 and here[0] - a.span.start == there[0] - b.span.start:
        x, y = a.words[here[0]], b.words[there[0]]
        named = bool(a.name_kinds(here[0])), bool(b.name_kinds(there[0]))
        # Two words that no list knows are names too, unless one is the other mistyped or transcribed.
        may_name = all(
            is_name or not word.entry.is_listed for is_name, word in zip(named, (x, y), strict=True)
        )
        is_slip = len(set(x.spelling) ^ set(y.spelling)) <= 2 or _cross_scripts(x, y)
        if all(named) or (may_name and not is_slip and (x.spelling + y.spelling).isalpha()):
            yield Clash("name", (here[0],), (there[0],))


def _strangers(sentence: Sentence) -> dict[str, list[Fact]]:
    """The sure names that the other sentence lacks, by kind."""
    strangers: dict[str, list[Fact]] = {}
    for fact in sentence.facts("name"):
        if (
            isinstance(fact.value, Phrase)
            and fact.is_sure
            and not all(sentence.partners.get(i) for i in fact.words)
        ):
            strangers.setdefault(fact.value.kind, []).append(fact)
    return strangers


def _swaps(a: Sentence, b: Sentence, opposed: dict[int, int]) -> Iterator[Clash]:
    """Two phrases that trade places while the rest stays: X, then something, then Y, against Y … X."""
    ours, theirs = _skeleton(a, opposed.keys()), _skeleton(b, opposed.values())

    def is_same(i: int, j: int) -> bool:
        x, y = a.words[i], b.words[j]
        if x.plain == y.plain or opposed.get(i) == j or "joiner" in x.entry.roles & y.entry.roles:
            return True
        is_amount = any(character.isdigit() for character in x.plain + y.plain)
        return not is_amount and bool(a.partners[i] >> j & 1 or x.entry.poles & y.entry.poles)

    moved = [place for place, link in enumerate(zip(ours, theirs, strict=False)) if not is_same(*link)]
    if len(ours) != len(theirs) or len(moved) < 2:
        return
    ours, theirs = (side[moved[0] : moved[-1] + 1] for side in (ours, theirs))
    # A word that only one side has, such as "by", may be what turns the roles back.
    for side, kept in ((a, ours), (b, theirs)):
        if not opposed and any(
            kept[0] < index < kept[-1] and index not in kept for index in side.unmatched()
        ):
            return
    for size_x, size_y in product(range(1, _LONGEST_SWAPPED + 1), repeat=2):
        x, middle, y = ours[:size_x], ours[size_x:-size_y], ours[-size_y:]
        if size_x + size_y <= len(ours) and all(map(is_same, y + middle + x, theirs)):
            if _have_roles(a, x, middle, y, [b.words[j] for j in theirs[size_y:]], opposed):
                yield Clash("order", *(tuple(range(kept[0], kept[-1] + 1)) for kept in (ours, theirs)))
            return


def _skeleton(sentence: Sentence, opposed: Iterable[int]) -> list[int]:
    """The words that can have a counterpart, with one for each name or amount."""
    lone = {i for i in sentence.unmatched() if not _is_link(sentence.words[i])} - {*opposed}
    return [
        i
        for i in sentence.span
        if sentence.words[i].plain and not sentence.words[i].is_aside and i not in lone
    ]


def _is_link(word: Word) -> bool:
    """Such as أو and إلى, which match no word of another language."""
    return word.entry.is_grammar and word.spelling in ("او", "من", "الي", "or", "from", "to")


def _have_roles(
    a: Sentence, x: list[int], middle: list[int], y: list[int], turned: list[Word], opposed: dict[int, int]
) -> bool:
    """Whether it matters which of `x` and `y` comes first. `turned` is the other side's middle and `x`."""
    first, last = a.words[x[0]], a.words[y[0]]
    if any(word.entry.is_grammar and not word.entry.poles for word in (a.words[x[-1]], a.words[y[-1]])):
        return False
    if any("free" in word.entry.roles for word in (first, last)):
        return False
    if middle:
        between = a.words[middle[0]]
        is_list = "joiner" in a.words[middle[-1]].entry.roles or (
            between.entry.is_joined and last.entry.is_joined
        )
        # English and Arabic build a phrase in opposite orders, so only a verb or a link gives roles.
        if _cross_scripts(between, turned[0]):
            arabic = max(between.spelling, turned[0].spelling)
            is_verb = arabic.startswith(("ي", "ت")) or arabic.endswith("ت")
            return not is_list and (is_verb or _is_link(between) or _is_link(turned[0]))
        # يلغي is not إلغاء, which takes its words the other way round.
        is_reworded = (
            between.spelling[0] != turned[0].spelling[0] and min(between.spelling, turned[0].spelling) > "ء"
        )
        return not is_list and (middle[0] in opposed or not is_reworded)
    if len(x + y) > 2 or last.entry.is_joined or turned[0].entry.is_joined:
        return False
    # Of two nouns after a verb the first acts. Or a ل stays where it was: من العربية للتركية.
    are_nouns = (
        len(a.span) == 3 and x[0] - a.span.start == 1 and first.spelling[:2] == last.spelling[:2] == "ال"
    )
    keeps_prefix = last.spelling[0] == turned[0].spelling[0] == "ل" != first.spelling[0]
    return are_nouns or keeps_prefix or bool(a.name_kinds(x[0]) & a.name_kinds(y[0]))


def _words(facts: Iterable[Fact]) -> tuple[int, ...]:
    return tuple(sorted({index for fact in facts for index in fact.words}))
