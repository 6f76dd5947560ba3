"""The licence of a model's weights: its backbone's, narrowed by its training data."""

from collections.abc import Iterable
from dataclasses import dataclass

from modeling_siamesebert.data.corpora.catalogue import CATALOGUE


@dataclass(frozen=True)
class Licence:
    """`tag`, `name` and `link` are the Hub's `license`, `license_name` and `license_link`."""

    tag: str
    statement: str
    name: str | None = None
    link: str | None = None


_APACHE = Licence("apache-2.0", "The backbone is under Apache-2.0.")
_MIT = Licence("mit", "The backbone is under the MIT licence.")
_ARABERT = Licence(
    "other",
    "The backbone is under the American University of Beirut's own share-alike licence, which these "
    "weights inherit.",
    "arabert",
    "https://github.com/aub-mind/arabert/blob/master/arabert/LICENSE",
)
_UNKNOWN = Licence(
    "unknown", "The backbone's licence is not known here. It binds these weights: look it up before use."
)
_NON_COMMERCIAL_TERMS = "https://creativecommons.org/licenses/by-nc-sa/4.0/"
_BACKBONES = {
    "sentence-transformers/paraphrase-multilingual-minilm-l12-v2": _APACHE,
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": _APACHE,
    "google-bert/bert-base-multilingual-cased": _APACHE,
    "camel-lab/bert-base-arabic-camelbert-ca": _APACHE,
    "facebookai/xlm-roberta-base": _MIT,
    "asafaya/bert-base-arabic": _MIT,
    "aubmindlab/bert-base-arabertv02": _ARABERT,
    "aubmindlab/bert-base-arabertv2": _ARABERT,
}


def licence_for(backbone: str | None, training_data: Iterable[str]) -> Licence:
    licence = _BACKBONES.get((backbone or "").lower(), _UNKNOWN)
    terms = {name: CATALOGUE[name].terms for name in training_data if name in CATALOGUE}
    restricted = {name: text for name, text in terms.items() if "-NC" in text}
    if not restricted:
        return licence
    sources = " and ".join(f"`{name}` ({text})" for name, text in restricted.items())
    statement = f"**Not for commercial use:** the model was trained on {sources}. {licence.statement}"
    if licence in (_APACHE, _MIT) and set(restricted.values()) == {"CC BY-NC-SA 4.0"}:
        return Licence("cc-by-nc-sa-4.0", statement)
    return Licence("other", statement, "non-commercial", licence.link or _NON_COMMERCIAL_TERMS)
