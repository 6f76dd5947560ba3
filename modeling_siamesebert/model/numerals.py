"""Numbers in folded text, written in digits, in words or in both."""

import re
from collections import defaultdict
from fractions import Fraction
from math import gcd
from typing import NamedTuple

PREFIXES = [
    conjunction + rest
    for conjunction in ("", "و", "ف")
    for rest in ("", "ب", "ل", "ك", "ال", "بال", "لل", "كال", "عال")
]
NUMBER_KINDS = ("number", "ordinal", "fraction", "doubtful", "weak", "part")
_COMMA_GROUPS = r"(?:[,،]\d{3})+(?:\.\d+)?"
_DOT_GROUPS = r"(?:\.\d{3})+,\d\d?|(?:\.\d{3}){2,}|(?:[. ]\d{3})?[. ]000"  # But 1.500 is a decimal.
_GROUPED = rf"[1-9]\d{{0,2}}(?:{_COMMA_GROUPS}|{_DOT_GROUPS})(?!\.?\d)"
_DECIMAL = r"(?<!\d[,،])(?:0[,،]\d++|\d++[,،]\d\d?(?![,،]?\d))|\d++(?:\.\d++)*+|(?<!\S)\.\d++"
_DATE_OR_CODE = r"\d++(?:(?:-\d++){2,}+|/\d\d?/\d++)"
_TOKEN = re.compile(rf"(?a:({_DATE_OR_CODE}|(?P<grouped>{_GROUPED})|{_DECIMAL}))|[^\W\d_]+|\S")
_DATE = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})")
_AMOUNT = re.compile(r"(?!0\d\d)\d{0,24}(?:\.\d{1,24})?")
_MIXED = re.compile("1[/⁄][2-8]|2[/⁄][35]|3[/⁄][458]|[57][/⁄]8")
_LARGEST = 10**24  # Ends a run of "thousand thousand ...".

Value = tuple[Fraction | str, ...]  # Numbers and the marks between them: 1-2 is (1, "-", 2).


class Phrase(NamedTuple):
    kind: str
    meaning: str
    prefix: str
    end: int  # In a vocabulary, its length in tokens; in a text, the index of the next token.


class Number(NamedTuple):
    value: Value
    end: int
    kind: str = "number"
    scale: Fraction = Fraction(1)  # The million of "3 million".


class Vocabulary:
    """Words and phrases by their first token."""

    def __init__(self) -> None:
        self.phrases: dict[str, list[tuple[list[str], Phrase]]] = defaultdict(list)

    def add(self, kind: str, meaning: str, form: str, takes_prefixes: bool) -> list[str]:
        """Returns words of which a text must have one to hold this form."""
        first, *rest = tokens = [token[0] for token in _TOKEN.finditer(form)]
        prefixes = PREFIXES if takes_prefixes and "ء" <= first[0] <= "ي" else [""]
        for prefix in prefixes:
            self.phrases[prefix + first].append((rest, Phrase(kind, meaning, prefix, len(tokens))))
        return [prefix + max(tokens, key=len) for prefix in prefixes]


class Tokens:
    """A text as numerals, words and single marks. Any index may be asked for."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.found = list(_TOKEN.finditer(text))
        self.words = [token[0] for token in self.found]
        self._phrases = vocabulary.phrases

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def touches(self, at: int) -> bool:
        """Whether no space comes before this token."""
        return 0 < at < len(self.words) and self.found[at - 1].end() == self.found[at].start()

    def phrase(self, at: int, *kinds: str) -> Phrase | None:
        """The longest phrase of these kinds that starts here."""
        if not (0 <= at < len(self.words) and (listed := self._phrases.get(self.words[at]))):
            return None
        found = [
            phrase
            for rest, phrase in listed
            if phrase.kind in kinds and self.words[at + 1 : at + phrase.end] == rest
        ]
        if not found:
            return None
        best = min(found, key=lambda phrase: (-phrase.end, len(phrase.prefix)))
        return best._replace(end=at + best.end)

    def digits(self, at: int) -> Value:
        """The value of a numeral. Phone numbers and codes stay as written."""
        if not self[at] or self.found[at][1] is None:
            return ()
        if date := _DATE.fullmatch(self[at]):
            parts = date.groups()
            return ("/".join(str(int(part)) for part in (parts[::-1] if len(parts[0]) == 4 else parts)),)
        if self.found[at]["grouped"] is None:
            plain = re.sub("[,،]", ".", self[at])
        else:
            plain = re.sub("[,،]" if re.match(r"\d+[,،]", self[at]) else "[. ]", "", self[at]).replace(
                ",", "."
            )
        return (Fraction(plain) if _AMOUNT.fullmatch(plain) else plain,)

    def after_and(self, at: int) -> int | None:
        """Where the words after an "and" at this place begin; و may be part of the first."""
        if self[at] in ("و", "and"):
            return at + 1
        word = self.phrase(at, *NUMBER_KINDS, "dual")
        return at if word and word.prefix in ("و", "وال") else None


def single(value: Value) -> Fraction | None:
    return value[0] if len(value) == 1 and isinstance(value[0], Fraction) else None


def written(value: Value) -> str:
    return "".join(part if isinstance(part, str) else _decimal(part) for part in value)


def _decimal(number: Fraction) -> str:
    shifted = number * 10**30
    if shifted.denominator > 1:
        return str(number)
    digits = f"{shifted.numerator:031}"
    return f"{digits[:-30]}.{digits[-30:]}".rstrip("0").rstrip(".")


def read_number(tokens: Tokens, at: int) -> Number | None:
    number = _without_point(tokens, at)
    if (
        number
        and (point := tokens.phrase(number.end, "point"))
        and (rest := _without_point(tokens, point.end))
    ):
        whole, decimals = single(number.value), (single(rest.value) or 0) / rest.scale
        if whole is not None and decimals.denominator == 1:  # اثنان فاصلة خمسة مليون
            return rest._replace(
                value=((whole + decimals / 10 ** len(str(decimals))) * rest.scale,), kind="number"
            )
    return number


def _without_point(tokens: Tokens, at: int) -> Number | None:
    if value := tokens.digits(at):
        first = _expression(tokens, Number(value, at + 1))
    elif word := tokens.phrase(at, *NUMBER_KINDS):
        is_noun = word.kind in ("fraction", "doubtful") and word.prefix.endswith(("ال", "لل"))
        first = Number((Fraction(word.meaning),), word.end, "weak" if is_noun else word.kind)
    else:
        return None
    amount = single(first.value)
    return first if amount is None else _compose(tokens, first, amount, in_digits=bool(value))


def _expression(tokens: Tokens, first: Number) -> Number:
    """Numerals with marks between them: a fraction, a ratio, a time or a sum."""
    parts, at = list(first.value), first.end
    while (mark := tokens.phrase(at, "operator")) and tokens.touches(at) == tokens.touches(mark.end):
        is_negative = tokens[mark.end] == "-"
        if not (operand := tokens.digits(mark.end + is_negative)):
            break
        at = mark.end + is_negative + 1
        is_minutes = mark.meaning == ":" and len(tokens[at - 1]) == 2
        if not (is_minutes and operand == (0,)):  # 7:00 is 7.
            parts += [mark.meaning + "-" * is_negative, *([tokens[at - 1]] if is_minutes else operand)]
    match parts:
        # 2/4 and 120/80 are more often dates and pairs than fractions.
        case [Fraction() as top, "/", Fraction() as bottom] if 0 < top < bottom and (
            top.denominator == bottom.denominator == gcd(int(top), int(bottom)) == 1
        ):
            parts = [top / bottom]
        case [Fraction() as whole] if _MIXED.fullmatch("".join(tokens.words[at : at + 3])):  # 1 1/2
            parts, at = [whole + Fraction(int(tokens[at]), int(tokens[at + 2]))], at + 3
    return Number(tuple(parts), at)


def _compose(tokens: Tokens, number: Number, amount: Fraction, in_digits: bool) -> Number:
    """Reads on while words multiply the number (مائة ألف) or fill its empty places (ألف ومائة)."""
    terms = [(amount, number)]  # Each with the number as it stood before the term.
    room = 0 if in_digits else _room(amount)  # What a further term must stay under.
    while True:
        at, last = number.end, terms[-1][0]
        joined = tokens.after_and(at)
        is_hyphen = tokens[at] == "-" and tokens.touches(at) and not in_digits
        at = at + is_hyphen if joined is None else joined
        word = (not joined and tokens.phrase(at, "multiplier")) or tokens.phrase(at, *NUMBER_KINDS)
        # السابعة والعشرون is a number, and السابعة وعشرون دقيقة a time.
        prefixes = ("ال", "وال") if number.kind == "ordinal" else ("", "ال", "و", "وال")
        if word and word.prefix in (prefixes if joined else ("",)):
            amount, end, kind = Fraction(word.meaning), word.end, word.kind
        elif joined and room >= 1000 and (numeral := single(tokens.digits(at))):
            amount, end, kind = numeral, at + 1, "number"
        else:
            return number
        is_scale = kind == "multiplier" or (amount >= 100 and amount == _room(amount))
        if joined is None and is_scale and number.kind != "ordinal":
            kept = [term for term in terms[:-1] if term[0] >= min(amount, Fraction(1000))]
            before = terms[len(kept)][1]
            product = sum(term for term, _ in terms[len(kept) :]) * amount
            if kept and product >= _room(kept[-1][0]):
                return before  # بين ألفين وثلاثة آلاف
            if not 0 < product < _LARGEST or (amount == 100 and last >= 20):
                return number
            terms, room, scale = [*kept, (product, before)], int(amount), amount
        else:
            is_unit = last.denominator == 1 and 0 < last < 10 and not in_digits
            is_english = tokens[at].isascii() and not in_digits
            if joined and 0 < amount < 1 and last.denominator == 1:
                if room >= 1000:  # مليون ونصف, مليون ونصف المليون
                    repeated = tokens.phrase(end, *NUMBER_KINDS)
                    amount, end = amount * room, end + bool(repeated and repeated.meaning == str(room))
            elif not (
                (is_unit and amount in (range(20, 100, 10) if joined else [10]) and not is_english)
                or (1 <= amount < room and (last >= 100 if joined else is_english and last >= 20))
            ):
                return number
            terms.append((amount, number))
            room, scale = (0 if is_unit else _room(amount)), Fraction(1)
        is_ordinal = "ordinal" in (number.kind, kind)
        total = sum((term for term, _ in terms), Fraction())
        number = Number((total,), end, "ordinal" if is_ordinal else "number", scale)


def _room(number: Fraction) -> int:
    """The place of the last digit that is not zero: 100 for 1300."""
    digits = str(int(number))
    return int(10 ** (len(digits) - len(digits.rstrip("0")))) if number >= 1 else 0
