"""A searchable corpus: pooled vectors shortlist the candidates, and the full model scores them."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypedDict

import pandas as pd

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import Tokens, as_list
from modeling_siamesebert.search.index_file import read_index, write_index
from modeling_siamesebert.search.neighbours import Neighbours
from modeling_siamesebert.search.store import StoredPairs, TextStore

logger = logging.getLogger(__name__)

SHORTLIST = 200
_QUERY_BLOCK = 64


class Match(TypedDict):
    corpus_id: int
    score: float
    text: str
    row: dict[str, Any]


class SearchIndex:
    """Finds the texts of a corpus that are closest in meaning to a query.

    Args:
        model: The model that encodes and scores.
        texts: The corpus. An empty text keeps its place and is never found.
        rows: For each text, other columns to return with it: a mapping, or a row of a DataFrame.

    Example:
        >>> index = SearchIndex(SiameseBert(), ["ما ساعات العمل؟", "كيف أستعيد كلمة السر؟"])
        >>> index.search("نسيت كلمة المرور", top_k=1)[0]["corpus_id"]
        1
    """

    def __init__(
        self,
        model: SiameseBert,
        texts: Iterable[str],
        rows: Iterable[Mapping[Any, Any]] | pd.DataFrame | None = None,
    ) -> None:
        self.model = model
        self.texts: list[str] = as_list(texts, "texts", "a list of texts")
        self.rows = [{} for _ in self.texts] if rows is None else _as_rows(rows)
        if len(self.rows) != len(self.texts):
            raise InputError(f"there are {len(self.texts)} texts but {len(self.rows)} rows")
        copies = group_copies(model.reader.read(self.texts, "texts[{}]".format, allow_empty=True))
        self._copies = list(copies.values())
        # Taken now, since the model may be trained further before the index is saved.
        self._signature, self._shipped_as = model.signature(), model.shipped_as()
        self._store = TextStore.encode(model.scorer, list(copies))
        self._neighbours = Neighbours(self._store.pooled.shape[1])
        self._neighbours.add(range(len(self._store)), self._store.pooled)

    def search(self, query: str, top_k: int = 5, *, shortlist: int = SHORTLIST) -> list[Match]:
        """The best `top_k` of the `shortlist` nearest texts, best first."""
        return next(self._search(self.model.reader.read([query], lambda _: "query"), top_k, shortlist))

    def search_many(
        self, queries: Iterable[str], top_k: int = 5, *, shortlist: int = SHORTLIST
    ) -> list[list[Match]]:
        """`search` for each query. An empty query finds nothing.

        Example:
            >>> [matches[0]["text"] for matches in index.search_many(questions, top_k=1)]
        """
        texts = as_list(queries, "queries", "a list of texts")
        return list(self._search(self.model.reader.read(texts, "queries[{}]".format, True), top_k, shortlist))

    def save(self, path: str | Path) -> None:
        """Write one file, whole or not at all, that `load` opens without encoding again.

        Args:
            path: A new file, or an earlier index.

        Example:
            >>> index.save("faq.index")
            >>> index = SearchIndex.load("faq.index", SiameseBert())
        """
        contents = {
            "texts": self.texts,
            "rows": self.rows,
            "copies": self._copies,
            "shipped_as": self._shipped_as,
        }
        write_index(Path(path).expanduser(), self._signature, self._store, self._neighbours, contents)

    @classmethod
    def load(cls, path: str | Path, model: SiameseBert) -> Self:
        """Open a saved index.

        Args:
            path: A file that `save` wrote.
            model: The model that made it. The default and the fast model also open an index of an
                earlier release of theirs, and encode its texts again.
        """
        contents, encoded = read_index(Path(path).expanduser(), model)
        if encoded is None:
            logger.warning(
                "%s was made by an earlier %s model, so its texts are encoded again; "
                "save it (--save-index) to do that only once",
                path,
                contents["shipped_as"],
            )
            return cls(model, contents["texts"], contents["rows"])
        index = cls.__new__(cls)
        index.model, (index._store, index._neighbours) = model, encoded
        index.texts, index.rows, index._copies = contents["texts"], contents["rows"], contents["copies"]
        index._signature, index._shipped_as = model.signature(), contents["shipped_as"] or model.shipped_as()
        return index

    def _search(self, queries: list[Tokens], top_k: int, shortlist: int) -> Iterator[list[Match]]:
        if min(top_k, shortlist) < 1:
            raise InputError("top_k and shortlist must be 1 or more")
        copies = group_copies(queries)
        asked = TextStore.encode(self.model.scorer, list(copies))
        pairs = StoredPairs(self.model.scorer, asked, self._store)
        best: dict[Tokens, list[tuple[float, int]]] = defaultdict(list)
        with progress_bar(len(copies), "queries") as bar:
            numbered = iter(enumerate(copies))
            while block := list(islice(numbered, _QUERY_BLOCK)):
                numbers = [number for number, _ in block]
                nearest = self._neighbours.nearest(asked.pooled[numbers], max(shortlist, top_k))
                scored = pairs.best(dict(zip(numbers, nearest, strict=True)), top_k)
                for number, query in block:
                    found = [
                        (-score, place)
                        for score, key in scored[number]
                        for place in self._copies[key][:top_k]
                    ]
                    best[query] = sorted(found)[:top_k]
                bar.update(len(block))
        for query in queries:
            yield [
                Match(corpus_id=place, score=-score, text=self.texts[place], row=dict(self.rows[place]))
                for score, place in best[query]
            ]


def _as_rows(rows: Any) -> list[dict[Any, Any]]:
    if isinstance(rows, pd.DataFrame):
        named = [name for name in rows.index.names if name is not None and name not in rows.columns]
        rows = rows.reset_index(named) if named else rows
        if rows.columns.has_duplicates:
            repeated = rows.columns[rows.columns.duplicated()][0]
            raise InputError(f"rows has two columns named {repeated!r}; rename one")
        return [dict(zip(rows.columns, cells[1:], strict=True)) for cells in rows.itertuples(name=None)]
    expected = "a DataFrame, or a list with a dict for each text"
    listed = as_list(rows, "rows", expected)
    try:
        return [dict(row) for row in listed]
    except (TypeError, ValueError) as error:
        raise InputError(f"rows must be {expected}") from error


def group_copies(texts: Sequence[Tokens]) -> dict[Tokens, list[int]]:
    """The places of each distinct text that is not empty, in order of first appearance."""
    copies: dict[Tokens, list[int]] = {}
    for place, text in enumerate(texts):
        if text:
            copies.setdefault(text, []).append(place)
    return copies
