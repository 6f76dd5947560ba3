"""Speed and memory beside sentence-transformers, by default and tuned. Run it on an idle machine.

python benchmarks/speed.py [throughput] [ranking] [calls] [start] [scaling] [precision]
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch
from common import MINILM, cosines, hardware, load_peer, measure, print_table
from sentence_transformers import CrossEncoder

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.console import quiet
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.evaluation.metrics import pearson, spearman

COMMAND = [sys.executable, "-m", "modeling_siamesebert.cli"]
PAIR = ("وصل القطار متأخرا", "تأخر وصول القطار")
ROUNDS = 3
# The peer doing the work of `score`: arguments are the dtype, then two texts or a CSV file.
PEER_SCRIPT = f"""
import csv, sys
from sentence_transformers import SentenceTransformer
model = SentenceTransformer({MINILM!r}, model_kwargs={{"dtype": sys.argv[1]}})
pairs = [sys.argv[2:]] if sys.argv[3:] else list(csv.reader(open(sys.argv[2], encoding="utf-8")))[1:]
vectors = model.encode([text for pair in pairs for text in pair])
print(model.similarity_pairwise(vectors[0::2], vectors[1::2]).mean())
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def unrepeated(names: list[str], count: int) -> list[tuple[str, str]]:
    """Pairs in which no sentence comes twice, so that encoding each once gains us nothing."""
    pairs = [pair for name in names for pair in load_corpus(name).texts]
    random.Random(0).shuffle(pairs)
    seen: set[str] = set()
    chosen = []
    for pair in pairs:
        if seen.isdisjoint(pair):
            seen.update(pair)
            chosen.append(pair)
    assert len(chosen) >= count
    return chosen[:count]


def throughput() -> None:
    pairs = unrepeated(["semeval2017-train", "nsurl2019"], 1000)
    ours, exact = SiameseBert(), SiameseBert(dtype="float32")
    systems: dict[str, Callable[..., object]] = {
        "peer, default": partial(cosines, load_peer()),
        "peer, bfloat16": partial(cosines, load_peer(model_kwargs={"dtype": torch.bfloat16}), batch_size=64),
        "SiameseBERT, default": partial(ours.predict, show_progress_bar=False),
        "SiameseBERT, float32": partial(exact.predict, show_progress_bar=False),
    }
    latency = {
        name: median(seconds(partial(run, [pair])) for pair in pairs[:40]) for name, run in systems.items()
    }
    rounds = [{name: seconds(partial(run, pairs)) for name, run in systems.items()} for _ in range(ROUNDS)]
    times = {name: median(each[name] for each in rounds) for name in systems}

    tokens = sum(map(len, ours.tokenizer([text for pair in pairs for text in pair]).input_ids))
    weights = sum(value.numel() for value in ours.model.encoder.encoder.parameters() if value.ndim == 2)
    limits = {dtype: matrix_limit(dtype, ours.model.device) for dtype in (torch.float32, torch.bfloat16)}
    dtypes = (torch.float32, torch.bfloat16, ours.scorer.dtype, torch.float32)
    print(f"1,000 pairs, {tokens / 2000:.1f} tokens a text. Matrix-multiply limit, GFLOP/s:", end=" ")
    print(", ".join(f"{limit / 1e9:.0f} in {dtype}" for dtype, limit in limits.items()), end="\n\n")
    print_table(
        ["", "pairs a second", "ratio", "share of the limit", "one pair, ms"],
        (
            [
                name,
                f"{len(pairs) / taken:.0f}",
                f"{times['peer, default'] / taken:.2f}",
                f"{2 * weights * tokens / taken / limits.get(dtype, limits[torch.bfloat16]):.0%}",
                f"{latency[name] * 1000:.1f}",
            ]
            for (name, taken), dtype in zip(times.items(), dtypes, strict=True)
        ),
    )


def matrix_limit(dtype: torch.dtype, device: torch.device) -> float:
    """The best rate of one large product, by whichever of PyTorch's routes is quicker."""
    size = 2048
    a, b = torch.randn(2, size, size, device=device).to(dtype)
    routes = [lambda: (a @ b)[0, 0].item()]
    if device.type == "cpu" and (dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        packed = torch.ops.mkldnn._reorder_linear_weight(b, size)
        routes.append(lambda: torch.ops.mkldnn._linear_pointwise(a, packed, None, "none", [], ""))
    return 2 * size**3 / min(seconds(route) for route in routes for _ in range(8))


def ranking() -> None:
    questions = [text for pair in unrepeated(["nsurl2019"], 550) for text in pair]
    queries, documents = questions[:100], questions[100:]
    ours = SiameseBert()
    with quiet():
        cross = CrossEncoder(MINILM, num_labels=1)
    sample = [(queries[index % 100], documents[index]) for index in range(500)]
    cross.predict(sample[:32])
    theirs = seconds(lambda: cross.predict(sample)) / len(sample) * 100_000
    taken = seconds(lambda: [ours.rank(query, documents, 5, show_progress_bar=False) for query in queries])
    print(f"100 queries, 1,000 documents: {taken:.1f} s; a cross-encoder of the same size, from 500 pairs:")
    print(f"{theirs:.0f} s. Ratio {theirs / taken:.0f}.\n")


def calls() -> None:
    """One pair at a time, of news sentences joined end to end."""
    pool, ours, peer = load_corpus("semeval2017-msrpar").texts, SiameseBert(), load_peer()
    runs: dict[str, Callable[..., object]] = {
        "predict": lambda a, b: ours.predict([(a, b)], show_progress_bar=False),
        "explain": ours.explain,
        "align": ours.align,
        "peer, first 128 tokens only": lambda a, b: cosines(peer, [(a, b)]),
    }
    rows, chance = [], random.Random(0)
    for sentences in (1, 8, 80):
        times = []
        for run in runs.values():
            texts = [list(map(" ".join, zip(*chance.sample(pool, sentences), strict=True))) for _ in range(5)]
            times.append(f"{median(seconds(partial(run, *pair)) for pair in texts) * 1000:.0f}")
        rows.append([sentences, *times])
    print_table(["sentences a side; ms", *runs], rows)


def start() -> None:
    commands = {
        "siamesebert --help": [*COMMAND, "--help"],
        "siamesebert score A B": [*COMMAND, "score", *PAIR],
        "peer, one pair": [sys.executable, "-c", PEER_SCRIPT, "float32", *PAIR],
    }
    rounds = [[measure(command)[:2] for command in commands.values()] for _ in range(ROUNDS)]
    rows = zip(commands, np.median(rounds, axis=0), strict=True)
    print_table(
        ["cold start", "seconds", "peak MB"], ([name, f"{s:.2f}", f"{mb:.0f}"] for name, (s, mb) in rows)
    )


def scaling() -> None:
    pairs = unrepeated(["nsurl2019", "written-everyday", "written-hard", "semeval2017-train"], 10_000)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "pairs.csv")
        ours: list[object] = [*COMMAND, "score", "--input", source, "--output", Path(folder, "scored.csv")]
        peers: list[list[object]] = [
            [sys.executable, "-c", PEER_SCRIPT, dtype, source] for dtype in ("float32", "bfloat16")
        ]
        for count in (1000, 10_000):
            write_rows(source, ["sentence1", "sentence2"], pairs[:count])
            rows.append(
                [f"{count:,}", *(f"{s:.1f} s, {mb:.0f} MB" for s, mb, _ in map(measure, [ours, *peers]))]
            )
    print_table(["rows in a file, start included", "SiameseBERT", "peer, default", "peer, bfloat16"], rows)


def precision() -> None:
    ours, exact = SiameseBert(), SiameseBert(dtype="float32")
    rows = []
    for corpus in map(load_corpus, ("semeval2017-msrvid", "semeval2017-msrvid-en", "semrel-arq-dev")):
        fast, slow, gold = ours.predict(corpus.texts), exact.predict(corpus.texts), np.array(corpus.scores)
        moved = (f"{abs(measure(fast, gold) - measure(slow, gold)):.4f}" for measure in (pearson, spearman))
        rows.append([corpus.name, np.abs(fast - slow).max(), *moved])
    print_table([f"{ours.scorer.dtype} against float32", "largest score change", "Pearson", "Spearman"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (throughput, ranking, calls, start, scaling, precision)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="default: all")
    names = parser.parse_args().parts or parts
    print(hardware(), end="\n\n")
    for name in names:
        parts[name]()


if __name__ == "__main__":
    main()
