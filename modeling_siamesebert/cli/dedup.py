"""`siamesebert dedup`"""

import argparse
import logging
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model
from modeling_siamesebert.cli.lists import TextList, joined_header, read_list
from modeling_siamesebert.data.options import ReadOptions, add_read_arguments
from modeling_siamesebert.errors import InputError

logger = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    parser = commands.add_parser("dedup", help="drop the rows that repeat an earlier one")
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--output", type=Path, metavar="FILE", help="where the kept rows go (default: CSV on stdout)")
    add("--report", type=Path, metavar="FILE", help="list each dropped row with its match and score")
    add("--groups", action="store_true", help="drop nothing, and number the rows that likely say the same")
    add("--threshold", type=float, help="also drop paraphrases that score this or more, such as 4.9")
    add("--reference", metavar="FILE", help="drop the rows that match a row of this file instead")
    add("--reference-column", metavar="COLUMN", help="the reference's text column (default: as for FILE)")
    add_model_arguments(parser)
    add_read_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from modeling_siamesebert.data.writing import check_destination, write_rows

    if arguments.groups and (arguments.report or arguments.reference):
        raise InputError("--groups drops nothing, so it takes neither --report nor --reference")
    for destination in (arguments.output, arguments.report):
        check_destination(destination, [arguments.file, arguments.reference or ""])
    if arguments.output and arguments.report and arguments.output.resolve() == arguments.report.resolve():
        raise InputError("--output and --report need different files")
    options = ReadOptions.from_arguments(arguments)
    listed = matched = read_list(arguments.file, options)
    if arguments.groups:
        _write_groups(arguments, listed)
        return
    if arguments.reference:
        columns = [arguments.reference_column] if arguments.reference_column else options.text_columns
        matched = read_list(arguments.reference, ReadOptions(text_columns=columns))

    from modeling_siamesebert.search.deduplication import deduplicate

    model = load_model(arguments)
    reference = matched.texts(model) if arguments.reference else None
    result = deduplicate(model, listed.texts(model), arguments.threshold, reference=reference)
    listed.check_drops(matched, result.dropped)

    if arguments.report:
        pairs = ((listed.rows[own], matched.rows[other], score) for own, other, score in result.dropped)
        evidence = (
            [*row.cells, row.number, match.number, *match.texts, round(score, 3)]
            for row, match, score in pairs
        )
        header = joined_header(listed.header, ["row", "match_row", "match", "similarity"])
        write_rows(arguments.report, header, evidence)
    write_rows(arguments.output, listed.header, (listed.rows[place].cells for place in result.kept))
    hint = "; --report FILE lists them" if result.dropped and not arguments.report else ""
    logger.info(
        "Kept %d of %d rows and dropped %d%s", len(result.kept), len(listed.rows), len(result.dropped), hint
    )


def _write_groups(arguments: argparse.Namespace, listed: TextList) -> None:
    from modeling_siamesebert.data.writing import write_rows
    from modeling_siamesebert.search.groups import find_groups
    from modeling_siamesebert.search.matching import Listed

    model = load_model(arguments)
    groups = find_groups(model, Listed.of(model, listed.texts(model), "texts"), arguments.threshold)
    numbers = {place: number for number, group in enumerate(groups, 1) for place in group}
    column = joined_header(listed.header, ["group"])[-1]
    rows = ([*row.cells, numbers.get(place)] for place, row in enumerate(listed.rows))
    write_rows(arguments.output, [*listed.header, column], rows)
    logger.info(
        "Groups: %d, with %d of the %d rows; see the column %r",
        len(groups),
        len(numbers),
        len(listed.rows),
        column,
    )
