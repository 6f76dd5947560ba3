"""The demo's results as HTML. Whatever a user typed is escaped here."""

from html import escape
from unicodedata import bidirectional

from modeling_siamesebert.inference.explanation import Alignment

MAX_WORDS = 60
MEANINGS = (
    ("لا صلة بينهما", "Unrelated"),
    ("الموضوع واحد والمعنى مختلف", "Same topic, different meaning"),
    ("يشتركان في بعض التفاصيل", "Some details in common"),
    ("متقاربان مع اختلاف مهم", "Close, with an important difference"),
    ("المعنى نفسه تقريبا", "Nearly the same meaning"),
    ("المعنى نفسه", "The same meaning"),
)
HEADING = (
    '<header class="sb"><h1>SiameseBERT</h1>'
    '<p lang="ar" dir="rtl">ما مدى تقارب نصين في المعنى؟</p>'
    "<p>How close are two Arabic texts in meaning?</p></header>"
)
STYLE = """
.gradio-container { max-width: 1000px !important; width: 100%; margin: auto; }
#texts, #summary, #examples { direction: rtl; }
#examples .label { gap: .4rem; }
#texts textarea { font-size: 1.2rem; line-height: 1.8; }
.sb { text-align: center; direction: ltr; }
.sb p { margin: .2rem 0; }
.sb h2 { font-size: 1rem !important; margin: 0 0 .5rem !important; }
.sb .value { font-size: 3.5rem; font-weight: 700; }
.sb .meaning { font-size: 1.4rem; }
.sb .note { opacity: .75; }
.sb[role=alert] { padding: 1rem; border: 1px solid var(--error-border-color); border-radius: 8px; }
.sb table, .sb tr, .sb th, .sb td { border: none !important; }
.sb table { margin: 0 auto !important; }
.sb th { font-weight: 400; white-space: nowrap; }
.sb th, .sb td { padding: 2px 8px !important; }
.sb th[scope=row] { text-align: start; }
.sb .bar {
  width: min(9rem, 12vw); height: .7rem; border-radius: 4px; background: var(--border-color-primary);
}
.sb .bar div { height: 100%; border-radius: 4px; background: #0d9488; }
.sb .scroll { overflow-x: auto; }
.sb .heat th { font-size: 1.1rem; max-width: 12rem; overflow: hidden; text-overflow: ellipsis; }
.sb .heat th[scope=col] { text-align: center; }
.sb .heat td {
  min-width: 3.5rem; height: 2.2rem; text-align: center; font-size: .8rem;
  border: 1px solid var(--border-color-primary) !important;
}
"""


def refusal(message: str) -> str:
    return f'<p class="sb" role="alert">{escape(message[0].upper() + message[1:])}.</p>'


def score(value: float, cut_to: int | None = None) -> str:
    # By the figure as shown, so that 2.50 never has the meaning of a 2.
    arabic, english = MEANINGS[int(round(value, 2) + 0.5)]
    note = f'<p class="note">This model read only the first {cut_to} tokens of a text.</p>' if cut_to else ""
    return (
        f'<div class="sb" role="status">{_title("الدرجة", "Score")}'
        f'<p><span class="value">{value:.2f}</span> / 5</p>'
        f'<p class="meaning" lang="ar" dir="rtl">{arabic}</p><p>{english}</p>{note}</div>'
    )


def levels(probabilities: list[float], values: list[float]) -> str:
    """A bar for each level, named by the score that it stands for."""
    rows = []
    for value, chance in reversed(list(zip(values, probabilities, strict=True))):
        arabic, english = MEANINGS[int(value + 0.5)]
        rows.append(
            f'<tr><td>{round(value, 1):g}</td><th scope="row" lang="ar" title="{english}">{arabic}</th>'
            f'<td><div class="bar"><div style="width: {chance:.1%}"></div></div></td>'
            f'<td class="chance" dir="ltr">{chance:.0%}</td></tr>'
        )
    title = _title("احتمال كل مستوى", "Level probabilities")
    return f'<div class="sb">{title}<table dir="rtl">{"".join(rows)}</table></div>'


def heat_map(alignment: Alignment) -> str:
    """A table rather than a picture, so that the browser joins and orders the Arabic."""
    words_a, words_b = alignment.words_a[:MAX_WORDS], alignment.words_b[:MAX_WORDS]
    rows = ["<th></th>" + "".join(_word(word, "col") for word in words_b)]
    matches = (alignment.weights * alignment.strengths[:, None])[:MAX_WORDS, :MAX_WORDS]
    for word, weights in zip(words_a, matches, strict=True):
        rows.append(_word(word, "row") + "".join(map(_cell, weights)))
    note = "Each row shows which word of the second text a word of the first is matched with, and how well."
    if max(alignment.weights.shape) > MAX_WORDS:
        note += f" Only the first {MAX_WORDS} words of each text are drawn."
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div class="sb">{_title("محاذاة الكلمات", "Word alignment")}'
        f'<div class="scroll" dir="{_direction(words_b)}"><table class="heat">{table}</table></div>'
        f'<p class="note">{note}</p></div>'
    )


def _title(arabic: str, english: str) -> str:
    return f'<h2><bdi lang="ar">{arabic}</bdi> · {english}</h2>'


def _word(word: str, scope: str) -> str:
    return f'<th scope="{scope}"><bdi>{escape(word)}</bdi></th>'


def _cell(weight: float) -> str:
    label = f"{weight:.2f}" if weight >= 0.05 else ""
    return f'<td style="background: rgba(20, 184, 166, {0.85 * weight:.2f})">{label}</td>'


def _direction(words: list[str]) -> str:
    """The columns run the way that most of the text's letters do."""
    kinds = [bidirectional(letter) for word in words for letter in word]
    return "ltr" if kinds.count("L") > kinds.count("AL") + kinds.count("R") else "rtl"
