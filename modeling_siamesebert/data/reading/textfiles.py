"""Rows of delimited text, plain lists and JSON."""

import csv
import json
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from modeling_siamesebert.data.cells import MAX_ROW_SIZE, Record, too_long
from modeling_siamesebert.errors import InputError

_SAMPLE_BYTES = 1 << 18
_SAMPLE_LINES = 100
_JSON_ARRAY_MEGABYTES = 100
_JSON_FORMS = (
    "give one whole {...} on each line, or one array [{...}, {...}], without comments or spare commas"
)
_DELIMITERS = "\t;,|"
_QUOTED = r'"(?:[^"]|"")*+"'
_QUOTED_ROW = re.compile(rf"^{_QUOTED}(?:[{_DELIMITERS}]{_QUOTED})+$", re.MULTILINE)
_FENCE = re.compile(r"```\w*\s*")
# Excel obeys a first line such as `sep=;` and does not show it.
_EXCEL_HINT = re.compile(r"sep=.\s*")
# A Unicode noncharacter: no text holds it, so each line is one cell.
NO_DELIMITER = "\ufdd0"


class _QuoteError(InputError):
    """A quote that does not follow the rules of CSV."""


@dataclass(frozen=True)
class TextFile:
    """A file's lines in a known encoding, to be read any number of times."""

    path: Path
    encoding: str

    def lines(self) -> Generator[str]:
        """Each line with its line end. A line of `MAX_ROW_SIZE` is cut, and its reader must refuse it."""
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                lines = iter(lambda: file.readline(MAX_ROW_SIZE + 1), "")
                first = next(lines, "").removeprefix("\ufeff")
                # A table copied from a page may bring its code fence.
                is_fenced = _FENCE.fullmatch(first)
                for line in lines if _EXCEL_HINT.fullmatch(first) else chain([first], lines):
                    yield "\n" if is_fenced and _FENCE.fullmatch(line) else line
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{self.path} cannot be read as {self.encoding}; save it as UTF-8 or pass its --encoding"
            ) from error

    def numbered_lines(self) -> Generator[tuple[int, str]]:
        for number, line in enumerate(self.lines(), 1):
            if len(line) >= MAX_ROW_SIZE:
                raise too_long(str(self.path), number)
            yield number, line

    def sample(self) -> str:
        lines, size = [], 0
        for line in self.lines():
            lines.append(line.rstrip("\r\n"))
            size += len(line)
            if len(lines) == _SAMPLE_LINES or size > _SAMPLE_BYTES:
                break
        return "\n".join(lines)[:_SAMPLE_BYTES]

    def masked_sample(self) -> str:
        """The sample with each quoted cell as one letter.

        A quote beside a tab may be bare, so it stays unless every cell of its row is quoted.
        """
        sample = _QUOTED_ROW.sub(lambda row: re.sub(_QUOTED, "x", row[0]), self.sample())
        return re.sub(r'(?<![^,;| \n])"(?:[^"\t]|"")*+"(?![^,;|\n])', "x", sample)


def detect_encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    end = len(sample)
    if end == _SAMPLE_BYTES:
        # End the sample on a whole character, in UTF-8 and in UTF-16.
        while end and (sample[end - 1] >= 0x80 or 0xD8 <= sample[end - 2] <= 0xDB):
            end -= 2
    # The detector may take UTF-8 that is rich in signs for Windows-1256. Other text is not UTF-8 by chance.
    with suppress(UnicodeDecodeError):
        if not sample[:end].decode().isascii():
            return "utf-8"
    match = from_bytes(sample[:end], cp_isolation=["utf_8", "utf_16", "cp1256"], preemptive_behaviour=False)
    if (best := match.best()) is None:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1256; save it as UTF-8 or pass its --encoding"
        )
    return best.encoding


def parse_delimiter(stated: str) -> str:
    delimiter = {"tab": "\t", r"\t": "\t", "none": NO_DELIMITER}.get(stated.lower(), stated)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"--delimiter {stated!r} is not a delimiter; give one character, tab or none")
    return delimiter


def sniff_delimiter(file: TextFile) -> str:
    """The delimiter that the first lines show, or else the one that the file's name suggests."""
    sniffer = csv.Sniffer()
    # Commas come late because sentences and decimals hold them too.
    sniffer.preferred = list(_DELIMITERS)
    # Quoted speech and title lines mislead the sniffer, so it sees neither.
    lines = re.sub("[\"']", "x", file.masked_sample()).split("\n")
    sample = "\n".join(line for line in lines if any(mark in line for mark in _DELIMITERS))
    try:
        return sniffer.sniff(sample, _DELIMITERS).delimiter
    except csv.Error:
        return "," if file.path.suffix.lower() == ".csv" else "\t"


def plain_records(file: TextFile, delimiter: str) -> Generator[Record]:
    """One row a line; quotes are ordinary characters."""
    for number, line in file.numbered_lines():
        yield number, [*line.rstrip("\r\n").split(delimiter)]


def quoted_records(file: TextFile, delimiter: str) -> Generator[Record]:
    """Rows as spreadsheets quote them. A quoted line break does not start a new row."""
    for number, cells, _ in _parse_quoted(file, delimiter):
        yield number, [*cells]


def has_bare_quotes(file: TextFile, delimiter: str) -> bool:
    """Whether reading quotes as a spreadsheet does would fail, or would join whole rows or cells."""
    plain_widths: Counter[int] = Counter()
    hiding_widths: set[int] = set()
    widest_joined = 0
    try:
        for _, cells, lines in _parse_quoted(file, delimiter):
            if _QUOTED_ROW.fullmatch("".join(lines).rstrip("\r\n")):
                plain_widths[len(cells)] += 1
                continue
            if len(lines) > 1:
                widest_joined = max(widest_joined, sorted(line.count(delimiter) + 1 for line in lines)[-2])
            if any(delimiter in cell for cell in cells):
                hiding_widths.add(len(cells))
            elif len(lines) == 1 and len(cells) > 1:
                plain_widths[len(cells)] += 1
    except _QuoteError:
        return True
    if not plain_widths:
        return bool(hiding_widths)
    [(width, _)] = plain_widths.most_common(1)
    # Bare quotes join lines that are each a whole row, or hide a delimiter that their row needs.
    return widest_joined >= width or min(hiding_widths, default=width) < width


def _parse_quoted(file: TextFile, delimiter: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's number, its cells, and the lines that it came from."""
    number, size = 1, 0
    consumed: list[str] = []

    def lines() -> Iterator[str]:
        nonlocal size
        for line in file.lines():
            consumed.append(line)
            if (size := size + len(line)) >= MAX_ROW_SIZE:
                if delimiter == "\t" and sum("\t" in part for part in consumed[1:]) > len(consumed) / 2:
                    raise csv.Error("an open quote is taking in whole rows")
                raise too_long(str(file.path), number)
            yield line

    first = next((line for line in file.sample().split("\n") if delimiter in line), "")
    is_spaced = first.count(delimiter) == first.count(f"{delimiter} ") > 0
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_SIZE))
    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=is_spaced, strict=True):
            yield number, cells, consumed
            number, size, consumed = number + 1, 0, []
    except csv.Error as error:
        raise _QuoteError(
            f"{file.path}, row {number}: a cell opens with a quote but does not end with one; "
            'put the whole cell in quotes and write each " inside it as ""'
        ) from error


def json_lines(file: TextFile) -> Generator[tuple[int, dict[str, object]]]:
    for number, line in file.numbered_lines():
        if not line.strip():
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        yield number, _json_object(file, number, record, r"\ud" in line.lower())


def json_array(file: TextFile) -> list[tuple[int, dict[str, object]]]:
    if file.path.stat().st_size > _JSON_ARRAY_MEGABYTES * 10**6:
        raise InputError(
            f"{file.path}: a JSON array is read whole, so it may have {_JSON_ARRAY_MEGABYTES} MB; "
            "save it as JSON Lines, which has no limit"
        )
    text = "".join(file.lines())
    try:
        records = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.path} is not valid JSON ({error}); {_JSON_FORMS}") from error
    has_escapes = bool(re.search(r"\\u[dD]", text))
    return [(row, _json_object(file, row, record, has_escapes)) for row, record in enumerate(records, 1)]


def _json_object(file: TextFile, row: int, record: object, has_escapes: bool) -> dict[str, object]:
    if not isinstance(record, dict):
        raise InputError(f"{file.path}, row {row}: not a JSON object; {_JSON_FORMS}")
    if has_escapes and re.search("[\ud800-\udfff]", json.dumps(record, ensure_ascii=False)):
        raise InputError(f"{file.path}, row {row}: a \\ud... escape is half a character; remove it")
    return record
