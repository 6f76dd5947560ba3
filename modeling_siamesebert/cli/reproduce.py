"""`siamesebert reproduce`"""

import logging
from collections.abc import Sequence
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, Parser
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.training.paper.grid import (
    BACKBONES,
    CORPORA,
    HEADS,
    PAPER_HEADS,
    READINGS,
    Reading,
    cells,
)

logger = logging.getLogger(__name__)

_HELP = "run the paper's experiment, and tabulate it beside the paper's figures"


def register(commands: Commands) -> None:
    commands.add_parser("reproduce", help=_HELP)


def run(arguments: Sequence[str]) -> None:
    chosen, flags = _parser().parse_known_args(arguments)
    from modeling_siamesebert.training.paper.cell import CellRun
    from modeling_siamesebert.training.paper.report import Report

    output = chosen.output_dir.expanduser()
    if chosen.report_only and flags:
        raise InputError(f"--report_only trains nothing, so {flags[0]} does not apply")
    if chosen.report_only and not output.is_dir():
        raise InputError(f"no such folder: {output}")
    wanted = [] if chosen.report_only else cells(chosen.backbones, chosen.corpora, chosen.heads)
    if any(flag.partition("=")[0] in ("--backbone", "--revision") for flag in flags) and chosen.backbones[1:]:
        raise InputError("--backbone and --revision replace one backbone's weights: name it with --backbones")

    failures: dict[str | None, InputError] = {}
    for cell_run in [CellRun(cell, output, flags) for cell in wanted]:
        # One backbone that cannot be fetched should not cost the others their night.
        if cell_run.cell.backbone not in failures:
            try:
                cell_run.run()
            except InputError as error:
                failures[cell_run.cell.backbone] = error
                logger.warning("%s could not be run", cell_run.cell.name)

    if output.is_dir():
        report = Report(output)
        report.write()
        print(report.table(Reading(*(getattr(chosen, name) for name in READINGS))))
        logger.info("Every reading is in %s", output / "results.md")
    if failures:
        raise InputError("; ".join(dict.fromkeys(map(str, failures.values()))))


def _parser() -> Parser:
    parser = Parser(
        prog="siamesebert reproduce",
        description=f"{_HELP.capitalize()}. Run it again to resume.",
        epilog="Other flags, such as --num_train_epochs and --data_dir, are those of `siamesebert train`. "
        "--backbone FOLDER supplies the weights for the one backbone that --backbones names.",
        allow_abbrev=False,
    )
    add = parser.add_argument_group("the cells to run").add_argument
    add("--backbones", nargs="+", choices=BACKBONES, default=list(BACKBONES), help="default: all")
    add("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA), help="default: all")
    add("--heads", nargs="+", choices=HEADS, default=PAPER_HEADS, help="default: the paper's two")
    add("--output_dir", "--output", type=Path, default=Path("runs/paper"), help="default: runs/paper")
    add("--report_only", "--report-only", action="store_true", help="tabulate the cells that have been run")
    add = parser.add_argument_group("the table to print; results.md has them all").add_argument
    for name, choices in READINGS.items():
        described = "; ".join(f"{choice}: {meaning}" for choice, meaning in choices.items())
        add(f"--{name}", choices=choices, default=next(iter(choices)), help=described)
    return parser
