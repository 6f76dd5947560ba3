"""From a text's token ids to the windows that the encoder reads."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np


class Windows(NamedTuple):
    """Where the T tokens of some laid-out rows lie, window by window, the longest window first."""

    lengths: list[int]
    texts: np.ndarray  # (T,) the row
    places: np.ndarray  # (T,) the place in that row
    positions: np.ndarray  # (T,) the place in the window
    ids: np.ndarray  # (T,) with only ids that the encoder knows


class Packed(NamedTuple):
    """Several windows share a row, so that no time goes on padding."""

    input_ids: Any  # (R, width)
    position_ids: Any  # (R, width)
    owners: Any  # (R, width) the window that each token is in
    sources: Any  # (S, L) where each token of the laid-out rows went, counted along all R rows


def lay_out(tokens: Sequence[int], config: Any, reader: Any = None) -> list[int]:
    """Write a text as `CLS tokens SEP`, anew wherever a window is full or `reader` finds a sentence."""
    span, breaks = config.window - 2, reader.breaks(tokens) if reader else ()
    if config.truncate and len(tokens) > span:
        warnings.warn(f"This model reads {config.window} tokens of a text; the rest was cut.", stacklevel=2)
        tokens = tokens[:span]
    if len(tokens) > config.max_tokens:
        raise ValueError(f"A text has {len(tokens):,} tokens; the limit is {config.max_tokens:,}.")
    row = []
    for start, stop in pairwise([0, *(place for place in breaks if place < len(tokens)), len(tokens)]):
        for first in range(start, stop, span):
            row += [config.cls_token_id, *tokens[first : min(first + span, stop)], config.sep_token_id]
    return row or [config.cls_token_id, config.sep_token_id]


def padded(rows: Sequence[Sequence[Any]], padding: Any, dtype: type = np.int64) -> np.ndarray:
    """Rows as one array, which is at least one place wide."""
    width = max(1, *map(len, rows))
    return np.array([[*row, *[padding] * (width - len(row))] for row in rows], dtype=dtype)


def windows_of(rows: np.ndarray, config: Any) -> Windows:
    texts, places = np.nonzero(rows != config.pad_token_id)
    ids = rows[texts, places]
    starts = np.flatnonzero(ids == config.cls_token_id)
    lengths = np.diff(starts, append=len(ids))
    positions = np.arange(len(ids)) - starts.repeat(lengths)
    order = np.argsort(-lengths.repeat(lengths), kind="stable")
    ids = np.where(ids < config.known_tokens, ids, config.unk_token_id)
    return Windows(
        sorted(lengths.tolist(), reverse=True), *(a[order] for a in (texts, places, positions, ids))
    )


def pack(rows: np.ndarray, config: Any) -> Packed:
    windows = windows_of(rows, config)
    # Few distinct shapes, since a CPU compiles kernels for each.
    width = -(-max(windows.lengths[0], min(len(windows.ids), 64)) // 16) * 16
    starts: list[int] = []
    filled: list[int] = []
    for length in windows.lengths:
        row = next((row for row, used in enumerate(filled) if used + length <= width), len(filled))
        if row == len(filled):
            filled.append(0)
        starts.append(row * width + filled[row])
        filled[row] += length
    targets = np.repeat(starts, windows.lengths) + windows.positions

    def packed(values: np.ndarray, padding: int) -> np.ndarray:
        array = np.full(len(filled) * width, padding, dtype=np.int64)
        array[targets] = values
        return array.reshape(-1, width)

    sources = np.zeros(rows.shape, dtype=np.int64)
    sources[windows.texts, windows.places] = targets
    owners = np.repeat(starts, windows.lengths)
    return Packed(
        packed(windows.ids, config.pad_token_id), packed(windows.positions, 0), packed(owners, -1), sources
    )
