"""The one writer of result tables."""

import csv
import datetime
import io
import json
import logging
import math
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TextIO

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.storage import staged_file

from .cells import cell_text, needs_guard

logger = logging.getLogger(__name__)

Table = Iterable[Sequence[object]]

# What XML cannot hold, and text that looks like the escape for it.
_NEEDS_XLSX_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_XLSX_ROWS, _XLSX_CELL_CHARACTERS = 1_048_576, 32_767
_PARQUET_BATCH_ROWS = 2048


def added_column(header: Sequence[str], name: str) -> str:
    """`name`, or `name_2`, `name_3` and so on if the header already has it.

    Example:
        added_column(["a", "b", "similarity"], "similarity")  # "similarity_2"
    """
    taken = {column.strip().casefold() for column in header}
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate.strip().casefold() not in taken)


def check_destination(
    destination: Path | None, inputs: Sequence[str | Path] = (), other_suffixes: Sequence[str] = ()
) -> None:
    """Refuse a destination that `write_rows` would refuse, so that a command can do so before slow work."""
    if destination is None:
        return
    if destination.exists() and any(Path(path).exists() and destination.samefile(path) for path in inputs):
        raise InputError(f"{destination} is the input, which would be lost; choose another output file")
    if destination.suffix.lower() not in (suffixes := [*other_suffixes, *_WRITERS]):
        raise InputError(f"{destination}: the output's name must end in one of {', '.join(suffixes)}")
    if not destination.parent.is_dir():
        raise InputError(f"{destination}: there is no folder {destination.parent}; create it first")
    if destination.exists() and not destination.is_file():
        raise InputError(f"{destination} is not a file; choose another output file")


def write_rows(
    destination: Path | None, header: Sequence[str], rows: Table, *, inputs: Sequence[str | Path] = ()
) -> None:
    """Stream rows to a file in the format of its suffix, or as CSV to stdout if `destination` is `None`.

    The file appears whole or not at all, and never replaces one of `inputs`.

    Example:
        write_rows(Path("scored.xlsx"), ["a", "b", "similarity"], [["نعم", "أجل", 4.8]])
    """
    check_destination(destination, inputs)
    if destination is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        _write_cells(sys.stdout, header, rows, ",")
        sys.stdout.flush()
        return
    with staged_file(destination) as draft:
        _WRITERS[destination.suffix.lower()](draft, header, rows)


def _write_cells(file: TextIO, header: Sequence[str], rows: Table, delimiter: str) -> None:
    # The csv module quotes a cell with a lone CR only if CR is in its line terminator; Unix tools want LF.
    line = io.StringIO()
    plain = csv.writer(line, delimiter=delimiter)
    quoted = csv.writer(line, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    # A row is quoted whole if it could mislead a reader that has to work out the delimiter and the quoting.
    in_body = re.compile(r"[\t\r\n]" if delimiter == "\t" else r"\t")
    in_header = re.compile(r"[\t\r\n;|]|^ ")
    guarded = 0
    for number, row in enumerate(chain([header], rows)):
        texts = list(map(cell_text, row))
        guards = list(map(needs_guard, texts))
        guarded += sum(guards)
        misleads = any(map((in_body if number and len(texts) > 1 else in_header).search, texts))
        line.seek(0)
        line.truncate()
        (quoted if misleads else plain).writerow(
            "'" * guard + text for guard, text in zip(guards, texts, strict=True)
        )
        file.write(line.getvalue().removesuffix("\r\n") + "\n")
    if guarded:
        logger.warning(
            "%d cell%s got a leading apostrophe, which stops a spreadsheet from running a formula; "
            "siamesebert removes it on reading, and .xlsx needs none",
            guarded,
            "s" * (guarded > 1),
        )


def _write_delimited(path: Path, header: Sequence[str], rows: Table, delimiter: str) -> None:
    # Without the byte-order mark, Excel reads Arabic in the system's legacy encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        _write_cells(file, header, rows, delimiter)


def _distinct(header: Sequence[str]) -> list[str]:
    """Column names for formats in which a repeated name would lose a column."""
    names: list[str] = []
    for name in header:
        names.append(added_column([*header, *names], name) if name in names else name)
    return names


def _is_not_finite(cell: object) -> bool:
    return isinstance(cell, float) and not math.isfinite(cell)


def _plain(row: Sequence[object]) -> Iterator[Any]:
    """NumPy's scalars as Python's. Going through the text keeps a float32 4.6 from becoming 4.5999999."""
    for cell in row:
        value = cell.item() if hasattr(cell, "item") else cell
        yield float(str(cell)) if isinstance(value, float) else value


def _write_jsonl(path: Path, header: Sequence[str], rows: Table) -> None:
    names = _distinct(header)
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            cells = (cell_text(cell) or None if _is_not_finite(cell) else cell for cell in _plain(row))
            file.write(json.dumps(dict(zip(names, cells, strict=True)), ensure_ascii=False, default=str))
            file.write("\n")


def _write_parquet(path: Path, header: Sequence[str], rows: Table) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def widen(known: pa.DataType, cells: Sequence[object]) -> pa.DataType:
        """A type that holds these cells and the earlier ones; text if no other does."""
        with suppress(pa.ArrowException, OverflowError):
            schemas = [pa.schema({"": kind}) for kind in (known, pa.array(cells).type)]
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
        return pa.string()

    def fits(kind: pa.DataType, cells: Sequence[object]) -> bool:
        """Not so for a long id among fractions, or for an empty JSON object."""
        with suppress(pa.ArrowException, OverflowError):
            return "struct<>" not in str(column(kind, cells).type)
        return False

    def column(kind: pa.DataType, cells: Sequence[object]) -> pa.Array:
        if kind == pa.string():
            cells = [None if cell is None else cell_text(cell) for cell in cells]
        return pa.array(cells, kind)

    # A column's type is known only after its last cell, so the batches wait on disk.
    types, batches, remaining = [pa.null()] * len(header), 0, iter(rows)
    with tempfile.TemporaryFile(dir=path.parent) as waiting:
        while columns := list(zip(*map(_plain, islice(remaining, _PARQUET_BATCH_ROWS)), strict=True)):
            types = [widen(kind, cells) for kind, cells in zip(types, columns, strict=True)]
            pickle.dump(columns, waiting)
            batches += 1
        waiting.seek(0)
        for _ in range(batches):
            pairs = zip(types, pickle.load(waiting), strict=True)
            types = [kind if fits(kind, cells) else pa.string() for kind, cells in pairs]
        waiting.seek(0)
        schema = pa.schema(zip(_distinct(header), types, strict=True))
        with pq.ParquetWriter(path, schema) as writer:
            for _ in range(batches):
                writer.write_table(pa.table(list(map(column, types, pickle.load(waiting))), schema=schema))


def _write_xlsx(path: Path, header: Sequence[str], rows: Table) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def stored(cell: object, number: int) -> object:
        # Excel keeps 15 digits of a number and no time zone; the rest is safe only as text.
        if isinstance(cell, int | float) and abs(cell) < 1e15:
            return cell
        if isinstance(cell, datetime.date | datetime.time) and not getattr(cell, "tzinfo", None):
            return cell
        text = _NEEDS_XLSX_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", cell_text(cell))
        if len(text) > _XLSX_CELL_CHARACTERS:
            raise InputError(
                f"{path.name}, row {number}: a workbook's cell holds {_XLSX_CELL_CHARACTERS:,} characters; "
                "write .csv instead"
            )
        literal = WriteOnlyCell(sheet, text)
        literal.data_type = "s"
        return literal if text else None

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    try:
        for number, row in enumerate(chain([header], rows), 1):
            if number > _XLSX_ROWS:
                raise InputError(f"{path.name}: a sheet holds {_XLSX_ROWS:,} rows; write .csv instead")
            sheet.append([stored(cell, number) for cell in _plain(row)])
        sheet.close()
    except BaseException:
        # Left open, the sheet prints a traceback of its own when it is collected.
        with suppress(Exception):
            sheet.close()
        raise
    # So does an archive that met a full disk, which is why this one is made in memory.
    workbook.save(archive := io.BytesIO())
    path.write_bytes(archive.getbuffer())


_WRITERS: dict[str, Callable[[Path, Sequence[str], Table], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".jsonl": _write_jsonl,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
