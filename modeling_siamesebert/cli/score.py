"""`siamesebert score`"""

import argparse
import logging
from collections import deque
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model, refuse_file_name
from modeling_siamesebert.data.options import ReadOptions, add_read_arguments
from modeling_siamesebert.errors import InputError

logger = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    parser = commands.add_parser("score", help="score a pair, or each row of a file")
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="the two texts")
    parser.add_argument("--input", metavar="FILE", help="a file of pairs, or a Hub data set")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="where the rows go (default: CSV on stdout)"
    )
    parser.add_argument("--explain", action="store_true", help="also say where the texts differ")
    add_model_arguments(parser)
    add_read_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    if len(arguments.texts) != (0 if arguments.input else 2):
        raise InputError("give either two texts, each in quotes, or --input FILE")
    if arguments.input:
        _score_file(arguments)
        return
    if arguments.output:
        raise InputError("--output goes with --input")
    for which, text in zip(("first", "second"), arguments.texts, strict=True):
        if not text.strip():
            raise InputError(f"the {which} text is empty")
        refuse_file_name(text, "--input")
    model = load_model(arguments)
    from modeling_siamesebert.inference.labels import labels

    why = model.explain(*arguments.texts) if arguments.explain else None
    score = why.score if why else float(model.predict([arguments.texts])[0])
    print(why or f"{score:.2f}")
    for name, label in labels(model.config, score).items():
        print(f"{name}: {('yes' if label else 'no') if isinstance(label, bool) else format(label, '.2f')}")


def _score_file(arguments: argparse.Namespace) -> None:
    from modeling_siamesebert.data.reading import open_rows
    from modeling_siamesebert.data.writing import added_column, check_destination, write_rows

    check_destination(arguments.output, [arguments.input])
    with open_rows(arguments.input, ReadOptions.from_arguments(arguments), texts=2) as rows:
        # Only now, so that a faulty file is refused without waiting for torch.
        from modeling_siamesebert.inference.files import Team, added_names, scored_rows

        team = Team(arguments.device)
        arguments.device = team.device
        model = load_model(arguments)
        scored = scored_rows(model, rows, team, arguments.explain)
        if team.rank == 0:
            logger.info("%s", rows.compared)
            added = [added_column(rows.header, name) for name in added_names(model, arguments.explain)]
            write_rows(arguments.output, [*rows.header, *added], scored)
        else:
            deque(scored, maxlen=0)  # The first rank writes, but every rank takes its share of the scoring.
        team.leave()
