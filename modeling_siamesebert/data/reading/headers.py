"""Where a table starts, and whether its first row names the columns."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import mode

from modeling_siamesebert.data.cells import Record, cell_text
from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.errors import InputError

from .labels import is_missing, parse_label
from .names import ARABIC, is_half_of_pair, is_text_name, name_key, named_scores, named_texts

_TITLE_ROWS = 20
_NAME_CHARACTERS = 60

Cells = Sequence[str]


def find_start(name: str, sample: Sequence[Record], options: ReadOptions) -> tuple[int, bool]:
    """The position in `sample` of the table's first row, and whether that row is a header."""
    if options.header is False:
        return 0, False
    rows = [[cell_text(cell).strip() for cell in cells] for _, cells in sample]
    is_apart = [False, *(below - above > 1 for (above, _), (below, _) in pairwise(sample))]
    if found := _find_named_header(rows, is_apart, options):
        start, verdict = found
    else:
        filled = [_filled(row) for row in rows]
        start = next(index for index, count in enumerate(filled) if count > 1 or mode(filled) == 1)
        verdict = _is_header(rows[start], rows[start + 1 :])
    if (verdict := options.header or verdict) is None:
        raise InputError(
            f"{name}, row {sample[start][0]}: this may be column names or data; pass --header or --no-header"
        )
    # With no header, a row with one cell is data with an empty side, unless a blank row sets it apart.
    return (start if verdict or is_apart[start] else 0), verdict


def _find_named_header(
    rows: Sequence[Cells], is_apart: Sequence[bool], options: ReadOptions
) -> tuple[int, bool | None] | None:
    """The row that holds usual or stated names, with `None` for `True` if it could be data all the same."""
    wanted = map(str, [*(options.text_columns or ()), options.score_column or ""])
    stated = {name_key(column) for column in wanted if not column.isdecimal()} - {""}
    likely = None
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        names = _known_names(row, rows[index + 1 :], stated)
        # `sentence1` beside `sentence2` is never data. `text` may be, so what is above it must be a title.
        if sum(is_half_of_pair(name) or name_key(name) in stated for name in names) > 1:
            return index, True
        if _holds_label(row, rows[index + 1 :]):
            # Data has begun; a header further down comes from files that were joined.
            if _filled(row) > 2:
                break
        elif names and not likely:
            is_title = (_filled(above) < _filled(row) or above[0].startswith("# ") for above in rows[:index])
            if is_apart[index] or all(is_title):
                likely = index, (True if stated or len(names) > 1 or _is_short(row) else None)
    return likely


def _filled(row: Cells) -> int:
    return sum(map(bool, row))


def _known_names(row: Cells, rest: Sequence[Cells], stated: set[str]) -> list[str]:
    """The cells that are usual or stated names. An id such as `q1`, with `q2` below it, is not one."""

    def stem(cell: str) -> str:
        return name_key(cell[:_NAME_CHARACTERS]).rstrip("0123456789")

    def recurs(index: int) -> bool:
        return 4 * sum(stem(below[index]) == stem(row[index]) for below in rest if below[index:]) > len(rest)

    row = [cell[:_NAME_CHARACTERS] for cell in row]
    usual = {index for index, cell in enumerate(row) if is_text_name(cell) or is_half_of_pair(cell)}
    usual.update(named_scores(row), *named_texts(row, 2))
    is_pair = sum(map(is_half_of_pair, row)) > 1
    return [
        cell
        for index, cell in enumerate(row)
        if name_key(cell) in stated or (index in usual and (is_pair or not recurs(index)))
    ]


def _holds_label(row: Cells, rest: Sequence[Cells]) -> bool:
    """Whether a row has a number, or a yes or no above others; `No` and `y` also name columns."""

    def is_word(cells: Cells, index: int) -> bool:
        return index < len(cells) and isinstance(parse_label(cells[index]), bool)

    return any(
        isinstance(parse_label(cell), float)
        or (is_word(row, index) and not named_scores([cell]) and any(is_word(r, index) for r in rest))
        for index, cell in enumerate(row)
    )


def _is_short(row: Cells) -> bool:
    return all(
        len(c) < _NAME_CHARACTERS and len(c.split()) <= 3 and not c.endswith(("!", "?", "؟")) for c in row
    )


def _is_header(first: Cells, rest: Sequence[Cells]) -> bool | None:
    """Whether a row of unknown names stands apart from the rows below it; `None` if that cannot be told."""
    # pandas numbers the columns that have no names.
    numbers = [cell for cell in first if cell]
    if len(numbers) > 1 and numbers == [str(index) for index in range(len(numbers))]:
        return True
    if not rest or _holds_label(first, rest):
        return False
    columns = [
        (cell, [row[index] for row in rest if index < len(row) and row[index]])
        for index, cell in enumerate(first)
        if cell
    ]
    over_labels = [top for top, below in columns if _mostly([parse_label(c) is not None for c in below])]
    is_short = _is_short(first)
    if over_labels:
        # Text above a column of labels is its name, or else a bad label in the first row.
        if all(map(is_missing, over_labels)):
            return False
        return True if is_short and not any(top[0].isdigit() for top in over_labels) else None
    if not is_short or any(len(re.sub(r"[\d\W_]+$", "", cell).split()) > 1 for cell in first):
        return False
    is_latin = all(cell.isascii() for cell in first)
    if (
        is_latin
        and len(columns) > 1
        and any(_mostly([bool(ARABIC.search(c)) for c in b]) for _, b in columns)
    ):
        return True
    return None if any(_mostly([len(c.split()) > 2 for c in below]) for _, below in columns) else False


def _mostly(facts: Sequence[bool]) -> bool:
    return sum(facts) > 0.8 * len(facts)
