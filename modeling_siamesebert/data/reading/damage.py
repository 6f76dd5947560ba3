"""Arabic that was destroyed when its file was saved. Scored, any two such texts look alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from modeling_siamesebert.data.cells import Record
from modeling_siamesebert.errors import InputError

from .names import ARABIC

_CODECS = ("cp1252", "latin-1", "cp1256", "mac-roman")
_AS_QUESTION_MARKS = "its letters became question marks"


def _misread(data: Iterable[int], codec: str) -> str:
    return bytes(data).decode(codec, "ignore")


def _garbled_utf8() -> str:
    """Two letters in a row. In UTF-8, an Arabic letter is the byte D8 or D9 and then one from 80 to BF."""
    leads = sorted({lead for codec in _CODECS for lead in _misread(b"\xd8\xd9", codec)})
    # Without the Arabic comma, which follows ط and ظ in real text.
    once = [
        f"[{_misread([0xD8, 0xD9], codec)}][{_misread(range(0x80, 0xC0), codec).replace('،', '')}]"
        for codec in _CODECS
    ]
    twice = "|".join(sorted({_misread(lead.encode(), codec) for lead in leads for codec in _CODECS}))
    return "|".join([*(letter * 2 for letter in once), f"(?:{twice})[^\\0-~]{{2,3}}(?:{twice})"])


def _garbled_cp1256() -> str:
    """A long word, or two short ones, of nothing but the accented letters that Arabic ones turn into."""
    letters = "".join(map(chr, [*range(0x621, 0x63B), *range(0x641, 0x653)]))
    letter = f"[{_misread(letters.encode('cp1256'), 'cp1252')}]"
    return rf"{letter}(?<!\w.){letter}(?:{letter}{{2,}}+|{letter}? {letter}{{2,}}+)(?!\w)"


_SIGNS = {
    "UTF-8 was read as another encoding": re.compile(_garbled_utf8()),
    "Windows-1256 was read as a Western encoding": re.compile(_garbled_cp1256()),
    "its letters became \ufffd": re.compile("\ufffd\ufffd(?:\ufffd| \ufffd\ufffd)"),
}
# Real question marks close a phrase. These stand as words: side by side, or from the start of the text.
_MARKS_AS_WORDS = re.compile(
    r"(?<![\w?])\?{2,}+(?:[^\w?]|\d){0,20}\s[^\w\s?]?\?{2,}+(?!\w)|^[\W\d]{0,9}?(?<!\?)\?{2,}+ .*\s\?\?"
)
# Strays: a lone `???` may have been typed, and word lists from the web hold a few words such as ظپظٹ.
_ONE_WORD = re.compile(r"(?:[طظ][^\0-~]?+){2,12}[\d ]*")
_ONLY_MARKS = re.compile(r"[\W\d]+", re.ASCII)
_STRETCH = 3


def undamaged(name: str, records: Iterable[Record]) -> Iterator[Record]:
    """Pass the records on, and refuse the file at the first sign of destroyed Arabic in any column."""
    # Strays count only if they vary, and fill a stretch of rows or half a column.
    strays: dict[int, list[tuple[int, int, str]]] = defaultdict(list)

    def refuse_if_varied(found: list[tuple[int, int, str]]) -> None:
        if len({cell.strip() for _, _, cell in found}) > 1:
            raise _refusal(name, *found[0][1:])

    count = 0
    for count, (number, cells) in enumerate(records, 1):
        for column, cell in enumerate(cells):
            if not isinstance(cell, str):
                continue
            cause = _cause(cell)
            if cause and not _ONE_WORD.fullmatch(cell):
                raise _refusal(name, number, cell)
            if cause or ("??" in cell and _ONLY_MARKS.fullmatch(cell)):
                strays[column].append((count, number, cell))
                if len(last := strays[column][-_STRETCH:]) == _STRETCH and count - last[0][0] < _STRETCH:
                    refuse_if_varied(last)
        yield number, cells
    for found in strays.values():
        if 2 * len(found) >= count:
            refuse_if_varied(found)


def _cause(cell: str) -> str | None:
    # Where Arabic has survived, or no run is longer than two, the marks were typed or were emoji.
    if "???" in cell and not ARABIC.search(cell) and _MARKS_AS_WORDS.search(cell):
        return _AS_QUESTION_MARKS
    if cell.isascii():
        return None
    return next((cause for cause, sign in _SIGNS.items() if sign.search(cell)), None)


def _refusal(name: str, row: int, cell: str) -> InputError:
    cause = _cause(cell) or _AS_QUESTION_MARKS
    return InputError(
        f"{name}, row {row}: the Arabic was damaged when the file was saved ({cause}: {cell[:30]!r}); "
        "save it again from the original as .xlsx or CSV UTF-8, and check any --encoding"
    )
