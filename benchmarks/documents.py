"""How well `compare` finds reworded passages in unrelated text, and how it grows. Time it on an idle machine.

python benchmarks/documents.py [accuracy] [scaling] [--thresholds 2.5 3 3.5]
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from common import hardware, measure, print_table
from sklearn.metrics import precision_recall_fscore_support

from modeling_siamesebert import SiameseBert, load_corpus
from modeling_siamesebert.data.corpora.downloads import public_file, public_lines
from modeling_siamesebert.data.corpora.groups import GROUPS
from modeling_siamesebert.search.documents import THRESHOLD
from modeling_siamesebert.search.sentences import sentence_spans

Pairs = list[tuple[str, str]]
Marked = tuple[str, np.ndarray]  # A document, and which of its characters were planted.
DOCUMENTS, PASSAGES, LONGEST_PASSAGE, FILLER_PARAGRAPHS = 12, 4, 4, 6


def stopped(text: str) -> str:
    return text.strip() if text.strip()[-1] in ".؟?!" else f"{text.strip()}."


def sources() -> dict[str, Pairs]:
    """Sentences that people reworded or translated."""

    def close(name: str) -> Pairs:
        return list({a: (a, b) for a, b, score in load_corpus(name).pairs if score >= 3.5}.values())

    def flores(language: str) -> list[str]:
        return public_lines(f"parallel/flores.{language}", None)

    arabic, english = flores("arb_Arab"), flores("eng_Latn")
    joined = [
        (f"{arabic[i].rstrip('.')}، {arabic[i + 1]}", f"{english[i]} {english[i + 1]}")
        for i in range(0, 400, 2)
    ]
    return {
        "news, reworded (semeval2017-msrpar)": close("semeval2017-msrpar"),
        "captions, reworded (semeval2017-msrvid)": close("semeval2017-msrvid"),
        "headlines, reworded (ans-dev)": close("ans-dev"),
        "headlines with another fact": list(
            {a: (a, b) for a, b, same in load_corpus("ans-dev").pairs if not same}.values()
        ),
        "into Egyptian (flores-dev)": list(zip(arabic, flores("arz_Arab"), strict=True)),
        "into Moroccan": list(zip(arabic, flores("ary_Arab"), strict=True)),
        "into English": list(zip(arabic, english, strict=True)),
        "into English, one sentence as two": joined,
    }


def fillers() -> dict[str, tuple[list[str], list[str]]]:
    """Paragraphs for each side. Wikipedia's are on like subjects, and some do say the same."""
    articles = json.loads(public_file("arcd/arcd.json", None).read_bytes())["data"]
    wikipedia = [paragraph["context"] for article in articles for paragraph in article["paragraphs"]]
    lines = [stopped(group.texts[0]) for group in GROUPS["ntrex"].read(None) if group.texts]
    news = [" ".join(lines[start : start + 4]) for start in range(0, len(lines), 4)]
    half = len(wikipedia) // 2
    return {"unrelated": (wikipedia, news), "Wikipedia on both sides": (wikipedia[:half], wikipedia[half:])}


def planted(pairs: Pairs, filler: tuple[list[str], list[str]]) -> Iterator[tuple[Marked, Marked]]:
    """Documents with a few passages in common, in another order on each side."""
    chance = random.Random(0)
    for _ in range(DOCUMENTS):
        starts = chance.sample(range(0, len(pairs) - LONGEST_PASSAGE, LONGEST_PASSAGE), PASSAGES)
        passages = [pairs[start : start + chance.randint(1, LONGEST_PASSAGE)] for start in starts]
        sides = []
        for side, half in enumerate(filler):
            parts = [(" ".join(stopped(pair[side]) for pair in passage), True) for passage in passages]
            parts += [(stopped(text), False) for text in chance.sample(half, FILLER_PARAGRAPHS)]
            chance.shuffle(parts)
            is_planted = np.concatenate([np.full(len(text) + 1, is_it) for text, is_it in parts])
            sides.append(("".join(f"{text} " for text, _ in parts), is_planted))
        yield sides[0], sides[1]


def agreement(
    model: SiameseBert, documents: Iterable[tuple[Marked, Marked]], threshold: float
) -> list[float]:
    """Precision, recall and F1 over the characters of both sides."""
    found, true = [], []
    for (a, in_a), (b, in_b) in documents:
        found += [np.zeros_like(in_a), np.zeros_like(in_b)]
        true += [in_a, in_b]
        for match in model.compare(a, b, threshold=threshold).matches:
            found[-2][slice(*match.span_a)] = found[-1][slice(*match.span_b)] = True
    return list(precision_recall_fscore_support(*map(np.concatenate, (true, found)), average="binary")[:3])


def accuracy(thresholds: list[float]) -> None:
    model, around = SiameseBert(), fillers()
    for threshold in thresholds:
        rows = [
            [
                name,
                *(
                    x
                    for filler in around.values()
                    for x in agreement(model, planted(pairs, filler), threshold)
                ),
            ]
            for name, pairs in sources().items()
        ]
        columns = [column for name in around for column in (f"{name}: precision", "recall", "F1")]
        print_table([f"threshold {threshold:g}", *columns], rows)


def false_alarms() -> None:
    arabic, english = (" ".join(side) for side in zip(*sources()["into English"], strict=True))
    print(f"All of flores-dev against its English. {SiameseBert().compare(arabic, english).summary()}\n")


def dropped() -> None:
    """Every seventh sentence is left out of the English. How well do the unmatched Arabic ones show which?"""
    model, pairs, rows = SiameseBert(), sources()["into English"][:420], []
    english = " ".join(stopped(b) for number, (_, b) in enumerate(pairs) if number % 7)
    for name, run in (("as written", 1), ("three sentences run on with commas", 3)):
        parts = [
            "و" * bool(number % run) + a.rstrip(". ") + ("، " if (number + 1) % run else ". ")
            for number, (a, _) in enumerate(pairs)
        ]
        true = np.concatenate([np.full(len(part), not number % 7) for number, part in enumerate(parts)])
        found = np.zeros_like(true)
        for span in model.compare("".join(parts), english).unmatched_a:
            found[slice(*span)] = True
        rows.append([name, *precision_recall_fscore_support(true, found, average="binary")[:3]])
    print_table(["dropped sentences; the Arabic", "precision", "recall", "F1"], rows)


def scaling() -> None:
    """A document against its translation, shuffled. Every sentence has a match, which is the most work."""
    groups = [group for name in ("ntrex", "tico19", "oldi-seed") for group in GROUPS[name].read(None)]
    pairs = [(stopped(g.texts[0]), stopped(g.english)) for g in groups if g.texts and g.english.strip()]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "a.txt"), Path(folder, "b.txt")
        command = [sys.executable, "-m", "modeling_siamesebert.cli", "compare", *paths]
        for count in (20, 200, 2000, 8000):
            texts = (
                [a for a, _ in pairs[:count]],
                random.Random(0).sample([b for _, b in pairs[:count]], count),
            )
            for path, lines in zip(paths, texts, strict=True):
                path.write_text("\n\n".join(lines), encoding="utf-8")
            taken, megabytes, _ = measure([*command, "--output", Path(folder, "report.html")])
            sentences = len(sentence_spans(paths[0].read_text(encoding="utf-8")))
            rows.append([f"{sentences:,}", f"{taken:.1f}", f"{megabytes:.0f}"])
    print_table(["sentences a side", "seconds, start included", "peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "scaling"])
    parser.add_argument("--thresholds", nargs="+", type=float, default=[THRESHOLD])
    arguments = parser.parse_args()
    print(hardware(), end="\n\n")
    if "accuracy" in arguments.parts:
        accuracy(arguments.thresholds)
        dropped()
        false_alarms()
    if "scaling" in arguments.parts:
        scaling()


if __name__ == "__main__":
    main()
