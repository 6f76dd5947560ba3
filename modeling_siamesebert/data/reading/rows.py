"""A table's rows with their texts, and labelled pairs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from modeling_siamesebert.data.cells import Record, cell_text, filled_width
from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.errors import InputError

from .columns import Columns, is_sts_benchmark_row, split_packed
from .damage import undamaged
from .headers import find_start
from .labels import parse_scale, to_binary_scores, to_scores
from .tables import Table, open_table

logger = logging.getLogger(__name__)

_DEFAULTS = ReadOptions()


class Row(NamedTuple):
    """A row's number as its user sees it, a cell for each column of the header, and its trimmed texts."""

    number: int
    cells: list[object]
    texts: tuple[str, ...]


class Rows:
    """A table's `header` and, on each iteration, its rows, streamed from the start."""

    def __init__(self, table: Table, options: ReadOptions, texts: int) -> None:
        self.name = table.name
        self._table, self._texts = table, texts
        sample, names, self._start = list(undamaged(self.name, table.sample())), table.names, 0
        if not sample and not names:
            raise InputError(f"{self.name} is empty")
        if names is not None:
            width = len(names)
        else:
            names = self._take_header(sample, options)
            if names is None and table.may_be_list:
                raise InputError(
                    f"{self.name} has no header, and its commas may be part of its texts; pass "
                    "--delimiter none if each line is one text, or else --text-columns with a column's number"
                )
            sample = sample[self._start :]
            width = self._measure(names, [cells for _, cells in sample])
            names = names and [*names, *[""] * width][:width]
        typed = [[cell_text(cell).strip() for cell in cells] for _, cells in sample]
        filled = [[row[index] for row in typed if index < len(row) and row[index]] for index in range(width)]
        self.columns = Columns(self.name, names, filled)
        self.text_columns = self.columns.find_texts(texts, options.text_columns)
        self.header = names or self._invent_header(options)
        if table.names is not None:
            self._check_typed_cells()

    @property
    def compared(self) -> str:
        """A line that tells the user which columns were taken for the texts."""
        names = list(map(self.columns.name, self.text_columns))
        return f"{self.name}: comparing column{'s' * (len(names) > 1)} {' and '.join(names)}"

    def __iter__(self) -> Iterator[Row]:
        width = len(self.header)
        for number, cells in islice(self._table.records(), self._start, None):
            cells = [*cells[:width], *[None] * (width - len(cells))]
            texts = [cell_text(cells[index]) for index in self.text_columns]
            if len(texts) < self._texts:
                texts = [*split_packed(texts[0]), ""]
                if len(texts) > 3:
                    raise InputError(
                        f"{self.name}, row {number}: the text cell has {len(texts) - 1} lines; "
                        "it needs one line for each text of the pair"
                    )
            yield Row(number, cells, tuple(text.strip() for text in texts[: self._texts]))

    def _take_header(self, sample: list[Record], options: ReadOptions) -> list[str] | None:
        """Move the start past any title and header, and give the header."""
        if self._table.is_list and not options.header:
            return None
        top, has_header = find_start(self.name, sample, options)
        number, cells = sample[top]
        if top:
            logger.warning("%s: the table starts at row %d; the rows above are left out", self.name, number)
        self._start = top + has_header
        return [cell_text(cell) for cell in cells] if has_header else None

    def _measure(self, names: list[str] | None, sample: list[list[object]]) -> int:
        """The table's width. Reading it all first also refuses a faulty file before any slow work."""
        width = filled_width(list(names or ()))
        expected = len(names) if names else mode(map(len, sample))
        is_strict = self._table.is_delimited and not any(map(is_sts_benchmark_row, sample))
        for number, cells in undamaged(self.name, islice(self._table.records(), self._start, None)):
            width = max(width, filled_width(cells))
            if is_strict and width > expected:
                raise InputError(
                    f"{self.name}, row {number}: {width} cells where the table has {expected}; "
                    "put quotes round any cell that holds the delimiter, or pass the right --delimiter"
                    + " (none, if each line is one text)"
                    * (self._texts == 1)
                )
        return width

    def _check_typed_cells(self) -> None:
        for number, cells in undamaged(self.name, self._table.records()):
            for index in self.text_columns:
                if isinstance(cells[index], list | dict):
                    raise self.columns.nested_text(index, number)

    def _invent_header(self, options: ReadOptions) -> list[str]:
        """Names by which the columns are found again when a result is read back."""
        names = ["text"] if len(self.text_columns) == 1 else ["sentence1", "sentence2"]
        roles = dict(zip(self.text_columns, names, strict=True))
        if self._texts == 2:
            with suppress(InputError):
                roles.setdefault(self.columns.find_score(self.text_columns, options), "score")
        return [roles.get(index, f"column{index + 1}") for index in range(len(self.columns.cells))]


@contextmanager
def open_rows(source: str | Path, options: ReadOptions = _DEFAULTS, *, texts: int) -> Iterator[Rows]:
    """Stream a table with `texts` texts in each row: 2 for pairs, 1 for a list.

    Example:
        with open_rows("pairs.xlsx", texts=2) as rows:
            for row in rows:
                print(row.number, *row.texts)
    """
    with open_table(source, options, texts) as table:
        yield Rows(table, options, texts)


def read_corpus(source: str | Path, options: ReadOptions = _DEFAULTS, *, quiet: bool = False) -> Corpus:
    """Read labelled pairs, with their labels mapped to scores from 0 to 5.

    Args:
        source: A file, or a Hub data set.
        options: What the source itself does not settle.
        quiet: Do not log which columns were read.

    Example:
        corpus = read_corpus("graded.csv", ReadOptions(scale="1-5"))
    """
    if options.positive_label and options.scale and parse_scale(options.scale):
        raise InputError(f"--positive-label makes the labels binary; leave out --scale {options.scale}")
    texts, labels = [], []
    with open_rows(source, options, texts=2) as rows:
        column = rows.columns.find_score(rows.text_columns, options, or_words=True)
        for row in rows:
            if not all(row.texts):
                empty = rows.header[rows.text_columns[-1 if row.texts[0] else 0]]
                raise InputError(
                    f"{rows.name}, row {row.number}: a text is missing in the column {empty!r}; "
                    "fill it, or remove the row if it is not a pair"
                )
            texts.append(row.texts)
            labels.append((row.number, row.cells[column]))
    if not texts:
        raise InputError(f"{rows.name} has no rows below its header")
    if options.positive_label:
        scores, ends = to_binary_scores(rows.name, labels, options.positive_label), None
    else:
        scores, ends = to_scores(rows.name, labels, options.scale or rows.columns.layout_scale())
    if not quiet:
        logger.info("%s, with the labels in column %s", rows.compared, rows.columns.name(column))
    return Corpus.of(str(source), texts, scores, ends)
