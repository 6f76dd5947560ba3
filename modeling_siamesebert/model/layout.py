"""From a tokenizer's encoding to the rows that the encoder reads."""

import warnings
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from .configuration_siamesebert import SiameseBertConfig


def split_pairs(input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> tuple[Tensor, Tensor]:
    """Return ids (2N, T) and a mask of each text's own tokens: all first texts, then all second ones."""
    present = attention_mask.bool()
    sides = torch.cat([present & (token_type_ids == 0), present & (token_type_ids == 1)])
    if not torch.compiler.is_exporting() and not sides.any(1).all():
        raise ValueError("This model scores pairs: pass two texts, neither empty, as in tokenizer(a, b).")
    rank = sides.long().cumsum(1)
    # By position, never by id: a side's first and last tokens are its special ones.
    return input_ids.repeat(2, 1), sides & (rank > 1) & (rank < rank[:, -1:])


def lay_out(ids: Tensor, is_text: Tensor, config: SiameseBertConfig) -> Tensor:
    """Write each text as `CLS tokens SEP`, once for each window that it needs, padded on the right."""
    span = config.window - 2
    rank = is_text.long().cumsum(1) - 1
    if config.truncate:
        if not torch.compiler.is_exporting() and (is_text & (rank >= span)).any():
            warnings.warn(
                f"This model reads {config.window} tokens of a text; the rest was cut.", stacklevel=2
            )
        is_text = is_text & (rank < span)
    counts = is_text.sum(1, keepdim=True)  # (S, 1)
    lengths = counts + 2 * ((counts + span - 1) // span).clamp(min=1)

    if not torch.compiler.is_exporting() and (longest := int(counts.max())) > config.max_tokens:
        raise ValueError(f"A text has {longest:,} tokens; the limit is {config.max_tokens:,}.")
    width = as_size(lengths.max(), 2)

    position = torch.arange(width, device=ids.device)
    target = torch.where(is_text, rank // span * config.window + rank % span + 1, 0)
    rows = ids.new_zeros(ids.shape[0], width).scatter(1, target, ids * is_text)
    rows = torch.where(position % config.window == 0, config.cls_token_id, rows)
    closes = (position % config.window == config.window - 1) | (position == lengths - 1)
    rows = torch.where(closes, config.sep_token_id, rows)
    return torch.where(position < lengths, rows, config.pad_token_id)


def as_size(value: Tensor, at_least: int) -> Any:
    """A size that depends on the data. An exported graph has to be told how small it can be."""
    size = value.item()
    torch._check(size >= at_least)
    return size


def pack(lengths: list[int]) -> tuple[list[int], int, int]:
    """Fit windows end to end into equal rows. Return where each starts, and the rows' number and width."""
    # Few distinct shapes, since a CPU compiles kernels for each.
    width = -(-max(*lengths, min(sum(lengths), 64)) // 16) * 16
    starts = [0] * len(lengths)
    filled: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        row = next((row for row, used in enumerate(filled) if used + lengths[index] <= width), len(filled))
        if row == len(filled):
            filled.append(0)
        starts[index] = row * width + filled[row]
        filled[row] += lengths[index]
    return starts, len(filled), width


def to_windows(ids: Tensor, config: SiameseBertConfig) -> Tensor:
    """Rows from `lay_out` as the encoder takes them: (S, windows, width), with only ids that it knows."""
    length = (ids != config.pad_token_id).sum(1).max()
    starts = torch.arange(as_size((length - 1) // config.window + 1, 1), device=ids.device) * config.window
    places = starts[:, None] + torch.arange(as_size(length.clamp(max=config.window), 2), device=ids.device)
    windows = pad(ids, (0, config.window), value=config.pad_token_id)[:, places]
    return torch.where(windows < config.known_tokens, windows, config.unk_token_id)


def laid_out_length(tokens: int, config: SiameseBertConfig) -> int:
    """The length that `lay_out` gives a text of this many tokens."""
    return tokens + 2 * max(-(-tokens // (config.window - 2)), 1)
