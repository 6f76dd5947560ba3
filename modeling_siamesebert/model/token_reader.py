"""Reads texts back from their token ids, and puts what it finds into the arrays that the head takes."""

import codecs
import json
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from .differences import compare
from .layout import lay_out, pack, padded
from .reading import Reader, Reading, sentence_starts

# Ends a piece that WordPiece always takes for a word of its own, such as the point of 2.5.
LOOSE = "\0"
_SHORT, _LONG = 128, 1024  # Tokens. Many short readings are kept, and a few long ones.


class Text(NamedTuple):
    reading: Reading
    spans: list[tuple[int, int]]  # Each word's first token, and the one after its last.


class TextArrays(NamedTuple):
    """For S texts of up to W words. Padding has zeros."""

    spans: Any  # (S, W, 2)
    weights: Any  # (S, W)
    sentences: Any  # (S, K, W): 1 for each word of a sentence, but for its asides


class PairArrays(NamedTuple):
    """For N pairs."""

    synonyms: Any  # (N, Wa, Wb): 1 where two words share a stem, a sense or a value
    letters: Any  # (N,) the weaker side's share of trigrams that the other has too
    mixed: Any  # (N,) 1 for Arabic against another script, 0 for one script
    likeness: Any  # (N,) the least similarity: 1 if the texts differ only in how they are typed
    conflict: Any  # (N,)


class TokenReader:
    """`data` is JSON: the word `lists` by name, and the `pieces` of text that the token ids stand for."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        stored = json.loads(data or '{"lists": {}, "pieces": []}')
        # As one text: a quarter of a million strings would take ten times the memory.
        self._ends = array("I", accumulate(map(len, stored["pieces"]), initial=0))
        self._pieces = "".join(stored.pop("pieces"))
        self._reader = Reader(stored["lists"])
        self._read_short, self._read_long = lru_cache(1 << 13)(self._read), lru_cache(256)(self._read)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_reader, (self.data,)

    def breaks(self, tokens: Sequence[int]) -> list[int]:
        """The tokens at which a new sentence begins."""
        text, ends = self._spell(tokens)
        return [bisect_right(ends, start) for start in sentence_starts(text)]

    def read(self, tokens: Sequence[int]) -> Text:
        """Special tokens spell nothing, so a laid-out row reads as its text does."""
        if len(tokens) > _LONG:
            return self._read(tokens)
        return (self._read_short if len(tokens) <= _SHORT else self._read_long)(tuple(tokens))

    def _read(self, tokens: Sequence[int]) -> Text:
        text, ends = self._spell(tokens)
        reading = self._reader.read(text)
        return Text(
            reading, [(bisect_right(ends, w.start), bisect_left(ends, w.end) + 1) for w in reading.words]
        )

    def _spell(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and where each token ends in it."""
        joined, ends, count = self._pieces, self._ends, len(self._ends) - 1
        pieces = [joined[ends[token] : ends[token + 1]] if token < count else f" {token}" for token in tokens]
        text = "".join(pieces)
        if "<0x" in text:
            decode = codecs.getincrementaldecoder("utf-8")("replace").decode
            pieces = [decode(bytes.fromhex(p[3:5])) if p[:3] == "<0x" and len(p) == 6 else p for p in pieces]
        if LOOSE in text:
            pieces = _tightened(pieces)
        return "".join(pieces), list(accumulate(map(len, pieces)))


@lru_cache(4)
def load_reader(data: bytes) -> TokenReader:
    return TokenReader(data)


def _tightened(pieces: list[str]) -> list[str]:
    """WordPiece forgets whether a mark had spaces round it. Here it clings to the left, and to digits."""
    tight, last = [], ""
    for piece in pieces:
        clings = last[-1:] == LOOSE and piece[1:2].isdigit() and (last[-3:-2].isdigit() or last[-2] in "-^")
        is_sign = piece == f"-{LOOSE}" and not last[-1:].isascii()
        tight.append(piece[1:] if clings else " " * is_sign + piece.removesuffix(LOOSE))
        last = (last.removesuffix(LOOSE) + piece)[-3:]
    return tight


def text_arrays(texts: Sequence[Text]) -> TextArrays:
    readings = [text.reading for text in texts]
    weights = padded([[word.weight for word in reading.words] for reading in readings], 0, np.float32)
    ends = padded([[(span.start, span.stop) for span in reading.sentences] for reading in readings], (0, 0))
    is_said = padded([[not word.is_aside for word in reading.words] for reading in readings], False, bool)
    places = np.arange(weights.shape[1])
    sentences = (ends[..., :1] <= places) & (places < ends[..., 1:]) & is_said[:, None]
    # To the encoder a lone mark is much like any short word.
    spans = [[(0, 0)] * len(spans) if _is_punctuation(reading.typed) else spans for reading, spans in texts]
    return TextArrays(padded(spans, (0, 0)), weights, sentences.astype(np.float32))


def _is_punctuation(text: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in text)


def pair_arrays(
    first: Sequence[Text], second: Sequence[Text], widths: tuple[int, int], without: Sequence[str]
) -> PairArrays:
    size = -(-widths[1] // 8)
    partners, figures = [], []
    for (a, _), (b, _) in zip(first, second, strict=True):
        comparison = compare(a, b, without)
        partners += [bits.to_bytes(size, "little") for bits in comparison.partners]
        partners.append(bytes(size * (widths[0] - len(a.words))))
        figures.append(
            (comparison.letters, abs(a.arabic - b.arabic), comparison.likeness, comparison.conflict)
        )
    bits = np.frombuffer(b"".join(partners), np.uint8).reshape(len(first), widths[0], size)
    synonyms = np.unpackbits(bits, 2, widths[1], "little")
    return PairArrays(synonyms, *np.array(figures, np.float32).T.copy())


def graph_inputs(texts: list[list[int]], config: Any, reader: TokenReader | None) -> dict[str, np.ndarray]:
    """All that an exported graph takes, for the first texts of some pairs followed by their second ones."""
    rows = [lay_out(text, config, reader) for text in texts]
    ids = padded(rows, config.pad_token_id)
    inputs = {"ids": ids, **pack(ids, config)._asdict()}
    if reader:
        read, pairs = list(map(reader.read, rows)), len(rows) // 2
        arrays = text_arrays(read)
        widths = (arrays.weights.shape[1],) * 2
        inputs |= arrays._asdict() | pair_arrays(read[:pairs], read[pairs:], widths, config.without)._asdict()
    return inputs
