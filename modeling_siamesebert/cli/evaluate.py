"""`siamesebert evaluate`"""

import argparse
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model
from modeling_siamesebert.data.options import ReadOptions, add_read_arguments


def register(commands: Commands) -> None:
    parser = commands.add_parser("evaluate", help="compare the model's scores with gold labels")
    add = parser.add_argument
    add("data", metavar="DATASET|FILE", help="a name such as sts17-ar-ar, a file or a Hub data set")
    add("--output", type=Path, metavar="DIR", help="also write JSON, the predictions and plots here")
    add("--data-dir", "--data_dir", metavar="DIR", help="where the public data sets are (default: download)")
    add("--threshold", type=float, help="for F1 on binary labels (default: the model's own)")
    add("--baseline", metavar="MODEL", help="a SiameseBERT or sentence-transformers model to compare with")
    add_model_arguments(parser)
    add_read_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from modeling_siamesebert.data.corpora.catalogue import load_corpus

    corpus = load_corpus(arguments.data, arguments.data_dir, ReadOptions.from_arguments(arguments))
    from modeling_siamesebert.evaluation.baseline import load_baseline
    from modeling_siamesebert.evaluation.report import evaluate_model, prepare_folder

    if arguments.output:
        prepare_folder(arguments.output, arguments.data)
    baseline = arguments.baseline and load_baseline(arguments.baseline, arguments.device, arguments.dtype)
    evaluation = evaluate_model(load_model(arguments), corpus, arguments.threshold, baseline)
    print(evaluation)
    if arguments.output:
        evaluation.save(arguments.output)
