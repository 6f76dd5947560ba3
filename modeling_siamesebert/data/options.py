"""What a user can say about a file that the file itself does not settle."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table; `None` leaves the choice to the reader.

    Args:
        text_columns: The text columns, by name or by number from 1.
        score_column: The label column, by name or by number from 1.
        scale: The labels' range: `binary` or `LOW-HIGH`.
        sheet: A workbook's sheet, by name or by number from 1.
        split: A Hub data set's split.
        subset: A Hub data set's subset.
        encoding: A text file's codec.
        delimiter: One character, `tab`, or `none` for one text on each line.
        header: Whether the first row names the columns.
        positive_label: The label of the pairs that match, or several with commas; the rest do not match.

    Example:
        ReadOptions(text_columns=["original", "rewrite"], score_column="4", scale="1-5")
    """

    text_columns: Sequence[str] | None = None
    score_column: str | None = None
    scale: str | None = None
    sheet: str | None = None
    split: str | None = None
    subset: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    positive_label: str | None = None

    @classmethod
    def from_arguments(cls, namespace: argparse.Namespace) -> Self:
        """Collect the flags that `add_read_arguments` added."""
        values = {field.name: getattr(namespace, field.name, None) for field in fields(cls)}
        if columns := values["text_columns"]:
            values["text_columns"] = tuple(name for names in columns for name in names.split(",") if name)
        return cls(**values)


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each field of `ReadOptions`, spelt with hyphens and with underscores."""
    add = parser.add_argument_group("reading files").add_argument
    add("--text-columns", "--text_columns", nargs="+", metavar="COLUMN", help="names, or numbers from 1")
    add("--score-column", "--score_column", metavar="COLUMN", help="the labels: a name, or a number from 1")
    add("--scale", help="the labels' range: 0-5, 0-1, 1-5, binary or any LOW-HIGH")
    add("--positive-label", "--positive_label", metavar="LABEL", help="the label of a match, such as entails")
    add("--sheet", help="a workbook's sheet: a name, or a number from 1")
    add("--split", help="a Hub data set's split")
    add("--subset", help="a Hub data set's subset")
    add("--encoding", help="a text file's encoding, such as utf-8 or cp1256")
    add("--delimiter", help="what separates cells: one character, tab, or none for one text a line")
    add("--header", action="store_true", default=None, help="the first row names the columns")
    add(
        "--no-header",
        "--no_header",
        dest="header",
        action="store_false",
        default=None,
        help="the first row is data",
    )
