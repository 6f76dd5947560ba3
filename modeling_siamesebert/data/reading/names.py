"""The usual names of columns, in English and Arabic."""

import re
import unicodedata
from collections.abc import Sequence

from modeling_siamesebert.model.orthography import fold

ARABIC = re.compile("[\u0621-\u064a]")
_OTHER_KEYBOARDS = str.maketrans("کی٠١٢٣٤٥٦٧٨٩۱۲", "كي012345678912", "ـ")


def name_key(name: str) -> str:
    """A name without its case, spacing, punctuation, diacritics, hamzas and Arabic articles."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = re.findall(r"[^\W_]+", fold(letters).translate(_OTHER_KEYBOARDS))
    return "".join(word.removeprefix("ال") for word in words)


def _keys(names: str) -> list[str]:
    return [name_key(name) for name in names.split(",")]


_STEMS = _keys("sentence, sent, text, question, phrase, s, q, جملة, نص, سؤال, عبارة")
_ORDINALS = [_keys(pair) for pair in ("1, 2", "a, b", "first, second", "أولى, ثانية", "أول, ثاني", "أ, ب")]
# Without `sa`, `qb` and the like, which are as likely to be codes.
_HALVES = {
    stem + end for stem in _STEMS for ends in _ORDINALS for end in ends if len(stem) > 1 or end in "12"
}
_PAIRS = {
    *((stem + first, stem + second) for stem in _STEMS for first, second in _ORDINALS),
    *((first + stem, second + stem) for stem in _STEMS for first, second in _ORDINALS),
    *((first, second) for first, second in _ORDINALS[1:]),
    *(
        tuple(_keys(pair))
        for pair in (
            "premise, hypothesis",
            "source, target",
            "query, document",
            "query, passage",
            "text, text pair",
            "reference, answer",
            "reference, candidate",
            "reference answer, student answer",
            "الإجابة النموذجية, إجابة الطالب",
        )
    ),
}
_TEXTS = _keys(
    "text, texts, sentence, sentences, question, questions, query, document, passage, content, "
    "نص, نصوص, جملة, جمل, سؤال, أسئلة, عبارة, محتوى"
)
_PROSE = _keys(
    "title, headline, subject, answer, reply, body, description, summary, comment, "
    "عنوان, موضوع, جواب, إجابة, رد, وصف, ملخص, تعليق"
)
# `similarity` is also the column that scoring adds, so it is the label only where nothing else is.
_SCORES = [
    _keys(
        "score, scores, label, labels, gold, gold score, gold label, similarity score, relatedness, "
        "relatedness score, rating, grade, is duplicate, duplicate, "
        "درجة, درجة التشابه, تقييم, علامة, تصنيف, مكرر"
    ),
    _keys("similarity, sim, تشابه"),
]


def is_text_name(name: str) -> bool:
    return name_key(name) in _TEXTS


def is_prose_name(name: str) -> bool:
    """Whether a name says that its column holds running text, be it the text to compare or not."""
    return name_key(name) in {*_TEXTS, *_PROSE, *_HALVES}


def is_half_of_pair(name: str) -> bool:
    """Whether a name such as `sentence2` says that another text column belongs beside it."""
    return name_key(name) in _HALVES


def is_id_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w*id\d?|idx|index\w*|row|no|number|unnamed\d*|رقم|م|معرف|", name_key(name)))


def named_texts(header: Sequence[str], texts: int) -> list[tuple[int, ...]]:
    """Each set of `texts` columns that the names point to."""
    keys = list(enumerate(map(name_key, header)))
    if texts == 1:
        return [(index,) for index, key in keys if key in _TEXTS]
    return [(first, second) for first, a in keys for second, b in keys if (a, b) in _PAIRS]


def named_scores(header: Sequence[str]) -> list[int]:
    found = ([index for index, name in enumerate(header) if name_key(name) in keys] for keys in _SCORES)
    return next(filter(None, found), [])
