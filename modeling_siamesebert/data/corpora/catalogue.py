"""Data sets by name: the public ones, and those that ship in the package."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from modeling_siamesebert.bundle import bundled_rows
from modeling_siamesebert.data.corpora.downloads import DataDir, public_file, public_records
from modeling_siamesebert.data.corpora.lookups import LOOKUPS
from modeling_siamesebert.data.options import ReadOptions
from modeling_siamesebert.data.pairs import MAX_SCORE, Corpus, Pair
from modeling_siamesebert.data.reading import open_rows, read_corpus
from modeling_siamesebert.errors import InputError

_SEMEVAL = "SemEval-2017 Task 1 (Cer et al., 2017)"
_SEMEVAL_TRAIN = f"{_SEMEVAL}, scored by people in English and translated by CMU-Qatar"
_MSR_TERMS = "MSR text is under Microsoft Research's terms"
_SEMREL = "SemRel2024 (Ousidhoum et al., 2024)"
MODEL_WRITTEN = "Model-written and model-labelled for this project"
ARBANKING77 = "ArBanking77 (Jarrar et al., 2023)"
_NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class NamedData:
    """How to read a data set, and who made it. A test split is never trained on or chosen by."""

    read: Callable[[DataDir], list[Pair]]
    credit: str
    terms: str
    is_test: bool = False
    binary: bool = False
    # Where the labels give an order more than a level: roughly the similarity that a label stands for.
    as_similarity: Callable[[float], float] | None = None


def _from_relatedness(score: float) -> float:
    """Relatedness is more generous than similarity: this brings 2.5 down to 1.8, and keeps 0 and 5."""
    return MAX_SCORE * (score / MAX_SCORE) ** 1.5


def _from_stance(score: float) -> float:
    """A title with another fact is still about the same thing."""
    return 4.3 if score else 2.3


def _files(scale: str, *names: str) -> Callable[[DataDir], list[Pair]]:
    read = partial(read_corpus, options=ReadOptions(scale=scale), quiet=True)
    return lambda folder: [pair for name in names for pair in read(public_file(name, folder)).pairs]


def _semeval(*corpora: str) -> NamedData:
    names = (f"semeval2017/train/ar.STS.{corpus}.txt" for corpus in corpora)
    return NamedData(_files("0-5", *names), _SEMEVAL_TRAIN, _MSR_TERMS)


def _sts17(track: str) -> NamedData:
    def read(folder: DataDir) -> list[Pair]:
        gold = public_file(f"semeval2017/test/STS.gs.{track}.txt", folder).read_text(encoding="utf-8").split()
        with open_rows(public_file(f"semeval2017/test/STS.input.{track}.txt", folder), texts=2) as rows:
            texts = [row.texts for row in rows]
        if len(texts) != len(gold):
            raise InputError(f"{track} has {len(texts)} pairs but {len(gold)} gold scores")
        return [Pair(first, second, float(score)) for (first, second), score in zip(texts, gold, strict=True)]

    return NamedData(read, _SEMEVAL, "CC BY-SA 4.0", is_test=True)


def _semrel(language: str, split: str) -> NamedData:
    name = f"semrel2024/{language}_{split}{'' if split == 'train' else '_with_labels'}.csv"
    return NamedData(
        _files("0-1", name),
        _SEMREL,
        "no licence file",
        is_test=split == "test",
        as_similarity=_from_relatedness,
    )


def _stsb(split: str) -> NamedData:
    credit = "STS Benchmark (Cer et al., 2017), in English"
    return NamedData(
        _files("0-5", f"stsb/sts-{split}.csv"), credit, "scores CC BY-SA 4.0; text under its sources' terms"
    )


def _semeval_with_english(corpus: str) -> NamedData:
    """The pairs whose English originals are in STS-B's training split, with the first text in English."""

    def read(folder: DataDir) -> list[Pair]:
        arabic, english = (
            [line.split("\t") for line in public_file(name, folder).read_text(encoding="utf-8").splitlines()]
            for name in (f"semeval2017/train/ar.STS.{corpus}.txt", "stsb/sts-train.csv")
        )
        originals = {f"{row[1]}#SP{int(row[3]) + 1}": row[5] for row in english if row[2] == "2012train"}
        return [Pair(originals[key], b, float(score)) for key, score, _, b in arabic if key in originals]

    return NamedData(read, _SEMEVAL_TRAIN, _MSR_TERMS)


def _ans(split: str) -> NamedData:
    def read(folder: DataDir) -> list[Pair]:
        rows = public_records(f"ans/{split}.csv", folder)
        scores = {"agree": MAX_SCORE, "disagree": 0.0}  # The few rows labelled `other` are left out.
        return [Pair(row["s1"], row["s2"], scores[row["stance"]]) for row in rows if row["stance"] in scores]

    return NamedData(
        read, "Arabic News Stance (Khouja, 2020)", "Apache-2.0", binary=True, as_similarity=_from_stance
    )


def _lookup(name: str, credit: str, terms: str) -> NamedData:
    def read(folder: DataDir) -> list[Pair]:
        return [pair for lookup in LOOKUPS[name](folder) for pair in lookup.pairs()]

    return NamedData(read, credit, terms, binary=True)


def _near_copies(**scores: float) -> NamedData:
    """Each text with its `paraphrase`, its `close` copy or its `contrast`, at the score given for it."""
    columns = {"paraphrase": 2, "close": 3, "contrast": 4}

    def read(_: DataDir) -> list[Pair]:
        rows = bundled_rows("written-contrasts.tsv")
        return [Pair(row[1], row[columns[name]], score) for row in rows for name, score in scores.items()]

    return NamedData(read, MODEL_WRITTEN, "Apache-2.0")


def _bundled(name: str) -> NamedData:
    return NamedData(
        lambda _: [Pair(a, b, float(s)) for a, b, s, *_ in bundled_rows(name)], MODEL_WRITTEN, "Apache-2.0"
    )


CATALOGUE = {
    "sample": _bundled("sample.tsv"),
    "written-everyday": _bundled("written-everyday.tsv"),
    "written-hard": _bundled("written-hard.tsv"),
    "written-en-ar": _bundled("written-en-ar.tsv"),
    "written-structure": _bundled("written-structure.tsv"),
    "written-contrasts": _near_copies(paraphrase=4.6, close=4.8, contrast=1.5),
    "written-near-copies": _near_copies(close=4.8, contrast=1.0),
    "semeval2017-train": _semeval("MSRpar", "MSRvid", "SMTeuroparl"),
    "semeval2017-msrpar": _semeval("MSRpar"),
    "semeval2017-msrvid": _semeval("MSRvid"),
    "semeval2017-smteuroparl": _semeval("SMTeuroparl"),
    "semeval2017-msrpar-en": _semeval_with_english("MSRpar"),
    "semeval2017-msrvid-en": _semeval_with_english("MSRvid"),
    "sts17-ar-ar": _sts17("track1.ar-ar"),
    "sts17-ar-en": _sts17("track2.ar-en"),
    **{
        f"semrel-{language}-{split}": _semrel(language, split)
        for language in ("arq", "ary")
        for split in ("train", "dev", "test")
    },
    "stsb-train": _stsb("train"),
    "stsb-dev": _stsb("dev"),
    "nsurl2019": NamedData(
        _files("binary", "nsurl2019/train.csv"),
        "NSURL-2019 Task 8 (Seelawi et al., 2019)",
        "CC BY-NC-SA 4.0",
        binary=True,
    ),
    "ans-train": _ans("train"),
    "ans-dev": _ans("dev"),
    "arbanking77-dev": _lookup("arbanking77-dev", ARBANKING77, "CC BY-SA 4.0"),
    "dial2msa-dev": _lookup("dial2msa-dev", "Dial2MSA-Verified", "research only"),
    "flores-dev": _lookup("flores-dev", "FLORES-200", "CC BY-SA 4.0"),
}


def load_corpus(source: str | Path, data_dir: DataDir = None, options: ReadOptions = _NO_OPTIONS) -> Corpus:
    """Read a data set by name, a user's file, or a data set on the Hub.

    Example:
        >>> len(load_corpus("sts17-ar-ar"))
        250
    """
    if named := CATALOGUE.get(str(source)):
        return Corpus(str(source), named.read(data_dir), named.binary)
    path = Path(source)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        raise InputError(f"no file or data set is named {source}; the data sets are {', '.join(CATALOGUE)}")
    return read_corpus(source, options)


def public_name(source: str) -> str:
    """What a published model may say of its data: a file's name or a private data set's is not for that."""
    return source if source in CATALOGUE else "custom"
