"""The files that ship in the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled_rows(name: str) -> list[list[str]]:
    text = (_PACKAGE / "data/corpora/bundled" / name).read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines()]


def shipped_folder(name: str) -> Path:
    """`configuration` or `model_cards`: inside an installed package, but beside it in a clone."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name
