"""The one reader of users' files and Hub data sets."""

from .rows import Row, Rows, open_rows, read_corpus

__all__ = ["Row", "Rows", "open_rows", "read_corpus"]
