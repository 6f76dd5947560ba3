"""The one fold of spelling habits, shared by everything that compares words."""

# No hamza, no dots on ة, dots on ى. İ is the only letter whose lower case is longer than itself.
_FOLDS = str.maketrans("أإآةىئؤİ", "اااهييوi")


def fold(text: str) -> str:
    """Lower case, without the usual Arabic slips. Each character keeps its place.

    >>> fold("نتائج أسئلة PDF")
    'نتايج اسيله pdf'
    """
    return text.replace("ئو", "ؤو").translate(_FOLDS).lower()  # شئون is شؤون.
