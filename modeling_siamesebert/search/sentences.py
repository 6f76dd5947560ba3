"""Cuts a document, as it was typed, into sentences."""

import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate, pairwise

from modeling_siamesebert.inference.explanation import Span
from modeling_siamesebert.model.reading import sentence_starts
from modeling_siamesebert.text.normalization import arabic_normalizer

_NORMALIZER = arabic_normalizer()
# A word also ends at a stop that was typed without its space: انتهى.ثم
_WORD = re.compile(r"\S{2,100}?[.!؟](?=[ء-ي]{2})|\S{1,100}")
_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_ONE_BREAK = re.compile(r"\r\n|[\n\r]")
# A wrapped line has at most so many characters. It is full if the next word would take it near the widest.
_NARROWEST, _WIDEST, _FULL = 30, 160, 0.85
_MOSTLY = 0.6


def sentence_spans(text: str) -> list[Span]:
    """The sentences that have a letter or a digit, without the space round them."""
    normalize, spans = cache(_NORMALIZER.normalize_str), []
    for start, end in _paragraphs(text):
        typed = ((word.span(), normalize(word[0])) for word in _WORD.finditer(text, start, end))
        words = [(span, plain) for span, plain in typed if plain]
        ends = list(accumulate(len(plain) + 1 for _, plain in words))
        starts = sentence_starts("".join(f" {plain}" for _, plain in words))
        for first, stop in pairwise([0, *(bisect_right(ends, at) for at in starts), len(words)]):
            if any(character.isalnum() for _, plain in words[first:stop] for character in plain):
                spans.append((words[first][0][0], words[stop - 1][0][1]))
    return spans


def _paragraphs(text: str) -> list[Span]:
    """Each line, unless the lines were broken only to fit a page, as in a PDF or an e-mail."""
    lines = [line for line in _LINE.finditer(text) if not line[0].isspace()]
    widths = sorted(len(line[0].strip()) for line in lines)
    width = widths[len(widths) * 19 // 20] if lines else 0  # A long link may stick out.
    is_full = {
        below.start(): len(above[0].strip()) + 1 + len(below[0].split()[0]) > _FULL * width
        for above, below in pairwise(lines)
        if _ONE_BREAK.fullmatch(text, above.end(), below.start())
    }
    is_wrapped = _NARROWEST <= width <= _WIDEST and sum(is_full.values()) >= _MOSTLY * len(is_full)
    paragraphs: list[Span] = []
    for line in lines:
        runs_on = is_wrapped and is_full.get(line.start())
        paragraphs.append((paragraphs.pop()[0] if runs_on else line.start(), line.end()))
    return paragraphs
