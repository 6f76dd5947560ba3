"""Splits that share no sentence, however it is spelt."""

import re

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from modeling_siamesebert.data.pairs import Corpus
from modeling_siamesebert.model.orthography import fold
from modeling_siamesebert.text.normalization import arabic_normalizer

_NORMALIZER = arabic_normalizer()
_SLIPS = {ord(letter): fold(letter) for letter in "أإآةى"}


def misspell(text: str) -> str:
    """A text as a hurried typist has it, with the usual slips and no closing stop."""
    return text.translate(_SLIPS).rstrip(".؟") or text


def folded_words(text: str) -> list[str]:
    """The words of a text, without its spelling habits and punctuation."""
    plain = fold(_NORMALIZER.normalize_str(text))
    return re.findall(r"\w+", plain) or [plain]


def sentence_key(text: str) -> str:
    """Equal for texts that differ only in spelling habits, spaces and punctuation."""
    return "".join(folded_words(text))


def sentence_keys(corpora: list[Corpus]) -> set[str]:
    return {sentence_key(text) for corpus in corpora for pair in corpus.texts for text in pair}


def without_overlap(corpus: Corpus, others: list[Corpus]) -> Corpus:
    """The pairs of `corpus` that have no sentence in `others`."""
    taken = sentence_keys(others)
    return corpus.select(
        index for index, pair in enumerate(corpus.texts) if taken.isdisjoint(map(sentence_key, pair))
    )


def linked_groups(corpus: Corpus) -> np.ndarray:
    """A number for each pair, the same for pairs that are linked through shared sentences."""
    first, second, count = _numbered_sentences(corpus)
    return connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)))[1][first]


def _numbered_sentences(corpus: Corpus) -> tuple[np.ndarray, np.ndarray, int]:
    """The number of each pair's first and second sentence, and how many sentences there are."""
    keys = np.array([sentence_key(text) for pair in corpus.texts for text in pair], dtype=object)
    distinct, numbers = np.unique(keys, return_inverse=True)
    return numbers[0::2], numbers[1::2], len(distinct)


def split_corpus(corpus: Corpus, fraction: float, seed: int = 0) -> tuple[Corpus, Corpus]:
    """Hold out about `fraction` of the pairs. Return the rest, and them.

    Pairs linked through shared sentences move together. Only where that cannot fill half of the
    held-out part is a linked group cut, at the cost of the pairs that cross the cut.
    """
    groups = linked_groups(corpus)
    sizes = np.bincount(groups)
    in_order = np.array(list(dict.fromkeys(groups.tolist())))
    wanted = max(round(len(corpus) * fraction), 1)

    random = np.random.default_rng(seed)
    chosen, held = [], 0
    for group in random.permutation(in_order):
        # One large group may overshoot, but never by much.
        if held < wanted and held + sizes[group] <= 1.5 * wanted:
            chosen.append(group)
            held += int(sizes[group])
    is_held = np.isin(groups, chosen)
    if held < wanted / 2:
        first, second, count = _numbered_sentences(corpus)
        sentence_held = random.random(count) < np.sqrt(fraction)
        is_held |= sentence_held[first] & sentence_held[second]
    held_out = corpus.select(np.flatnonzero(is_held))
    return without_overlap(corpus.select(np.flatnonzero(~is_held)), [held_out]), held_out
