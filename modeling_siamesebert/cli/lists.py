"""What `search` and `dedup` share: reading a list of texts with its other columns."""

import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from modeling_siamesebert.data.cells import cell_text
from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.errors import InputError

if TYPE_CHECKING:
    from modeling_siamesebert.data.reading import Row
    from modeling_siamesebert.inference.siamesebert import SiameseBert

logger = logging.getLogger(__name__)


class TextList(NamedTuple):
    name: str
    header: list[str]
    rows: "list[Row]"
    # The text column, if the reader chose it and not the user.
    guessed_column: int | None

    def texts(self, model: "SiameseBert") -> list[str]:
        """Checked here, where a text past the limit can be named by its row."""
        texts = [row.texts[0] for row in self.rows]
        tokens = model.reader.read(texts, lambda i: f"{self.name}, row {self.rows[i].number}: the text", True)
        if empty := tokens.count(()):
            logger.warning("%s: %d of %d rows have no text and match nothing", self.name, empty, len(texts))
        return texts

    def check_drops(self, matched: "TextList", dropped: Iterable[Sequence[Any]]) -> None:
        """Ask which column to compare if a row would go whose other running text its match does not have.

        Each of `dropped` starts with a position in these rows and the position of its match in `matched`.
        """
        from modeling_siamesebert.data.reading.columns import is_running_text

        if self.guessed_column is None:
            return
        theirs = {name: index for index, name in enumerate(joined_header(matched.header))}
        others = [
            (name, index, theirs[name])
            for index, name in enumerate(joined_header(self.header))
            if index != self.guessed_column
            and name in theirs
            and is_running_text(name, (cell_text(row.cells[index]) for row in self.rows))
        ]
        for own, other, *_ in dropped:
            row, match = self.rows[own], matched.rows[other]
            for name, index, match_index in others:
                if cell_text(row.cells[index]).split() not in (
                    [],
                    cell_text(match.cells[match_index]).split(),
                ):
                    where = "" if matched is self else f" of {matched.name}"
                    raise InputError(
                        f"{self.name}, row {row.number} matches row {match.number}{where} in the column "
                        f"{self.header[self.guessed_column]!r} but differs in {name!r}; "
                        "say which column to compare with --text-columns"
                    )


def read_list(source: str, options: ReadOptions) -> TextList:
    from modeling_siamesebert.data.reading import open_rows

    with open_rows(source, options, texts=1) as rows:
        logger.info("%s", rows.compared)
        return TextList(
            rows.name, rows.header, list(rows), None if options.text_columns else rows.text_columns[0]
        )


def joined_header(*parts: Sequence[str]) -> list[str]:
    """The parts side by side, with a number added to any name that repeats."""
    from modeling_siamesebert.data.writing import added_column

    header: list[str] = []
    for part in parts:
        for name in part:
            header.append(added_column(header, name))
    return header
