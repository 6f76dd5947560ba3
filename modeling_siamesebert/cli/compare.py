"""`siamesebert compare`"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model

if TYPE_CHECKING:
    from modeling_siamesebert.search.comparison import Comparison

_HEADER = ["start_a", "end_a", "start_b", "end_b", "a", "b", "kind", "similarity", "differences"]
_PAGES = (".html", ".htm")


def register(commands: Commands) -> None:
    parser = commands.add_parser("compare", help="find the sentences that two documents have in common")
    add = parser.add_argument
    add("first", type=Path, metavar="FILE_A", help="a text file")
    add("second", type=Path, metavar="FILE_B", help="another")
    add("--output", type=Path, metavar="FILE", help="a page (.html), or a table of the matches (.csv, .xlsx)")
    add("--threshold", type=float, help="the score from which a sentence alone matches (default: 2.75)")
    add("--encoding", help="both files' encoding, or one for each: utf-8,iso-8859-6")
    add_model_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from modeling_siamesebert.data.reading.documents import read_document
    from modeling_siamesebert.data.writing import check_destination, write_rows
    from modeling_siamesebert.storage import staged_file

    paths, output = (arguments.first, arguments.second), arguments.output
    check_destination(output, paths, _PAGES)
    first, comma, second = (arguments.encoding or "").partition(",")
    a, b = map(read_document, paths, (first, second if comma else first))
    comparison = load_model(arguments).compare(a, b, threshold=arguments.threshold)
    if output is None:
        print(comparison)
        return
    if output.suffix.lower() in _PAGES:
        with staged_file(output) as draft:
            draft.write_text(comparison.to_html(*(path.name for path in paths)), encoding="utf-8")
    else:
        write_rows(output, _HEADER, _rows(comparison))
    print(comparison.summary())


def _rows(comparison: "Comparison") -> Iterator[list[object]]:
    for match in comparison.matches:
        differences = "; ".join(map(str, match.differences))
        yield [*match.span_a, *match.span_b, match.a, match.b, match.kind, round(match.score, 3), differences]
    for side, span in comparison.missing():
        text = comparison.quote(side, span)
        cells = [None, None, *span, None, text] if side else [*span, None, None, text, None]
        yield [*cells, "unmatched", None, None]
