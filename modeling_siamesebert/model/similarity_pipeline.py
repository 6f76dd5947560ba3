"""The `sentence-similarity` pipeline."""

from collections.abc import Mapping
from typing import Any

from transformers import BatchEncoding, Pipeline

# Far more than any real text needs; it spares tokenizing a huge text only to refuse it.
_CHARACTERS_PER_TOKEN = 50
# Unless told otherwise: one pair at a time is several times slower, and many long ones take much memory.
_BATCH_PAIRS, _BATCH_CHARACTERS = 32, 8000
_SIDES = ("the first text", "the second text")


class SentenceSimilarityPipeline(Pipeline):
    """Scores pairs of texts from 0 (unrelated) to 5 (the same meaning).

    A pair is `(a, b)` or `{"text": a, "text_pair": b}`, and gives a float. A list of pairs gives a list,
    as does `{"source_sentence": a, "sentences": [b, c]}`. With `return_levels=True`, each float becomes
    `{"score": float, "levels": [the chance of each of the six levels]}`.

    Example:
        >>> similarity = pipeline("sentence-similarity", model=folder, trust_remote_code=True)
        >>> similarity("وصل القطار متأخرا", "تأخر وصول القطار")
    """

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __call__(self, inputs: Any, text_pair: str | None = None, **kwargs: Any) -> Any:  # type: ignore[override]
        if text_pair is not None:
            inputs = (inputs, text_pair)
        elif isinstance(inputs, Mapping) and inputs.keys() & {"source_sentence", "sentences"}:
            inputs = self.source_pairs(inputs)
        if isinstance(inputs, list | tuple):
            if not inputs:
                return []
            # The base class takes a list for many inputs, and a tuple for one.
            inputs = tuple(inputs) if isinstance(inputs[0], str) else list(inputs)
        if isinstance(inputs, list) and self._batch_size is None:
            longest = max(len(str(pair)) for pair in inputs)
            kwargs.setdefault("batch_size", min(max(_BATCH_CHARACTERS // longest, 1), _BATCH_PAIRS))
        return super().__call__(inputs, **kwargs)

    @staticmethod
    def source_pairs(inputs: Mapping[str, Any]) -> list[tuple[Any, Any]]:
        """The pairs in the Hub's form of a similarity request."""
        if "source_sentence" not in inputs or not isinstance(inputs.get("sentences"), list | tuple):
            raise ValueError('expected {"source_sentence": a text, "sentences": a list of texts}')
        return [(inputs["source_sentence"], sentence) for sentence in inputs["sentences"]]

    def _sanitize_parameters(self, return_levels: bool | None = None) -> tuple[dict, dict, dict]:  # type: ignore[override]
        return {}, {}, {} if return_levels is None else {"return_levels": return_levels}

    def preprocess(self, pair: Any, **_: Any) -> BatchEncoding:  # type: ignore[override]
        config = self.model.config
        texts = _texts(pair, config.max_tokens)
        assert self.tokenizer is not None
        # As lists, or an empty second text would be taken for none at all.
        encoded = self.tokenizer([texts[0]], [texts[1]], return_tensors="pt", verbose=False)
        for side, name in enumerate(_SIDES):
            tokens = int((encoded["token_type_ids"] == side).sum()) - 2
            if tokens < 1:
                raise ValueError(f"{name} is empty")
            if tokens > config.max_tokens and not config.truncate:
                raise ValueError(f"{name} has {tokens:,} tokens; the limit is {config.max_tokens:,}")
        return encoded

    def _forward(self, input_tensors: Any, **_: Any) -> Any:
        output = self.model(**input_tensors)
        return {"scores": output.scores, "logits": output.logits}

    def postprocess(self, output: Any, return_levels: bool = False, **_: Any) -> Any:  # type: ignore[override]
        score = output["scores"].item()
        if not return_levels:
            return score
        return {"score": score, "levels": output["logits"][0].float().softmax(0).tolist()}


def text_fault(text: Any, max_tokens: int) -> str | None:
    """Why this cannot go to the tokenizer, if it cannot."""
    if not isinstance(text, str):
        return f"must be text, not {text if text is None or isinstance(text, float) else type(text).__name__}"
    if len(text) > max_tokens * _CHARACTERS_PER_TOKEN:
        return f"has {len(text):,} characters; the limit is {max_tokens:,} tokens"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "is not valid Unicode text"
    return None


def _texts(pair: Any, max_tokens: int) -> list[str]:
    if isinstance(pair, Mapping) and {"text", "text_pair"} <= pair.keys():
        pair = (pair["text"], pair["text_pair"])
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise ValueError('expected two texts, as [a, b] or {"text": a, "text_pair": b}')
    for name, text in zip(_SIDES, pair, strict=True):
        if fault := text_fault(text, max_tokens):
            raise ValueError(f"{name} {fault}")
    return list(pair)
