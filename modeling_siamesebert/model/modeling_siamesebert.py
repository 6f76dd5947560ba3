"""One shared encoder reads each text alone; a head compares the two sets of token vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel, __version__
from transformers.utils import ModelOutput, can_return_tuple

from .adapters import attach_adapters, merge_adapters
from .aligned_head import AlignedHead
from .configuration_siamesebert import SiameseBertConfig
from .layout import Packed, lay_out, pack, padded
from .losses import drift_loss, level_loss, score_loss
from .paper_head import PaperHead

if TYPE_CHECKING:
    # Some releases of transformers copy only the files that are named here.
    from .clashes import Clash  # noqa: F401
    from .differences import compare  # noqa: F401
    from .numerals import Number  # noqa: F401
    from .orthography import fold  # noqa: F401
    from .quantities import Quantity  # noqa: F401
    from .reading import Reader  # noqa: F401
    from .similarity_pipeline import SentenceSimilarityPipeline  # noqa: F401
    from .token_reader import TokenReader  # noqa: F401
    from .words import Lexicon  # noqa: F401

_IS_TRANSFORMERS_4 = __version__.startswith("4.")
_ANCHOR_WEIGHT = 3.0
# Each by name: "head" alone would turn its bytes into floats too.
_HEAD_FLOATS = {
    f"head.{name}"
    for name in ("noise", "log_shares", "across_scripts", "midpoint", "log_slope", "dense", "classifier")
}


@dataclass
class SiameseBertOutput(ModelOutput):
    """
    Attributes:
        loss: Present when `labels` are given.
        logits: (N, 6), over the levels.
        scores: (N,), the expected level value, from 0 to 5.
        alignment: On request. The aligned head gives how well each word of the first text matches each
            word of the second; the paper's gives each token's attention, special tokens included.
        other_states: (S, L, H) the token vectors of `other_texts`, with zeros for padding.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    scores: Tensor | None = None
    alignment: Tensor | None = None
    other_states: Tensor | None = None


class SiameseBertForPairClassification(PreTrainedModel):
    """Scores how close two texts are in meaning.

    Example:
        >>> tokenizer = AutoTokenizer.from_pretrained(folder)
        >>> model = AutoModel.from_pretrained(folder, trust_remote_code=True)
        >>> model(**tokenizer("وصل القطار متأخرا", "تأخر وصول القطار", return_tensors="pt")).scores
    """

    config_class = SiameseBertConfig
    config: SiameseBertConfig
    base_model_prefix = "siamesebert"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    # transformers 4 refuses a name that the other head has.
    _keep_in_fp32_modules_strict = None if _IS_TRANSFORMERS_4 else _HEAD_FLOATS
    # Otherwise Trainer leaves the scaling for gradient accumulation to `forward`.
    accepts_loss_kwargs = False

    def __init__(self, config: SiameseBertConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        # The pooler would get no gradient, which breaks distributed training.
        self.encoder: Any = encoder or AutoModel.from_config(config.encoder_config, add_pooling_layer=False)
        self.head = PaperHead(config) if config.head == "paper" else AlignedHead(config)
        self.post_init()
        if config.adapter_rank:
            attach_adapters(self.encoder, config.adapter_rank)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, AlignedHead):
            for parameter, value in module.initial_values():
                if not getattr(parameter, "_is_hf_initialized", False):  # So it was not loaded.
                    parameter.copy_(torch.as_tensor(value))

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings()

    @property
    def first_position(self) -> int:
        """XLM-R counts positions from just after its padding id, and BERT from 0."""
        return getattr(self.encoder.embeddings, "padding_idx", -1) + 1

    def set_lists(self, data: bytes) -> None:
        """Give the aligned head other word lists, in the form that a `TokenReader` takes."""
        self.head.lists = torch.frombuffer(bytearray(data), dtype=torch.uint8).to(self.device)
        self.config.list_bytes = len(data)

    def add_adapters(self, rank: int) -> None:
        """Give the encoder new adapters, which start as no change."""
        self.merge_adapters()
        attach_adapters(self.encoder, rank)
        self.config.adapter_rank = rank

    def merge_adapters(self) -> None:
        """Fold the adapters into the encoder's weights, where they cost no time."""
        merge_adapters(self.encoder)
        self.config.adapter_rank = 0

    def encode(self, ids: Tensor) -> Tensor:
        """Token vectors (S, L, H) for rows from `lay_out`."""
        packed = pack(ids.cpu().numpy(), self.config)
        return self.encode_packed(Packed(*(torch.from_numpy(array).to(ids.device) for array in packed)))

    def encode_packed(self, packed: Packed) -> Tensor:
        """Each window attends only to itself."""
        apart = packed.owners[:, None, :, None] != packed.owners[:, None, None, :]  # (R, 1, width, width)
        if _IS_TRANSFORMERS_4:  # It takes only a mask of the tokens that may attend.
            mask = ~apart[:, 0]
        else:
            dtype = self.get_input_embeddings().weight.dtype
            mask = torch.zeros_like(apart, dtype=dtype).masked_fill(apart, -torch.inf)
        states = self.encoder(
            input_ids=packed.input_ids,
            token_type_ids=torch.zeros_like(packed.input_ids),
            position_ids=packed.position_ids + self.first_position,
            attention_mask=mask,
        )[0]
        return states.flatten(0, 1)[packed.sources]

    def expected_scores(self, logits: Tensor) -> Tensor:
        probabilities = logits.float().softmax(1)
        return (probabilities * probabilities.new_tensor(self.config.level_values)).sum(1).clamp(0, 5)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        output_alignment: bool = False,
        encoder_states: Tensor | None = None,
        scale_ids: Tensor | None = None,
        anchors: Tensor | None = None,
        other_texts: Sequence[Sequence[int]] = (),
        **kwargs: Any,
    ) -> SiameseBertOutput:
        """Score a batch of N pairs encoded by `tokenizer(a, b)`.

        Args:
            input_ids: (N, T), with `attention_mask` and `token_type_ids`, from the tokenizer.
            labels: (N,) gold scores from 0 to 5.
            output_alignment: Also return the alignment.
            encoder_states: (2N, L, H) from `encode`, all first texts and then all second ones, to spare
                a frozen encoder the work.
            scale_ids: (N,) for the aligned head's loss: 0 where a label is on the 0-5 similarity scale,
                and otherwise a number for its corpus.
            anchors: (2N, H) pooled vectors that the aligned head's loss holds the encoder close to.
            other_texts: The ids of S more texts, without special tokens, to encode in the same pass.
        """
        if token_type_ids is None:
            raise ValueError("token_type_ids tell the two texts apart: pass all of tokenizer(a, b).")
        if self.training and labels is not None:
            self.config.forget_results()
        if attention_mask is None:
            attention_mask = input_ids != self.config.pad_token_id
        texts = [*self._split(input_ids, attention_mask, token_type_ids), *other_texts]
        reader = self.head.reader if isinstance(self.head, AlignedHead) else None
        rows = padded([lay_out(text, self.config, reader) for text in texts], self.config.pad_token_id)
        ids = torch.from_numpy(rows).to(input_ids.device)
        states = self.encode(ids) if encoder_states is None else encoder_states
        pairs, loss, others = input_ids.shape[0], None, None
        if other_texts:
            others = (states.float() * (ids != self.config.pad_token_id)[..., None])[2 * pairs :]
            ids, states = ids[: 2 * pairs], states[: 2 * pairs]

        # Half precision is too coarse for the small gaps between near copies.
        with torch.autocast(ids.device.type, enabled=False):
            # Not by `parameters()`, which the replicas of `DataParallel` lack.
            states = states.to(self.head.dense.weight) if isinstance(self.head, PaperHead) else states.float()
            first, second = (
                self.head.prepare(ids[side], states[side]) for side in (slice(pairs), slice(pairs, None))
            )
            logits, alignment = self.head(first, second)
            scores = self.expected_scores(logits)
            if labels is not None and isinstance(self.head, PaperHead):
                loss = level_loss(logits, labels.to(scores.dtype), self.config.level_edges)
            elif labels is not None:
                loss = score_loss(scores, labels.to(scores.dtype), scale_ids)
                if anchors is not None:
                    loss = loss + _ANCHOR_WEIGHT * drift_loss(
                        states, ids != self.config.pad_token_id, anchors
                    )
        if self.config.num_labels == 1:
            # A regression model's form, which sentence-transformers' CrossEncoder asks for by default.
            logits = scores[:, None]
        return SiameseBertOutput(loss, logits, scores, alignment if output_alignment else None, others)

    def _split(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> list[list[int]]:
        """Each text's own tokens: all first texts, then all second ones."""
        ids, present, types = (tensor.cpu().numpy() for tensor in (input_ids, attention_mask, token_type_ids))
        sides = [
            row[mask]
            for side in (0, 1)
            for row, mask in zip(ids, (present > 0) & (types == side), strict=True)
        ]
        if not all(map(len, sides)):
            raise ValueError("This model scores pairs: pass two texts, neither empty, as in tokenizer(a, b).")
        # By position, never by id: a side's first and last tokens are its special ones.
        reserved = self.config.cls_token_id, self.config.pad_token_id
        return [
            [self.config.unk_token_id if i in reserved else i for i in side[1:-1].tolist()] for side in sides
        ]


SiameseBertConfig.register_for_auto_class()
SiameseBertForPairClassification.register_for_auto_class("AutoModel")
