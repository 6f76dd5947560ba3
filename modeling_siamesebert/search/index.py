"""A searchable corpus: pooled vectors shortlist the candidates, and the full model scores them."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, Self, TypeAlias

import pandas as pd

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import Hit, SiameseBert
from modeling_siamesebert.inference.texts import Tokens, as_list
from modeling_siamesebert.search.index_file import read_index, write_index
from modeling_siamesebert.search.neighbours import Neighbours
from modeling_siamesebert.search.store import TextStore
from modeling_siamesebert.search.stored_pairs import StoredPairs

logger = logging.getLogger(__name__)

SHORTLIST = 200
_QUERY_BLOCK = 64

Rows: TypeAlias = Iterable[Mapping[Any, Any]] | pd.DataFrame | None


class Match(Hit):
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
        rows: Rows = None,
    ) -> None:
        self.model = model
        self.texts: list[str] = []
        self.rows: list[dict[Any, Any]] = []
        # For each distinct text, the places that hold it: none, once it is removed.
        self._copies: list[list[int]] = []
        # Taken now, since the model may be trained further before the index is saved.
        self._signature, self._shipped_as = model.signature(), model.shipped_as()
        self._store = TextStore.encode(model.scorer, [])
        self._neighbours = Neighbours(self._store.pooled.shape[1])
        self.add(texts, rows)

    def add(self, texts: Iterable[str], rows: Rows = None) -> list[int]:
        """Add texts, and return their `corpus_id`s. Only those that are new to the index are encoded.

        Args:
            texts: As for a new index.
            rows: The same.

        Example:
            >>> (new,) = index.add(["كيف ألغي اشتراكي؟"], [{"answer": "من صفحة الإعدادات."}])
        """
        texts = as_list(texts, "texts", "a list of texts")
        listed: list[dict[Any, Any]] = [{} for _ in texts] if rows is None else _as_rows(rows)
        if len(listed) != len(texts):
            raise InputError(f"there are {len(texts)} texts but {len(listed)} rows")
        if not self._signature.matches(self.model.signature()):
            raise InputError("the model has changed since it made this index; index the corpus again")
        copies = group_copies(self.model.reader.read(texts, "texts[{}]".format, allow_empty=True))
        keys = {tokens: self._keys.get(texts[places[0]]) for tokens, places in copies.items()}
        new = TextStore.encode(self.model.scorer, [tokens for tokens, key in keys.items() if key is None])

        first = len(self.texts)
        self._neighbours.add(range(len(self._store), len(self._store) + len(new)), new.pooled)
        if len(self._store):
            self._store.extend(new)
        else:
            self._store = new
        for tokens, key in keys.items():
            if key is None:
                key = len(self._copies)
                self._copies.append([])
            self._copies[key] += [first + place for place in copies[tokens]]
            self._owners.update((first + place, key) for place in copies[tokens])
            self._keys.update((texts[place], key) for place in copies[tokens])
        self.texts += texts
        self.rows += listed
        return list(range(first, len(self.texts)))

    def remove(self, corpus_ids: Iterable[int]) -> None:
        """Remove texts. Each leaves an empty text in its place, so the other ids stay, and none is reused.

        Args:
            corpus_ids: From `add` or a search. One that was removed before is passed over.

        Example:
            >>> index.remove([0, 2])
        """
        places = as_list(corpus_ids, "corpus_ids", "a list of ids")
        for place in places:
            if (
                isinstance(place, bool)
                or not isinstance(place, Integral)
                or not 0 <= int(place) < len(self.texts)
            ):
                raise InputError(f"the index has no corpus_id {place!r}")
        gone = set(map(int, places))
        keys = {self._owners.pop(place) for place in gone if place in self._owners}
        for place in gone:
            self._keys.pop(self.texts[place], None)
            self.texts[place], self.rows[place] = "", {}
        for key in keys:
            self._copies[key] = [place for place in self._copies[key] if place not in gone]
            self._keys.update((self.texts[place], key) for place in self._copies[key])
        self._neighbours.remove([key for key in keys if not self._copies[key]])
        if len(self._neighbours) < len(self._copies) / 2:
            self._compact()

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
        if not all(self._copies):
            self._compact()  # So that nothing of a removed text is written.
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

    @cached_property
    def _owners(self) -> dict[int, int]:
        """For each place, the key of its text in the store and the graph."""
        return {place: key for key, places in enumerate(self._copies) for place in places}

    @cached_property
    def _keys(self) -> dict[str, int]:
        return {self.texts[place]: key for place, key in self._owners.items()}

    def _compact(self) -> None:
        kept = [key for key, places in enumerate(self._copies) if places]
        store = self._store.select(kept)
        neighbours = Neighbours(store.pooled.shape[1])
        neighbours.add(range(len(store)), store.pooled)
        self._store, self._neighbours, self._copies = store, neighbours, [self._copies[key] for key in kept]
        for name in ("_owners", "_keys"):
            vars(self).pop(name, None)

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
                {**self.model.hit(place, -score), "text": self.texts[place], "row": dict(self.rows[place])}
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
