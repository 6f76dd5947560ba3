"""Where a table starts, and whether its first row names the columns."""

import re
from collections.abc import Sequence
from statistics import mode

from .cells import Record, cell_text
from .errors import InputError
from .labels import parse_label
from .names import is_half_of_pair, is_text_name, name_key, named_scores, named_texts
from .options import ReadOptions

_TITLE_ROWS = 20
_ARABIC = re.compile("[\u0621-\u064a]")
_MISSING = {"", "na", "nan", "none", "null", "value", "div0", "ref", "inf"}

Cells = Sequence[str]


def find_start(name: str, sample: Sequence[Record], options: ReadOptions) -> tuple[int, bool]:
    """The position in `sample` of the table's first row, and whether that row is a header."""
    if options.header is False:
        return 0, False
    rows = [[cell_text(cell).strip() for cell in cells] for _, cells in sample]
    wanted = [*(options.text_columns or ()), options.score_column or ""]
    stated = {name_key(str(column)) for column in wanted if not str(column).isdecimal()} - {""}
    filled = [sum(map(bool, row)) for row in rows]

    # Above a header, only narrower rows are surely a title. Several known names outweigh that.
    known = [_known_names(row, stated) for row in rows[:_TITLE_ROWS]]
    best = known.index(max(known))
    if known[best] > 1 or (known[best] and all(count < filled[best] for count in filled[:best])):
        return best, True

    start = next(index for index, count in enumerate(filled) if count > 1 or mode(filled) == 1)
    verdict = options.header or _is_header(rows[start], rows[start + 1 :])
    if verdict is None:
        raise InputError(
            f"{name}, row {sample[start][0]}: this may be column names or data; pass --header or --no-header"
        )
    # With no header, a row with one cell is data with an empty side, unless a blank row sets it apart.
    is_set_apart = start > 0 and sample[start][0] - sample[start - 1][0] > 1
    return (start if verdict or is_set_apart else 0), verdict


def _known_names(row: Cells, stated: set[str]) -> int:
    row = [cell if len(cell) < 100 else "" for cell in row]
    if stated:
        return len(stated & set(map(name_key, row)))
    if any(parse_label(cell) is not None and not named_scores([cell]) and cell != "No" for cell in row):
        return 0
    texts = {index for index, cell in enumerate(row) if is_text_name(cell) or is_half_of_pair(cell)}
    return len(texts.union(named_scores(row), *named_texts(row, 2)))


def _is_header(first: Cells, rest: Sequence[Cells]) -> bool | None:
    """Whether a row of unknown names stands apart from the rows below it; `None` if that cannot be told."""
    if not rest or any(parse_label(cell) is not None for cell in first):
        return False
    columns = [
        (cell, [row[index] for row in rest if index < len(row) and row[index]])
        for index, cell in enumerate(first)
        if cell
    ]
    over_labels = [top for top, below in columns if _mostly([parse_label(c) is not None for c in below])]
    is_short = all(len(cell.split()) <= 3 and not re.search(r"[.!?؟]$", cell) for cell in first)
    if over_labels:
        # Text above a column of labels is its name, or else a bad label in the first row.
        if all(name_key(top) in _MISSING for top in over_labels):
            return False
        return True if is_short and not any(top[0].isdigit() for top in over_labels) else None
    if not is_short or any(len(re.sub(r"[\d\W_]+$", "", cell).split()) > 1 for cell in first):
        return False
    is_latin = all(cell.isascii() for cell in first)
    if (
        is_latin
        and len(columns) > 1
        and any(_mostly([bool(_ARABIC.search(c)) for c in b]) for _, b in columns)
    ):
        return True
    return None if any(_mostly([len(c.split()) > 2 for c in below]) for _, below in columns) else False


def _mostly(facts: Sequence[bool]) -> bool:
    return sum(facts) > 0.8 * len(facts)
