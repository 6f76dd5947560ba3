"""One shared encoder reads each text alone; a head compares the two sets of token vectors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput, can_return_tuple

from .adapters import attach_adapters, merge_adapters
from .aligned_head import AlignedHead
from .configuration_siamesebert import SiameseBertConfig
from .layout import lay_out, pack, split_pairs, to_windows
from .losses import dialect_loss, drift_loss, level_loss, score_loss
from .paper_head import PaperHead

if TYPE_CHECKING:
    # Naming the pipeline here makes `save_pretrained` copy its file.
    from .similarity_pipeline import SentenceSimilarityPipeline  # noqa: F401

_ANCHOR_WEIGHT = 3.0


@dataclass
class SiameseBertOutput(ModelOutput):
    """
    Attributes:
        loss: Present when `labels` are given.
        logits: (N, 6), over the levels.
        scores: (N,), the expected level value, from 0 to 5.
        alignment: (N, La, Lb) on request: how each token of the first text, special tokens included,
            spreads its attention over the second.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    scores: Tensor | None = None
    alignment: Tensor | None = None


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
    # Each by name: "head" alone would turn its integer tables into floats too.
    _keep_in_fp32_modules_strict = {  # noqa: RUF012
        *("dialect_probe", "negator_probe", "sharpness", "log_weights", "conflict_weights"),
        *("conflict_reach", "cut_gaps", "steepness", "head.dense", "head.classifier"),
    }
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
                init.copy_(parameter, torch.as_tensor(value))

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    @property
    def first_position(self) -> int:
        """XLM-R counts positions from just after its padding id, and BERT from 0."""
        return getattr(self.encoder.embeddings, "padding_idx", -1) + 1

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
        """Token vectors (S, L, H) for rows from `lay_out`, read one window at a time."""
        windows = to_windows(ids, self.config)
        rows = windows.flatten(0, 1)
        encode = self._encode_padded if torch.compiler.is_exporting() else self._encode_packed
        states = encode(rows, rows != self.config.pad_token_id)
        places = torch.arange(ids.shape[1], device=ids.device)
        first_rows = torch.arange(ids.shape[0], device=ids.device)[:, None] * windows.shape[1]
        return states[first_rows + places // self.config.window, places % self.config.window]

    def _encode_padded(self, windows: Tensor, mask: Tensor) -> Tensor:
        """For an exported graph, which cannot pack."""
        return self.encoder(
            input_ids=windows,
            token_type_ids=torch.zeros_like(windows),
            position_ids=torch.arange(windows.shape[1], device=windows.device)[None] + self.first_position,
            attention_mask=torch.where(mask, 0.0, -1e9)[:, None, None, :],
        )[0]

    def _encode_packed(self, windows: Tensor, mask: Tensor) -> Tensor:
        """Several windows share a row, each attending only to itself, so that no time goes on padding."""
        starts, rows, width = pack(mask.sum(1).tolist())
        owners, positions = mask.nonzero().unbind(1)
        places = owners.new_tensor(starts)[owners] + positions

        def packed(values: Tensor, padding: int) -> Tensor:
            return values.new_full((rows * width,), padding).index_copy(0, places, values).view(rows, width)

        owner = packed(owners, -1)
        apart = owner[:, None, :, None] != owner[:, None, None, :]  # (rows, 1, width, width)
        input_ids = packed(windows[owners, positions], self.config.pad_token_id)
        states = self.encoder(
            input_ids=input_ids,
            token_type_ids=torch.zeros_like(input_ids),
            position_ids=packed(positions, 0) + self.first_position,
            attention_mask=torch.zeros_like(apart, dtype=self.encoder.dtype).masked_fill(apart, -torch.inf),
        )[0].flatten(0, 1)
        return states.new_zeros(*windows.shape, states.shape[1]).index_put(
            (owners, positions), states[places]
        )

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
        is_dialect: Tensor | None = None,
        anchors: Tensor | None = None,
        **kwargs: Any,
    ) -> SiameseBertOutput:
        """Score a batch of N pairs encoded by `tokenizer(a, b)`.

        Args:
            labels: (N,) gold scores from 0 to 5.
            output_alignment: Also return the alignment.
            encoder_states: (2N, L, H) from `encode`, all first texts and then all second ones, to spare
                a frozen encoder the work.
            scale_ids: (N,) for the aligned head's loss: 0 where a label is on the 0-5 similarity scale,
                and otherwise a number for its corpus.
            is_dialect: (N,) labels for the aligned head's dialect gate.
            anchors: (2N, H) pooled vectors that the aligned head's loss holds the encoder close to.
        """
        if token_type_ids is None:
            raise ValueError("token_type_ids tell the two texts apart: pass all of tokenizer(a, b).")
        if attention_mask is None:
            attention_mask = input_ids != self.config.pad_token_id
        ids = lay_out(*split_pairs(input_ids, attention_mask, token_type_ids), self.config)
        states = self.encode(ids) if encoder_states is None else encoder_states
        pairs, head, loss = input_ids.shape[0], self.head, None

        # Half precision is too coarse for the small gaps between near copies.
        with torch.autocast(ids.device.type, enabled=False):
            texts: Any = head.prepare(ids, states.to(next(head.parameters()).dtype))
            first = type(texts)(*(field[:pairs] for field in texts))
            second = type(texts)(*(field[pairs:] for field in texts))
            logits, alignment = head(first, second)
            scores = self.expected_scores(logits)
            if labels is not None and isinstance(head, PaperHead):
                loss = level_loss(logits, labels.to(scores.dtype), self.config.level_edges)
            elif labels is not None and isinstance(head, AlignedHead):
                loss = score_loss(logits, scores, labels.to(scores.dtype), scale_ids)
                loss = loss + dialect_loss(texts.register[:, 0], is_dialect)
                loss = loss + head.probe_loss(ids, texts.vectors)
                if anchors is not None:
                    loss = loss + _ANCHOR_WEIGHT * drift_loss(texts.pooled, anchors)
        if self.config.num_labels == 1:
            # A regression model's form, which sentence-transformers' CrossEncoder asks for by default.
            logits = scores[:, None]
        return SiameseBertOutput(loss, logits, scores, alignment if output_alignment else None)


SiameseBertConfig.register_for_auto_class()
SiameseBertForPairClassification.register_for_auto_class("AutoModel")
