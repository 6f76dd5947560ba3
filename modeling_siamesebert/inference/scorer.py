"""Scores token ids: each distinct text goes through the encoder once."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import TokenizersBackend

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.batching import length_batches
from modeling_siamesebert.inference.hardware import float_dtype
from modeling_siamesebert.inference.packed_encoder import PackedEncoder, can_pack
from modeling_siamesebert.inference.precision import can_round, int8_encoder
from modeling_siamesebert.inference.texts import Tokens, sample_tokens
from modeling_siamesebert.model.configuration_siamesebert import LEVELS
from modeling_siamesebert.model.layout import lay_out, padded
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification
from modeling_siamesebert.model.token_reader import TokenReader, load_reader
from modeling_siamesebert.text.word_lists import shipped_lists

# A head's `prepare` returns a named tuple of tensors and lists, with one row for each text.
Prepared = Any
Progress = Callable[[int], object]
WeightsVersion = tuple[list[tuple[int, int]], list[float]]

_BATCH_TOKENS = {"cpu": 2048}
_ACCELERATOR_BATCH_TOKENS = 32768
_CHUNK_BATCHES = 16


class Scorer:
    def __init__(
        self, model: SiameseBertForPairClassification, tokenizer: TokenizersBackend, dtype: torch.dtype | None
    ) -> None:
        self.model: Any = model
        self.tokenizer = tokenizer
        # The paper's head reads no words, and that of format 1 does so in its own way.
        self.reads = "lists" in dict(model.head.named_buffers())
        if dtype == torch.int8 and not can_round(model):
            raise InputError("int8 needs an x86 CPU with VNNI or AMX, and a BERT or XLM-R encoder")
        # The other heads turn a small change in a vector into a larger one in the score.
        self.dtype = dtype or (torch.int8 if self.reads and can_round(model) else float_dtype(model.device))
        self.batch_tokens = _BATCH_TOKENS.get(model.device.type, _ACCELERATOR_BATCH_TOKENS)
        self._packed: tuple[WeightsVersion, PackedEncoder] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """oneDNN's weights cannot be pickled, and are made again on use."""
        return vars(self) | {"_packed": None}

    @property
    def reader(self) -> TokenReader:
        return self.model.head.reader if self.reads else self._shipped_reader

    @property
    def without(self) -> list[str]:
        """The parts of the reading that the score leaves out."""
        return self.model.config.without if self.reads else []

    @cached_property
    def _shipped_reader(self) -> TokenReader:
        return load_reader(shipped_lists(self.tokenizer))

    def lay_out(self, text: Tokens, by_sentence: bool = True) -> list[int]:
        return lay_out(text, self.model.config, self.reader if self.reads and by_sentence else None)

    @torch.no_grad()
    def encode(self, texts: Sequence[Tokens], by_sentence: bool = True) -> tuple[Tensor, Tensor]:
        """The rows that the encoder read (S, L), and their vectors in float32 (S, L, H)."""
        ids = self._rows(texts, by_sentence)
        if can_pack(self.model):
            return ids, self._packed_encoder()(ids)
        is_half = self.dtype in (torch.float16, torch.bfloat16)
        with torch.autocast(ids.device.type, self.dtype if is_half else None, enabled=is_half):
            return ids, self.model.encode(ids).float()

    @torch.inference_mode()
    def prepare(self, texts: Sequence[Tokens]) -> Prepared:
        return self.model.head.prepare(*self.encode(texts))

    def prepare_batches(self, texts: Sequence[Tokens]) -> Iterator[tuple[list[int], Prepared]]:
        for batch in length_batches([len(text) + 2 for text in texts], self.batch_tokens):
            yield batch, self.prepare([texts[index] for index in batch])

    @torch.inference_mode()
    def logits(self, pairs: Sequence[tuple[Tokens, Tokens]], progress: Progress) -> Tensor:
        """(N, 6). A text's vectors are held only until the last pair that needs them."""
        last_use = {text: index for index, pair in enumerate(pairs) for text in pair}
        held: dict[Tokens, Prepared] = {}
        logits = torch.empty(len(pairs), LEVELS, device=self.model.device)
        start = 0
        while start < len(pairs):
            stop, new = self._next_chunk(pairs, start, held)
            for batch, prepared in self.prepare_batches(new):
                held.update(zip((new[index] for index in batch), unstack(prepared), strict=True))
            chunk = pairs[start:stop]
            for batch in length_batches([max(map(len, pair)) + 2 for pair in chunk], self.batch_tokens):
                first, second = (stack([held[chunk[index][side]] for index in batch]) for side in (0, 1))
                logits[[start + index for index in batch]] = self.model.head(first, second)[0].float()
                progress(len(batch))
            held = {text: prepared for text, prepared in held.items() if last_use[text] >= stop}
            start = stop
        return logits

    @torch.inference_mode()
    def against(self, query: Prepared, documents: Prepared) -> Tensor:
        """Scores of one prepared text against each of a batch."""
        count, length = len(documents[0]), max(side[0].shape[1] for side in (query, documents))
        step = max(2 * self.batch_tokens // length, 1)
        scores = []
        for start in range(0, count, step):
            part = documents if step >= count else take(documents, range(start, min(start + step, count)))
            size = len(part[0])
            repeated = type(query)(
                *(f * size if isinstance(f, list) else f.expand(size, *f.shape[1:]) for f in query)
            )
            scores.append(self.model.expected_scores(self.model.head(repeated, part)[0]))
        return torch.cat(scores)

    def weights_version(self) -> WeightsVersion:
        """Changes when training does, so that what was derived from the old weights is not used again."""
        parameters = list(self.model.parameters())
        # PyTorch does not count a fused optimiser's step, or a write through `.data`; a sample shows them.
        sample = torch.stack([parameter.data[(-1,) * parameter.ndim] for parameter in parameters])
        return [(id(parameter), parameter._version) for parameter in parameters], sample.tolist()

    def _rows(self, texts: Sequence[Tokens], by_sentence: bool = True) -> Tensor:
        rows = padded([self.lay_out(text, by_sentence) for text in texts], self.model.config.pad_token_id)
        return torch.from_numpy(rows).to(self.model.device)

    def _sample_rows(self, texts: list[str]) -> Tensor:
        return self._rows(sample_tokens(self.tokenizer, self.model.config, texts))

    def _packed_encoder(self) -> PackedEncoder:
        version = self.weights_version()
        if self._packed is None or self._packed[0] != version:
            self._packed, encoder = None, None
            if self.dtype == torch.int8:
                encoder = int8_encoder(self.model, self._sample_rows)
                self.dtype = self.dtype if encoder else float_dtype(self.model.device)
            self._packed = version, encoder or PackedEncoder.in_floats(self.model, self.dtype)
        return self._packed[1]

    def _next_chunk(
        self, pairs: Sequence[tuple[Tokens, Tokens]], start: int, held: dict[Tokens, Prepared]
    ) -> tuple[int, list[Tokens]]:
        new: dict[Tokens, None] = {}
        tokens, stop = 0, start
        while stop < len(pairs) and tokens < _CHUNK_BATCHES * self.batch_tokens:
            for text in pairs[stop]:
                if text not in held and text not in new:
                    new[text] = None
                    tokens += len(text) + 2
            stop += 1
        return stop, list(new)


def take(batch: Prepared, rows: Sequence[int]) -> Prepared:
    index = torch.as_tensor(rows)
    return type(batch)(*([f[row] for row in rows] if isinstance(f, list) else f[index] for f in batch))


def unstack(batch: Prepared) -> list[Prepared]:
    return [type(batch)(*fields) for fields in zip(*batch, strict=True)]


def stack(texts: Sequence[Prepared]) -> Prepared:
    def joined(field: list[Any]) -> Any:
        if not isinstance(field[0], Tensor):
            return field
        return pad_sequence(field, batch_first=True) if field[0].ndim else torch.stack(field)

    return type(texts[0])(*(joined(list(field)) for field in zip(*texts, strict=True)))
