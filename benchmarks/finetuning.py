"""Fine-tuning on a user's pairs, beside sentence-transformers with the same split, batch and schedule.

python benchmarks/finetuning.py [DATA] [--pairs 500] [--epochs 3] [--bf16]
"""

import argparse
import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from common import hardware, load_peer, print_table
from datasets import Dataset
from sentence_transformers import (
    SentenceTransformer,
    SentenceTransformerTrainer,
    SentenceTransformerTrainingArguments,
)
from sentence_transformers.sentence_transformer.losses import CoSENTLoss, OnlineContrastiveLoss

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.corpora.splitting import split_corpus
from modeling_siamesebert.data.pairs import MAX_SCORE, Corpus
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.evaluation.baseline import similarities
from modeling_siamesebert.evaluation.metrics import difference, estimate, roc_auc, spearman
from modeling_siamesebert.training.recipe import parse_settings, read_recipe
from modeling_siamesebert.training.run import train

MOST_TEST_PAIRS = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="nsurl2019", help="a data set's name, or a file")
    parser.add_argument("--pairs", type=int, default=500, help="about how many to fine-tune on")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--bf16", action="store_true", help="train both in mixed precision")
    options = parser.parse_args()
    epochs, bf16 = options.epochs, options.bf16

    # Pairs that share a text stay together, so all answers to one question are on one side.
    corpus = load_corpus(options.data)
    rest, training = split_corpus(corpus, options.pairs / len(corpus))
    test = rest.select(range(0, len(rest), -(-len(rest) // MOST_TEST_PAIRS)))
    print(f"{len(training):,} pairs to fine-tune on and {len(test):,} to test on; {hardware()}\n")

    # As ours trains on a CPU, where fused attention's backward pass is slow.
    peer = load_peer(model_kwargs={"attn_implementation": "eager"})
    shipped = SiameseBert().predict(test.texts), similarities(peer, test.texts)
    with tempfile.TemporaryDirectory() as folder:
        ours, our_seconds = tune_ours(training, epochs, bf16, Path(folder))
        peer_seconds = tune_peer(peer, training, epochs, bf16, folder)
    tuned = ours.predict(test.texts), similarities(peer, test.texts)

    name, statistic = ("ROC-AUC", roc_auc) if corpus.binary else ("Spearman", spearman)
    rows: list[list[object]] = [
        [
            stage,
            *(estimate(statistic, s, test.scores) for s in both),
            difference(statistic, *both, test.scores),
        ]
        for stage, both in (("as shipped", shipped), ("fine-tuned", tuned))
    ]
    gains = (difference(statistic, *both, test.scores) for both in zip(tuned, shipped, strict=True))
    print_table([name, "SiameseBERT", "peer", "difference"], [*rows, ["gain", *gains, ""]])
    print(f"Seconds: {our_seconds:.0f} for ours, with its dev evaluations and checkpoints;")
    print(f"{peer_seconds:.0f} for the peer, with neither. Ratio {peer_seconds / our_seconds:.2f}.")


def tune_ours(training: Corpus, epochs: int, bf16: bool, folder: Path) -> tuple[SiameseBert, float]:
    """As a user would, so a part of the pairs goes to choosing the checkpoint."""
    rows = ([a, b, int(score > 0) if training.binary else score] for a, b, score in training.pairs)
    write_rows(folder / "train.csv", ["sentence1", "sentence2", "label"], rows)
    flags = [f"--train_file={folder}/train.csv", f"--scale={'binary' if training.binary else '0-5'}"]
    flags += [f"--bf16={bf16}", f"--num_train_epochs={epochs}", f"--output_dir={folder}/run"]
    outcome = train(parse_settings(flags))
    assert outcome
    return outcome.model, json.loads((outcome.folder / "run.json").read_text())["log"][-1]["train_runtime"]


def tune_peer(peer: SentenceTransformer, training: Corpus, epochs: int, bf16: bool, folder: str) -> float:
    """With the loss that its documentation gives for such labels."""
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
        {"first": first, "second": second, "label": np.array(training.scores) / MAX_SCORE}
    )
    loss = OnlineContrastiveLoss(peer) if training.binary else CoSENTLoss(peer)
    with redirect_stdout(sys.stderr):
        trainer = SentenceTransformerTrainer(peer, arguments, train_dataset=data, loss=loss)
        return trainer.train().metrics["train_runtime"]


if __name__ == "__main__":
    main()
