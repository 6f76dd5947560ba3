"""A backbone's tokenizer, rebuilt to normalise Arabic and to mark the two texts of a pair."""

import json
import re
import string
import tempfile
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple, Self

from tokenizers import processors
from transformers import PreTrainedTokenizerBase, TokenizersBackend

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.model.token_reader import LOOSE
from modeling_siamesebert.text.normalization import Normalization, arabic_normalizer

_BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
# Alphabets, symbols and emoji. WordPiece has no byte fallback, so it gets a token for each of these.
_WORDPIECE_RANGES = (range(0x21, 0x3400), range(0x1F000, 0x1FB00))
SPECIAL_ROLES = ("pad_token", "unk_token", "cls_token", "sep_token")


class BackboneTokenizer(NamedTuple):
    """The contents of a tokenizer.json, and the token that plays each special role."""

    spec: dict[str, Any]
    specials: dict[str, str]

    @classmethod
    def of(cls, tokenizer: PreTrainedTokenizerBase) -> Self:
        specials = {role: getattr(tokenizer, role) for role in SPECIAL_ROLES}
        if not isinstance(tokenizer, TokenizersBackend) or None in specials.values():
            raise InputError(f"{tokenizer.name_or_path} has no tokenizer of the BERT or XLM-R family")
        spec = json.loads(tokenizer.backend_tokenizer.to_str())
        if spec["model"]["type"] == "WordPiece":
            # A line that vocab.txt repeats leaves an id unused, and all that counts entries would then
            # give out ids twice. No word matches a filler, which holds a space.
            tokens = {number: token for token, number in tokenizer.get_vocab().items()}
            spec["model"]["vocab"] = {tokens.get(i, f"[unused {i}]"): i for i in range(max(tokens) + 1)}
        return cls(spec, specials)

    @classmethod
    def read(cls, tokenizer: Path, config: Path) -> Self:
        """As plain JSON: building the backbone's own tokenizer as well would double the time."""
        roles = json.loads(config.read_bytes())
        return cls(json.loads(tokenizer.read_bytes()), {role: roles[role] for role in SPECIAL_ROLES})

    @property
    def size(self) -> int:
        return max(
            len(self.spec["model"]["vocab"]), *(token["id"] + 1 for token in self.spec["added_tokens"])
        )


def pair_tokenizer(
    backbone: BackboneTokenizer, *, max_tokens: int, normalize: Normalization, spell_unknown: bool
) -> TokenizersBackend:
    """Return a tokenizer that transformers can save and load without this package.

    With `spell_unknown`, characters that the backbone lacks get ids of their own past its vocabulary.
    """
    spec: dict[str, Any] = dict(
        backbone.spec, padding=None, truncation=None, post_processor=_pair_template(backbone)
    )
    steps = [json.loads(arabic_normalizer(normalize).__getstate__())]
    steps += [spec["normalizer"]] if spec["normalizer"] else []
    if spec["model"]["type"] == "Unigram":
        # A Unigram vocabulary would match `</s>` in a user's text as the real separator.
        names = "|".join(re.escape(token["content"][1:]) for token in spec["added_tokens"])
        steps.append({"type": "Replace", "pattern": {"Regex": f"<(?={names}|0x..>)"}, "content": "< "})
    spec["normalizer"] = {"type": "Sequence", "normalizers": steps}
    if spell_unknown:
        spec["model"] = _with_unknown_characters(spec["model"], backbone.size)

    # From a file, since transformers copies a tokenizer that it is handed, which takes a second.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.json")
        path.write_text(json.dumps(spec, ensure_ascii=False, check_circular=False), encoding="utf-8")
        return TokenizersBackend(
            tokenizer_file=str(path),
            split_special_tokens=True,
            model_input_names=["input_ids", "token_type_ids", "attention_mask"],
            # A pair cut to this length is still past the limit, so it is refused rather than scored.
            model_max_length=2 * max_tokens + 6,
            **backbone.specials,
        )


def pieces(tokenizer: TokenizersBackend) -> list[str]:
    """The text that each id stands for, with a space where a word begins. A special token has none."""
    backend = tokenizer.backend_tokenizer
    prefix = getattr(backend.model, "continuing_subword_prefix", None)
    spelled: list[str] = []
    # Id by id, since `get_vocab` copies the whole vocabulary twice.
    while (token := backend.id_to_token(len(spelled))) is not None:
        if not prefix:
            spelled.append(token.replace("▁", " "))
        elif len(token) == 1 and (token in string.punctuation or unicodedata.category(token)[0] == "P"):
            spelled.append(token + LOOSE)
        else:
            spelled.append(token.removeprefix(prefix) if token.startswith(prefix) else f" {token}")
    for number in tokenizer.all_special_ids:
        spelled[number] = " \ufffd" if number == tokenizer.unk_token_id else ""
    return spelled


def _pair_template(backbone: BackboneTokenizer) -> dict[str, Any]:
    cls, sep = backbone.specials["cls_token"], backbone.specials["sep_token"]
    ids = {token["content"]: token["id"] for token in backbone.spec["added_tokens"]}
    template = processors.TemplateProcessing(
        single=f"{cls}:0 $A:0 {sep}:0",
        pair=f"{cls}:0 $A:0 {sep}:0 {cls}:1 $B:1 {sep}:1",
        special_tokens=[(cls, ids[cls]), (sep, ids[sep])],
    )
    return json.loads(template.__getstate__())


def _with_unknown_characters(model: dict[str, Any], known: int) -> dict[str, Any]:
    vocabulary = model["vocab"]
    if model["type"] == "Unigram" and len(vocabulary) == known:
        return model | {"vocab": vocabulary + [[token, 0.0] for token in _BYTE_TOKENS], "byte_fallback": True}
    if model["type"] == "WordPiece":
        characters = [chr(code) for codes in _WORDPIECE_RANGES for code in codes if chr(code).isprintable()]
        pieces = [start + c for start in ("", model["continuing_subword_prefix"]) for c in characters]
        missing = [piece for piece in pieces if piece not in vocabulary]
        return model | {"vocab": vocabulary | {piece: known + index for index, piece in enumerate(missing)}}
    return model
