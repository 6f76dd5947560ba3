"""Data sets without scores, by name: groups of texts that mean the same, most with a translation."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree import ElementTree

from modeling_siamesebert.bundle import bundled_rows
from modeling_siamesebert.data.corpora.catalogue import ARBANKING77, MODEL_WRITTEN
from modeling_siamesebert.data.corpora.downloads import DataDir, public_file, public_lines, public_records

_TATOEBA = "Tatoeba's contributors", "CC BY 2.0 FR"


class Group(NamedTuple):
    texts: tuple[str, ...]
    english: str = ""


Read = Callable[[DataDir], list[Group]]


@dataclass(frozen=True)
class NamedGroups:
    read: Read
    credit: str
    terms: str


def _grouped(rows: Iterable[Iterable[str]]) -> dict[str, tuple[str, ...]]:
    """The distinct texts of each key, from rows of a key and its texts."""
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for key, *texts in rows:
        groups[key].update(dict.fromkeys(filter(str.strip, texts)))
    return {key: tuple(texts) for key, texts in groups.items()}


def _translations(rows: Iterable[Iterable[str]]) -> list[Group]:
    return [Group(texts, english) for english, texts in _grouped(rows).items()]


def _aligned(*files: tuple[str, ...], tables: tuple[str, ...] = ()) -> Read:
    """`files` go line by line, English first. `tables` have English and Arabic as their first columns."""

    def read(folder: DataDir) -> list[Group]:
        def lines(name: str) -> list[str]:
            return public_lines(f"parallel/{name}", folder)

        rows = [line.split("\t")[:2] for name in tables for line in lines(name)]
        return _translations(
            [*rows, *(row for names in files for row in zip(*map(lines, names), strict=True))]
        )

    return read


def _tico19(folder: DataDir) -> list[Group]:
    with zipfile.ZipFile(public_file("parallel/tico19.en-ar.tmx.zip", folder)) as archive:
        units = ElementTree.fromstring(archive.read("all.en-ar.tmx")).iter("tu")
    return _translations([segment.text or "" for segment in unit.iter("seg")] for unit in units)


def _arbanking77(folder: DataDir) -> list[Group]:
    rows = public_records("arbanking77/MSA_PAL_train.csv", folder)
    return list(map(Group, _grouped((row["label"], row["text"]) for row in rows).values()))


def _dialogues(folder: DataDir) -> list[Group]:
    """The file's Gulf columns are no translations of the others."""
    rows = public_records("parallel/dialogues.csv", folder)
    pairs = [(row[f"{turn}-LEV"], row[f"{turn}-EGY"]) for row in rows for turn in ("Utterance", "Response")]
    return [Group(pair) for pair in pairs if all(map(str.strip, pair))]


def _arcd(folder: DataDir) -> list[Group]:
    articles = json.loads(public_file("arcd/arcd.json", folder).read_bytes())["data"]
    return [
        Group((text,))
        for article in articles
        for paragraph in article["paragraphs"]
        for text in [*paragraph["context"].split(". "), *(asked["question"] for asked in paragraph["qas"])]
        if text.strip()
    ]


GROUPS = {
    "tatoeba": NamedGroups(
        _aligned(("tatoeba-2021.eng", "tatoeba-2021.ara"), tables=("tatoeba-anki.ara.txt",)), *_TATOEBA
    ),
    "tatoeba-dialects": NamedGroups(
        _aligned(*((f"tatoeba.{code}-eng.eng", f"tatoeba.{code}-eng.{code}") for code in ("arq", "arz"))),
        *_TATOEBA,
    ),
    "oldi-seed": NamedGroups(
        _aligned(("oldi-seed.eng_Latn", "oldi-seed.arz_Arab", "oldi-seed.ary_Arab")),
        "Open Language Data Initiative",
        "CC BY-SA 4.0",
    ),
    "ntrex": NamedGroups(
        _aligned(("newstest2019-src.eng.txt", "newstest2019-ref.arb.txt")),
        "NTREX-128 (Federmann et al., 2022)",
        "CC BY-SA 4.0",
    ),
    "tico19": NamedGroups(_tico19, "TICO-19 (Anastasopoulos et al., 2020)", "CC0"),
    "geneval": NamedGroups(
        _aligned(*((f"geneval-{form}.en", f"geneval-{form}.ar") for form in ("feminine", "masculine"))),
        "MT-GenEval (Amazon)",
        "CC BY-SA 3.0",
    ),
    "gatitos": NamedGroups(
        _aligned(tables=tuple(f"gatitos.en_{code}.tsv" for code in ("aeb", "apc", "ar-MA", "arz", "ayl"))),
        "GATITOS (Google)",
        "CC BY 4.0",
    ),
    "written-translations": NamedGroups(
        lambda _: _translations(bundled_rows("written-translations.tsv")), MODEL_WRITTEN, "Apache-2.0"
    ),
    "arbanking77-train": NamedGroups(_arbanking77, ARBANKING77, "CC BY-SA 4.0"),
    "dialogues": NamedGroups(_dialogues, "dialogue-arabic-dialects (Tarek Naous)", "MIT"),
    "arcd": NamedGroups(_arcd, "ARCD (Mozannar et al., 2019)", "MIT"),
}
