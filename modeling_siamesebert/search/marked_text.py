"""Users' texts as HTML, with some of their words marked. Whatever a user typed is escaped here."""

from collections.abc import Iterable
from html import escape
from unicodedata import bidirectional

from modeling_siamesebert.inference.explanation import Difference, Mark

KINDS = {
    "negation": ("نفي", "negation"),
    "quantity": ("كمية مختلفة", "another quantity"),
    "opposite": ("معنى مضاد", "an opposite"),
    "name": ("اسم مختلف", "another name"),
    "order": ("ترتيب مختلف", "another order"),
}
# A difference is underlined too, for those who do not see its colour.
STYLE = """
.sb bdi[lang] { display: inline-block; text-decoration: inherit; }
.sb mark { color: inherit; background: none; border-radius: 3px; }
.sb .matched { background: #14b8a640; }
.sb .unmatched { background: #f59e0b40; text-decoration: underline dotted; text-underline-offset: .4em; }
.sb .differs {
  background: #ef444459; font-weight: 700; text-decoration: underline; text-underline-offset: .4em;
}
.sb .text { white-space: pre-wrap; overflow-wrap: anywhere; text-align: start; line-height: 2; }
"""


def direction(text: str) -> str:
    """The way that most of the text's letters run."""
    kinds = list(map(bidirectional, text[:20_000]))
    return "ltr" if kinds.count("L") > kinds.count("AL") + kinds.count("R") else "rtl"


def both(arabic: str, english: str) -> str:
    """A caption of ours, in both languages."""
    return f'<bdi lang="ar" dir="rtl">{arabic}</bdi> · <bdi lang="en" dir="ltr">{english}</bdi>'


def marked(text: str, marks: Iterable[Mark], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, with the `marks` that lie in it, which come in order."""
    parts = []
    for mark in marks:
        if (first := max(mark.start, start)) < (last := min(mark.end, end or len(text))):
            name = "differs" if mark.kind in KINDS else mark.kind
            parts += [escape(text[start:first]), f'<mark class="{name}">{escape(text[first:last])}</mark>']
            start = last
    return "".join(parts) + escape(text[start:end])


def difference(found: Difference) -> str:
    first, second = (
        f'<bdi dir="{direction(side)}">«{escape(side)}»</bdi>' if side else "—" for side in found[1:]
    )
    return (
        f"<b>{both(*KINDS[found.kind])}</b><br>"
        f"{both('في الأول', 'in the first')} {first}<br>{both('في الثاني', 'in the second')} {second}"
    )
