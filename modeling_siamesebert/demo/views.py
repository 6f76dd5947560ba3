"""The demo's results as HTML, with every caption in Arabic and English."""

from html import escape

from modeling_siamesebert.inference.explanation import Explanation
from modeling_siamesebert.search import comparison_page
from modeling_siamesebert.search.comparison import Comparison
from modeling_siamesebert.search.marked_text import both, difference, direction, marked

MEANINGS = (
    ("لا صلة بينهما", "Unrelated"),
    ("الموضوع واحد والمعنى مختلف", "Same topic, different meaning"),
    ("يشتركان في بعض التفاصيل", "Some details in common"),
    ("متقاربان مع اختلاف مهم", "Close, with an important difference"),
    ("المعنى نفسه تقريبا", "Nearly the same meaning"),
    ("المعنى نفسه", "The same meaning"),
)
SIDES = (("النص الأول", "First text"), ("النص الثاني", "Second text"))
HEADING = (
    '<header class="sb"><h1>SiameseBERT</h1>'
    '<p lang="ar" dir="rtl">ما مدى تقارب نصين في المعنى؟</p>'
    '<p lang="en" dir="ltr">How close are two Arabic texts in meaning?</p></header>'
)
STYLE = (
    comparison_page.STYLE
    + """
.gradio-container { max-width: 1000px !important; width: 100%; margin: auto; }
#texts, #examples { direction: rtl; }
#examples .label { gap: .4rem; }
#texts textarea {
  font-size: 1.2rem; line-height: 1.8; unicode-bidi: plaintext; text-align: start !important;
}
.sb p { margin: .2rem 0; }
.sb h2 { font-size: 1rem !important; margin: 1rem 0 .5rem !important; }
.sb .value { font-size: 3.5rem; font-weight: 700; }
.sb .meaning, .sb .pair .text { font-size: 1.3rem; }
.sb .pair .text { text-align: center; }
.sb .note { opacity: .75; }
.sb[role=alert] { padding: 1rem; border: 1px solid var(--error-border-color); border-radius: 8px; }
.sb .level {
  display: grid; grid-template-columns: 1rem minmax(0, 1fr) 15% 2rem; gap: .4rem;
  align-items: center; max-width: 26rem; margin: auto; padding: .2rem 0; text-align: start;
  border-top: 1px solid var(--border-color-primary);
}
.sb .level p { margin: 0; text-align: right; }
.sb .level [lang=en] { font-size: .8rem; opacity: .75; }
.sb .bar { height: .7rem; border-radius: 4px; background: var(--border-color-primary); }
.sb .bar div { height: 100%; border-radius: 4px; background: #0d9488; }
"""
)


def refusal(arabic: str, english: str) -> str:
    return f'<div class="sb" role="alert">{_lines(arabic, escape(english))}</div>'


def note(arabic: str, english: str) -> str:
    return f'<div class="sb"><div class="note">{_lines(arabic, english)}</div></div>'


def score(value: float) -> str:
    # By the figure as shown, so that 2.50 never has the meaning of a 2.
    arabic, english = MEANINGS[int(round(value, 2) + 0.5)]
    return (
        f'<div class="sb" role="status"><p dir="ltr"><span class="value">{value:.2f}</span> / 5</p>'
        f'<p class="meaning" lang="ar" dir="rtl">{arabic}</p><p lang="en" dir="ltr">{english}</p></div>'
    )


def levels(probabilities: list[float], values: list[float]) -> str:
    """A bar for each level, named by the score that it stands for."""
    rows = (
        f'<div class="level"><span>{round(value, 1):g}</span>'
        f"<div>{_lines(*MEANINGS[int(value + 0.5)])}</div>"
        f'<div class="bar"><div style="width: {chance:.1%}"></div></div>'
        f'<span class="chance" dir="ltr">{chance:.0%}</span></div>'
        for value, chance in reversed(list(zip(values, probabilities, strict=True)))
    )
    return _section(both("توزيع الدرجة على المستويات", "The score, spread over the levels"), "".join(rows))


def reason(texts: tuple[str, str], why: Explanation) -> str:
    """The two texts with their words marked, and what that comes to."""
    pair = "".join(
        f'<p class="text" dir="{direction(text)}">{marked(text, marks)}</p>'
        for text, marks in zip(texts, (why.marks_a, why.marks_b), strict=True)
    )
    if why.differences:
        verdict = _lines("النصان يختلفان في ما يلي:", "The texts differ in this:")
        verdict += "".join(f'<p class="difference">{difference(found)}</p>' for found in why.differences)
    elif not why.matches:
        verdict = _lines(
            "لا كلمة في أحد النصين تقابل كلمة في الآخر.", "No word has a match in the other text."
        )
    elif why.unmatched_a or why.unmatched_b:
        verdict = _lines(
            "بعض الكلمات لا مقابل لها في النص الآخر.", "Some words have no match in the other text."
        )
    else:
        verdict = _lines(
            "لكل كلمة مقابل، ولم يعثر على اختلاف.", "Every word has a match, and no difference was found."
        )
    legend = "".join(
        f'<span class="{name}">{both(*caption)}</span>'
        for name, caption in (
            ("matched", ("لها مقابل", "matched")),
            ("unmatched", ("بلا مقابل", "no match")),
            ("differs", ("اختلاف", "a difference")),
        )
    )
    body = f'<div class="pair">{pair}</div><p class="legend">{legend}</p>{verdict}'
    return _section(both("السبب", "Why"), body)


def documents(comparison: Comparison) -> str:
    return comparison_page.view(comparison, *(both(*side) for side in SIDES))


def _section(title: str, body: str) -> str:
    return f'<div class="sb" dir="rtl"><h2>{title}</h2>{body}</div>'


def _lines(arabic: str, english: str) -> str:
    return f'<p lang="ar" dir="rtl">{arabic}</p><p lang="en" dir="ltr">{english}</p>'
