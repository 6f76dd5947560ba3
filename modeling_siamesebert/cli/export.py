"""`siamesebert export`"""

import argparse
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model
from modeling_siamesebert.errors import InputError


def register(commands: Commands) -> None:
    parser = commands.add_parser("export", help="write a model as a complete Hub repository")
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="DIR", help="a new or empty folder, or an earlier export")
    add("--card", action="store_true", help="print the model's card, and write no folder")
    add("--onnx", action="store_true", help="also write the whole scorer as model.onnx")
    add("--int8", action="store_true", help="also write model_int8.onnx, which is quicker and less exact")
    add("--name", metavar="REPO", help="the model's name on the Hub, for the card's snippet")
    add_model_arguments(parser)
    parser.set_defaults(run=run, dtype="float32")


def run(arguments: argparse.Namespace) -> None:
    if arguments.card == (arguments.folder is not None):
        raise InputError("give either the folder to write, or --card")
    if arguments.card:
        from modeling_siamesebert.publishing.card import model_card

        print(model_card(load_model(arguments), arguments.name))
        return
    from modeling_siamesebert.publishing.destination import check_folder

    check_folder(arguments.folder)
    # Only now, so that the wrong folder is refused without waiting for torch.
    from modeling_siamesebert.publishing.folder import export_model
    from modeling_siamesebert.publishing.onnx_export import check_onnx_extra, write_int8, write_onnx

    extras = [write_onnx, write_int8] if arguments.int8 else [write_onnx] * arguments.onnx
    if extras:
        check_onnx_extra()
    export_model(load_model(arguments), arguments.folder, extras, repo_id=arguments.name)
    print(f"The model is in {arguments.folder}")
