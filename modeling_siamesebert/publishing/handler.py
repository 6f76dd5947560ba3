"""Serves the model on Inference Endpoints. It is copied into the repository, and needs only transformers."""

from collections.abc import Iterator
from typing import Any

from transformers import pipeline

MAX_PAIRS = 1000
MAX_REQUEST_TOKENS = 200_000
_BATCH_TOKENS = 4096
_FORMS = '{"inputs": {"source_sentence": a, "sentences": [b, c]}} or {"inputs": {"text": a, "text_pair": b}}'


class EndpointHandler:
    """A faulty request raises `ValueError`, which the endpoint answers with status 400 and the message.

    Example:
        >>> handler = EndpointHandler(folder)
        >>> handler({"inputs": {"source_sentence": "وصل القطار", "sentences": ["جاء القطار"]}})
    """

    def __init__(self, model_dir: str = ".") -> None:
        task: Any = "sentence-similarity"
        self.pipeline = pipeline(task, model=str(model_dir), trust_remote_code=True)
        self.config = self.pipeline.model.config

    def __call__(self, data: Any) -> list[Any]:
        """A similarity request gets a float from 0 to 1 for each sentence; text pairs get their levels."""
        inputs = data.get("inputs") if isinstance(data, dict) else None
        if not isinstance(inputs, dict | list):
            raise ValueError(f"expected {_FORMS}")
        if isinstance(inputs, dict) and inputs.keys() & {"source_sentence", "sentences"}:
            return [result["score"] / 5 for result in self._score(self.pipeline.source_pairs(inputs))]
        top_k = _top_k(data.get("parameters"))
        is_one_pair = isinstance(inputs, dict) or (inputs and isinstance(inputs[0], str))
        return [_labels(result)[:top_k] for result in self._score([inputs] if is_one_pair else inputs)]

    def _score(self, pairs: Any) -> list[dict[str, Any]]:
        results: dict[int, dict[str, Any]] = {}
        for batch in _batches(self._lengths(pairs)):
            scored = self.pipeline([pairs[i] for i in batch], batch_size=len(batch), return_levels=True)
            results.update(zip(batch, scored, strict=True))
        return [results[index] for index in range(len(pairs))]

    def _lengths(self, pairs: list[Any]) -> list[int]:
        """Each pair's tokens. The whole request is checked before any of it is scored."""
        if len(pairs) > MAX_PAIRS:
            raise ValueError(f"the request has {len(pairs):,} pairs; the limit is {MAX_PAIRS:,}")
        lengths = []
        for number, pair in enumerate(pairs, 1):
            try:
                sides = self.pipeline.preprocess(pair)["token_type_ids"][0]
            except ValueError as error:
                raise ValueError(f"pair {number}: {error}") from None
            # The caller would never see the warning that a text was cut.
            if self.config.truncate and sides.bincount().max() > self.config.window:
                raise ValueError(
                    f"pair {number}: this model reads only {self.config.window} tokens of a text"
                )
            lengths.append(len(sides))
            if sum(lengths) > MAX_REQUEST_TOKENS:
                raise ValueError(f"the request has over {MAX_REQUEST_TOKENS:,} tokens; send fewer pairs")
        return lengths


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Pairs of like length go together: the alignment's memory grows with the square of the longest."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while order:
        size = max(1, _BATCH_TOKENS // lengths[order[0]])
        yield order[:size]
        order = order[size:]


def _top_k(parameters: Any) -> int | None:
    if not isinstance(parameters, dict | None):
        raise ValueError("parameters must be an object")
    top_k = (parameters or {}).get("top_k")
    if top_k is not None and (type(top_k) is not int or top_k < 1):
        raise ValueError("top_k must be a whole number, 1 or more")
    return top_k


def _labels(result: dict[str, Any]) -> list[dict[str, Any]]:
    """The text-classification form, likeliest first, with the pair's 0-5 score beside each level."""
    ranked = sorted(enumerate(result["levels"]), key=lambda level: -level[1])
    return [{"label": str(level), "score": chance, "similarity": result["score"]} for level, chance in ranked]
