"""The one class that most users need."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, Self, TypedDict, cast

import numpy as np
import torch
from transformers import TokenizersBackend

from modeling_siamesebert.collector import without_collector
from modeling_siamesebert.console import progress_bar
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.embeddings import embed
from modeling_siamesebert.inference.explanation import Alignment, Explanation
from modeling_siamesebert.inference.hardware import choose_device, named_dtype
from modeling_siamesebert.inference.labels import labels, marks
from modeling_siamesebert.inference.loading import load, shipped_name
from modeling_siamesebert.inference.saving import remember_origin, save
from modeling_siamesebert.inference.scored_pair import ScoredPair
from modeling_siamesebert.inference.scorer import Prepared, Scorer
from modeling_siamesebert.inference.signature import Signature, sign
from modeling_siamesebert.inference.texts import TextReader, Tokens, as_list, flatten_pairs
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification
from modeling_siamesebert.text.word_lists import with_added_lines

if TYPE_CHECKING:
    from modeling_siamesebert.search.comparison import Comparison

# `rank` keeps its last documents encoded, up to this many tokens.
_KEPT_TOKENS = 100_000


class Hit(TypedDict):
    """A calibrated model adds its `mark` or its `match`."""

    corpus_id: int
    score: float
    mark: NotRequired[float]
    match: NotRequired[bool]


class SiameseBert:
    """Scores how close two Arabic texts are in meaning, from 0 (unrelated) to 5 (the same).

    Args:
        name_or_folder: A saved model, a Hub repository, or `"fast"` for the six-layer model.
        device: Defaults to a CUDA GPU where there is one, and the CPU otherwise.
        dtype: The encoder's precision, by default the quickest that the device has. `"float32"` is exact.
        revision: A Hub repository's branch, tag or commit.
        word_lists: A folder of word lists, such as `units.tsv`, whose lines are added to the model's.

    Example:
        >>> model = SiameseBert()
        >>> model.predict([("وصل القطار متأخرا", "تأخر وصول القطار")])
    """

    _shipped: tuple[str, Signature] | None = None

    def __init__(
        self,
        name_or_folder: str | Path | None = None,
        *,
        device: str | torch.device | None = None,
        dtype: str | torch.dtype | None = None,
        revision: str | None = None,
        word_lists: str | Path | None = None,
    ) -> None:
        device = choose_device(device)
        dtype = named_dtype(dtype)
        with without_collector():
            model, tokenizer = load(name_or_folder, revision)
            self._wrap(model.to(device), tokenizer, dtype)
        if shipped := shipped_name(name_or_folder):
            self._shipped = shipped, self.signature()
        if word_lists is not None:
            if not self.scorer.reads:
                raise InputError("only a model with the aligned head, in format 2, takes word lists")
            self.model.set_lists(with_added_lines(self.scorer.reader.data, Path(word_lists).expanduser()))

    @classmethod
    def from_model(
        cls,
        model: SiameseBertForPairClassification,
        tokenizer: TokenizersBackend,
        dtype: str | torch.dtype | None = "float32",
    ) -> Self:
        """Wrap a model that is already in memory, and put it in evaluation mode.

        Args:
            model: From `from_backbone`, or from a `Trainer`.
            tokenizer: The one that came with it.
            dtype: The encoder's precision; `None` chooses as `SiameseBert()` does.

        Example:
            >>> SiameseBert.from_model(trainer.model, tokenizer).predict(pairs)
        """
        wrapped = cls.__new__(cls)
        wrapped._wrap(model, tokenizer, named_dtype(dtype))
        return wrapped

    def _wrap(
        self, model: SiameseBertForPairClassification, tokenizer: TokenizersBackend, dtype: torch.dtype | None
    ) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.config = model.config
        self.reader = TextReader(tokenizer, model.config)
        self.scorer = Scorer(model, tokenizer, dtype)
        self._kept: tuple[object, list[Tokens], list[tuple[list[int], Prepared]]] = (None, [], [])
        remember_origin(model)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": (None, [], [])}

    def predict(self, pairs: Iterable[Sequence[str]], *, show_progress_bar: bool | None = None) -> np.ndarray:
        """Score each pair.

        Args:
            pairs: A list, a generator, an array or a two-column DataFrame.
            show_progress_bar: By default a bar appears if the work takes more than a moment.

        Example:
            >>> model.predict([("طفل يقرأ قصة", "ولد يطالع حكاية"), ("طفل يقرأ قصة", "ارتفع سعر القمح")])
        """
        return self.model.expected_scores(self._logits(pairs, show_progress_bar)).cpu().numpy()

    def predict_levels(
        self, pairs: Iterable[Sequence[str]], *, show_progress_bar: bool | None = None
    ) -> np.ndarray:
        """The chance of each of the six levels, for each pair: (N, 6). Arguments as for `predict`.

        Example:
            >>> model.predict_levels([("طفل يقرأ قصة", "ولد يطالع حكاية")]).argmax(1)
        """
        return self._logits(pairs, show_progress_bar).softmax(1).cpu().numpy()

    def predict_matches(
        self, pairs: Iterable[Sequence[str]], *, show_progress_bar: bool | None = None
    ) -> np.ndarray:
        """Whether each pair reaches the model's threshold, `config.threshold`. Arguments as for `predict`.

        Example:
            >>> model.predict_matches([("نسيت كلمة المرور", "كيف أستعيد كلمة السر؟")])
            array([ True])
        """
        if self.config.threshold is None:
            raise InputError("this model has no threshold; calibrate it on pairs with binary labels first")
        return self.predict(pairs, show_progress_bar=show_progress_bar) >= self.config.threshold

    def predict_marks(
        self, pairs: Iterable[Sequence[str]], *, show_progress_bar: bool | None = None
    ) -> np.ndarray:
        """Each pair's mark, on the scale that the model was calibrated to. Arguments as for `predict`.

        Example:
            >>> SiameseBert("my-grader").predict_marks([(reference, answer)])
        """
        return marks(self.config)(self.predict(pairs, show_progress_bar=show_progress_bar))

    def encode(self, texts: str | Iterable[str], *, show_progress_bar: bool | None = None) -> np.ndarray:
        """A float32 vector of unit length for each text, for a vector database: (N, H).

        Their dot product finds candidates. `predict` and `rank` are more accurate, so let them decide.

        Args:
            texts: A list of texts. One bare text gives one vector: (H,).
            show_progress_bar: As for `predict`.

        Example:
            >>> model.encode(["ما ساعات العمل؟", "كيف أستعيد كلمة السر؟"]) @ model.encode("نسيت كلمة المرور")
        """
        if isinstance(texts, str):
            return self.encode([texts], show_progress_bar=show_progress_bar)[0]
        tokens = self.reader.read(as_list(texts, "texts", "a list of texts"), "texts[{}]".format)
        with progress_bar(len(tokens), "texts", show_progress_bar) as bar:
            return embed(self.scorer, tokens, bar.update).numpy()

    def rank(
        self,
        query: str,
        documents: Iterable[str],
        top_k: int | None = None,
        *,
        show_progress_bar: bool | None = None,
    ) -> list[Hit]:
        """The `top_k` documents closest to the query (all, by default), best first.

        Further queries against the same documents do not encode them again.

        Args:
            query: The text to look for.
            documents: The texts to order.
            top_k: How many to return.
            show_progress_bar: As for `predict`.

        Example:
            >>> model.rank("نسيت كلمة المرور", ["ما ساعات العمل؟", "كيف أستعيد كلمة السر؟"], top_k=1)
        """
        if top_k is not None and top_k < 1:
            raise InputError(f"top_k must be 1 or more, not {top_k}")
        documents = as_list(documents, "documents", "a list of texts")
        asked = self.scorer.prepare(self.reader.read([query], lambda _: "query"))
        key = (self.scorer.weights_version(), documents)
        kept_key, tokens, kept = self._kept
        is_kept = all(isinstance(text, str) for text in documents) and key == kept_key
        if not is_kept:
            tokens, kept = self.reader.read(documents, "documents[{}]".format), []
        distinct = list(dict.fromkeys(tokens))
        keep = not is_kept and sum(map(len, distinct)) <= _KEPT_TOKENS

        scores = torch.empty(len(distinct), device=self.model.device)
        with progress_bar(len(distinct), "texts", show_progress_bar) as bar:
            for batch, prepared in kept if is_kept else self.scorer.prepare_batches(distinct):
                scores[batch] = self.scorer.against(asked, prepared)
                if keep:
                    kept.append((batch, prepared))
                bar.update(len(batch))
        if keep:
            self._kept = (key, tokens, kept)
        by_text = dict(zip(distinct, scores.tolist(), strict=True))
        best = sorted(enumerate(map(by_text.__getitem__, tokens)), key=lambda hit: -hit[1])[:top_k]
        return [self.hit(*found) for found in best]

    def explain(self, a: str, b: str) -> Explanation:
        """Score the texts `a` and `b`, and say which words match and where the texts differ.

        Example:
            >>> model.explain("الجرعة 5 ملغ يوميا", "الجرعة 50 ملغ يوميا").differences
            [Difference(kind='quantity', a='5 ملغ', b='50 ملغ')]
        """
        return self._scored_pair(a, b).explanation()

    def compare(self, a: str, b: str, *, threshold: float | None = None) -> "Comparison":
        """Find which sentences of one document are copied, reworded or translated in the other.

        Args:
            a: A document of up to 20,000 sentences.
            b: Another. Its sentences may come in any order, and be split or joined.
            threshold: The score, before its differences count, from which a sentence matches: 2.75.

        Example:
            >>> for match in model.compare(original, translation).matches:
            ...     print(match.a, match.b, match.differences)
        """
        from modeling_siamesebert.search.documents import compare_documents

        return compare_documents(self, a, b, threshold)

    def align(self, a: str, b: str) -> Alignment:
        """Show which words of `b` each word of `a` is matched with.

        Example:
            >>> alignment = model.align("طفل يقرأ قصة", "ولد يطالع حكاية")
            >>> alignment.words_b[alignment.weights[0].argmax()]
            'ولد'
        """
        return self._scored_pair(a, b).alignment()

    def save_pretrained(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write a folder that `AutoModel` loads offline, without this package: whole, or not at all.

        Args:
            folder: A new folder, one that holds only unrelated files, or one that this model came from
                or was saved to.
            overwrite: Also replace another model, or files that have the names of a model's.
                Unrelated files stay.

        Example:
            >>> model.save_pretrained("my-model")
            >>> AutoModel.from_pretrained("my-model", trust_remote_code=True)
        """
        save(self.model, self.tokenizer, Path(folder).expanduser(), overwrite)

    def hit(self, corpus_id: int, score: float) -> Hit:
        """A result of `rank` or of a search."""
        return cast(Hit, {"corpus_id": corpus_id, "score": score, **labels(self.config, score)})

    def signature(self) -> Signature:
        """What a saved index knows this model by."""
        return sign(self.model, self.reader)

    def shipped_as(self) -> str | None:
        """`default` or `fast`, if this is that model and has not been changed since it was loaded."""
        return self._shipped[0] if self._shipped and self._shipped[1].matches(self.signature()) else None

    def _scored_pair(self, a: str, b: str) -> ScoredPair:
        tokens = self.reader.read([a, b], ["the first text", "the second text"].__getitem__)
        return ScoredPair(self.scorer, (a, b), tokens)

    def _logits(self, pairs: Iterable[Sequence[str]], show_progress_bar: bool | None) -> torch.Tensor:
        tokens = self.reader.read(flatten_pairs(pairs), lambda index: f"pairs[{index // 2}][{index % 2}]")
        with progress_bar(len(tokens) // 2, "pairs", show_progress_bar) as bar:
            return self.scorer.logits(list(zip(tokens[0::2], tokens[1::2], strict=True)), bar.update)
