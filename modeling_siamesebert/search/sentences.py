"""Cuts a document, as it was typed, into sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator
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
_LIST_MARK = re.compile(r"\s*(?:[-–*•·▪●◦]|\(?\d{1,3} ?[.)-]|\(?\w\))\s+(?=[^\s\d])")
_STOP = re.compile(r"[.!?؟،,]")
# A wrapped line has at most so many characters. It is full if the next word would take it near the widest.
_NARROWEST, _WIDEST, _FULL = 30, 160, 0.85
_MOSTLY = 0.6
# Arabic prose joins with a comma and one of these what English writes as separate sentences.
_GOES_ON = re.compile("و.|ثم$|كما$|لكن")
_SHORTEST_SENTENCE, _SHORTEST_CLAUSE = 2, 8  # In words.


def sentence_spans(text: str) -> list[Span]:
    """The sentences that have a letter or a digit, without the space round them or a list's marks."""
    normalize, spans = cache(_NORMALIZER.normalize_str), []
    for start, end in _paragraphs(text):
        typed = [word for word in _WORD.finditer(text, start, end) if normalize(word[0])]
        words = [normalize(word[0]) for word in typed]
        for first, stop in pairwise([*_starts(words), len(words)]):
            if any(map(str.isalnum, "".join(words[first:stop]))):
                spans.append((typed[first].start(), typed[stop - 1].end()))
    return spans


def _starts(words: list[str]) -> Iterator[int]:
    """The first word of each sentence, and of each clause that could be one."""
    ends = list(accumulate(len(word) + 1 for word in words))
    places = sentence_starts("".join(f" {word}" for word in words), _SHORTEST_SENTENCE)
    for start, stop in pairwise([0, *(bisect_right(ends, place) for place in places), len(words)]):
        yield start
        for at in range(start + 1, stop - _SHORTEST_CLAUSE + 1):
            if at - start >= _SHORTEST_CLAUSE and words[at - 1][-1] in "،؛," and _GOES_ON.match(words[at]):
                yield (start := at)


def _paragraphs(text: str) -> Iterator[Span]:
    """Each line, unless the lines were broken only to fit a page, as in a PDF or an e-mail."""
    lines = [line for line in _LINE.finditer(text) if not line[0].isspace()]
    widths = sorted(len(line[0].strip()) for line in lines)
    width = widths[len(widths) * 19 // 20] if lines else 0  # A long link may stick out.
    is_full = {
        below.start(): len(above[0].strip()) + 1 + len(below[0].split()[0]) > _FULL * width
        for above, below in pairwise(lines)
        if _ONE_BREAK.fullmatch(text, above.end(), below.start()) and not _LIST_MARK.match(below[0])
    }
    is_wrapped = _NARROWEST <= width <= _WIDEST and sum(is_full.values()) >= _MOSTLY * len(is_full)
    blocks: list[list[Span]] = []
    for line in lines:
        if not (is_wrapped and is_full.get(line.start())):
            blocks.append([])
        mark = _LIST_MARK.match(line[0])
        blocks[-1].append((line.start() + (mark.end() if mark else 0), line.end()))
    for block in blocks:
        # Lines of like length with no punctuation at all are a list.
        whole = block[0][0], block[-1][1]
        yield from [whole] if _STOP.search(text, *whole) else block
