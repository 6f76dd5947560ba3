"""The tab-separated files that ship in the package."""

from importlib.resources import files


def bundled_rows(name: str) -> list[list[str]]:
    text = files("modeling_siamesebert.data").joinpath("bundled", name).read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines()]
