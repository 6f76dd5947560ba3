"""A text file as one document."""

from collections import deque
from pathlib import Path

from modeling_siamesebert.errors import InputError

from .damage import undamaged
from .textfiles import TextFile, detect_encoding

MAX_CHARACTERS = 2_000_000
_OTHER_KINDS = (".doc", ".docx", ".odt", ".pdf", ".rtf", ".xlsx")
_MOST_BYTES_A_CHARACTER = 4


def read_document(path: Path, encoding: str | None = None) -> str:
    """The file's text, with its line ends as they are."""
    if not path.is_file():
        raise InputError(f"{path}: no such file" if not path.exists() else f"{path} is not a file")
    if path.suffix.lower() in _OTHER_KINDS:
        raise InputError(f"{path} is not plain text; save it as a .txt file")
    check_length(path.stat().st_size // _MOST_BYTES_A_CHARACTER, path)
    try:
        text = "".join(TextFile(path, encoding or detect_encoding(path)).lines())
    except InputError as error:
        raise InputError(f"{error} (if the two files differ in that, give both: utf-8,iso-8859-6)") from error
    check_length(len(text), path)
    if "\0" in text:
        raise InputError(f"{path} is not plain text; save it as UTF-8 or pass its --encoding")
    deque(undamaged(str(path), ((n, [line]) for n, line in enumerate(text.splitlines(), 1))), maxlen=0)
    if not any(map(str.isalnum, text)):
        raise InputError(f"{path} has no words")
    return text


def check_length(characters: int, name: str | Path) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(f"{name} has over {MAX_CHARACTERS:,} characters; compare it in parts")
