"""What the demo shows for two texts."""

from typing import NamedTuple

from modeling_siamesebert.demo import views
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.search.sentences import sentence_spans

# The page scores one pair at a time, so nobody should keep it for long.
MAX_CHARACTERS = 50_000
_MOST_WORDS, _MOST_SENTENCES = 60, 2  # Past either, a text is shown as a document.


class Shown(NamedTuple):
    """The HTML of each part of the page."""

    score: str
    reason: str = ""
    levels: str = ""


def show(model: SiameseBert, texts: tuple[str, str]) -> Shown:
    lengths = []
    for text, (arabic, english) in zip(texts, views.SIDES, strict=True):
        if len(text) > MAX_CHARACTERS:
            limit = f"{MAX_CHARACTERS:,}"
            message = f"{arabic} أطول من {limit} حرف.", f"The {english.lower()} has over {limit} characters."
            return Shown(views.refusal(*message))
        lengths.append(len(model.tokenizer.tokenize(text, verbose=False)))
        if not lengths[-1]:
            return Shown(views.refusal(f"{arabic} فارغ.", f"The {english.lower()} is empty."))
    try:
        return _result(model, texts, max(lengths))
    except InputError as error:
        return Shown(views.refusal("تعذرت مقارنة هذين النصين.", f"These texts cannot be compared: {error}."))


def _result(model: SiameseBert, texts: tuple[str, str], tokens: int) -> Shown:
    """`tokens` is the length of the longer text."""
    config = model.config
    if tokens > config.max_tokens:
        message = "النصان أطول من أن يعطيا درجة واحدة.", "The texts are too long for one score."
        return Shown(views.note(*message), views.documents(model.compare(*texts)))

    sentences = [len(sentence_spans(text)) for text in texts]
    is_long = max(sentences) > _MOST_SENTENCES or max(len(text.split()) for text in texts) > _MOST_WORDS
    why = model.explain(*texts)
    score = views.score(why.score)
    if config.truncate and tokens > config.window - 2:
        score += views.note(
            f"هذه الدرجة لأول {config.window} وحدة من كل نص فقط.",
            f"This score is for only the first {config.window} tokens of each text.",
        )
    reason = (
        views.documents(model.compare(*texts)) if is_long and all(sentences) else views.reason(texts, why)
    )
    return Shown(score, reason, views.levels(model.predict_levels([texts])[0].tolist(), config.level_values))
