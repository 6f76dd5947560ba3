"""What the head made of a pair, in the words as they were typed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from transformers import TokenizersBackend

from modeling_siamesebert.inference.scorer import Scorer
from modeling_siamesebert.inference.texts import Tokens
from modeling_siamesebert.model.differences import compare
from modeling_siamesebert.model.token_reader import pair_arrays

# A word whose best match is weaker than this counts as unmatched.
MATCHED = 0.6

Span = tuple[int, int]


class Difference(NamedTuple):
    """Where two texts say different things.

    Attributes:
        kind: `negation`, `quantity`, `opposite`, `name` or `order`.
        a: The words concerned in the first text, as typed.
        b: Those in the second.
    """

    kind: str
    a: str
    b: str


class WordMatch(NamedTuple):
    """A word of each text, and how well they match: 1 for the same stem, sense or value."""

    a: str
    b: str
    strength: float


@dataclass(frozen=True)
class Explanation:
    """Why a pair got its score.

    Attributes:
        score: From 0 to 5.
        differences: Each changed negation, quantity, opposite, name or order.
        matches: Each word of either text with its best match in the other, where it has a good one.
        unmatched_a: The other words of the first text, but for greetings, links and emoji.
        unmatched_b: Those of the second.
    """

    score: float
    differences: list[Difference]
    matches: list[WordMatch]
    unmatched_a: list[str]
    unmatched_b: list[str]

    def summary(self) -> str:
        """The differences on one line, such as `quantity: 5 ملغ / 50 ملغ`."""
        return "; ".join(f"{kind}: {a or '-'} / {b or '-'}" for kind, a, b in self.differences)

    def __str__(self) -> str:
        lines = {
            "differences": self.summary() or "none",
            "matched": ", ".join(a if a == b else f"{a} = {b}" for a, b, _ in self.matches),
            "only in the first": " ".join(self.unmatched_a),
            "only in the second": " ".join(self.unmatched_b),
        }
        return "\n".join([f"{self.score:.2f}", *(f"{name}: {line}" for name, line in lines.items() if line)])


@dataclass(frozen=True)
class Alignment:
    """Which words of one text the words of another are matched with.

    Attributes:
        words_a: The words of the first text, as typed between spaces.
        words_b: The words of the second.
        weights: (words_a, words_b); each row sums to 1. The aligned head puts a row on its best match,
            and the paper's head spreads it as its attention.
        score: The pair's score, from 0 to 5.
        probabilities: The chance of each of the six levels.
        strengths: (words_a,) how good each word's match is, from 0 to 1. All are 1 for a head that
            does not measure it.
    """

    words_a: list[str]
    words_b: list[str]
    weights: np.ndarray
    score: float
    probabilities: np.ndarray
    strengths: np.ndarray


class ScoredPair:
    """One run of the head over two texts."""

    @torch.inference_mode()
    def __init__(
        self, scorer: Scorer, tokenizer: TokenizersBackend, texts: Sequence[str], tokens: list[Tokens]
    ) -> None:
        self._scorer, self._texts, self._tokens = scorer, texts, tokens
        logits, matrix = scorer.model.head(*(scorer.prepare([text]) for text in tokens))
        self._matrix = matrix[0].cpu().numpy()  # Words by words if the head reads, else tokens by tokens.
        self._score = scorer.model.expected_scores(logits).item()
        self._probabilities = logits[0].softmax(0).cpu().numpy()
        encode = tokenizer.backend_tokenizer.encode
        self._offsets = [encode(text, add_special_tokens=False).offsets for text in texts]

    def explanation(self) -> Explanation:
        a, b = read = [self._scorer.reader.read(text) for text in self._tokens]
        spans = [self._word_spans(side) for side in (0, 1)]
        words_a, words_b = ([self._quote(side, [span]) for span in spans[side]] for side in (0, 1))
        sizes = len(words_a), len(words_b)
        matrix = self._matrix if self._scorer.reads else pair_arrays([a], [b], sizes, ()).synonyms[0]
        best_a, best_b = (
            _best(m[:rows, :columns]) for m, (rows, columns) in ((matrix, sizes), (matrix.T, sizes[::-1]))
        )
        links = sorted({*best_a.items(), *((i, j) for j, i in best_b.items())})
        unmatched_a, unmatched_b = (
            [typed[i] for i, word in enumerate(text.reading.words) if i not in best and not word.is_aside]
            for typed, text, best in zip((words_a, words_b), read, (best_a, best_b), strict=True)
        )
        differences = [
            Difference(
                kind,
                *(self._quote(side, [spans[side][i] for i in words]) for side, words in enumerate(sides)),
            )
            for kind, *sides in compare(a.reading, b.reading, self._scorer.without).clashes
        ]
        matches = [WordMatch(words_a[i], words_b[j], float(matrix[i, j])) for i, j in links]
        return Explanation(self._score, differences, matches, unmatched_a, unmatched_b)

    def alignment(self) -> Alignment:
        if self._scorer.reads:
            (words_a, in_a), (words_b, in_b) = (
                self._typed_words(side, self._word_spans(side)) for side in (0, 1)
            )
            matrix = self._matrix[: in_a.shape[1], : in_b.shape[1]]
            best = matrix.max(1, initial=0)
            attention = (matrix == best[:, None]) * best[:, None]
            strengths = in_a @ best / in_a.sum(1).clip(min=1)
        else:
            spans = [offsets[: len(text)] for offsets, text in zip(self._offsets, self._tokens, strict=True)]
            (words_a, in_a), (words_b, in_b) = (self._typed_words(side, spans[side]) for side in (0, 1))
            span = self._scorer.model.config.window - 2
            places_a, places_b = ([i + 1 + i // span * 2 for i in range(len(text))] for text in self._tokens)
            attention, strengths = self._matrix[places_a][:, places_b], np.ones(len(words_a), np.float32)
        weights = in_a @ attention @ in_b.T + 1e-30
        return Alignment(
            words_a,
            words_b,
            weights / weights.sum(1, keepdims=True),
            self._score,
            self._probabilities,
            strengths,
        )

    def _word_spans(self, side: int) -> list[Span]:
        """Where each word that was read lies in the text as typed."""
        offsets = self._offsets[side]
        return [
            (offsets[first][0], offsets[stop - 1][1])
            for first, stop in self._scorer.reader.read(self._tokens[side]).spans
        ]

    def _typed_words(self, side: int, spans: Sequence[Span]) -> tuple[list[str], np.ndarray]:
        """What stands between spaces, as far as the model read, and which span is in which: (words, spans)."""
        stop = self._offsets[side][len(self._tokens[side]) - 1][1]
        words = [word for word in re.finditer(r"\S+", self._texts[side]) if word.start() < stop]
        # A token's span may start at the space before its word, so its end places it.
        owners = np.searchsorted([word.end() for word in words], [end for _, end in spans])
        return [word[0] for word in words], (np.arange(len(words))[:, None] == owners).astype(np.float32)

    def _quote(self, side: int, spans: list[Span]) -> str:
        text, parts, last = self._texts[side], [], None
        for start, end in spans:
            # The tokenizer drops a closing vowel, and takes in the space before a word.
            while end < len(text) and unicodedata.category(text[end]) == "Mn":
                end += 1
            is_apart = last is not None and any(map(str.isalnum, text[last:start]))
            parts.append(
                f" … {text[start:end].lstrip()}" if is_apart else text[start if last is None else last : end]
            )
            last = end
        return "".join(parts).strip()


def _best(matrix: np.ndarray) -> dict[int, int]:
    """Each row's best column, where that is a good match. Of equal ones, the nearest."""
    if not matrix.size:
        return {}
    distances = np.abs(np.linspace(0, 1, len(matrix))[:, None] - np.linspace(0, 1, matrix.shape[1]))
    columns = (matrix - 1e-6 * distances).argmax(1).tolist()
    return {row: column for row, column in enumerate(columns) if matrix[row, column] >= MATCHED}
