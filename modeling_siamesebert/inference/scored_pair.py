"""What the head made of a pair, in the words as they were typed."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
import torch

from modeling_siamesebert.inference.explanation import (
    Alignment,
    Difference,
    Explanation,
    Mark,
    Span,
    WordMatch,
)
from modeling_siamesebert.inference.scorer import Scorer, take
from modeling_siamesebert.inference.texts import Tokens
from modeling_siamesebert.model.differences import Comparison, compare
from modeling_siamesebert.model.token_reader import Text, pair_arrays

# A word whose best match is weaker than this counts as unmatched.
MATCHED = 0.6
_OTHER_SCRIPT = 0.5  # A gap between two texts' shares of Arabic letters.


class ScoredPair:
    """Two texts, as typed and as tokens. The head runs over them once, and only if that is needed."""

    def __init__(self, scorer: Scorer, texts: Sequence[str], tokens: Sequence[Tokens]) -> None:
        self._scorer, self._texts, self._tokens = scorer, texts, tokens

    def differences(self) -> list[Difference]:
        clashes = self._compared.clashes
        return [
            Difference(kind, self._quote(0, here), self._quote(1, there)) for kind, here, there in clashes
        ]

    def differing(self, side: int) -> list[Mark]:
        return [
            Mark(*span, kind)
            for kind, *words in self._compared.clashes
            for span in self._runs(side, words[side])
        ]

    def kind(self) -> str:
        """How the second text would have been made from the first."""
        a, b = (text.reading for text in self._read)
        if abs(a.arabic - b.arabic) > _OTHER_SCRIPT:
            return "translated"
        return "copied" if self._compared.likeness else "reworded"

    def explanation(self) -> Explanation:
        a, b = self._read
        score, _, matrix = self._outcome
        sizes = len(a.spans), len(b.spans)
        matrix = matrix if self._scorer.reads else pair_arrays([a], [b], sizes, ()).synonyms[0]
        matrix = matrix[: sizes[0], : sizes[1]]
        spellings = [
            np.array([word.spelling for word in text.reading.words], dtype=object) for text in (a, b)
        ]
        favoured = matrix + 1e-4 * (spellings[0][:, None] == spellings[1])  # Of equal matches, the same word.
        best = _best(favoured), _best(favoured.T)
        links = sorted({*best[0].items(), *((i, j) for j, i in best[1].items())})
        matches = [WordMatch(self._quote(0, [i]), self._quote(1, [j]), float(matrix[i, j])) for i, j in links]
        said = [[i for i, word in enumerate(text.reading.words) if not word.is_aside] for text in (a, b)]
        unmatched = [[self._quote(side, [i]) for i in said[side] if i not in best[side]] for side in (0, 1)]
        marks_a, marks_b = (self._marks(side, said[side], best[side]) for side in (0, 1))
        return Explanation(score, self.differences(), matches, unmatched[0], unmatched[1], marks_a, marks_b)

    def alignment(self) -> Alignment:
        score, probabilities, matrix = self._outcome
        spans = self._spans if self._scorer.reads else self._offsets
        (words_a, in_a), (words_b, in_b) = (self._typed_words(side, spans[side]) for side in (0, 1))
        if self._scorer.reads:
            matrix = matrix[: in_a.shape[1], : in_b.shape[1]]
            best = matrix.max(1, initial=0)
            attention = (matrix == best[:, None]) * best[:, None]
            strengths = in_a @ best / in_a.sum(1).clip(min=1)
        else:
            span = self._scorer.model.config.window - 2
            places_a, places_b = ([i + 1 + i // span * 2 for i in range(len(text))] for text in self._tokens)
            attention, strengths = matrix[places_a][:, places_b], np.ones(len(words_a), np.float32)
        weights = in_a @ attention @ in_b.T + 1e-30
        return Alignment(words_a, words_b, weights / weights.sum(1)[:, None], score, probabilities, strengths)

    @cached_property
    def _outcome(self) -> tuple[float, np.ndarray, np.ndarray]:
        """The score, the levels, and the head's matrix: of words if it reads them, and else of tokens."""
        model = self._scorer.model
        with torch.inference_mode():
            both = self._scorer.prepare(self._tokens)
            logits, matrix = model.head(take(both, [0]), take(both, [1]))
        return (
            model.expected_scores(logits).item(),
            logits[0].softmax(0).cpu().numpy(),
            matrix[0].cpu().numpy(),
        )

    @cached_property
    def _read(self) -> list[Text]:
        return list(map(self._scorer.reader.read, self._tokens))

    @cached_property
    def _compared(self) -> Comparison:
        a, b = self._read
        return compare(a.reading, b.reading, self._scorer.without)

    @cached_property
    def _offsets(self) -> list[list[Span]]:
        """Where each token that the model reads lies in the text as typed."""
        encodings = self._scorer.tokenizer.backend_tokenizer.encode_batch(
            self._texts, add_special_tokens=False
        )
        return [encoding.offsets[: len(text)] for encoding, text in zip(encodings, self._tokens, strict=True)]

    @cached_property
    def _spans(self) -> list[list[Span]]:
        """The same for each word."""
        return [
            [(offsets[first][0], offsets[stop - 1][1]) for first, stop in text.spans]
            for offsets, text in zip(self._offsets, self._read, strict=True)
        ]

    def _typed_words(self, side: int, spans: Sequence[Span]) -> tuple[list[str], np.ndarray]:
        """What stands between spaces, and which span is in which: (words, spans)."""
        words = [w for w in re.finditer(r"\S+", self._texts[side]) if w.start() < self._offsets[side][-1][1]]
        # A token's span may start at the space before its word, so its end places it.
        owners = np.searchsorted([word.end() for word in words], [end for _, end in spans])
        return [word[0] for word in words], (np.arange(len(words))[:, None] == owners).astype(np.float32)

    def _marks(self, side: int, words: Sequence[int], matched: Container[int]) -> list[Mark]:
        differing = {word for _, *sides in self._compared.clashes for word in sides[side]}
        others = [
            Mark(*span, "matched" if word in matched else "unmatched")
            for word in words
            if word not in differing
            for span in self._runs(side, [word])
        ]
        return sorted({*others, *self.differing(side)})

    def _quote(self, side: int, words: Sequence[int]) -> str:
        """The words as typed, with … where others stand between them."""
        return " … ".join(self._texts[side][start:end] for start, end in self._runs(side, words))

    def _runs(self, side: int, words: Sequence[int]) -> Iterator[Span]:
        """Where the words lie in the text as typed. Those that follow one another share a span."""
        text, spans = self._texts[side], self._spans[side]
        for _, members in groupby(enumerate(words), lambda member: member[1] - member[0]):
            run = [word for _, word in members]
            start, end = spans[run[0]][0], spans[run[-1]][1]
            # The tokenizer drops a closing vowel.
            while end < len(text) and unicodedata.category(text[end]) == "Mn":
                end += 1
            start = end - len(text[start:end].lstrip())
            yield start, start + len(text[start:end].rstrip())


def _best(matrix: np.ndarray) -> dict[int, int]:
    """Each row's best column, where that is a good match. Of equal ones, the nearest."""
    if not matrix.size:
        return {}
    distances = np.abs(np.linspace(0, 1, len(matrix))[:, None] - np.linspace(0, 1, matrix.shape[1]))
    columns = (matrix - 1e-6 * distances).argmax(1).tolist()
    return {row: column for row, column in enumerate(columns) if matrix[row, column] >= MATCHED}
