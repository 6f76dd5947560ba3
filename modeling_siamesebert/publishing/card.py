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
    config = model.config
    backbone = config.provenance.get("backbone")
    runs, results = config.provenance.get("training", []), config.provenance.get("results", [])
    sources = [source for run in runs for source in (*run["data"], *run.get("unscored", ()))]
    trained_on = list(dict.fromkeys(source["dataset"] for source in sources))
    licence = licence_for(backbone, trained_on)
    title = f"SiameseBERT on {backbone.rpartition('/')[2]}" if backbone else "SiameseBERT"
    widget = _widget(model)
    data = ModelCardData(
        language=["ar"],
        license=licence.tag,
        license_name=licence.name,
        license_link=licence.link,
        base_model=backbone,
        library_name="transformers",
        pipeline_tag="sentence-similarity",
        tags=["siamesebert", "arabic", "semantic-textual-similarity", "text-classification"],
        model_name=repo_id or title,
        eval_results=model_index(results) or None,
        widget=widget,
    )
    return ModelCard.from_template(
        data,
        template_str=(shipped_folder("model_cards") / "template.md").read_text(encoding="utf-8"),
        title=title,
        repo_id=repo_id,
        config=config,
        revision=config.provenance.get("backbone_revision"),
        licence=licence,
        example=widget[0],
        runs=runs,
        trained_on=trained_on,
        credits=_credits([*trained_on, *(result["dataset"] for result in results)]),
        test_table=results_table([result for result in results if result["split"] == "test"]),
        dev_table=results_table([result for result in results if result["split"] != "test"]),
        caveats=caveats(results, set(trained_on)),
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
