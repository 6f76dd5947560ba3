"""What `search` and `dedup` share: reading a list of texts with its other columns."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from modeling_siamesebert.data.options import ReadOptions

if TYPE_CHECKING:
    from modeling_siamesebert.data.reading import Row
    from modeling_siamesebert.inference.siamesebert import SiameseBert

logger = logging.getLogger(__name__)


class TextList(NamedTuple):
    name: str
    header: list[str]
    rows: "list[Row]"

    def texts(self, model: "SiameseBert") -> list[str]:
        """Checked here, where a text past the limit can be named by its row."""
        texts = [row.texts[0] for row in self.rows]
        tokens = model.reader.read(texts, lambda i: f"{self.name}, row {self.rows[i].number}: the text", True)
        if empty := tokens.count(()):
            logger.warning("%s: %d of %d rows have no text and match nothing", self.name, empty, len(texts))
        return texts


def read_list(source: str, options: ReadOptions) -> TextList:
    from modeling_siamesebert.data.reading import open_rows

    with open_rows(source, options, texts=1) as rows:
        return TextList(rows.name, rows.header, list(rows))


def joined_header(*parts: Sequence[str]) -> list[str]:
    """The parts side by side, with a number added to any name that repeats."""
    from modeling_siamesebert.data.writing import added_column

    header: list[str] = []
    for part in parts:
        for name in part:
            header.append(added_column(header, name))
    return header
