"""Scores with model.onnx. It is copied into the export, and needs only onnxruntime, tokenizers and numpy."""

import json
import os
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from tokenizers import Tokenizer

# Unless told so before it is imported, ONNX Runtime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

# The model's own reading lies beside this file, and is imported as its submodules.
__path__ = [str(Path(__file__).parent)]
_BATCH_TOKENS = 1024
_CHARACTERS_PER_TOKEN = 50


class OnnxScorer:
    """
    Args:
        graph: `model.onnx` or `model_int8.onnx`, in the folder of this file.
        options: These go to `onnxruntime.InferenceSession`.

    Example:
        >>> OnnxScorer().predict([("وصل القطار متأخرا", "تأخر وصول القطار")])
    """

    def __init__(self, graph: str = "model.onnx", **options: Any) -> None:
        folder = Path(__file__).parent
        self.session = onnxruntime.InferenceSession(folder / graph, **options)
        self._names = [entry.name for entry in self.session.get_inputs()]
        self._config = SimpleNamespace(**json.loads((folder / "config.json").read_bytes()))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # A literal </s> in a text is plain text.
        self._reader = None
        if "synonyms" in self._names:
            self._reader = _sibling("token_reader").TokenReader((folder / "reading.json").read_bytes())

    def predict(self, pairs: Iterable[Sequence[str]]) -> np.ndarray:
        """The score of each of `pairs`, from 0 to 5. An empty or over-long text raises `ValueError`."""
        tokens = [self._tokenize(pair, f"pairs[{number}]") for number, pair in enumerate(pairs)]
        order = sorted(range(len(tokens)), key=lambda number: -max(map(len, tokens[number])))
        scores, start = np.empty(len(tokens), np.float32), 0
        while start < len(order):
            batch = order[start : start + max(_BATCH_TOKENS // max(map(len, tokens[order[start]])), 1)]
            inputs = self._inputs([tokens[number] for number in batch])
            scores[batch] = self.session.run(["scores"], {name: inputs[name] for name in self._names})[0]
            start += len(batch)
        return scores

    def _tokenize(self, pair: Sequence[str], name: str) -> list[list[int]]:
        if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(text, str) for text in pair):
            raise ValueError(f"{name} must be two texts")
        limit = self._config.max_tokens
        if max(map(len, pair)) <= limit * _CHARACTERS_PER_TOKEN:
            tokens = [self._tokenizer.encode(text, add_special_tokens=False).ids for text in pair]
            if not all(tokens):
                raise ValueError(f"{name} has an empty text")
            if self._config.truncate or max(map(len, tokens)) <= limit:
                return tokens
        raise ValueError(f"{name} has a text past the limit of {limit:,} tokens")

    def _inputs(self, pairs: list[list[list[int]]]) -> dict[str, np.ndarray]:
        if "token_type_ids" not in self._names:
            texts = [pair[side] for side in (0, 1) for pair in pairs]
            return _sibling("token_reader").graph_inputs(texts, self._config, self._reader)
        # The graph of a model in format 1 takes the tokenizer's encoding.
        width, ends = (
            max(len(a + b) for a, b in pairs) + 4,
            ([self._config.cls_token_id], [self._config.sep_token_id]),
        )
        arrays = np.zeros((3, len(pairs), width), np.int64)
        for row, (a, b) in enumerate(pairs):
            ids = ends[0] + a + ends[1] + ends[0] + b + ends[1]
            arrays[:, row, : len(ids)] = ids, [1] * len(ids), np.arange(len(ids)) >= len(a) + 2
        return dict(zip(("input_ids", "attention_mask", "token_type_ids"), arrays, strict=True))


def _sibling(name: str) -> Any:
    return import_module(f"{__name__}.{name}")
