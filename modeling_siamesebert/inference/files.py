"""Scores a table of any size, a block of rows at a time."""

import logging
import os
from collections.abc import Iterator

import torch

from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.data.reading import Row, Rows
from modeling_siamesebert.inference.hardware import has_gpu
from modeling_siamesebert.inference.labels import label_name, labels
from modeling_siamesebert.inference.scored_pair import ScoredPair
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.inference.texts import Tokens

logger = logging.getLogger(__name__)

_BLOCK_ROWS = 4096
_BLOCK_CHARACTERS = 2_000_000
_MOST_TOKENS_A_CHARACTER = 8


class Team:
    """The processes that `accelerate launch` started, or this one alone. They share out each block."""

    def __init__(self, device: str | None = None) -> None:
        self.rank, self.size, self.device = 0, 1, device
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            from accelerate import PartialState

            state = PartialState(cpu=device == "cpu" or not has_gpu())
            self.rank, self.size, self.device = state.process_index, state.num_processes, str(state.device)

    def leave(self) -> None:
        """A process that exits while its group's threads still run is aborted now and then."""
        if self.size > 1:
            torch.distributed.barrier()
            torch.distributed.destroy_process_group()

    def gather(self, share: list[float]) -> list[list[float]]:
        if self.size == 1:
            return [share]
        from accelerate.utils import gather_object

        return gather_object([share])


def added_names(model: SiameseBert, explain: bool) -> list[str]:
    return list(filter(None, ["similarity", label_name(model.config), "differences" * explain]))


def scored_rows(model: SiameseBert, rows: Rows, team: Team, explain: bool = False) -> Iterator[list[object]]:
    """Each row's cells, and then those of `added_names`. A row with an empty side gets no score.

    Long rows are checked before any is scored, so a text past the limit is refused at once.
    """
    total, short = 0, model.config.max_tokens // _MOST_TOKENS_A_CHARACTER
    for block in _blocks(rows):
        total += len(block)
        _tokenize(model, rows.name, [row for row in block if max(map(len, row.texts)) > short])
    return _score(model, rows, total, team, explain)


def _score(model: SiameseBert, rows: Rows, total: int, team: Team, explain: bool) -> Iterator[list[object]]:
    empty = 0
    with progress_bar(total, "rows", None if team.rank == 0 else False) as bar:
        for block in _blocks(rows):
            pairs = _tokenize(model, rows.name, block)
            filled = [pair for pair in pairs if all(pair)]
            empty += len(pairs) - len(filled)
            bar.update(len(pairs) - len(filled))
            logits = model.scorer.logits(filled[team.rank :: team.size], lambda n: bar.update(n * team.size))
            shares = team.gather(model.model.expected_scores(logits).tolist())
            scores = (shares[index % team.size][index // team.size] for index in range(len(filled)))
            for row, pair in zip(block, pairs, strict=True):
                if all(pair):
                    score = next(scores)
                    cells = [*row.cells, round(score, 3), *labels(model.config, score).values()]
                else:
                    cells = [*row.cells, *[None] * len(added_names(model, False))]
                if explain and team.rank == 0:
                    cells.append("; ".join(map(str, ScoredPair(model.scorer, row.texts, pair).differences())))
                yield cells
    if empty and team.rank == 0:
        logger.warning("%d of %d rows had an empty side and got no score", empty, total)


def _tokenize(model: SiameseBert, name: str, block: list[Row]) -> list[tuple[Tokens, Tokens]]:
    texts = [text for row in block for text in row.texts]
    tokens = model.reader.read(texts, lambda index: f"{name}, row {block[index // 2].number}: a text", True)
    return list(zip(tokens[0::2], tokens[1::2], strict=True))


def _blocks(rows: Rows) -> Iterator[list[Row]]:
    block: list[Row] = []
    characters = 0
    for row in rows:
        block.append(row)
        characters += sum(len(cell) for cell in row.cells if isinstance(cell, str))
        if len(block) == _BLOCK_ROWS or characters > _BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block
