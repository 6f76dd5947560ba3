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
    add("--embeddings", action="store_true", help="write only the encoder, for sentence-transformers")
    add("--onnx", action="store_true", help="also write the whole scorer as model.onnx")
    add("--int8", action="store_true", help="also write model_int8.onnx, which is quicker and less exact")
    add("--name", metavar="REPO", help="the model's name on the Hub, for the card's snippet")
    add_model_arguments(parser)
    parser.set_defaults(run=run, dtype="float32")


def run(arguments: argparse.Namespace) -> None:
    if arguments.card == (arguments.folder is not None):
        raise InputError("give either the folder to write, or --card")
    if arguments.embeddings and (arguments.onnx or arguments.int8):
        raise InputError("the ONNX graphs hold the whole scorer, so they do not go with --embeddings")
    if arguments.card:
        from modeling_siamesebert.publishing.card import embeddings_card, model_card

        print(
            (embeddings_card if arguments.embeddings else model_card)(load_model(arguments), arguments.name)
        )
        return
    from modeling_siamesebert.publishing.destination import check_empty, check_folder

    # The rest is imported later, so that the wrong folder is refused without waiting for torch.
    if arguments.embeddings:
        check_empty(arguments.folder, "an embedding model")
        from modeling_siamesebert.publishing.embeddings import export_embeddings

        export_embeddings(load_model(arguments), arguments.folder, repo_id=arguments.name)
        print(f"The embedding model is in {arguments.folder}")
        return
    check_folder(arguments.folder)
    from modeling_siamesebert.publishing.folder import export_model
    from modeling_siamesebert.publishing.onnx_export import check_onnx_extra, write_int8, write_onnx

    extras = [write_onnx, write_int8] if arguments.int8 else [write_onnx] * arguments.onnx
    if extras:
        check_onnx_extra()
    export_model(load_model(arguments), arguments.folder, extras, repo_id=arguments.name)
    print(f"The model is in {arguments.folder}")
