"""The `siamesebert` command: parse, call, print. Each command imports its work only when it runs."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from modeling_siamesebert.cli import (
    calibrate,
    compare,
    dedup,
    demo,
    evaluate,
    export,
    push,
    reproduce,
    score,
    search,
    train,
)
from modeling_siamesebert.cli.common import Parser
from modeling_siamesebert.errors import InputError

_COMMANDS = (score, search, dedup, compare, evaluate, calibrate, train, reproduce, export, push, demo)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one line on stderr."""
    if arguments is None:
        _spare_the_collector()
    _print_in_utf8()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    notices = logging.StreamHandler()
    logger = logging.getLogger("modeling_siamesebert")
    logger.addHandler(notices)
    logger.setLevel(logging.INFO)
    try:
        if arguments[:1] == ["train"]:
            # Its flags are Trainer's, which take seconds to import.
            train.run(arguments[1:])
        elif arguments[:1] == ["reproduce"]:
            reproduce.run(arguments[1:])
        else:
            parsed = _parser().parse_args(arguments or ["--help"])
            parsed.run(parsed)
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again on flushing.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"siamesebert: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        if arguments[:1] in (["train"], ["reproduce"]):
            print("\nStopped. The same command resumes from the last checkpoint.", file=sys.stderr)
        return 130
    finally:
        logger.removeHandler(notices)
    return 0


def _print_in_utf8() -> None:
    """On Windows a redirected stream is in the local code page, which may lack Arabic."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _spare_the_collector() -> None:
    """Going over the libraries' million objects, at the start and again on exit, would take seconds."""
    atexit.register(gc.freeze)
    if sys.argv[1:2] in (["score"], ["search"], ["dedup"], ["compare"]):
        gc.set_threshold(2_000_000)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="siamesebert", description="How close two Arabic sentences are in meaning, from 0 to 5."
    )
    parser.add_argument("--version", action="version", version=version("siamesebert"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.register(commands)
    return parser
