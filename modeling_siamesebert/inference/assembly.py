"""A new model around a pretrained backbone."""

import inspect
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_MAPPING,
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedModel,
    TokenizersBackend,
)

from modeling_siamesebert.console import quiet
from modeling_siamesebert.errors import InputError, first_line
from modeling_siamesebert.inference.texts import sample_tokens
from modeling_siamesebert.model.aligned_head import NOISE_DIRECTIONS, AlignedHead
from modeling_siamesebert.model.configuration_siamesebert import MAX_TOKENS, SiameseBertConfig
from modeling_siamesebert.model.layout import lay_out, padded
from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification
from modeling_siamesebert.text.normalization import Normalization
from modeling_siamesebert.text.tokenization import (
    SPECIAL_ROLES,
    BackboneTokenizer,
    pair_tokenizer,
)
from modeling_siamesebert.text.word_lists import shipped_lists

Loaded = tuple[SiameseBertForPairClassification, TokenizersBackend]

_LETTERS = "ابتثجحخدذرزسشصضطظعغفقكلمنهوي"


def from_backbone(
    backbone: str | Path,
    revision: str | None = None,
    *,
    normalize: Normalization = "full",
    **settings: Any,
) -> Loaded:
    """An untrained head on a BERT- or XLM-R-family backbone.

    Args:
        backbone: A Hub repository or a folder.
        revision: Its branch, tag or commit.
        normalize: How far the tokenizer normalises Arabic: `full`, `marks`, `marks+digits` or `none`.
        settings: These go to `SiameseBertConfig`.

    Example:
        >>> model, tokenizer = from_backbone("google-bert/bert-base-multilingual-cased", head="paper")
    """
    if (isinstance(backbone, Path) or backbone.startswith(("/", "."))) and not Path(backbone).is_dir():
        raise InputError(f"no such backbone folder: {backbone}")
    with loading_backbone(backbone):
        encoder = load_encoder(str(backbone), revision)
        original = BackboneTokenizer.of(AutoTokenizer.from_pretrained(str(backbone), revision=revision))
    # A folder's path says nothing to a reader of the card, and is the user's own business.
    if not Path(backbone).is_dir():
        settings.setdefault("provenance", {"backbone": str(backbone), "backbone_revision": revision})
    model, tokenizer = assemble(encoder, original, settings, normalize)
    if isinstance(model.head, AlignedHead):
        model.head.noise = noise_directions(model, tokenizer)
    return model, tokenizer


@torch.no_grad()
def noise_directions(model: SiameseBertForPairClassification, tokenizer: TokenizersBackend) -> torch.Tensor:
    """The main directions of the encoder's vectors for random Arabic letters: (D, H).

    It puts the dialect words that it does not know there too, where they all look alike.
    """
    draw = random.Random(0)
    texts = [
        " ".join("".join(draw.choices(_LETTERS, k=draw.randint(2, 6))) for _ in range(draw.randint(2, 10)))
        for _ in range(128)
    ]
    rows = [lay_out(tokens, model.config) for tokens in sample_tokens(tokenizer, model.config, texts)]
    ids = torch.from_numpy(padded(rows, model.config.pad_token_id)).to(model.device)
    vectors = torch.nn.functional.normalize(model.encode(ids)[ids != model.config.pad_token_id].float())
    directions = torch.linalg.svd(vectors, full_matrices=False).Vh[:NOISE_DIRECTIONS].contiguous()
    # A very narrow encoder cannot spare them all.
    directions[vectors.shape[1] // 8 :] = 0
    return directions


@contextmanager
def loading_backbone(backbone: str | Path) -> Iterator[None]:
    try:
        with quiet():
            yield
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"could not load the backbone {backbone}: {first_line(error)}") from error


def assemble(
    encoder: PreTrainedModel,
    original: BackboneTokenizer,
    settings: dict[str, Any],
    normalize: Normalization = "full",
) -> Loaded:
    """Put together all that follows from the backbone and from this package."""
    with quiet():
        tokenizer = pair_tokenizer(
            original,
            max_tokens=settings.get("max_tokens", MAX_TOKENS),
            normalize=normalize,
            spell_unknown=settings.get("head", "aligned") == "aligned",
        )
    # XLM-R keeps its first two positions for padding.
    positions = encoder.config.max_position_embeddings - 2 * hasattr(encoder.embeddings, "padding_idx")
    described = {f"{role}_id": getattr(tokenizer, f"{role}_id") for role in SPECIAL_ROLES}
    described |= {"known_tokens": original.size}
    try:
        config = SiameseBertConfig(encoder.config, **settings | described)
    except ValueError as error:
        raise InputError(str(error)) from error
    config.window = min(config.window, positions)
    model = SiameseBertForPairClassification(config, encoder)
    if isinstance(model.head, AlignedHead):
        model.set_lists(shipped_lists(tokenizer))
    return model.eval(), tokenizer


def keep_layers(encoder: Any, numbers: Sequence[int]) -> None:
    """Drop the other layers. They count from 0."""
    layers = encoder.encoder.layer
    if list(numbers) != sorted(set(numbers) & set(range(len(layers)))):
        raise InputError(f"keep_layers takes rising numbers from 0 to {len(layers) - 1}")
    encoder.encoder.layer = torch.nn.ModuleList(layers[number] for number in numbers)
    encoder.config.num_hidden_layers = len(numbers)


def load_encoder(backbone: str, revision: str | None, layers: Sequence[int] | None = None) -> PreTrainedModel:
    config = AutoConfig.from_pretrained(backbone, revision=revision, trust_remote_code=False)
    architecture: Any = MODEL_MAPPING[type(config)]
    if "add_pooling_layer" not in inspect.signature(architecture).parameters:
        raise InputError(f"{backbone} is a {config.model_type} model, not one of the BERT or XLM-R family")
    encoder, report = AutoModel.from_pretrained(
        backbone,
        config=config,
        revision=revision,
        add_pooling_layer=False,
        dtype=torch.float32,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise InputError(f"the backbone {backbone} has no weights for {min(report['missing_keys'])}")
    encoder.config.name_or_path = ""
    if layers:
        keep_layers(encoder, layers)
    return encoder
