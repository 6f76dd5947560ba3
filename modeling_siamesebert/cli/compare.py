"""`siamesebert compare`"""

import argparse
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model

_HEADER = ["start_a", "end_a", "start_b", "end_b", "a", "b", "kind", "similarity", "differences"]
_PAGES = (".html", ".htm")


def register(commands: Commands) -> None:
    parser = commands.add_parser("compare", help="find the sentences that two documents have in common")
    add = parser.add_argument
    add("first", type=Path, metavar="FILE_A", help="a text file")
    add("second", type=Path, metavar="FILE_B", help="another")
    add("--output", type=Path, metavar="FILE", help="a page (.html), or a table of the matches (.csv, .xlsx)")
    add("--threshold", type=float, help="the score from which a sentence alone matches (default: 2.75)")
    add("--encoding", help="the files' encoding, such as utf-8 or cp1256")
    add_model_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from modeling_siamesebert.data.reading.documents import read_document
    from modeling_siamesebert.data.writing import check_destination, write_rows
    from modeling_siamesebert.storage import staged_file

    paths, output = (arguments.first, arguments.second), arguments.output
    check_destination(output, paths, _PAGES)
    a, b = (read_document(path, arguments.encoding) for path in paths)
    comparison = load_model(arguments).compare(a, b, threshold=arguments.threshold)
    if output is None:
        print(comparison)
        return
    if output.suffix.lower() in _PAGES:
        with staged_file(output) as draft:
            draft.write_text(comparison.to_html(*(path.name for path in paths)), encoding="utf-8")
    else:
        rows = (
            [*m.span_a, *m.span_b, m.a, m.b, m.kind, round(m.score, 3), "; ".join(map(str, m.differences))]
            for m in comparison.matches
        )
        write_rows(output, _HEADER, rows)
    print(comparison.summary())
