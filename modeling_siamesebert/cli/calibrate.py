"""`siamesebert calibrate`"""

import argparse
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model
from modeling_siamesebert.data.options import ReadOptions, add_read_arguments


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "calibrate", help="learn a threshold, or your own marks, from labelled pairs"
    )
    add = parser.add_argument
    add("data", metavar="FILE", help="pairs with binary labels or with marks; 50 are enough")
    add("--output", type=Path, metavar="DIR", required=True, help="where the calibrated model goes")
    add_model_arguments(parser)
    add_read_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from modeling_siamesebert.data.corpora.catalogue import load_corpus
    from modeling_siamesebert.publishing.destination import check_folder

    check_folder(arguments.output)
    corpus = load_corpus(arguments.data, options=ReadOptions.from_arguments(arguments))
    from modeling_siamesebert import SiameseBert, export_model
    from modeling_siamesebert.evaluation.calibration import calibrate, check_labels

    check_labels(corpus)
    model = load_model(arguments)
    print(calibrate(model, corpus))
    export_model(SiameseBert.from_model(model.model, model.tokenizer), arguments.output)
    print(f"The model is in {arguments.output}; use it with --model {arguments.output}")
