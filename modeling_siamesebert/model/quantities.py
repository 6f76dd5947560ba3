"""Quantities in folded text, read by value: a number with its sign, bound, range and unit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from .numerals import NUMBER_KINDS, PREFIXES, Number, Tokens, Value, Vocabulary, read_number, single, written

_DIGIT = re.compile("[0-9]")
_WORD = re.compile(r"[^\W\d_]+")
_TIME = re.compile(r"([01]?\d|2[0-4])(?::([0-5]\d))?")
_DATE = re.compile(r"(\d+)/\d+/(\d+)")
_DASHES = ("-", "−", "–")
_PREFIXED_KINDS = ("never", "bound", "from", "between", "sign", "clock", "whole")
_HALF_DAYS = {"am": 0, "pm": 12}


class Quantity(NamedTuple):
    """An amount in a text.

    Attributes:
        start: Offset of its first character, with any prefix, sign or bound.
        end: Offset after its last character.
        value: The number in one spelling: `1500`, `-0.5`, `>18`, `1-2`, `7:30`, `5/3/2024`.
        unit: The unit's name, or `""`. The readings of an ambiguous one are joined by `|`.
        readings: Each (value, base unit) that it can stand for.
    """

    start: int
    end: int
    value: str
    unit: str
    readings: frozenset[tuple[str, str]] = frozenset()


def agree(a: Quantity, b: Quantity) -> bool:
    """Whether `a` and `b` can be the same amount."""
    units = {a.unit, b.unit}
    if a.value == b.value and (len(units) == 1 or ("" in units and "percent" not in units)):
        return True
    # With its month in words, a date is found as a day and a year.
    for date, part in ((a, b), (b, a)):
        if (found := _DATE.fullmatch(date.value)) and part.value in found.groups():
            return True
    return not a.readings.isdisjoint(b.readings)


class _Measure(NamedTuple):
    value: Value
    end: int
    unit: str
    number: Number


class QuantityReader:
    """Finds quantities. `numbers` and `units` are the folded rows of numbers.tsv and units.tsv."""

    def __init__(self, numbers: Iterable[Sequence[str]], units: Iterable[Sequence[str]]) -> None:
        self._vocabulary = Vocabulary()
        self._number_words: set[str] = set()
        self._sizes: dict[str, list[tuple[Fraction, str]]] = defaultdict(list)
        for kind, meaning, forms in numbers:
            for form in forms.split(","):
                self._add(kind, meaning, form)

        names: dict[tuple[str, str], set[str]] = defaultdict(set)
        for name, size, *columns in units:
            factor, _, base = (f"1 {name}" if size == "money" else size).partition(" ")
            self._sizes[name].append((Fraction(factor), base))
            for kind, forms in zip(("unit", "dual"), columns, strict=False):
                for form in map(str.strip, forms.split(",")):
                    names[kind, form].add(name)
                    is_symbol = form == name or not form.replace(" ", "").isalpha()
                    if form == "%" or (size == "money" and is_symbol):
                        names["leading", form].add(name)
        for (kind, form), readings in names.items():
            self._add(kind, "|".join(sorted(readings)), form)
            if kind == "unit" and len(form) > 2:  # A word, not an abbreviation: it can stand alone.
                self._add("whole", "|".join(sorted(readings)), form)

    def _add(self, kind: str, meaning: str, form: str) -> None:
        if form.strip():
            is_number = kind in (*NUMBER_KINDS, "dual", "pair")
            takes_prefixes = is_number or kind in _PREFIXED_KINDS
            words = self._vocabulary.add(kind, meaning, form, takes_prefixes)
            self._number_words.update(words if is_number else ())

    def find(self, text: str) -> list[Quantity]:
        """The quantities of a normalised and folded `text`, in order and not overlapping."""
        if not _DIGIT.search(text) and self._number_words.isdisjoint(_WORD.findall(text)):
            return []
        return _Parser(text, self._vocabulary, self._sizes).quantities()


class _Parser:
    def __init__(self, text: str, vocabulary: Vocabulary, sizes: dict[str, list[tuple[Fraction, str]]]):
        self.tokens = tokens = Tokens(text, vocabulary)
        self.listed = vocabulary.phrases
        self.sizes = sizes
        self.is_list = "1- " in text and "2- " in text
        self.is_maths = "!" in text and (
            len(tokens.words) == 2 or any(tokens.phrase(at, "maths") for at in range(len(tokens.words)))
        )

    def quantities(self) -> list[Quantity]:
        tokens, found, at = self.tokens, [], 0
        while at < len(tokens.words):
            is_prefix = tokens[at] in PREFIXES and bool(tokens.digits(at + 1))
            if not (is_prefix or tokens[at] in self.listed or tokens.found[at][1]):
                at += 1
            elif never := tokens.phrase(at, "never"):
                at = never.end
            elif measure := self._bounded(at + is_prefix):
                start, end = tokens.found[at].start(), tokens.found[measure.end - 1].end()
                value = written(measure.value)
                found.append(Quantity(start, end, value, measure.unit, self._readings(measure)))
                at = measure.end
            else:
                at += 1
        return found

    def _bounded(self, at: int) -> _Measure | None:
        tokens = self.tokens
        bound = tokens.phrase(at, "bound")
        measure = self._range(bound.end if bound else at)
        if not measure or (bound and measure.number.kind == "ordinal"):  # أكبر من الأول compares two things.
            return None
        is_sum = tokens[measure.end] == "+" and not tokens.touches(measure.end)
        if not bound and not is_sum and (bound := tokens.phrase(measure.end, "bound after")):
            measure = measure._replace(end=bound.end)
        elif not bound and tokens[measure.end].isalpha():  # خمسة أشخاص على الأقل
            bound = tokens.phrase(measure.end + 1, "bound after")
            bound = bound if bound and tokens[measure.end + 1].isalpha() else None
        return measure._replace(value=(bound.meaning, *measure.value)) if bound else measure

    def _range(self, at: int) -> _Measure | None:
        tokens = self.tokens
        opener = tokens.phrase(at, "from", "between")
        if opener and tokens.phrase(opener.end, "never"):
            return None
        if not (low := self._signed(self._after_label(opener.end) if opener else at)):
            return None
        start = self._after_link(low.end, opener.kind if opener else "")
        high = self._signed(self._after_label(start)) if start else None
        if high and (low.unit == high.unit or "" in (low.unit, high.unit)):
            first, last, scale = single(low.value), single(high.value), high.number.scale
            value = (*low.value, "-", *high.value)
            if first and last and first * scale < last:  # من 2 إلى 3 ملايين
                value = (first * scale, "-", last)
            elif first and last and 1000 < first < 2100 and first % 100 < last < 100:  # 1950-53
                value = (first, "-", first - first % 100 + last)
            is_aside = first and last and first > last * 10 and tokens[low.end] in _DASHES  # 1892 - 29 مايو
            if (self._is_sure(low) or self._is_sure(high)) and not (is_aside and not tokens.touches(low.end)):
                return high._replace(value=value, unit=low.unit or high.unit)
        return low if not opener and self._is_sure(low, at) else None

    def _after_link(self, at: int, opener: str) -> int | None:
        """Where the upper end of a range would begin."""
        tokens = self.tokens
        if link := tokens.phrase(at, "to"):
            return None if tokens[at] in _DASHES and tokens[link.end].isalpha() else link.end
        word = tokens.phrase(at, *NUMBER_KINDS)
        if opener and word and word.prefix in ("ل", "لل"):
            return at
        return tokens.after_and(at) if opener == "between" else None

    def _after_label(self, at: int) -> int:
        label = self.tokens.phrase(at, "label", "clock")
        return label.end if label else at

    def _is_sure(self, measure: _Measure, at: int = 0) -> bool:
        """Whether a word that has other senses is a number here."""
        if measure.unit or measure.value[0] == "-" or measure.number.kind not in ("weak", "doubtful"):
            return measure.number.kind != "part"
        if (is_time := self.tokens.phrase(at - 1, "clock")) or measure.number.kind == "weak":
            return bool(is_time)
        before, after = (
            self.tokens[place]
            if self.tokens[place].isalpha() and not self.tokens.phrase(place, "particle")
            else ""
            for place in (at - 1, measure.end)
        )
        if measure.value == (1,) and not self.tokens[at].isascii():  # واحد follows what it counts.
            return bool(before)
        return not after.startswith("ال") if after else before.startswith("ال")  # ست غرف, السعر ألف

    def _signed(self, at: int) -> _Measure | None:
        tokens = self.tokens
        sign = tokens.phrase(at, "sign")
        is_attached = tokens.touches(at) and tokens[at - 1] not in ("(", "[", ":", "=", "<", ">", "≤", "≥")
        if sign and tokens[at] in _DASHES and (is_attached or not tokens.touches(at + 1)):
            return None
        if not (measure := self._measure(sign.end if sign else at)):
            return None
        if not sign and (sign := tokens.phrase(measure.end, "sign after")):
            measure = measure._replace(end=sign.end)
        elif not sign and tokens[end := measure.end] in ("-", "−") and end == at + 1 and tokens.digits(at):
            unit = tokens.phrase(end + 1, "unit")
            is_item = tokens[end + 1].isalpha() and (self.is_list or not tokens[at - 1].isalpha())
            is_link = tokens.digits(end + 1) or (tokens.touches(end + 1) and tokens[end + 1].isalpha())
            if tokens.touches(end) and not is_link and (unit or not is_item):
                end, name = (unit.end, unit.meaning) if unit else (end + 1, "")
                return measure._replace(value=("-", *measure.value), end=end, unit=name)
        return measure._replace(value=("-", *measure.value)) if sign else measure

    def _measure(self, at: int) -> _Measure | None:
        """A number with its unit, and what is added to it: ساعتان ونصف."""
        tokens = self.tokens
        past = tokens.phrase(at, "past")
        if not (measure := self._counted(past.end if past else at)):
            return None
        if (amount := single(measure.value)) and past:
            amount += Fraction(past.meaning)
        is_hour = past or measure.number.kind == "ordinal" or tokens.phrase(at - 1, "clock")
        is_clock = is_hour and (not measure.unit or "pm" in measure.unit.split("|"))
        less = tokens.phrase(measure.end, "less")
        start = less.end if less else tokens.after_and(measure.end)
        unit = "hour" if is_clock else measure.unit
        if amount and start and unit and (part := self._counted(start)):
            if is_clock and not self._ratio(part.unit, unit):  # The مساء of إلا ربع مساء is the whole time's.
                part = part._replace(end=part.number.end, unit="")
            share = (single(part.value) or 0) * (self._ratio(part.unit, unit) if part.unit else 1)
            is_apart = part.number.kind == "unit" or (part.unit in ("", unit) and tokens.digits(start))
            if 0 < share < 1 and not is_apart:
                amount += -share if less else share
                measure = measure._replace(value=(amount,), end=part.end, number=Number((), part.end))
        half_day = tokens.phrase(measure.end, "unit")
        if is_clock and half_day and _HALF_DAYS.keys() & half_day.meaning.split("|"):
            measure = measure._replace(end=half_day.end, unit=half_day.meaning)
        if (is_clock or measure.unit in _HALF_DAYS) and amount and amount % 1:
            # The clock's 7.30 is half past seven, and so is سبعة ونصف.
            minutes = int(amount % 1 * (100 if re.fullmatch(r"\d+\.\d\d", tokens[at]) else 60))
            measure = measure._replace(value=(f"{int(amount)}:{minutes:02}",))
        return None if measure.number.kind == "unit" else measure

    def _counted(self, at: int) -> _Measure | None:
        tokens = self.tokens
        one = Number((Fraction(1),), at)
        if dual := tokens.phrase(at, "dual") or tokens.phrase(at, "pair"):
            two = tokens.phrase(dual.end, "number", "doubtful")
            end = two.end if two and two.meaning == "2" and "و" not in two.prefix else dual.end
            return _Measure((Fraction(2),), end, dual.meaning if dual.kind == "dual" else "", one)
        leading = tokens.phrase(at, "leading")
        if not (number := read_number(tokens, leading.end if leading else at)):
            return self._one_unit(at)
        value, end = number.value, number.end
        if leading:
            if (short := tokens.phrase(end, "money multiplier")) and (amount := single(value)):
                value, end = (amount * Fraction(short.meaning),), short.end
            return _Measure(value, end, leading.meaning, number)
        if tokens.touches(end) and tokens[end] in ("st", "nd", "rd", "th"):
            return _Measure(value, end + 1, "", number._replace(kind="ordinal"))
        if self.is_maths and tokens.touches(end) and tokens[end] == "!" and tokens.digits(at):
            return _Measure((*value, "!"), end + 1, "", number)
        is_hyphen = tokens[end] == "-" and tokens.touches(end) and tokens.touches(end + 1)
        if number.kind != "ordinal" and (unit := tokens.phrase(end + is_hyphen, "unit")):
            return _Measure(value, unit.end, unit.meaning, number)
        return _Measure(value, end, "", number)

    def _one_unit(self, at: int) -> _Measure | None:
        """A unit with no number before it is one, if more follows: سنة واحدة, ساعة وربع."""
        tokens = self.tokens
        if not (unit := tokens.phrase(at, "whole")):
            return None
        word = tokens.phrase(unit.end, "doubtful")
        if word and word.meaning == "1" and not word.prefix and not tokens[at].isascii():
            return _Measure((Fraction(1),), word.end, unit.meaning, Number((), at))
        return _Measure((Fraction(1),), unit.end, unit.meaning, Number((), at, "unit"))

    def _ratio(self, unit: str, other: str) -> Fraction:
        """How many of the other unit one of this is, or 0."""
        ratios = (
            size / other_size
            for size, base in self._sizes_of(unit)
            for other_size, other_base in self._sizes_of(other)
            if base == other_base
        )
        return next(ratios, Fraction())

    def _sizes_of(self, unit: str) -> list[tuple[Fraction, str]]:
        return (
            [size for name in unit.split("|") for size in self.sizes[name]] if unit else [(Fraction(1), "")]
        )

    def _readings(self, measure: _Measure) -> frozenset[tuple[str, str]]:
        value, readings = written(measure.value), set()
        is_convertible = not any(isinstance(part, str) and _DIGIT.search(part) for part in measure.value)
        for size, base in self._sizes_of(measure.unit):
            scaled = tuple(part if isinstance(part, str) else part * size for part in measure.value)
            readings.add((written(scaled), base if is_convertible else f"{size} {base}"))
        if time := _TIME.fullmatch(value):
            hour, minutes = int(time[1]), time[2] or "00"
            hours = [hour % 12 + _HALF_DAYS[name] for name in measure.unit.split("|") if name in _HALF_DAYS]
            readings |= {(f"{hour}:{minutes}", "clock") for hour in (hours if measure.unit else [hour])}
        return frozenset(readings)
