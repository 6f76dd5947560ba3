"""The dev suite that models are chosen by: a model beside sentence-transformers and the first release.

python benchmarks/suite.py [--model FOLDER] [--ablate] [--peer NAME] [--released FOLDER]
"""

import argparse
import copy
import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import MINILM, load_peer, print_table
from huggingface_hub import cached_assets_path
from suite_sets import SEMEVAL, UNPUBLISHED, DevSet, dev_sets

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.signature import sample
from modeling_siamesebert.model.configuration_siamesebert import PARTS
from modeling_siamesebert.search.store import TextStore
from modeling_siamesebert.search.stored_pairs import StoredPairs
from modeling_siamesebert.storage import staged_file
from modeling_siamesebert.training.start import reset_head

RELEASE = "f18ae1f"
CACHE = cached_assets_path("siamesebert", "benchmarks", "suite")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the default model")
    parser.add_argument("--ablate", action="store_true", help="also switch each part of the head off in turn")
    parser.add_argument(
        "--peer", default=MINILM, help="a sentence-transformers model (default: the backbone)"
    )
    parser.add_argument("--released", help="the first release's default model (default: built from git)")
    arguments = parser.parse_args()
    sets, model = list(dev_sets()), SiameseBert(arguments.model)
    released = cache(lambda: SiameseBert(arguments.released or export_released()))
    peer = cache(lambda: load_peer(arguments.peer))

    ours = Scoring(model, sets)
    columns = {
        "model": ours.left_out(),
        "its vectors' cosine": [cosines(dev, ours.stores[dev.name].pooled.float()) for dev in sets],
        "peer": [cached([arguments.peer, dev], peer_scores, peer, dev) for dev in sets],
        "released": [
            cached([RELEASE, dev], lambda d: Scoring(released(), [d]).scores(d), dev) for dev in sets
        ],
    }
    print_figures(sets, columns)
    errors = [
        [
            dev.name,
            np.mean(dev.corpus.scores),
            *(f for name in ("model", "released") for f in error(dev, columns[name][n])),
        ]
        for n, dev in enumerate(sets)
        if dev.corpus and dev.name in (*SEMEVAL, "stsb-dev")
    ]
    print_table(["0-5 scale, left out", "gold mean", "model's mean", "MSE", "released's mean", "MSE"], errors)
    if arguments.ablate:
        ablated = {}
        for part in ("nothing", *PARTS):
            model.config.without = [part] if part in PARTS else []
            ablated[f"without {part}"] = [ours.scores(dev) for dev in sets]
        print_figures(sets, ablated)


class Scoring:
    """Scores the sets with a model whose encoder reads each of them once, ever."""

    def __init__(self, model: SiameseBert, sets: list[DevSet]) -> None:
        self.model, self.sets, self.stores = model, sets, {}
        weights = list(map(sample, model.model.encoder.parameters()))
        weights += model.model.head.noise[:, 0].tolist() if model.scorer.reads else []
        for dev in sets:
            tokens = model.reader.read(dev.texts, str)
            key = [weights, model.scorer.dtype, list(map(model.scorer.lay_out, tokens))]
            self.stores[dev.name] = TextStore(
                **cached(key, lambda t: asdict(TextStore.encode(model.scorer, t)), tokens)
            )

    def scores(self, dev: DevSet) -> np.ndarray:
        scorer, store = self.model.scorer, self.stores[dev.name]
        if dev.corpus:
            return StoredPairs(scorer, store, store).scores(pair_numbers(dev))
        matrices = []
        for queries, candidates in lookup_numbers(dev):
            batches = list(length_batches(store.lengths(np.array(candidates)).tolist(), scorer.batch_tokens))
            prepared = [store.prepare(scorer, [candidates[index] for index in batch]) for batch in batches]
            asked = (store.prepare(scorer, [query]) for query in queries)
            rows = [torch.cat([scorer.against(query, batch) for batch in prepared]).cpu() for query in asked]
            matrices.append(torch.stack(rows).numpy()[:, np.argsort(np.concatenate(batches))])
        return np.array(matrices)

    def left_out(self) -> list[np.ndarray]:
        """A SemEval corpus that the head was fitted to is scored by a head fitted to the others."""
        runs = self.model.config.provenance.get("training", [])
        fitted = {data["dataset"] for run in runs for data in run["data"]} & set(SEMEVAL)
        head, results = self.model.model.head, []
        weights = copy.deepcopy(head.state_dict())
        for dev in self.sets:
            corpus = dev.name.removesuffix("-en")
            if self.model.scorer.reads and fitted & {corpus, f"{corpus}-en"}:
                self.refit(
                    [other for other in self.sets if other.name in set(SEMEVAL) - {corpus, f"{corpus}-en"}]
                )
            results.append(self.scores(dev))
            head.load_state_dict(weights)
        return results

    def refit(self, sets: list[DevSet]) -> None:
        model: Any = self.model.model
        shares = model.head.log_shares.detach().clone()
        reset_head(model)
        model.head.log_shares.data = shares
        batches = []
        for dev in sets:
            assert dev.corpus
            for start in range(0, len(dev.corpus), 64):
                sides = zip(*pair_numbers(dev)[start : start + 64], strict=True)
                prepared = [self.stores[dev.name].prepare(self.model.scorer, side) for side in sides]
                # Training cannot take what was made in inference mode.
                batches.append((*copy_tensors(prepared), torch.tensor(dev.corpus.scores[start : start + 64])))
        fitted = [value for name, value in model.head.named_parameters() if name != "log_shares"]
        optimizer = torch.optim.Adam(fitted, lr=0.1)
        for _ in range(20):
            optimizer.zero_grad()
            for a, b, gold in batches:
                ((model.expected_scores(model.head(a, b)[0]).cpu() - gold) ** 2).sum().backward()
            optimizer.step()


def copy_tensors(prepared: list[Any]) -> list[Any]:
    return [type(side)(*(f.clone() if torch.is_tensor(f) else f for f in side)) for side in prepared]


def pair_numbers(dev: DevSet) -> list[tuple[int, int]]:
    numbers = {text: number for number, text in enumerate(dev.texts)}
    return [(numbers[a], numbers[b]) for a, b in (dev.corpus.texts if dev.corpus else ())]


def lookup_numbers(dev: DevSet) -> list[list[list[int]]]:
    numbers = {text: number for number, text in enumerate(dev.texts)}
    return [[[numbers[text] for text, _ in side] for side in lookup] for lookup in dev.lookups]


def cosines(dev: DevSet, vectors: torch.Tensor) -> np.ndarray:
    if dev.corpus:
        return vectors[torch.tensor(pair_numbers(dev))].prod(1).sum(1).numpy()
    return np.array(
        [(vectors[queries] @ vectors[candidates].T).numpy() for queries, candidates in lookup_numbers(dev)]
    )


def peer_scores(peer: Callable[[], Any], dev: DevSet) -> np.ndarray:
    return cosines(dev, torch.from_numpy(peer().encode(dev.texts, normalize_embeddings=True)))


def error(dev: DevSet, scores: np.ndarray) -> tuple[float, float]:
    assert dev.corpus
    return scores.mean(), ((scores - dev.corpus.scores) ** 2).mean()


def print_figures(sets: list[DevSet], columns: dict[str, list[np.ndarray]]) -> None:
    figures = np.array([[dev.figure(column[n]) for column in columns.values()] for n, dev in enumerate(sets)])
    rows = [[dev.name, dev.measure, *row] for dev, row in zip(sets, figures, strict=True)]
    is_public = np.array([dev.name not in UNPUBLISHED for dev in sets])
    rows.append(["mean of the public sets", "", *figures[is_public].mean(0)])
    print_table(
        ["set", "measure", *columns], rows + [["mean of all", "", *figures.mean(0)]] * (not is_public.all())
    )


def cached(key: object, compute: Callable[..., Any], *arguments: object) -> Any:
    path = CACHE / hashlib.sha256(repr(key).encode()).hexdigest()
    if not path.exists():
        result = compute(*arguments)
        with staged_file(path) as draft:
            torch.save(torch.from_numpy(result) if isinstance(result, np.ndarray) else result, draft)
    stored = torch.load(path)
    return stored.numpy() if torch.is_tensor(stored) else stored


def export_released() -> Path:
    if not (CACHE / RELEASE / "config.json").exists():
        with tempfile.TemporaryDirectory() as clone:
            subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], clone], check=True)
            subprocess.run(["git", "checkout", "-q", RELEASE], cwd=clone, check=True)
            export = [sys.executable, "-m", "modeling_siamesebert.cli", "export", str(CACHE / RELEASE)]
            subprocess.run(export, cwd=clone, check=True, stdout=sys.stderr)
    return CACHE / RELEASE


if __name__ == "__main__":
    main()
