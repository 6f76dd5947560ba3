"""Labels as people type them, mapped to scores from 0 to 5."""

import difflib
import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence

from modeling_siamesebert.data.cells import cell_text
from modeling_siamesebert.data.pairs import MAX_SCORE
from modeling_siamesebert.errors import InputError

from .names import name_key

logger = logging.getLogger(__name__)

_WORDS = {
    **dict.fromkeys(["yes", "y", "true", "duplicate", "نعم", "صح", "صحيح", "صواب", "مكرر"], True),
    **dict.fromkeys(["no", "n", "false", "not duplicate", "لا", "خطأ", "خطا", "غير مكرر"], False),
}
_MISSING = {"", "na", "nan", "none", "null", "value", "div0", "ref", "inf"}
_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?"
# Decimal commas, the minus sign, and the direction marks that surround numbers in Arabic text.
_SIGNS = str.maketrans(",٫،−_", "...- ", "\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")


def parse_label(cell: object) -> float | bool | None:
    """A number in any digits, a yes or a no; `None` for anything else."""
    key = label_key(cell)
    return None if isinstance(key, str) else key


def label_key(cell: object) -> float | bool | str:
    """What is the same for all ways to type one label, such as `Not-Entail` and `not_entail`."""
    text = unicodedata.normalize("NFKC", cell_text(cell)).translate(_SIGNS).casefold()
    text = " ".join(re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", text).split())
    return float(text) if re.fullmatch(_NUMBER, text) else _WORDS.get(text, text)


def positive_keys(stated: str) -> dict[float | bool | str, str]:
    return {label_key(label): label.strip() for label in re.split("[,،]", stated)}


def is_missing(text: str) -> bool:
    """Whether a cell stands for no value, as `n/a`, `-` and `#REF!` do."""
    return name_key(text) in _MISSING


def parse_scale(scale: str) -> tuple[float, float] | None:
    """The lowest and the highest label of a stated scale; `None` for binary."""
    if scale.strip().casefold() == "binary":
        return None
    ends = re.fullmatch(rf"\s*({_NUMBER})\s*[-–]\s*({_NUMBER})\s*", scale)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise InputError(f"--scale {scale} is not a scale; give binary or LOW-HIGH, such as 0-5 or 1-10")
    return float(ends[1]), float(ends[2])


def to_scores(
    name: str, labels: Sequence[tuple[int, object]], scale: str | None
) -> tuple[list[float], tuple[float, float] | None]:
    """Map `(row number, cell)` labels to 0-5, and give the ends of their scale: `None` for binary."""
    values: dict[int, float] = {}
    for row, cell in labels:
        if (value := parse_label(cell)) is None:
            typed = cell_text(cell).strip()
            fault = f"the label {typed[:40]!r} is not a number, yes or no" if typed else "the label is empty"
            fix = "correct it or remove the row"
            if typed and 2 * sum(isinstance(parse_label(other), float) for _, other in labels) < len(labels):
                seen = _listing(text for _, text in _kinds(labels).values())
                fix = f"the labels are {seen}, so name the one that means a match with --positive-label"
            raise InputError(f"{name}, row {row}: {fault}; {fix}")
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
    return [round((value - low) / (high - low) * MAX_SCORE, 12) for value in values.values()], ends


def to_binary_scores(name: str, labels: Sequence[tuple[int, object]], positive: str) -> list[float]:
    """5 for each `(row number, cell)` label that `positive` names, and 0 for the others."""
    kinds, wanted = _kinds(labels), positive_keys(positive)
    if "" in kinds:
        raise InputError(f"{name}, row {kinds[''][0]}: the label is empty; correct it or remove the row")
    if absent := [label for key, label in wanted.items() if key not in kinds]:
        seen = _listing(text for _, text in kinds.values())
        raise InputError(f"{name}: no row has the --positive-label {absent[0]!r}; the labels are {seen}")

    def is_doubtful(key: float | bool | str, text: str) -> bool:
        # A negation, as in `unrelated`, adds two letters or more.
        alike = [other for other in wanted if isinstance(other, str) and abs(len(other) - len(str(key))) < 2]
        return is_missing(text) or key == -1 or bool(difflib.get_close_matches(str(key), alike, cutoff=0.75))

    others = {key: found for key, found in kinds.items() if key not in wanted}
    doubtful = [(row, text) for key, (row, text) in others.items() if is_doubtful(key, text)]
    # If there is no other negative label, these are it: `-` beside `+`, or `class_0` beside `class_1`.
    if 0 < len(doubtful) < len(others):
        row, text = doubtful[0]
        raise InputError(
            f"{name}, row {row}: the label {text!r} looks like a missing label or a slip for {positive!r}; "
            "correct it, remove the row, or add it to --positive-label after a comma"
        )
    if len(others) > 1:
        logger.warning("%s: %s all count as no match", name, _listing(text for _, text in others.values()))
    return [MAX_SCORE * (label_key(cell) in wanted) for _, cell in labels]


def _kinds(labels: Sequence[tuple[int, object]]) -> dict[float | bool | str, tuple[int, str]]:
    """Each different label's first row, and how it is typed there."""
    kinds: dict[float | bool | str, tuple[int, str]] = {}
    for row, cell in labels:
        kinds.setdefault(label_key(cell), (row, cell_text(cell).strip()[:40]))
    return kinds


def _listing(labels: Iterable[str]) -> str:
    shown = list(map(repr, labels))
    return ", ".join(shown[:8]) + (f" and {len(shown) - 8:,} more" if shown[8:] else "")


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
        "tell their scale; if they are right, pass --scale LOW-HIGH, such as --scale 0-5 or --scale 1-5, "
        "or --positive-label if they are classes"
    )
