"""Search and de-duplication on the NSURL-2019 questions, beside sentence-transformers.

python benchmarks/search.py [shortlist] [retrieval] [mining] [threshold] [groups] [scaling] [--rows N ...]

The default model has not been trained on these questions.
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable, Sequence
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import hardware, load_peer, measure, print_table, read_triples
from scipy.cluster.hierarchy import DisjointSet
from sentence_transformers.util import paraphrase_mining, semantic_search

from modeling_siamesebert import SearchIndex, SiameseBert, deduplicate
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.corpora.splitting import misspell, sentence_key, split_corpus
from modeling_siamesebert.data.pairs import Corpus, Pair
from modeling_siamesebert.data.writing import write_rows
from modeling_siamesebert.evaluation.metrics import best_threshold, difference

DEPTH = 10
# For each text, its nearest others and their scores.
Found = dict[tuple[int, int], float]


def nsurl() -> Corpus:
    """With one spelling of each question. Otherwise finding a copy with a stray space counts as wrong."""
    corpus = load_corpus("nsurl2019")
    first: dict[str, str] = {}
    pairs = [
        Pair(first.setdefault(sentence_key(a), a), first.setdefault(sentence_key(b), b), score)
        for a, b, score in corpus.pairs
    ]
    return Corpus(corpus.name, [pair for pair in pairs if pair.first != pair.second], binary=True)


def question_groups(corpus: Corpus) -> list[list[str]]:
    """Questions joined by duplicate labels. Those in different groups count as different."""
    groups = DisjointSet(text for pair in corpus.texts for text in pair)
    for first, second, score in corpus.pairs:
        if score:
            groups.merge(first, second)
    return sorted(sorted(group) for group in groups.subsets())


def all_questions() -> list[str]:
    questions = sorted({text for pair in nsurl().texts for text in pair})
    random.Random(0).shuffle(questions)
    return questions


def shortlist() -> None:
    questions = all_questions()
    texts, queries = questions[:2000], questions[2000:2100]
    model = SiameseBert()
    shares = [
        len(
            {match["corpus_id"] for match in matches}
            & {hit["corpus_id"] for hit in model.rank(query, texts, 10)}
        )
        for query, matches in zip(queries, SearchIndex(model, texts).search_many(queries, 10), strict=True)
    ]
    print(f"100 queries, 2,000 texts: search finds {np.mean(shares) / 10:.1%} of the exhaustive top 10.\n")


def retrieval() -> None:
    """One question of a group is the query; the corpus is every question that is not a query."""
    groups = [group for group in question_groups(nsurl()) if len(group) > 1]
    chance = random.Random(0)
    asked = {chance.choice(group): group for group in chance.sample(groups, 1000)}
    texts, queries = [text for text in all_questions() if text not in asked], list(asked)
    model, peer = SiameseBert(), load_peer()
    asking, corpus = (peer.encode(each, convert_to_tensor=True) for each in (queries, texts))
    ours = [torch.from_numpy(model.encode(each)) for each in (queries, texts)]
    results: dict[str, Any] = {
        "SiameseBERT": SearchIndex(model, texts).search_many(queries, DEPTH),
        "its `encode` alone": semantic_search(ours[0], ours[1], top_k=DEPTH),
        "semantic_search": semantic_search(asking, corpus, top_k=DEPTH),
    }
    reciprocals = [
        np.array(
            [
                max(
                    (1 / rank for rank, hit in enumerate(hits, 1) if texts[hit["corpus_id"]] in group),
                    default=0,
                )
                for hits, group in zip(found, asked.values(), strict=True)
            ]
        )
        for found in results.values()
    ]
    statistics = (lambda values, _: (values == 1).mean(-1), lambda values, _: values.mean(-1))
    rows = [
        [name, *(f(values, None) for f in statistics)]
        for name, values in zip(results, reciprocals, strict=True)
    ]
    gaps = [
        difference(statistic, reciprocals[0], reciprocals[-1], np.zeros(len(queries)))
        for statistic in statistics
    ]
    header = [f"1,000 queries, {len(texts):,} texts", "recall@1", f"MRR@{DEPTH}"]
    print_table(header, [*rows, ["SiameseBERT less semantic_search", *gaps]])


def mining() -> None:
    """Each system lists each text's nearest others. No threshold is chosen by the test labels."""
    rest, dev = split_corpus(nsurl(), 0.15)
    model, peer = SiameseBert(), load_peer()

    def ours(texts: list[str]) -> Found:
        results = enumerate(SearchIndex(model, texts).search_many(texts, DEPTH + 1, shortlist=30))
        return {(i, m["corpus_id"]): m["score"] for i, matches in results for m in matches}

    def theirs(texts: list[str]) -> Found:
        return {(int(i), int(j)): score for score, i, j in paraphrase_mining(peer, texts, top_k=DEPTH)}

    def mined(mine: Callable[[list[str]], Found], corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """The scores of the pairs found, and which of them are duplicates."""
        groups = question_groups(corpus)
        numbers = {text: number for number, group in enumerate(groups) for text in group}
        texts = list(numbers)
        found = {(min(i, j), max(i, j)): score for (i, j), score in mine(texts).items() if i != j}
        return np.array(list(found.values())), np.array(
            [numbers[texts[i]] == numbers[texts[j]] for i, j in found]
        )

    test = split_corpus(rest, 0.25)[1]
    sizes = np.array([len(group) for group in question_groups(test)])
    known = int((sizes * (sizes - 1) // 2).sum())
    (our_dev, our_test), (peer_dev, peer_test) = ([mined(f, c) for c in (dev, test)] for f in (ours, theirs))
    peer_cut = best_threshold(*peer_dev)
    as_many = np.sort(our_test[0])[-(peer_test[0] >= peer_cut).sum()]
    rows = []
    for label, cut, (scores, right) in (
        ("paraphrase_mining, best F1 on dev", peer_cut, peer_test),
        ("SiameseBERT, as many pairs", as_many, our_test),
        ("SiameseBERT, best F1 on dev", best_threshold(*our_dev), our_test),
    ):
        precision, recall = right[scores >= cut].mean(), right[scores >= cut].sum() / known
        rows.append([label, cut, precision, recall, 2 * precision * recall / (precision + recall)])
    header = [f"{sizes.sum():,} texts, {known:,} duplicate pairs", "threshold", "precision", "recall", "F1"]
    print_table(header, rows)


def threshold() -> None:
    """How many dev pairs of each kind reach a threshold."""
    model = SiameseBert()
    dev = split_corpus(nsurl(), 0.15)[1]
    scores, same = model.predict(dev.texts), np.array(dev.scores) > 0
    triples = read_triples("dev")
    contrasts = model.predict([(text, contrast) for _, text, _, contrast in triples])
    respelled = model.predict([(text, misspell(text)) for _, text, _, _ in triples])
    kinds = {
        "respellings": respelled,
        "duplicate questions": scores[same],
        "different questions": scores[~same],
        "contrasts": contrasts,
    }
    header = ["score", *(f"of {len(values)} {name}" for name, values in kinds.items())]
    cuts = (3.5, 4.0, 4.5, 4.9)
    print_table(header, ([str(cut), *((values >= cut).sum() for values in kinds.values())] for cut in cuts))


def groups() -> None:
    """The pairs within each group, against the pairs that duplicate labels link."""
    known = question_groups(split_corpus(nsurl(), 0.15)[1])
    numbers = {text: number for number, group in enumerate(known) for text in group}
    texts = [text for text in all_questions() if text in numbers]
    model, true, rows = SiameseBert(), sum(comb(len(group), 2) for group in known), []
    for cut in (3.5, 3.75, 4.0, 4.25, 4.5):
        pairs = [pair for group in deduplicate(model, texts, cut).groups for pair in combinations(group, 2)]
        right = sum(numbers[texts[a]] == numbers[texts[b]] for a, b in pairs)
        rows.append([f"{cut:g}", right / len(pairs), right / true, 2 * right / (len(pairs) + true)])
    print_table([f"threshold; {len(texts):,} texts", "precision", "recall", "F1"], rows)


def scaling(counts: Sequence[int]) -> None:
    """Questions made distinct by a word from another. A twentieth of the rows are copies of one text."""
    questions, chance = all_questions(), random.Random(0)
    words = sorted({word for question in questions for word in question.split()})
    command = [sys.executable, "-m", "modeling_siamesebert.cli"]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        source, index, kept = (Path(folder, name) for name in ("texts.csv", "texts.index", "kept.csv"))
        for count in counts:
            texts = (f"{chance.choice(questions)} {chance.choice(words)}" for _ in range(count))
            write_rows(source, ["text"], ([text if n % 20 else questions[0]] for n, text in enumerate(texts)))
            steps = (
                ["search", source, "--save-index", index],
                ["search", questions[1], index],
                ["dedup", source, "--output", kept],
                ["dedup", source, "--output", kept, "--threshold", 4.9],
                ["dedup", source, "--output", kept, "--groups"],
            )
            rows.append(
                [
                    f"{count:,}",
                    *(f"{s:.0f} s, {mb:.0f} MB" for s, mb, _ in (measure(command + step) for step in steps)),
                ]
            )
    print(hardware(), end="\n\n")
    print_table(
        [
            "rows, start included",
            "index and save",
            "reopen and search",
            "dedup",
            "with a threshold",
            "groups",
        ],
        rows,
    )


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        f.__name__: f for f in (shortlist, retrieval, mining, threshold, groups)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000], help="the sizes for scaling")
    arguments = parser.parse_args()
    parts["scaling"] = lambda: scaling(arguments.rows)
    for name in arguments.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
