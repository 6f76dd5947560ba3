"""One cell of a table: its text, how large it may be, and its guard against spreadsheets."""

import json
import math
import re

from modeling_siamesebert.errors import InputError

MAX_CELL_CHARACTERS = 200_000
# Readers stop at this size, before a row is whole. It leaves room for JSON's and XML's escapes.
MAX_ROW_SIZE = 20 * MAX_CELL_CHARACTERS

_FORMULA = re.compile(r"\s*(?:=|[-+@]\s*\S)")
_SIGNED_NUMBER = re.compile(r"\s*[-+][\d.,٫]+(?:[eE][-+]?\d+)?%?\s*")

# A row's number as its user sees it, and its cells.
Record = tuple[int, list[object]]


def cell_text(cell: object) -> str:
    """The text of a cell of any type; a missing value is empty."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def needs_guard(text: str) -> bool:
    """Whether CSV gets this text behind an apostrophe, because a spreadsheet would run it.

    So does a text that only looks guarded, such as `'=1`. That lets `unguarded` be exact.
    """
    bare = text.lstrip("'")
    return bool(_FORMULA.match(bare)) and not _SIGNED_NUMBER.fullmatch(bare)


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and needs_guard(text) else text


def filled_width(cells: list[object]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((index for index in range(len(cells), 0, -1) if cell_text(cells[index - 1]).strip()), 0)


def too_long(name: str, row: int) -> InputError:
    return InputError(
        f"{name}, row {row}: too long; a cell may hold {MAX_CELL_CHARACTERS:,} characters, "
        "so shorten or split it"
    )
