"""What the commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeAlias

from modeling_siamesebert.errors import InputError

if TYPE_CHECKING:
    from modeling_siamesebert.inference.siamesebert import SiameseBert

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"
_TABLES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".parquet")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    add("--model", help="a model folder, a Hub repository or `fast` (default: the built-in model)")
    add("--revision", help="the Hub repository's branch, tag or commit")
    add("--device", help="cpu, cuda, cuda:1 and so on (default: a GPU if there is one)")
    add(
        "--word-lists", "--word_lists", metavar="DIR", help="add the lines of these word lists to the model's"
    )
    add("--dtype", choices=["float32", "bfloat16", "float16", "int8"], help="float32 is the exact path")


def refuse_file_name(text: str, flag: str) -> None:
    """A file's name would be scored like any other text, and the result would pass for the file's."""
    if len(text) < 120 and text.lower().endswith(_TABLES) and Path(text).is_file():
        raise InputError(f"{text} is a file, where a text was expected; a file goes with {flag}")


def load_model(arguments: argparse.Namespace) -> "SiameseBert":
    from modeling_siamesebert import SiameseBert

    return SiameseBert(
        arguments.model,
        device=arguments.device,
        dtype=arguments.dtype,
        revision=arguments.revision,
        word_lists=arguments.word_lists,
    )
