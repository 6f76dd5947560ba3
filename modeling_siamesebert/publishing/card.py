"""A model's card, from the template in model_cards/ and the facts in its config."""

from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from modeling_siamesebert.bundle import shipped_folder
from modeling_siamesebert.data.corpora.catalogue import CATALOGUE
from modeling_siamesebert.data.corpora.groups import GROUPS
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.publishing.licences import licence_for
from modeling_siamesebert.publishing.results import caveats, model_index, results_table

# A title, a source sentence, and what to compare it with.
_WIDGET = (
    (
        "إعادة صياغة",
        "وصل القطار إلى المحطة متأخرا",
        ["تأخر وصول القطار إلى المحطة", "غادرت الحافلة المدينة صباحا", "يحب الأطفال أكل الحلوى"],
    ),
    (
        "أسئلة متشابهة",
        "كيف أغير كلمة المرور؟",
        ["ما طريقة تغيير كلمة السر؟", "كيف أحذف حسابي؟", "متى يفتح المتجر أبوابه؟"],
    ),
    (
        "النفي والأعداد",
        "اشترى سامي ثلاثة كتب",
        ["قام سامي بشراء ٣ كتب", "اشترى سامي سبعة كتب", "لم يشتر سامي ثلاثة كتب"],
    ),
)
_UNNAMED_DATA = ("The publisher's own data", "not stated")


def model_card(model: SiameseBert, repo_id: str | None = None) -> ModelCard:
    """The card states only what training recorded in the config, and scores that the model computes now.

    Example:
        >>> model_card(SiameseBert()).data.license
        'apache-2.0'
    """
    runs, results = (model.config.provenance.get(key, []) for key in ("training", "results"))
    trained_on, widget = _trained_on(model), _widget(model)
    metadata = {
        "library_name": "transformers",
        "tags": ["siamesebert", "arabic", "semantic-textual-similarity", "text-classification"],
        "eval_results": model_index(results) or None,
        "widget": widget,
    }
    return _card(
        model,
        repo_id,
        "SiameseBERT",
        "template.md",
        metadata,
        revision=model.config.provenance.get("backbone_revision"),
        example=widget[0],
        runs=runs,
        trained_on=trained_on,
        credits=_credits([*trained_on, *(result["dataset"] for result in results)]),
        test_table=results_table([result for result in results if result["split"] == "test"]),
        dev_table=results_table([result for result in results if result["split"] != "test"]),
        caveats=caveats(results, set(trained_on)),
    )


def embeddings_card(model: SiameseBert, repo_id: str | None = None) -> ModelCard:
    """For the model's encoder alone, as a sentence-transformers model."""
    metadata = {"library_name": "sentence-transformers", "tags": ["arabic", "feature-extraction"]}
    return _card(
        model,
        repo_id,
        "SiameseBERT embeddings",
        "embeddings-template.md",
        metadata,
        has_noise=model.scorer.reads and model.config.uses("noise"),
        credits=_credits(_trained_on(model)),
    )


def _card(
    model: SiameseBert, repo_id: str | None, kind: str, template: str, metadata: dict[str, Any], **values: Any
) -> ModelCard:
    backbone = model.config.provenance.get("backbone")
    licence = licence_for(backbone, _trained_on(model))
    title = f"{kind} on {backbone.rpartition('/')[2]}" if backbone else kind
    data = ModelCardData(
        language=["ar"],
        license=licence.tag,
        license_name=licence.name,
        license_link=licence.link,
        base_model=backbone,
        pipeline_tag="sentence-similarity",
        model_name=repo_id or title,
        **metadata,
    )
    text = (shipped_folder("model_cards") / template).read_text(encoding="utf-8")
    return ModelCard.from_template(
        data, template_str=text, title=title, repo_id=repo_id, config=model.config, licence=licence, **values
    )


def _trained_on(model: SiameseBert) -> list[str]:
    runs = model.config.provenance.get("training", [])
    return list(
        dict.fromkeys(source["dataset"] for run in runs for source in run["data"] + run.get("unscored", []))
    )


def _widget(model: SiameseBert) -> list[dict[str, Any]]:
    """The Hub draws similarities from 0 to 1."""
    examples = []
    for title, source, sentences in _WIDGET:
        scores = model.predict([(source, other) for other in sentences], show_progress_bar=False).tolist()
        output = [
            {"label": other, "score": round(score / 5, 3)}
            for other, score in zip(sentences, scores, strict=True)
        ]
        examples.append(
            {"example_title": title, "source_sentence": source, "sentences": sentences, "output": output}
        )
    return examples


def _credits(names: list[str]) -> dict[tuple[str, str], list[str]]:
    """Data sets, grouped by their credit and terms."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name in dict.fromkeys(names):
        named = CATALOGUE.get(name) or GROUPS.get(name)
        groups.setdefault((named.credit, named.terms) if named else _UNNAMED_DATA, []).append(name)
    return groups
