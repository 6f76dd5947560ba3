"""The model's configuration."""

from copy import deepcopy
from typing import Any

from transformers import AutoConfig, BertConfig, PretrainedConfig

FORMAT_VERSION = 2
LEVELS = 6
MAX_TOKENS = 4096
HEADS = ("aligned", "paper")
# The parts of the aligned head that `without` can switch off.
PARTS = ("alignment", "thesaurus", "gist", "characters", "noise", "sentences", "lexicon", "word_order")
# The name that transformers 4 and 5 both know.
TOKENIZER_CLASS = "PreTrainedTokenizerFast"
_MODEL = "modeling_siamesebert.SiameseBertForPairClassification"


class SiameseBertConfig(PretrainedConfig):
    """A backbone's configuration, and the head that compares its two sets of token vectors.

    Args:
        encoder_config: The backbone's configuration, of the BERT or XLM-R family.
        head: `"aligned"`, or `"paper"` for the head of Saidi et al. (2023).
        level_values: The score that each of the six levels stands for.
        level_edges: Paper head: the highest gold score of each level but the last.
        window: Tokens that the encoder reads at once, its two special tokens included.
        max_tokens: The longest text, in tokens. A longer one is refused.
        truncate: Keep only a text's first window, as the paper does.
        adapter_rank: The rank of the encoder's adapters; 0 once they are merged into its weights.
        without: Aligned head: parts that are switched off, for ablation.
        use_attention: Paper head: `False` leaves the soft alignment out.
        classifier_dropout: Paper head: dropout in the classifier.
        threshold: The score from which a pair counts as a match, if one was chosen.
        calibration: What `siamesebert calibrate` learned.
        provenance: Backbone, data, settings and results, for the model card.

    The remaining arguments describe the tokenizer and the word lists, and are set when a model is built.

    Example:
        >>> SiameseBertConfig(encoder_config=BertConfig(), head="paper").num_labels
        6
    """

    model_type = "siamesebert"
    sub_configs = {"encoder_config": AutoConfig}  # noqa: RUF012

    def __init__(
        self,
        encoder_config: PretrainedConfig | dict[str, Any] | None = None,
        head: str = "aligned",
        level_values: list[float] | None = None,
        level_edges: list[float] | None = None,
        window: int = 128,
        max_tokens: int = MAX_TOKENS,
        truncate: bool = False,
        adapter_rank: int = 0,
        without: list[str] | None = None,
        use_attention: bool = True,
        classifier_dropout: float = 0.2,
        threshold: float | None = None,
        provenance: dict[str, Any] | None = None,
        pad_token_id: int = 0,
        unk_token_id: int = 1,
        cls_token_id: int = 2,
        sep_token_id: int = 3,
        known_tokens: int | None = None,
        list_bytes: int = 0,
        format_version: int = FORMAT_VERSION,
        calibration: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"This model is stored in format {format_version}, and this code reads up to "
                f"{FORMAT_VERSION}. Upgrade siamesebert."
            )
        if format_version == 1 and head == "aligned":
            raise ValueError("This model is stored in format 1, and needs the code that was saved with it.")
        if head not in HEADS:
            raise ValueError(f"Unknown head {head!r}; choose from {', '.join(HEADS)}.")
        if unknown := set(without or ()) - set(PARTS):
            raise ValueError(f"Unknown head part {min(unknown)!r}; choose from {', '.join(PARTS)}.")
        if level_values is not None and len(level_values) != LEVELS:
            raise ValueError(f"level_values needs {LEVELS} values, not {len(level_values)}.")

        if isinstance(encoder_config, dict):
            encoder_config = AutoConfig.for_model(**encoder_config)
        # Sharing a live encoder's config would reset its attention implementation, and with it its mask.
        self.encoder_config = deepcopy(encoder_config) if encoder_config is not None else BertConfig()

        self.head = head
        self.level_values = level_values or [float(level) for level in range(LEVELS)]
        self.level_edges = [0.5, 1.5, 2.5, 3.5, 4.5] if level_edges is None else level_edges
        self.window = window
        self.max_tokens = max_tokens
        self.truncate = truncate
        self.without = list(without or ())
        self.adapter_rank = adapter_rank
        self.use_attention = use_attention
        self.classifier_dropout = classifier_dropout
        self.threshold = threshold
        self.calibration = calibration
        self.provenance = provenance or {}
        self.unk_token_id = unk_token_id
        self.cls_token_id = cls_token_id
        # Ids from `known_tokens` up spell characters that the encoder has no vector for.
        self.known_tokens = known_tokens or self.encoder_config.vocab_size
        self.list_bytes = list_bytes
        self.format_version = FORMAT_VERSION  # What this code saves. The paper's head is the same in both.

        kwargs.setdefault("id2label", {level: str(level) for level in range(LEVELS)})
        kwargs.setdefault("label2id", {str(level): level for level in range(LEVELS)})
        super().__init__(**kwargs)
        # Only now, since transformers 4 resets these two.
        self.pad_token_id, self.sep_token_id = pad_token_id, sep_token_id
        # Always this code, even where the stored entries name the repository that it was loaded from.
        self.auto_map = {
            "AutoConfig": "configuration_siamesebert.SiameseBertConfig",
            "AutoModel": _MODEL,
            "AutoModelForSequenceClassification": _MODEL,
        }
        self.custom_pipelines = {
            "sentence-similarity": {
                "impl": "similarity_pipeline.SentenceSimilarityPipeline",
                "pt": ["AutoModel"],
            }
        }
        # Without it, the pipelines of transformers 4 load no tokenizer.
        self.tokenizer_class = TOKENIZER_CLASS
        # Otherwise CrossEncoder puts the score through a sigmoid.
        self.sentence_transformers = {"activation_fn": "torch.nn.Identity"}

    def forget_results(self) -> None:
        """Training changes the scores, so what was measured on them, or fitted to them, no longer holds."""
        self.threshold = self.calibration = None
        self.provenance.pop("results", None)

    def uses(self, part: str) -> bool:
        return part not in self.without
