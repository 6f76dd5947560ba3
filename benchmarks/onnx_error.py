"""How far the ONNX graphs' scores lie from PyTorch's in float32.

siamesebert export my-model --int8 && python benchmarks/onnx_error.py my-model
"""

import argparse
import time
from pathlib import Path

import numpy as np
import onnxruntime
from common import print_table

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.evaluation.metrics import spearman

BATCH = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    model, corpus = SiameseBert(folder, dtype="float32"), load_corpus("sts17-ar-ar")
    corpus = corpus.select(np.argsort([max(map(len, pair)) for pair in corpus.texts]))
    exact, gold = model.predict(corpus.texts), np.array(corpus.scores)
    first, second = map(list, zip(*corpus.texts, strict=True))
    batches = [
        dict(model.tokenizer(first[i : i + BATCH], second[i : i + BATCH], padding=True, return_tensors="np"))
        for i in range(0, len(corpus), BATCH)
    ]
    rows, times = [], []
    for name in ("model.onnx", "model_int8.onnx"):
        session = onnxruntime.InferenceSession(folder / name)
        start = time.perf_counter()
        scores = np.concatenate([session.run(["scores"], batch)[0] for batch in batches])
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
