"""A model beside sentence-transformers on the same backbone, and what each of its parts adds.

python benchmarks/accuracy.py [--model FOLDER] [--split dev] [--no-ablation]
"""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
from common import MINILM, cosines, load_peer, print_table, read_triples

from modeling_siamesebert import SiameseBert, from_backbone
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.evaluation.metrics import difference, estimate, mse, spearman
from modeling_siamesebert.model.configuration_siamesebert import PARTS
from modeling_siamesebert.training.corpora import load_run_data
from modeling_siamesebert.training.recipe import parse_settings

TESTS = ("sts17-ar-ar", "sts17-ar-en", "semrel-arq-test", "semrel-ary-test")
KINDS = ("negation", "number", "opposite")
Score = Callable[[list[tuple[str, str]]], np.ndarray]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="make choices on dev only")
    parser.add_argument("--no-ablation", action="store_true")
    arguments = parser.parse_args()

    if arguments.split == "test":
        corpora = [load_corpus(name) for name in TESTS]
    else:
        corpora = load_run_data(parse_settings(["--recipe", "default"])).dev
    triples = read_triples(arguments.split)
    model = SiameseBert(arguments.model, dtype="float32")
    peer = load_peer(model.config.provenance.get("backbone", MINILM))

    header = ["Spearman", "pairs", "SiameseBERT", "peer", "difference", "our MSE"]
    print_table(header, (compare(corpus, model.predict, lambda p: cosines(peer, p)) for corpus in corpora))
    print_table(
        ["near copies", "triples", "paraphrase wins", "peer's wins", "contrast reaches 4"],
        near_copies(triples, model.predict, lambda pairs: cosines(peer, pairs)),
    )
    if not arguments.no_ablation:
        header = [
            "switched off",
            *(corpus.name for corpus in corpora),
            "paraphrase wins",
            "contrast reaches 4",
        ]
        print_table(header, ablation(model, corpora, triples))


def compare(corpus: Corpus, ours: Score, peer: Score) -> list[object]:
    scores, theirs, gold = ours(corpus.texts), peer(corpus.texts), corpus.scores
    return [
        corpus.name,
        len(corpus),
        estimate(spearman, scores, gold),
        estimate(spearman, theirs, gold),
        difference(spearman, scores, theirs, gold),
        estimate(mse, scores, gold),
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


def ablation(model: SiameseBert, corpora: list[Corpus], triples: list[list[str]]) -> Iterator[list[object]]:
    """Each part is switched off in the trained model; the rest is not trained again."""

    def row(name: str) -> list[object]:
        paraphrase, contrast = triple_scores(triples, model.predict)
        correlations = [float(spearman(model.predict(c.texts), np.array(c.scores))) for c in corpora]
        return [name, *correlations, f"{(paraphrase > contrast).mean():.1%}", f"{(contrast >= 4).mean():.1%}"]

    model = SiameseBert.from_model(model.model, model.tokenizer, dtype=None)
    yield row("nothing (default precision)")
    for part in PARTS:
        model.config.without = [part]
        yield row(part)
    model.config.without = []
    origin = model.config.provenance
    untouched = from_backbone(origin["backbone"], origin["backbone_revision"], head="paper")[0].encoder
    model.model.encoder = untouched.to(model.model.device)
    yield row("the encoder's training")


if __name__ == "__main__":
    main()
