"""SiameseBERT: how close two Arabic sentences are in meaning, from 0 to 5."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from modeling_siamesebert.collector import without_collector

if TYPE_CHECKING:
    from modeling_siamesebert.data.corpora.catalogue import load_corpus as load_corpus
    from modeling_siamesebert.data.options import ReadOptions as ReadOptions
    from modeling_siamesebert.data.reading import open_rows as open_rows
    from modeling_siamesebert.data.reading import read_corpus as read_corpus
    from modeling_siamesebert.data.writing import write_rows as write_rows
    from modeling_siamesebert.errors import InputError as InputError
    from modeling_siamesebert.evaluation.calibration import Calibration as Calibration
    from modeling_siamesebert.evaluation.calibration import calibrate as calibrate
    from modeling_siamesebert.inference.assembly import from_backbone as from_backbone
    from modeling_siamesebert.inference.explanation import Alignment as Alignment
    from modeling_siamesebert.inference.explanation import Difference as Difference
    from modeling_siamesebert.inference.explanation import Explanation as Explanation
    from modeling_siamesebert.inference.siamesebert import SiameseBert as SiameseBert
    from modeling_siamesebert.model.configuration_siamesebert import SiameseBertConfig as SiameseBertConfig
    from modeling_siamesebert.model.modeling_siamesebert import (
        SiameseBertForPairClassification as SiameseBertForPairClassification,
    )
    from modeling_siamesebert.publishing.embeddings import export_embeddings as export_embeddings
    from modeling_siamesebert.publishing.folder import export_model as export_model
    from modeling_siamesebert.publishing.push import Target as Target
    from modeling_siamesebert.publishing.push import push_model as push_model
    from modeling_siamesebert.search.comparison import Comparison as Comparison
    from modeling_siamesebert.search.comparison import SentenceMatch as SentenceMatch
    from modeling_siamesebert.search.deduplication import deduplicate as deduplicate
    from modeling_siamesebert.search.index import SearchIndex as SearchIndex

# Imported on first use, so that `siamesebert --help` does not wait for torch.
_MODULES = {
    "Alignment": "inference.explanation",
    "Calibration": "evaluation.calibration",
    "Comparison": "search.comparison",
    "Difference": "inference.explanation",
    "Explanation": "inference.explanation",
    "InputError": "errors",
    "ReadOptions": "data.options",
    "SearchIndex": "search.index",
    "SentenceMatch": "search.comparison",
    "SiameseBert": "inference.siamesebert",
    "SiameseBertConfig": "model.configuration_siamesebert",
    "SiameseBertForPairClassification": "model.modeling_siamesebert",
    "Target": "publishing.push",
    "calibrate": "evaluation.calibration",
    "deduplicate": "search.deduplication",
    "export_embeddings": "publishing.embeddings",
    "export_model": "publishing.folder",
    "from_backbone": "inference.assembly",
    "load_corpus": "data.corpora.catalogue",
    "open_rows": "data.reading",
    "push_model": "publishing.push",
    "read_corpus": "data.reading",
    "write_rows": "data.writing",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with without_collector():
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
