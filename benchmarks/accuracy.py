"""A model beside sentence-transformers on the test sets. Choose by suite.py, never by this.

python benchmarks/accuracy.py [--model FOLDER]
"""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
from common import MINILM, load_peer, print_table, read_triples

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.evaluation.baseline import similarities
from modeling_siamesebert.evaluation.metrics import difference, estimate, mse, spearman

TESTS = ("sts17-ar-ar", "sts17-ar-en", "semrel-arq-test", "semrel-ary-test")
KINDS = ("negation", "number", "opposite")
Score = Callable[[list[tuple[str, str]]], np.ndarray]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    corpora, triples = [load_corpus(name) for name in TESTS], read_triples("test")
    model = SiameseBert(arguments.model, dtype="float32")
    peer = load_peer(model.config.provenance.get("backbone", MINILM))

    header = ["Spearman", "pairs", "SiameseBERT", "peer", "difference", "our MSE", "our mean", "gold mean"]
    print_table(
        header, (compare(corpus, model.predict, lambda p: similarities(peer, p)) for corpus in corpora)
    )
    print_table(
        ["near copies", "triples", "paraphrase wins", "peer's wins", "contrast reaches 4"],
        near_copies(triples, model.predict, lambda pairs: similarities(peer, pairs)),
    )


def compare(corpus: Corpus, ours: Score, peer: Score) -> list[object]:
    scores, theirs, gold = ours(corpus.texts), peer(corpus.texts), corpus.scores
    return [
        corpus.name,
        len(corpus),
        estimate(spearman, scores, gold),
        estimate(spearman, theirs, gold),
        difference(spearman, scores, theirs, gold),
        estimate(mse, scores, gold),
        scores.mean(),
        np.mean(gold),
    ]


def triple_scores(triples: list[list[str]], score: Score) -> np.ndarray:
    """Each text's score with its paraphrase, and with its contrast: (2, triples)."""
    return score([(text, other) for _, text, *others in triples for other in others]).reshape(-1, 2).T


def near_copies(triples: list[list[str]], ours: Score, peer: Score) -> Iterator[list[object]]:
    (paraphrase, contrast), theirs = triple_scores(triples, ours), triple_scores(triples, peer)
    for kind in (*KINDS, "all"):
        chosen = np.array([kind in (triple[0], "all") for triple in triples])
        shares = (paraphrase > contrast, theirs[0] > theirs[1], contrast >= 4)
        yield [kind, chosen.sum(), *(f"{share[chosen].mean():.1%}" for share in shares)]


if __name__ == "__main__":
    main()
