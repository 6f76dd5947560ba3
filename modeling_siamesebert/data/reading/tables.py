"""Any supported source as numbered rows of cells."""

import logging
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from modeling_siamesebert.data.cells import (
    MAX_CELL_CHARACTERS,
    Record,
    cell_text,
    filled_width,
    too_long,
    unguarded,
)
from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.errors import InputError

from . import textfiles
from .names import ARABIC, is_text_name, named_texts
from .textfiles import NO_DELIMITER, TextFile

if TYPE_CHECKING:
    from .workbooks import Sheet

logger = logging.getLogger(__name__)

_SAMPLE_ROWS = 200
_BATCH_ROWS = 256
_UNSUPPORTED = {".bz2", ".doc", ".docx", ".gz", ".numbers", ".ods", ".pdf", ".xls", ".xlsb", ".xz", ".zip"}
_PROSE_COMMA = re.compile(
    rf"""
    \s[^\s\d,]{{0,4}}\d+,[\d\s] | \d,\d+[^\s\d,]{{0,4}}\s  # at a number that stands among words
    | [^\dx],\s  # before a space, unless after an id or a quoted cell, which is masked as x
    | {ARABIC.pattern}[^\w,]{{0,3}},[^\w,]?{ARABIC.pattern}  # between Arabic words
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Table:
    """A source that can be read any number of times.

    `names` is set where the format keeps column names apart from the rows. `is_list` marks one text a line.
    `may_be_list` marks a split at commas that could as well be part of the texts.
    """

    name: str
    read: Callable[[], Iterator[Record]]
    names: list[str] | None = None
    is_delimited: bool = False
    is_list: bool = False
    may_be_list: bool = False

    def records(self) -> Generator[Record]:
        """The rows, without the blank lines of a text file or a sheet."""
        for number, cells in self.read():
            if any(isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS for cell in cells):
                raise too_long(self.name, number)
            if self.names is not None or filled_width(cells):
                yield number, cells

    def sample(self) -> list[Record]:
        return list(islice(self.records(), _SAMPLE_ROWS))


@contextmanager
def open_table(source: str | Path, options: ReadOptions, texts: int) -> Iterator[Table]:
    """Open a file or a Hub data set that should hold `texts` texts in each row."""
    path = Path(source)
    suffix = path.suffix.lower()
    with ExitStack() as stack:
        try:
            if not path.exists():
                table = _hub_table(str(source), options)
            elif not path.is_file():
                raise InputError(f"{path} is a folder or a pipe; give the name of a saved file")
            elif suffix in _UNSUPPORTED:
                raise InputError(f"{path}: {suffix} files are not read; save the table as .xlsx or .csv")
            elif suffix in (".xlsx", ".xlsm"):
                from .workbooks import open_workbook

                table = _sheet_table(path, stack.enter_context(open_workbook(path)), options.sheet, texts)
            elif suffix in (".parquet", ".pq"):
                table = _parquet_table(path)
            else:
                file = TextFile(path, options.encoding or textfiles.detect_encoding(path))
                is_json = suffix in (".jsonl", ".ndjson", ".json")
                table = _json_table(file) if is_json else _delimited_table(file, options, texts)
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror or error}") from error
        yield table


def _delimited_table(file: TextFile, options: ReadOptions, texts: int) -> Table:
    suffix = file.path.suffix.lower()
    is_spreadsheet = suffix in (".csv", ".tsv")

    def split_at(delimiter: str) -> Table:
        is_list = delimiter == NO_DELIMITER and not is_spreadsheet
        is_plain = is_list or (
            delimiter in ("\t", NO_DELIMITER) and textfiles.has_bare_quotes(file, delimiter)
        )
        records = textfiles.plain_records if is_plain else textfiles.quoted_records

        def read() -> Iterator[Record]:
            for number, cells in records(file, delimiter):
                yield number, cells if is_list else [unguarded(str(cell)) for cell in cells]

        return Table(str(file.path), read, is_delimited=True, is_list=is_list)

    if options.delimiter:
        return split_at(textfiles.parse_delimiter(options.delimiter))
    delimiter = "\t" if suffix == ".tsv" else textfiles.sniff_delimiter(file)
    # In a list of texts, a comma is part of its line.
    if texts == 1 and delimiter != "\t" and not is_spreadsheet and not options.text_columns:
        return split_at(NO_DELIMITER)
    if texts == 1 and _is_one_column(file, delimiter):
        return split_at(NO_DELIMITER)
    is_open = texts == 1 and delimiter == "," and not options.text_columns
    return replace(split_at(delimiter), may_be_list=is_open and _has_prose_commas(file))


def _has_prose_commas(file: TextFile) -> bool:
    lines = [line for line in file.masked_sample().split("\n") if "," in line]
    return 2 * sum(bool(_PROSE_COMMA.search(line)) for line in lines) >= len(lines)


def _is_one_column(file: TextFile, delimiter: str) -> bool:
    """Whether the first lines are single cells: most of them, or a header with no blank line below it."""
    lines = file.masked_sample().strip("\n").split("\n")
    is_split = [delimiter in line for line in lines if line.strip()]
    has_lone_header = len(lines) > 1 and not is_split[0] and is_text_name(lines[0]) and bool(lines[1].strip())
    return has_lone_header or sum(is_split) <= len(is_split) / 2


def _sheet_table(path: Path, sheets: "list[Sheet]", stated: str | None, texts: int) -> Table:
    """The stated sheet; else the only one that holds anything, or the only one with the usual names."""

    def has_usual_names(sheet: "Sheet") -> bool:
        rows = ([cell_text(cell)[:100] for cell in cells] for _, cells in islice(sheet.read(), 20))
        return any(named_texts(row, texts) for row in rows)

    if stated:
        chosen = [sheet for sheet in sheets if sheet.title.strip().casefold() == stated.strip().casefold()]
        chosen = chosen or [sheet for number, sheet in enumerate(sheets, 1) if str(number) == stated]
    else:
        chosen = [sheet for sheet in sheets if sheet.is_visible and Table(str(path), sheet.read).sample()]
        if not chosen:
            raise InputError(f"{path} is empty")
        if len(chosen) > 1 and len(chosen := list(filter(has_usual_names, chosen))) == 1:
            logger.warning("%s: reading the sheet %r; --sheet chooses another", path, chosen[0].title)
    if len(chosen) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise InputError(f"{path} has the sheets {titles}; choose one with --sheet")
    return Table(str(path), chosen[0].read)


def _json_table(file: TextFile) -> Table:
    array = textfiles.json_array(file) if file.sample().lstrip().startswith("[") else None

    def objects() -> Iterable[tuple[int, dict[str, object]]]:
        return textfiles.json_lines(file) if array is None else array

    # A key may first appear on the last line.
    names = list(dict.fromkeys(key for _, record in objects() for key in record))

    def read() -> Iterator[Record]:
        for number, record in objects():
            yield number, [record.get(name) for name in names]

    return Table(str(file.path), read, names)


def _parquet_table(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    @contextmanager
    def opened() -> Iterator[pq.ParquetFile]:
        try:
            # Buffered, because the default loads a whole row group, which is often the whole file.
            with path.open("rb") as file:
                yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} is not a readable Parquet file; export it again") from error

    def rows() -> Iterator[list[object]]:
        with opened() as parquet:
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                yield from map(list, zip(*(column.to_pylist() for column in batch.columns), strict=True))

    with opened() as parquet:
        return Table(str(path), lambda: enumerate(rows(), 1), parquet.schema_arrow.names)


def _hub_table(source: str, options: ReadOptions) -> Table:
    # `data/pairs` beside a folder `data`, and `data/pairs.csv` anywhere, are mistyped file names.
    is_file_name = re.search(r"\.[A-Za-z]+$", source) or Path(source).parent.is_dir()
    if is_file_name or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source, re.ASCII):
        raise InputError(f"{source}: no such file")

    import datasets

    try:
        loaded = datasets.load_dataset(source, options.subset, split=options.split)
    except (OSError, RuntimeError, ValueError, datasets.exceptions.DatasetsError) as error:
        reason = " ".join(str(error).split())
        if isinstance(error, ValueError):
            raise InputError(f"{source}: check --subset and --split ({reason})") from error
        raise InputError(f"{source}: no such file, and no data set from the Hub ({reason})") from error
    if isinstance(loaded, datasets.DatasetDict):
        if len(loaded) != 1:
            raise InputError(
                f"{source} has the splits {', '.join(map(str, loaded))}; choose one with --split"
            )
        [loaded] = loaded.values()

    def rows() -> Iterator[list[object]]:
        for batch in loaded.iter(_BATCH_ROWS):
            yield from map(list, zip(*batch.values(), strict=True))

    return Table(source, lambda: enumerate(rows(), 1), loaded.column_names)
