"""Fine-tuning on duplicate questions, beside sentence-transformers on the same split, backbone and epochs.

python benchmarks/finetuning.py [--epochs 1] [--bf16]
"""

import argparse
import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from common import cosines, hardware, load_peer, print_table
from datasets import Dataset
from sentence_transformers import (
    SentenceTransformer,
    SentenceTransformerTrainer,
    SentenceTransformerTrainingArguments,
)
from sentence_transformers.sentence_transformer.losses import OnlineContrastiveLoss

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.corpora.splitting import split_corpus
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.evaluation.metrics import best_threshold, difference, estimate, f1_at, roc_auc
from modeling_siamesebert.training.recipe import parse_settings, read_recipe
from modeling_siamesebert.training.run import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--bf16", action="store_true", help="train both in mixed precision")
    options = parser.parse_args()
    epochs, bf16 = options.epochs, options.bf16

    rest, test = split_corpus(load_corpus("nsurl2019"), 0.15)
    training, dev = split_corpus(rest, 0.12)
    print(f"{len(training):,} training, {len(dev):,} dev and {len(test):,} test pairs; {hardware()}\n")
    both = dev.texts + test.texts

    # As ours trains on a CPU, where fused attention's backward pass is slow.
    peer = load_peer(model_kwargs={"attn_implementation": "eager"})
    scores = {"SiameseBERT, as shipped": SiameseBert().predict(both), "peer, as shipped": cosines(peer, both)}
    with tempfile.TemporaryDirectory() as folder:
        ours, our_seconds = tune_ours(training, dev, epochs, bf16, Path(folder))
        peer_seconds = tune_peer(peer, training, epochs, bf16, folder)
    scores |= {"SiameseBERT, fine-tuned": ours.predict(both), "peer, fine-tuned": cosines(peer, both)}

    rows, margins = [], []
    for name, values in scores.items():
        threshold = best_threshold(values[: len(dev)], dev.scores)
        margins.append(values[len(dev) :] - threshold)
        results = (estimate(statistic, margins[-1], test.scores) for statistic in (roc_auc, f1_at(0)))
        rows.append([name, *results, threshold])
    gaps = (difference(statistic, margins[2], margins[3], test.scores) for statistic in (roc_auc, f1_at(0)))
    print_table(
        ["on the test pairs", "ROC-AUC", "F1", "threshold, from dev"],
        [*rows, ["difference, fine-tuned", *gaps, ""]],
    )
    print(f"Seconds an epoch: {our_seconds / epochs:.0f} for ours, with its dev evaluation and checkpoint;")
    print(f"{peer_seconds / epochs:.0f} for the peer, with neither. Ratio {peer_seconds / our_seconds:.2f}.")


def tune_ours(
    training: Corpus, dev: Corpus, epochs: int, bf16: bool, folder: Path
) -> tuple[SiameseBert, float]:
    for name, corpus in (("train.csv", training), ("dev.csv", dev)):
        rows = ([first, second, int(score > 0)] for first, second, score in corpus.pairs)
        write_rows(folder / name, ["question1", "question2", "label"], rows)
    flags = ["--train_file", folder / "train.csv", "--dev_file", folder / "dev.csv", f"--bf16={bf16}"]
    outcome = train(
        parse_settings([*map(str, flags), f"--num_train_epochs={epochs}", f"--output_dir={folder}/run"])
    )
    assert outcome
    return outcome.model, json.loads((outcome.folder / "run.json").read_text())["log"][-1]["train_runtime"]


def tune_peer(peer: SentenceTransformer, training: Corpus, epochs: int, bf16: bool, folder: str) -> float:
    """With the loss that its documentation gives for duplicate questions, and our batch and schedule."""
    recipe = read_recipe("finetune")
    shared = ("per_device_train_batch_size", "learning_rate", "warmup_steps", "weight_decay")
    arguments = SentenceTransformerTrainingArguments(
        output_dir=folder,
        num_train_epochs=epochs,
        save_strategy="no",
        bf16=bf16,
        use_cpu=peer.device.type == "cpu",
        **{key: recipe[key] for key in shared},
    )
    first, second = zip(*training.texts, strict=True)
    data = Dataset.from_dict(
        {"first": first, "second": second, "label": np.sign(training.scores).astype(int)}
    )
    with redirect_stdout(sys.stderr):
        trainer = SentenceTransformerTrainer(
            peer, arguments, train_dataset=data, loss=OnlineContrastiveLoss(peer)
        )
        return trainer.train().metrics["train_runtime"]


if __name__ == "__main__":
    main()
