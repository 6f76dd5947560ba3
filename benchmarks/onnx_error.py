"""How far the ONNX graphs' scores lie from PyTorch's in float32.

siamesebert export my-model --int8 && python benchmarks/onnx_error.py my-model
"""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
from common import print_table

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.evaluation.metrics import spearman


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    sys.path.append(str(folder))
    model, corpus = SiameseBert(folder, dtype="float32"), load_corpus("semeval2017-msrvid")
    exact, gold = model.predict(corpus.texts), np.array(corpus.scores)
    rows, times = [], []
    for name in ("model.onnx", "model_int8.onnx"):
        scorer = import_module("onnx_scorer").OnnxScorer(name)
        start = time.perf_counter()
        scores = scorer.predict(corpus.texts)
        times.append(time.perf_counter() - start)
        errors, change = np.abs(scores - exact), spearman(scores, gold) - spearman(exact, gold)
        rows.append(
            [
                name,
                f"{errors.max():.5f}",
                f"{errors.mean():.5f}",
                f"{change:+.4f}",
                f"{times[0] / times[-1]:.1f}",
            ]
        )
    print_table([corpus.name, "largest error", "mean error", "change in Spearman", "relative speed"], rows)


if __name__ == "__main__":
    main()
