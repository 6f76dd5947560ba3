"""SiameseBERT: how close two Arabic sentences are in meaning, from 0 to 5."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from modeling_siamesebert.errors import InputError
    from modeling_siamesebert.inference.alignment import Alignment
    from modeling_siamesebert.inference.assembly import from_backbone
    from modeling_siamesebert.inference.siamesebert import SiameseBert
    from modeling_siamesebert.model.configuration_siamesebert import SiameseBertConfig
    from modeling_siamesebert.model.modeling_siamesebert import SiameseBertForPairClassification
    from modeling_siamesebert.search.deduplication import deduplicate
    from modeling_siamesebert.search.index import SearchIndex

__all__ = [
    "Alignment",
    "InputError",
    "SearchIndex",
    "SiameseBert",
    "SiameseBertConfig",
    "SiameseBertForPairClassification",
    "deduplicate",
    "from_backbone",
]

# Imported on first use, so that `siamesebert --help` does not wait for torch.
_MODULES = {
    "Alignment": "inference.alignment",
    "InputError": "errors",
    "SearchIndex": "search.index",
    "SiameseBert": "inference.siamesebert",
    "SiameseBertConfig": "model.configuration_siamesebert",
    "SiameseBertForPairClassification": "model.modeling_siamesebert",
    "deduplicate": "search.deduplication",
    "from_backbone": "inference.assembly",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
