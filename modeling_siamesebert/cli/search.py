"""`siamesebert search`"""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model, refuse_file_name
from modeling_siamesebert.cli.lists import joined_header, read_list
from modeling_siamesebert.data.cells import cell_text
from modeling_siamesebert.data.options import ReadOptions, add_read_arguments
from modeling_siamesebert.errors import InputError

if TYPE_CHECKING:
    from modeling_siamesebert.search.index import SearchIndex

logger = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    parser = commands.add_parser("search", help="find the rows of a corpus that are closest to a query")
    add = parser.add_argument
    add("query", nargs="?", metavar="QUERY")
    add("corpus", metavar="CORPUS", help="a file of texts, or a saved index")
    add("--queries", metavar="FILE", help="search for each row of this file, in place of QUERY")
    add("--query-column", metavar="COLUMN", help="the queries' column: a name, or a number from 1")
    add("--top-k", "--top_k", "-k", type=int, default=5, help="matches for each query (default: 5)")
    add("--shortlist", type=int, help="texts that the full model scores for each query (default: 200)")
    add(
        "--save-index", type=Path, metavar="FILE", help="save the encoded corpus, to give as CORPUS next time"
    )
    add("--output", type=Path, metavar="FILE", help="where the matches go (default: CSV on stdout)")
    add_model_arguments(parser)
    add_read_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from modeling_siamesebert.data.writing import check_destination, write_rows

    if arguments.query is not None and arguments.queries:
        raise InputError("give QUERY or --queries FILE, not both")
    if arguments.query is None and not (arguments.queries or arguments.save_index):
        raise InputError("give QUERY and CORPUS, or --queries FILE and CORPUS")
    if arguments.query is not None and not arguments.query.strip():
        raise InputError("the query is empty")
    refuse_file_name(arguments.query or "", "--queries, and CORPUS comes last")
    if min(arguments.top_k, 1 if arguments.shortlist is None else arguments.shortlist) < 1:
        raise InputError("--top-k and --shortlist must be 1 or more")
    check_destination(arguments.output, [arguments.corpus, arguments.queries or ""])
    for flag, other in (("--output", arguments.output), ("--queries", arguments.queries)):
        if other and arguments.save_index and Path(other).resolve() == arguments.save_index.resolve():
            raise InputError(f"--save-index and {flag} need different files")
    from modeling_siamesebert.search.index_file import is_index

    if arguments.queries and is_index(arguments.queries):
        raise InputError(f"{arguments.queries} is an index; it goes last, as CORPUS")
    columns = [arguments.query_column] if arguments.query_column else None
    queries = read_list(arguments.queries, ReadOptions(text_columns=columns)) if arguments.queries else None

    index = _open_index(arguments)
    if arguments.save_index:
        index.save(arguments.save_index)
        logger.info("Saved an index of %d texts as %s", len(index.texts), arguments.save_index)
    options = {"top_k": arguments.top_k} | ({"shortlist": arguments.shortlist} if arguments.shortlist else {})
    if queries:
        header, asked = queries.header, [row.cells for row in queries.rows]
        results = index.search_many(queries.texts(index.model), **options)
    elif arguments.query is not None:
        header, asked, results = [], [[]], [index.search(arguments.query, **options)]
    else:
        return

    # An index made in Python may have no rows, rows that differ in their keys, or rows without the text.
    found = list(dict.fromkeys(name for row in index.rows for name in row))
    lacks_text = not found or any(
        text and text.strip() not in (cell_text(_cell(value)).strip() for value in row.values())
        for text, row in zip(index.texts, index.rows, strict=True)
    )
    shown = [*map(str, found), *["text"] * lacks_text]
    from modeling_siamesebert.inference.labels import label_name, labels

    config = index.model.config
    added = list(filter(None, ["rank", "similarity", label_name(config)]))
    rows: list[list[object]] = []
    for cells, matches in zip(asked, results, strict=True):
        for rank, match in enumerate(matches, 1):
            matched = [_cell(match["row"].get(name)) for name in found] + [match["text"]] * lacks_text
            score = match["score"]
            rows.append([*cells, *matched, rank, round(score, 3), *labels(config, score).values()])
        if cells and not matches:
            rows.append([*cells, *[None] * len(shown + added)])
    header = joined_header(header, shown, added)
    write_rows(arguments.output, header, rows, inputs=[arguments.save_index or ""])


def _cell(value: Any) -> object:
    """An index made in Python may hold arrays, and pandas' missing values."""
    import pandas as pd

    if value is pd.NA or value is pd.NaT:
        return None
    return value.tolist() if hasattr(value, "ndim") and not pd.api.types.is_scalar(value) else value


def _open_index(arguments: argparse.Namespace) -> "SearchIndex":
    from modeling_siamesebert.search.index import SearchIndex
    from modeling_siamesebert.search.index_file import check_index_destination, is_index

    if arguments.save_index:
        check_index_destination(arguments.save_index)
    if is_index(arguments.corpus):
        return SearchIndex.load(arguments.corpus, load_model(arguments))
    corpus = read_list(arguments.corpus, ReadOptions.from_arguments(arguments))
    model, names = load_model(arguments), joined_header(corpus.header)
    return SearchIndex(
        model, corpus.texts(model), (dict(zip(names, row.cells, strict=True)) for row in corpus.rows)
    )
