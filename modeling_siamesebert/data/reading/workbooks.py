"""Rows of an xlsx workbook.

openpyxl's read-only mode holds every distinct text of the workbook in memory, with no bound on a cell.
So its parsers are fed one element at a time here, and the texts wait on disk.
"""

import sqlite3
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from zipfile import BadZipFile

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from modeling_siamesebert.data.cells import MAX_ROW_SIZE, Record, too_long
from modeling_siamesebert.errors import InputError

_CHUNK_BYTES = 1 << 16


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    read: Callable[[], Iterator[Record]]


def _elements(xml: IO[bytes], tag: str) -> Iterator[Element | None]:
    """Each `tag` element, forgotten once used; `None` for one too large to hold, which ends the stream."""
    parser: XMLPullParser = XMLPullParser(["start", "end"])
    parents: list[Element] = []
    pending = 0
    while chunk := xml.read(_CHUNK_BYTES):
        parser.feed(chunk)
        pending += len(chunk)
        for event, element in parser.read_events():  # type: ignore[misc]
            assert isinstance(element, Element)
            if event == "start":
                parents.append(element)
                continue
            parents.pop()
            if element.tag == f"{{{SHEET_MAIN_NS}}}{tag}":
                yield element
                parents[-1].remove(element)
                pending = 0
            elif element.tag == f"{{{SHEET_MAIN_NS}}}sheetData":
                return
        if pending > MAX_ROW_SIZE:
            yield None
            return
    parser.close()


class _SharedTexts:
    """The workbook's list of texts, in a temporary database."""

    def __init__(self) -> None:
        self.database = sqlite3.connect("", check_same_thread=False)
        self.database.execute("CREATE TABLE texts (position INTEGER PRIMARY KEY, text TEXT)")

    def load(self, xml: IO[bytes]) -> None:
        texts = (None if item is None else Text.from_tree(item).content for item in _elements(xml, "si"))
        self.database.executemany("INSERT INTO texts VALUES (?, ?)", enumerate(texts))

    def __getitem__(self, position: int) -> str:
        found = self.database.execute("SELECT text FROM texts WHERE position = ?", [position]).fetchone()
        if found is None:
            raise IndexError(position)
        if found[0] is None:
            raise OverflowError(position)
        return found[0]


@contextmanager
def _damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (BadZipFile, LookupError, OSError, ParseError, TypeError, ValueError, zlib.error) as error:
        raise InputError(
            f"{path} is not a readable workbook; save it again as .xlsx, with no password"
        ) from error


def _unescaped(cell: object) -> object:
    """Undo escapes such as `_x000D_`. They are UTF-16 units, so an emoji may come as two."""
    if isinstance(cell, str) and "_x" in cell:
        return unescape(cell).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return cell


def _records(path: Path, reader: ExcelReader, texts: _SharedTexts, part: str) -> Generator[Record]:
    book = reader.wb
    parser = WorkSheetParser(None, texts, True, book.epoch, book._date_formats, book._timedelta_formats)
    with _damage_reported(path), reader.archive.open(part) as xml:
        for row in _elements(xml, "row"):
            if row is None:
                raise too_long(str(path), parser.row_counter + 1)
            try:
                number, found = parser.parse_row(row)
            except OverflowError:
                raise too_long(str(path), parser.row_counter) from None
            parser.row_dimensions.clear()
            values = {cell["column"]: cell["value"] for cell in found if cell["value"] is not None}
            cells = map(values.get, range(1, max(values, default=0) + 1))
            yield number, list(map(_unescaped, cells))


@contextmanager
def open_workbook(path: Path) -> Iterator[list[Sheet]]:
    texts = _SharedTexts()
    with closing(texts.database), path.open("rb") as file:
        with _damage_reported(path):
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            reader.read_manifest()
            reader.read_workbook()
            apply_stylesheet(reader.archive, reader.wb)
            if shared := reader.package.find(SHARED_STRINGS):
                texts.load(reader.archive.open(shared.PartName.removeprefix("/")))
            found = list(reader.parser.find_sheets())
        yield [
            Sheet(entry.name, entry.state == "visible", partial(_records, path, reader, texts, link.target))
            for entry, link in found
        ]
