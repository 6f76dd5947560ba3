"""Checks users' texts and turns them into token ids."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

from transformers import TokenizersBackend

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.model.configuration_siamesebert import SiameseBertConfig
from modeling_siamesebert.model.similarity_pipeline import text_fault

logger = logging.getLogger(__name__)

Tokens = tuple[int, ...]


def as_list(items: Any, name: str, expected: str) -> list[Any]:
    """The items of a list, generator, array, Series or DataFrame, in order."""
    if isinstance(items, str | bytes | Mapping | Set) or not isinstance(items, Iterable):
        raise InputError(f"{name} must be {expected}, not {_describe(items)}")
    return items.to_numpy().tolist() if hasattr(items, "to_numpy") else list(items)


def flatten_pairs(pairs: Any) -> list[Any]:
    texts = []
    for index, pair in enumerate(as_list(pairs, "pairs", "a list of pairs, like [(a, b)]")):
        if type(pair) not in (tuple, list):
            pair = as_list(pair, f"pairs[{index}]", "two texts, as in predict([(a, b)])")
        if len(pair) != 2:
            raise InputError(f"pairs[{index}] has {len(pair)} items; a pair has two texts")
        texts += pair
    return texts


def sample_tokens(tokenizer: TokenizersBackend, config: SiameseBertConfig, texts: list[str]) -> list[Tokens]:
    """Of texts that are built in, cut to what this model reads, however little that is."""
    limit = config.window - 2 if config.truncate else config.max_tokens
    return [tuple(ids[:limit]) for ids in tokenizer(texts, add_special_tokens=False, verbose=False).input_ids]


class TextReader:
    """Tokenizes each distinct text once, and refuses what the model cannot score."""

    def __init__(self, tokenizer: TokenizersBackend, config: SiameseBertConfig) -> None:
        self._backend = tokenizer.backend_tokenizer
        self._config = config

    def read(
        self, texts: Sequence[Any], name: Callable[[int], str], allow_empty: bool = False
    ) -> list[Tokens]:
        """Each text's ids, without special tokens. `name` says what to call a faulty item."""
        limit = self._config.max_tokens
        for index, text in enumerate(texts):
            if fault := text_fault(text, limit):
                raise InputError(f"{name(index)} {fault}")

        # Calling the tokenizer with padding or truncation leaves them switched on in its backend.
        self._backend.no_padding()
        self._backend.no_truncation()
        # A copy of the backend forgets that `<s>` in a text is only text.
        self._backend.encode_special_tokens = True
        distinct = list(dict.fromkeys(texts))
        ids: dict[str, Tokens] = {}
        for start in range(0, len(distinct), 4096):
            part = distinct[start : start + 4096]
            encodings = self._backend.encode_batch_fast(part, add_special_tokens=False)
            ids.update(zip(part, (tuple(encoding.ids) for encoding in encodings), strict=True))
        if self._config.truncate:
            self._cut(ids)

        tokens = [ids[text] for text in texts]
        for index, row in enumerate(tokens):
            if len(row) > limit:
                raise InputError(f"{name(index)} has {len(row):,} tokens; the limit is {limit:,}")
            if not row and not allow_empty:
                raise InputError(f"{name(index)} is empty")
        return tokens

    def _cut(self, ids: dict[str, Tokens]) -> None:
        span = self._config.window - 2
        long = {text: row[:span] for text, row in ids.items() if len(row) > span}
        if long:
            logger.warning("This model reads %d tokens of a text; %d were cut", span + 2, len(long))
        ids.update(long)


def _describe(value: Any) -> str:
    if value is None or isinstance(value, float):
        return str(value)
    return "a bare string" if isinstance(value, str) else type(value).__name__
