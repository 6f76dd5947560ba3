"""Labels as people type them, mapped to scores from 0 to 5."""

import re
import unicodedata
from collections.abc import Sequence

from modeling_siamesebert.data.cells import cell_text
from modeling_siamesebert.data.pairs import MAX_SCORE
from modeling_siamesebert.errors import InputError

_WORDS = {
    **dict.fromkeys(["yes", "y", "true", "duplicate", "نعم", "صح", "صحيح", "صواب", "مكرر"], True),
    **dict.fromkeys(["no", "n", "false", "not duplicate", "لا", "خطأ", "خطا", "غير مكرر"], False),
}
_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?"
# Decimal commas, the minus sign, and the direction marks that surround numbers in Arabic text.
_SIGNS = str.maketrans(",٫،−_", "...- ", "\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")


def parse_label(cell: object) -> float | bool | None:
    """A number in any digits, a yes or a no; `None` for anything else."""
    text = unicodedata.normalize("NFKC", cell_text(cell)).translate(_SIGNS).strip().casefold()
    return float(text) if re.fullmatch(_NUMBER, text) else _WORDS.get(text)


def parse_scale(scale: str) -> tuple[float, float] | None:
    """The lowest and the highest label of a stated scale; `None` for binary."""
    if scale.strip().casefold() == "binary":
        return None
    ends = re.fullmatch(rf"\s*({_NUMBER})\s*[-–]\s*({_NUMBER})\s*", scale)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise InputError(f"--scale {scale} is not a scale; give binary or LOW-HIGH, such as 0-5 or 1-10")
    return float(ends[1]), float(ends[2])


def to_scores(name: str, labels: Sequence[tuple[int, object]], scale: str | None) -> tuple[list[float], bool]:
    """Map `(row number, cell)` labels to 0-5, and say whether they are binary."""
    values: dict[int, float] = {}
    for row, cell in labels:
        if (value := parse_label(cell)) is None:
            typed = cell_text(cell).strip()
            fault = f"the label {typed[:40]!r} is not a number, yes or no" if typed else "the label is empty"
            raise InputError(f"{name}, row {row}: {fault}; correct it or remove the row")
        values[row] = value

    scale = scale or _evident_scale(name, values)
    ends = parse_scale(scale)
    low, high = ends or (0.0, 1.0)
    for row, cell in labels:
        value = values[row]
        is_stray_word = isinstance(value, bool) and (low, high) != (0, 1)
        if is_stray_word or not (low <= value <= high if ends else value in (0, 1)):
            raise InputError(
                f"{name}, row {row}: the label {cell_text(cell).strip()[:40]!r} is not on the {scale} scale; "
                "correct it or pass the right --scale"
            )
    return [round((value - low) / (high - low) * MAX_SCORE, 12) for value in values.values()], ends is None


def _evident_scale(name: str, values: dict[int, float]) -> str:
    """The one usual scale that fits. Labels from 1 to 5 also fit 0-5, and labels up to 4 also fit 0-4."""
    low, high = min(values.values()), max(values.values())
    if set(values.values()) <= {0, 1}:
        return "binary"
    if low >= 0 and high <= 1:
        return "0-1"
    if 0 <= low < 1 and 4 < high <= 5:
        return "0-5"
    low_row, high_row = (extreme(values, key=values.__getitem__) for extreme in (min, max))
    raise InputError(
        f"{name}: the labels run from {low:g} (row {low_row}) to {high:g} (row {high_row}), which does not "
        "tell their scale; if they are right, pass --scale LOW-HIGH, such as --scale 0-5 or --scale 1-5"
    )
