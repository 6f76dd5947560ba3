"""Which columns hold the texts and the labels."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median_high

from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.errors import InputError

from .labels import label_key, parse_label, positive_keys
from .names import is_half_of_pair, is_id_name, is_prose_name, name_key, named_scores, named_texts

# A list or an object, also one that JSON or Python has written into a cell.
_NESTED = re.compile(r"""(?:[\[{]\s*)+["'].*["'\w\s][\]}]+""", re.DOTALL)
_MOST_CLASSES = 5


@dataclass(frozen=True)
class Columns:
    """A table's header, if it has one, and the filled cells of its first rows, column by column."""

    source: str
    header: list[str] | None
    cells: list[list[str]]

    def find_texts(self, count: int, stated: Sequence[str] | None) -> tuple[int, ...]:
        """The text columns. One column where two were asked for holds both texts, a line each."""
        columns = self._choose_texts(count, stated)
        if nested := [index for index in self._where(_NESTED.fullmatch) if index in columns]:
            raise self.nested_text(nested[0])
        return columns

    def name(self, index: int) -> str:
        """A column as messages call it."""
        return repr(self.header[index]) if self.header and self.header[index].strip() else str(index + 1)

    def nested_text(self, index: int, row: int | None = None) -> InputError:
        return InputError(
            f"{self.source}{f', row {row}' if row else ''}: the column {self.name(index)} holds a list or an "
            "object where a text should be; give each text a column of its own, or pass other --text-columns"
        )

    def _choose_texts(self, count: int, stated: Sequence[str] | None) -> tuple[int, ...]:
        if stated:
            columns = tuple(self._find(column, "--text-columns") for column in stated)
            if len(set(columns)) == len(columns) == count or self._is_packed(columns, count):
                return columns
            raise self._ask(f"needs {count} different text column{'s' * (count > 1)}", "--text-columns")
        if count == 2 and self._is_sts_benchmark():
            return 5, 6
        header = self.header or []
        readings = named_texts(header, count)
        if count == 2 and not readings and any(map(is_half_of_pair, header)):
            raise self._ask("has a name for only one text of the pair", "--text-columns")
        readings = readings or self._texts_by_content(count)
        if len(readings) != 1:
            nested = self._where(_NESTED.fullmatch)
            if nested and len({*self._where(_is_words)} - {*nested}) < count:
                raise self.nested_text(nested[0])
            if count == 2:
                raise self._ask("does not show which two columns hold the texts", "--text-columns")
            as_lines = ", or --delimiter none if each line is one text" if self.header is None else ""
            raise self._ask("does not show which column holds the text", f"--text-columns{as_lines}")
        return readings[0]

    def find_score(self, texts: Sequence[int], options: ReadOptions, *, or_words: bool = False) -> int:
        """The label column. With `or_words`, the last resort is a column with few different values."""
        if options.score_column:
            return self._find(options.score_column, "--score-column")
        if self._is_sts_benchmark():
            return 4
        wanted = positive_keys(options.positive_label) if options.positive_label else {}
        free = [index for index in range(len(self.cells)) if index not in texts and not self._is_id(index)]
        kinds = {index: set(map(label_key, self.cells[index])) for index in free}
        found = (
            [index for index in named_scores(self.header or []) if index not in texts]
            or [index for index in free if not kinds[index].isdisjoint(wanted)]
            or [index for index in self._where(lambda cell: parse_label(cell) is not None) if index in free]
            or [index for index in free if or_words and 1 < len(kinds[index]) <= _MOST_CLASSES]
        )
        if len(found) != 1:
            fault = "has several columns that may be the label" if found else "shows no column of labels"
            raise self._ask(fault, "--score-column")
        return found[0]

    def layout_scale(self) -> str | None:
        """SemEval's and the STS Benchmark's layouts are 0-5 by definition, whichever scores a file holds."""
        ids = self.cells[0] if self.header is None and len(self.cells) == 4 else []
        is_semeval = bool(ids) and all(re.fullmatch(r"\w+#SP\d+", cell) for cell in ids)
        return "0-5" if is_semeval or self._is_sts_benchmark() else None

    def _texts_by_content(self, count: int) -> list[tuple[int, ...]]:
        if len(self.cells) == count == 1:
            return [(0,)]
        worded = tuple(
            index for index in self._where(_is_words) if index not in named_scores(self.header or [])
        )
        # Beside sentences, a column of single words is a category or a name.
        phrased = tuple(index for index in worded if index in self._where(lambda cell: len(cell.split()) > 1))
        if self._is_packed(phrased, count):
            return [phrased]
        if len(self.cells) == len(worded) == count or (not phrased and len(worded) == count):
            return [worded]
        return [phrased] if len(phrased) == count else []

    def _where(self, holds: Callable[[str], object]) -> list[int]:
        """The columns in which at least half the cells pass."""
        passed = (sum(bool(holds(cell)) for cell in cells) for cells in self.cells)
        return [index for index, count in enumerate(passed) if count and 2 * count >= len(self.cells[index])]

    def _is_packed(self, columns: Sequence[int], count: int) -> bool:
        two_lined = self._where(lambda cell: len(split_packed(cell)) == 2)
        return count == 2 and len(columns) == 1 and columns[0] in two_lined

    def _is_id(self, index: int) -> bool:
        if self.header and is_id_name(self.header[index]):
            return True
        cells = self.cells[index]
        is_whole = len(cells) > 2 and all(cell.isdecimal() and len(cell) < 20 for cell in cells)
        return is_whole and all(int(a) < int(b) for a, b in pairwise(cells))

    def _is_sts_benchmark(self) -> bool:
        return self.header is None and is_sts_benchmark_row(
            [cells[0] if cells else "" for cells in self.cells]
        )

    def _find(self, column: str | int, flag: str) -> int:
        column, header = str(column), self.header or []
        found = [index for index, name in enumerate(header) if name.strip() == column.strip()]
        if column.isdecimal() and 1 <= int(column) <= len(self.cells):
            return int(column) - 1
        found = found or [index for index, name in enumerate(header) if name_key(name) == name_key(column)]
        if len(found) != 1:
            raise self._ask(f"has {len(found) or 'no'} column{'s' * bool(found)} {column!r}", flag)
        return found[0]

    def _ask(self, fault: str, flag: str) -> InputError:
        names = self.header or [cells[0] if cells else "" for cells in self.cells]
        listing = ", ".join(f"{number} {name[:24]!r}" for number, name in enumerate(names[:12], 1))
        other = ", or --delimiter if its cells were not split" if len(names) == 1 else ""
        return InputError(f"{self.source} {fault} (its columns: {listing}); pass {flag}{other}")


def _is_words(cell: str) -> bool:
    is_code = re.fullmatch(r"(?=.*[\d_/@#])[!-~]+", cell) or not re.search(r"[^\W\d_]", cell)
    return not is_code and parse_label(cell) is None


def is_running_text(name: str, cells: Iterable[str]) -> bool:
    """Whether a column holds titles or sentences, and not ids, dates, categories or people's names."""
    first = islice(filter(str.strip, cells), 200)
    lengths = [sum(map(_is_words, cell.split()[:20])) for cell in first]
    return bool(lengths) and median_high(lengths) >= (1 if is_prose_name(name) else 3)


def is_sts_benchmark_row(cells: Sequence[object]) -> bool:
    """Such a row is genre, file, year, number, score, two texts and sometimes two credits."""
    return len(cells) >= 7 and cells[0] in ("main-captions", "main-forum", "main-forums", "main-news")


def split_packed(cell: str) -> list[str]:
    """The texts of a cell that holds one on each line."""
    return re.split(r"\r\n|\r|\n", cell.strip())
