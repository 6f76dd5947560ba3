"""From a tokenizer's encoding to the rows that the encoder reads."""

import torch
from torch import Tensor

from .configuration_siamesebert import SiameseBertConfig

# On a CPU, one more pass through the encoder costs about as much as this many tokens of padding.
_WASTED_TOKENS = 192


def split_pairs(input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> tuple[Tensor, Tensor]:
    """Return ids (2N, T) and a mask of each text's own tokens: all first texts, then all second ones."""
    present = attention_mask.bool()
    sides = torch.cat([present & (token_type_ids == 0), present & (token_type_ids == 1)])
    rank = sides.long().cumsum(1)
    # By position, never by id: a side's first and last tokens are its special ones.
    return input_ids.repeat(2, 1), sides & (rank > 1) & (rank < rank[:, -1:])


def lay_out(ids: Tensor, is_text: Tensor, config: SiameseBertConfig) -> Tensor:
    """Write each text as `CLS tokens SEP`, once for each window that it needs, padded on the right."""
    span = config.window - 2
    rank = is_text.long().cumsum(1) - 1
    if config.truncate:
        is_text = is_text & (rank < span)
    counts = is_text.sum(1, keepdim=True)  # (S, 1)
    lengths = counts + 2 * ((counts + span - 1) // span).clamp(min=1)

    longest = counts.max().item()
    if not torch.compiler.is_exporting() and longest > config.max_tokens:
        raise ValueError(f"A text has {longest:,} tokens; the limit is {config.max_tokens:,}.")
    width = longest + 2 * torch.sym_max((longest + span - 1) // span, 1)

    position = torch.arange(width, device=ids.device)
    target = torch.where(is_text, rank // span * config.window + rank % span + 1, 0)
    rows = ids.new_zeros(ids.shape[0], width).scatter(1, target, ids * is_text)
    rows = torch.where(position % config.window == 0, config.cls_token_id, rows)
    closes = (position % config.window == config.window - 1) | (position == lengths - 1)
    rows = torch.where(closes, config.sep_token_id, rows)
    return torch.where(position < lengths, rows, config.pad_token_id)


def length_groups(mask: Tensor) -> list[tuple[Tensor, int]]:
    """Rows of like length to encode together, and their width. Empty rows are in no group."""
    if torch.compiler.is_exporting() or mask.device.type != "cpu":
        return [(mask[:, 0].nonzero()[:, 0], mask.shape[1])]
    ordered, rows = mask.sum(1).sort(descending=True, stable=True)
    lengths = [length for length in ordered.tolist() if length]
    groups, start, wasted = [], 0, 0
    for index, length in enumerate(lengths):
        wasted += lengths[start] - length
        if wasted > _WASTED_TOKENS:
            groups.append((rows[start:index], lengths[start]))
            start, wasted = index, 0
    return [*groups, (rows[start : len(lengths)], lengths[start])]
