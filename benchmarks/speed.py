"""Speed and memory beside sentence-transformers, by default and tuned. Run it on an idle machine.

python benchmarks/speed.py [throughput] [ranking] [calls] [start] [scaling] [precision] [--openvino PYTHON]
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen

import numpy as np
import torch
from common import MINILM, hardware, load_peer, measure, print_table, seconds
from sentence_transformers import CrossEncoder

from modeling_siamesebert import SiameseBert, from_backbone
from modeling_siamesebert.console import quiet
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.evaluation.baseline import similarities
from modeling_siamesebert.evaluation.metrics import pearson, spearman
from modeling_siamesebert.inference.loading import SHIPPED, load

COMMAND = [sys.executable, "-m", "modeling_siamesebert.cli"]
PAIR = ("وصل القطار متأخرا", "تأخر وصول القطار")
ROUNDS = 5
BACKBONES = {
    "mpnet": "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "mBERT": "google-bert/bert-base-multilingual-cased",
    "XLM-R": "FacebookAI/xlm-roberta-base",
}
# The peer doing the work of `score`: arguments are the dtype, then two texts or a CSV file.
PEER_SCRIPT = f"""
import csv, sys
from sentence_transformers import SentenceTransformer
model = SentenceTransformer({MINILM!r}, model_kwargs={{"dtype": sys.argv[1]}})
pairs = [sys.argv[2:]] if sys.argv[3:] else list(csv.reader(open(sys.argv[2], encoding="utf-8")))[1:]
vectors = model.encode([text for pair in pairs for text in pair])
print(model.similarity_pairwise(vectors[0::2], vectors[1::2]).mean())
"""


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


@contextmanager
def openvino_peer(python: str) -> Iterator[Callable[..., object]]:
    script = Path(__file__).with_name("peer_openvino.py")
    with Popen([python, script], stdin=PIPE, stdout=PIPE, text=True) as process:

        def ask(message: object) -> str:
            assert process.stdin and process.stdout
            print(json.dumps(message), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            assert answer, "the OpenVINO peer has stopped"
            return answer

        ask([MINILM, [text for text, _ in load_corpus("sample").texts[:64]]])
        yield ask


def throughput(openvino: str | None, bfloat16: bool) -> None:
    pairs = unrepeated(["semeval2017-train", "nsurl2019"], 1000)
    models = {
        "SiameseBERT": SiameseBert(),
        "SiameseBERT, fast": SiameseBert("fast"),
        "SiameseBERT, bfloat16": SiameseBert(dtype="bfloat16"),
        "SiameseBERT, float32": SiameseBert(dtype="float32"),
    }
    systems: dict[str, Callable[..., object]] = {
        "peer": partial(similarities, load_peer()),
        "peer, bfloat16": partial(
            similarities, load_peer(model_kwargs={"dtype": torch.bfloat16}), batch_size=64
        ),
    }
    ours = models["SiameseBERT"]

    def afresh(run: Callable[..., object]) -> float:
        """Our models keep the reading of recent texts, which would flatter a second round."""
        for model in models.values():
            model.scorer.reader._read_short.cache_clear()
        return seconds(partial(run, pairs))

    with ExitStack() as stack:
        if openvino:
            systems["peer, OpenVINO int8"] = stack.enter_context(openvino_peer(openvino))
        systems |= {name: partial(model.predict, show_progress_bar=False) for name, model in models.items()}
        systems = {name: run for name, run in systems.items() if bfloat16 or "bfloat16" not in name}
        latency = {
            name: median(seconds(partial(run, [pair])) for pair in pairs[:40])
            for name, run in systems.items()
        }
        rounds = [{name: afresh(run) for name, run in systems.items()} for _ in range(ROUNDS)]
    times = {name: median(each[name] for each in rounds) for name in systems}

    tokens = np.mean(list(map(len, ours.tokenizer([text for pair in pairs for text in pair]).input_ids)))
    print(f"1,000 pairs a round, {tokens:.1f} tokens a text. The default is {ours.scorer.dtype}.", end="\n\n")
    print_table(
        ["", "pairs a second", "ratio", "one pair, ms"],
        (
            [name, f"{1000 / taken:.0f}", f"{times['peer'] / taken:.2f}", f"{latency[name] * 1000:.1f}"]
            for name, taken in times.items()
        ),
    )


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
        "peer, first 128 tokens only": lambda a, b: similarities(peer, [(a, b)]),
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
        "the same with --model fast": [*COMMAND, "score", *PAIR, "--model", "fast"],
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
        others: list[list[object]] = [
            [*ours, "--explain"],
            [*ours, "--model", "fast"],
            [sys.executable, "-c", PEER_SCRIPT, "float32", source],
        ]
        for count in (1000, 10_000):
            write_rows(source, ["sentence1", "sentence2"], pairs[:count])
            rows.append(
                [f"{count:,}", *(f"{s:.1f} s, {mb:.0f} MB" for s, mb, _ in map(measure, [ours, *others]))]
            )
    print_table(
        ["rows in a file, start included", "score", "with --explain", "with --model fast", "peer"], rows
    )


def precision() -> None:
    names = ("semeval2017-msrvid", "semeval2017-msrpar-en", "semrel-arq-dev", "ans-dev", "stsb-dev")
    rows = []
    for name in [*SHIPPED, *BACKBONES]:
        loaded = load(name) if name in SHIPPED else from_backbone(BACKBONES[name])
        ours, exact = (SiameseBert.from_model(*loaded, dtype) for dtype in (None, "float32"))
        for corpus in map(load_corpus, names if name in SHIPPED else names[:1]):
            quick, slow, gold = (
                ours.predict(corpus.texts),
                exact.predict(corpus.texts),
                np.array(corpus.scores),
            )
            alone = np.concatenate([ours.predict([pair]) for pair in corpus.texts[:50]])
            errors, batched = np.abs(quick - slow), np.abs(alone - quick[:50]).max()
            moved = (f"{abs(figure(quick, gold) - figure(slow, gold)):.4f}" for figure in (pearson, spearman))
            rows.append([name, ours.scorer.dtype, corpus.name, errors.mean(), errors.max(), *moved, batched])
    print_table(
        ["model", "runs in", "data", "mean change", "largest", "Pearson", "Spearman", "alone or in a batch"],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--openvino", metavar="PYTHON", help="the interpreter for peer_openvino.py")
    parser.add_argument("--no-bfloat16", action="store_true", help="leave its rows out of throughput")
    arguments = parser.parse_args()
    parts: dict[str, Callable[[], None]] = {
        "throughput": partial(throughput, arguments.openvino, not arguments.no_bfloat16)
    }
    parts |= {part.__name__: part for part in (ranking, calls, start, scaling, precision)}
    print(hardware(), end="\n\n")
    for name in arguments.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
