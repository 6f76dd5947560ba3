"""Each way to use the model, on short and long texts, beside the peer. Run it on an idle machine.

python benchmarks/interfaces.py [--model NAME]
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch
from common import hardware, load_peer, print_table, seconds
from transformers import AutoModel, pipeline

from modeling_siamesebert import SearchIndex, SiameseBert, deduplicate, export_model
from modeling_siamesebert.console import quiet
from modeling_siamesebert.data.corpora.groups import GROUPS
from modeling_siamesebert.evaluation.baseline import similarities
from modeling_siamesebert.publishing.onnx_export import write_int8, write_onnx

Pairs = list[tuple[str, str]]
Work = Callable[[Pairs], object]


def stream(name: str, sentences: int) -> Iterator[tuple[str, str]]:
    """Pairs of texts of so many sentences, without end."""
    pool, chance = [text for group in GROUPS[name].read(None) for text in group.texts], random.Random(0)
    while True:
        chance.shuffle(pool)
        texts = [" ".join(pool[start : start + sentences]) for start in range(0, len(pool), sentences)]
        yield from zip(texts[0::2], texts[1::2], strict=False)


def ways(name: str | None, folder: Path) -> dict[str, Work]:
    model = SiameseBert(name)
    export_model(model, folder, [write_onnx, write_int8])
    live = SearchIndex(model, [])
    sys.path.append(str(folder))
    with quiet():
        plain = AutoModel.from_pretrained(folder, trust_remote_code=True)
        task: Any = "sentence-similarity"
        piped = pipeline(task, model=str(folder), trust_remote_code=True)

    @torch.inference_mode()
    def auto_model(pairs: Pairs) -> None:
        for start in range(0, len(pairs), 16):
            sides = map(list, zip(*pairs[start : start + 16], strict=True))
            plain(**model.tokenizer(*sides, padding=True, return_tensors="pt"))

    return {
        "peer": partial(similarities, load_peer()),
        "predict": partial(model.predict, show_progress_bar=False),
        "rank": lambda pairs: model.rank(pairs[0][0], chain(*pairs), show_progress_bar=False),
        "encode": lambda pairs: model.encode(chain(*pairs), show_progress_bar=False),
        "explain, a pair a call": lambda pairs: [model.explain(*pair) for pair in pairs],
        "build an index": lambda pairs: SearchIndex(model, chain(*pairs)),
        "add to an index, a pair a call": lambda pairs: [live.add(pair) for pair in pairs],
        "index one side, search for the other": lambda pairs: SearchIndex(
            model, [b for _, b in pairs]
        ).search_many(a for a, _ in pairs),
        "deduplicate at 4.5": lambda pairs: deduplicate(model, chain(*pairs), 4.5),
        "groups": lambda pairs: deduplicate(model, chain(*pairs)).groups,
        "compare, a side a document": lambda pairs: model.compare(
            *map("\n\n".join, zip(*pairs, strict=True))
        ),
        "AutoModel, 16 pairs a call": auto_model,
        "pipeline": piped,
        "ONNX": import_module("onnx_scorer").OnnxScorer().predict,
        "ONNX in int8": import_module("onnx_scorer").OnnxScorer("model_int8.onnx").predict,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    short, long = stream("arbanking77-train", 1), stream("tico19", 4)
    columns = {
        "50 short": (short, 50),
        "500 short": (short, 500),
        "10 long": (long, 10),
        "100 long": (long, 100),
    }
    print(hardware(), end="\n\n")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, work in ways(parser.parse_args().model, Path(folder)).items():
            work(list(islice(short, 50)))
            times = (seconds(partial(work, list(islice(pairs, n)))) / n for pairs, n in columns.values())
            rows.append([name, *(f"{1000 * taken:.1f}" for taken in times)])
    print_table(["ms for each pair", *columns], rows)


if __name__ == "__main__":
    main()
