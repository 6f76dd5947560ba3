"""The thesaurus's table, from the bundled list: Arabic words, commonest first, and their English senses."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from modeling_siamesebert.bundle import bundled_rows
from modeling_siamesebert.model.thesaurus import FULL_WEIGHT, SENSES
from modeling_siamesebert.text.word_tables import Table, build_table, other_forms, stem_hashes

_NO_SENSE = "-"
_GRAMMAR_WEIGHT = 0.15
_FIRST_RANK = 10
_RAREST = 2e-4  # On the scale of 1 / rank.


@cache
def thesaurus_table() -> Table:
    listed = [(word, senses.split()) for word, senses in bundled_rows("thesaurus.tsv")]
    # By Zipf's law a word's frequency goes as 1 / rank. The rarer its sense, the more it says.
    frequency: dict[str, float] = defaultdict(float)
    for rank, (_, senses) in enumerate(listed, _FIRST_RANK):
        for sense in senses:
            frequency[sense] += 1 / rank
    numbers = {sense: number for number, sense in enumerate(frequency, 1)}

    def row(senses: list[str]) -> tuple[int, ...]:
        if senses == [_NO_SENSE]:
            return (round(_GRAMMAR_WEIGHT * FULL_WEIGHT),)
        weight = math.log(frequency[senses[0]] + _RAREST) / math.log(_RAREST)
        return round(max(weight, _GRAMMAR_WEIGHT) * FULL_WEIGHT), *(numbers[sense] for sense in senses)

    written = [(word, row(senses)) for word, senses in listed]
    english = [(sense, row([sense])) for sense in numbers if sense.isalpha()]
    derived = [(form, own) for word, own in written for form in other_forms(word)]
    derived += [(form, own) for word, own in english for form in _english_forms(word)]
    # Of two words that are spelt alike, the one that comes first here stays.
    words, rows = zip(*reversed(written + english + derived), strict=True)
    return build_table(dict(zip(stem_hashes(list(words))[:, 0].tolist(), rows, strict=True)), 1 + SENSES)


def _english_forms(word: str) -> Iterator[str]:
    """By the regular rules. The list has the irregular forms."""
    vowels = "".join("V" if letter in "aeiou" else "C" for letter in word)
    if word[-1] == "y" and vowels.endswith("CC"):
        yield from (word[:-1] + "ies", word[:-1] + "ied", word + "ing")
        return
    yield word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")
    doubles = vowels.count("V") == 1 and vowels.endswith("VC") and word[-1] not in "wxy"
    stem = word + word[-1] if doubles else word.removesuffix("e")
    yield from (stem + "ed", stem + "ing")
