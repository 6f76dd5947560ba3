"""How the default recipe does on corpora that it has not seen.

python benchmarks/generalisation.py RUN/first-stage    # from --recipe default --keep_checkpoints

The first stage sees no SemEval pair, so only the head is trained again for each corpus left out.
"""

import argparse
import tempfile
from collections.abc import Iterator

from common import cosines, load_peer, print_table

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.data.corpora.catalogue import load_corpus
from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.evaluation.metrics import difference, estimate, spearman
from modeling_siamesebert.training.recipe import parse_settings, read_recipe
from modeling_siamesebert.training.run import train

LEFT_OUT = ("semeval2017-msrvid", "semeval2017-msrpar")
NEVER_SEEN = ("nsurl2019", "semeval2017-smteuroparl")
MOST_PAIRS = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_stage")
    peer = load_peer()

    def rows(first_stage: str) -> Iterator[list[object]]:
        for name in (*NEVER_SEEN, *LEFT_OUT):
            model = SiameseBert() if name in NEVER_SEEN else trained_without(name, first_stage)
            corpus = thinned(load_corpus(name))
            ours, theirs, gold = model.predict(corpus.texts), cosines(peer, corpus.texts), corpus.scores
            results = (estimate(spearman, scores, gold).value for scores in (ours, theirs))
            yield [name, len(corpus), *results, difference(spearman, ours, theirs, gold)]

    header = ["Spearman, unseen corpus", "pairs", "SiameseBERT", "peer", "difference"]
    print_table(header, rows(parser.parse_args().first_stage))


def trained_without(name: str, first_stage: str) -> SiameseBert:
    sources = [source for source in read_recipe("default")["train_data"] if not source.startswith(name)]
    with tempfile.TemporaryDirectory() as folder:
        flags = [
            "--recipe",
            "default",
            "--model",
            first_stage,
            "--output_dir",
            folder,
            "--train_data",
            *sources,
        ]
        outcome = train(parse_settings(flags), lambda _, path: path.mkdir())
    assert outcome
    return SiameseBert.from_model(outcome.model.model, outcome.model.tokenizer, dtype=None)


def thinned(corpus: Corpus) -> Corpus:
    return corpus.select(range(0, len(corpus), -(-len(corpus) // MOST_PAIRS)))


if __name__ == "__main__":
    main()
