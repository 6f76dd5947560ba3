"""`siamesebert push`"""

import argparse
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model
from modeling_siamesebert.errors import InputError


def register(commands: Commands) -> None:
    parser = commands.add_parser("push", help="upload a model to the Hub, privately by default")
    add = parser.add_argument
    add("repo", metavar="REPO", help="the repository, like user/my-model")
    add("--public", action="store_true", help="create a public repository, or push to one")
    add("--branch", help="commit to this branch, creating it if need be (default: main)")
    add("--dry-run", "--dry_run", action="store_true", help="list the files, and upload nothing")
    add_model_arguments(parser)
    parser.set_defaults(run=run, dtype="float32")


def run(arguments: argparse.Namespace) -> None:
    if arguments.model is None and Path(arguments.repo, "config.json").is_file():
        raise InputError(f"{arguments.repo} is a model's folder; pass it as --model, and name a repository")
    from modeling_siamesebert.publishing.push import Target, check_access, files_to_push, push_model

    target = Target(arguments.repo, arguments.public, arguments.branch)
    if arguments.dry_run:
        for name, size in files_to_push(load_model(arguments), target).items():
            print(f"{size:>13,}  {name}")
        return
    check_access(target)  # Before the model loads.
    print(push_model(load_model(arguments), target))
