"""A comparison of two documents as HTML."""

from bisect import bisect_left
from collections import defaultdict
from html import escape
from itertools import pairwise

from modeling_siamesebert.search import marked_text
from modeling_siamesebert.search.comparison import Comparison, SentenceMatch, one_line, percent
from modeling_siamesebert.search.marked_text import both, difference, direction, marked

_KINDS = {"copied": "منسوخة", "reworded": "معاد صوغها", "translated": "مترجمة"}
_MOST_NUMBERS = 5  # Beside a sentence that the other document repeats.
STYLE = (
    marked_text.STYLE
    + """
.sb { text-align: center; }
.sb .sides {
  display: grid; grid-template-columns: repeat(auto-fit, minmax(min(16rem, 100%), 1fr)); gap: 1rem;
}
.sb .sides > * { min-width: 0; overflow-wrap: anywhere; }
.sb .document { max-height: 70vh; overflow-y: auto; padding: .5rem 1rem; border: 1px solid #8886; }
.sb .copied { background: #3b82f640; }
.sb .reworded { background: #a855f733; }
.sb .translated { background: #14b8a640; }
.sb .document :target { outline: 2px solid #d97706; scroll-margin: 4rem; }
.sb .number { color: inherit; font-size: .85em; font-weight: 700; padding: .3em .6em; unicode-bidi: isolate; }
.sb .legend > span { display: inline-block; margin: .15rem; padding: 0 .5em; border-radius: 3px; }
.sb .finding { border-top: 1px solid #8886; padding: .5rem 0; }
"""
)
_PAGE = """<!DOCTYPE html>
<html lang="ar">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font-family: "Noto Sans", "Noto Sans Arabic", system-ui, sans-serif; }}
body {{ max-width: 80rem; margin: auto; padding: 0 1rem; }}
h1 {{ font-size: 1.5rem; }}
h2 {{ font-size: 1.1rem; }}
{style}
@media print {{ .sb .document {{ max-height: none; }} }}
</style>
</head>
<body class="sb">
<h1>{heading}</h1>
{view}
</body>
</html>
"""


def page(comparison: Comparison, names: tuple[str, str]) -> str:
    return _PAGE.format(
        title=escape(" · ".join(names)),
        style=STYLE,
        heading=both("مقارنة نصين", "Two documents compared"),
        view=view(comparison, *(f"<bdi>{escape(name)}</bdi>" for name in names)),
    )


def view(comparison: Comparison, *titles: str) -> str:
    """The documents side by side under these titles, which are HTML, and then each difference."""
    legend = [f'<span class="{kind}">{both(arabic, kind)}</span>' for kind, arabic in _KINDS.items()]
    legend += [
        f'<span class="differs">{both("اختلاف", "a difference")}</span>',
        f"<span>{both('بلا لون: لا مقابل لها', 'no colour: no match')}</span>",
    ]
    coverages = comparison.coverage_a, comparison.coverage_b
    columns = "".join(
        f"<section><h2>{title}</h2>"
        f'<p>{both("نسبة التطابق", "matched")}<br><b dir="ltr">{percent(share)}</b></p>'
        f"{_document(comparison, side)}</section>"
        for side, (title, share) in enumerate(zip(titles, coverages, strict=True))
    )
    findings = [_finding(n, match) for n, match in enumerate(comparison.matches, 1) if match.differences]
    findings += [_missing(side, comparison.quote(side, span)) for side, span in comparison.missing()]
    none = (
        f"<p>{both('لم يعثر على اختلاف في الجمل المتقابلة', 'None was found in the matched sentences')}</p>"
    )
    return (
        f'<div class="sb" dir="rtl"><p class="legend">{"".join(legend)}</p>'
        f"<p>{both('رقم الجملة ينقلك إلى مقابلتها', 'The number by a sentence leads to its match')}</p>"
        f'<div class="sides">{columns}</div>'
        f"<h2>{both('الاختلافات', 'Differences')}</h2>{''.join(findings) or none}</div>"
    )


def _document(comparison: Comparison, side: int) -> str:
    text, marks = ((comparison.text_a, comparison.marks_a), (comparison.text_b, comparison.marks_b))[side]
    opening: dict[int, list[int]] = defaultdict(list)
    closing: dict[int, list[int]] = defaultdict(list)
    for number, match in enumerate(comparison.matches, 1):
        start, end = (match.span_a, match.span_b)[side]
        opening[start].append(number)
        closing[end].append(number)

    parts, inside = [], set[int]()
    own, other = "ab"[side], "ba"[side]
    for start, end in pairwise(sorted({0, *opening, *closing, len(text)})):
        inside = inside.difference(closing[start]).union(opening[start])
        html = marked(text, marks[bisect_left(marks, (start,)) : bisect_left(marks, (end,))], start, end)
        if not inside:
            parts.append(html)
            continue
        links = "".join(
            f'<a class="number" href="#{other}{n}">{n}</a>' for n in opening[start][:_MOST_NUMBERS]
        )
        match = comparison.matches[min(inside) - 1]
        first, *more = [f' id="{own}{n}"' for n in opening[start]] or [""]
        parts += [f"<span{anchor}></span>" for anchor in more]
        parts.append(
            f'<span{first} class="{match.kind}" dir="{direction(text[start:end])}" '
            f'title="{match.score:.2f} / 5">{links}{html}</span>'
        )
    return f'<div class="document text" dir="{direction(text)}" tabindex="0">{"".join(parts)}</div>'


def _finding(number: int, match: SentenceMatch) -> str:
    reasons = "".join(f"<p>{difference(found)}</p>" for found in match.differences)
    sides = "".join(
        f'<div class="text" dir="{direction(text)}"><a class="number" href="#{side}{number}">{number}</a>'
        f"{escape(one_line(text))}</div>"
        for side, text in zip("ab", (match.a, match.b), strict=True)
    )
    return f'<div class="finding">{reasons}<div class="sides">{sides}</div></div>'


def _missing(side: int, text: str) -> str:
    caption = (
        ("في النص الأول فقط", "only in the first text"),
        ("في النص الثاني فقط", "only in the second text"),
    )
    quote = f'<div class="text" dir="{direction(text)}">{escape(text)}</div>'
    cells = [quote, "<div></div>"][:: -1 if side else 1]
    return (
        f'<div class="finding"><p>{both(*caption[side])}</p><div class="sides">{"".join(cells)}</div></div>'
    )
