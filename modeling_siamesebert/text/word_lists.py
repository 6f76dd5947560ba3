"""The word lists, as the plain data that a model carries."""

import json
from pathlib import Path

from transformers import TokenizersBackend

from modeling_siamesebert.errors import InputError
from modeling_siamesebert.model.reading import Reader
from modeling_siamesebert.model.words import LISTS
from modeling_siamesebert.text.normalization import arabic_normalizer
from modeling_siamesebert.text.tokenization import pieces

_SHIPPED = Path(__file__).with_name("lists")


def shipped_lists(tokenizer: TokenizersBackend) -> bytes:
    """What a `TokenReader` takes: the lists of this package, and the tokenizer's pieces."""
    lists = {name: (_SHIPPED / f"{name}.tsv").read_text(encoding="utf-8") for name in LISTS}
    return json.dumps({"lists": lists, "pieces": pieces(tokenizer)}, ensure_ascii=False).encode()


def with_added_lines(data: bytes, folder: Path) -> bytes:
    """`data`, with those lines of the lists in `folder` that it lacks."""
    stored, paths = json.loads(data), sorted(folder.glob("*.tsv"))
    if not folder.is_dir():
        raise InputError(f"no such folder of word lists: {folder}")
    if not paths or any(path.stem not in LISTS for path in paths):
        raise InputError(f"{folder} must hold word lists named {'.tsv, '.join(LISTS)}.tsv, and no other")
    normalize = arabic_normalizer().normalize_str
    bases = {_base(line) for line in stored["lists"]["units"].splitlines() if line[:1] not in "#"}
    for path in paths:
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeError as error:
            raise InputError(f"{path} is not in UTF-8; save it as that") from error
        known = set(stored["lists"][path.stem].splitlines())
        for number, typed in enumerate(lines, 1):
            line = "\t".join(map(normalize, typed.replace("،", ",").split("\t"))).rstrip()
            if typed in known or line in known or typed.startswith("#"):
                continue
            try:
                Reader({path.stem: line})
            except (ValueError, ZeroDivisionError) as error:
                raise InputError(
                    f"{path}, line {number}: its cells are not those of this list; tabs part them"
                ) from error
            if path.stem == "units" and line and _base(line) not in {*bases, line.partition("\t")[0]}:
                raise InputError(
                    f"{path}, line {number}: give the size in one of {', '.join(sorted(bases - {''}))}"
                )
            stored["lists"][path.stem] += f"\n{line}"
    return json.dumps(stored, ensure_ascii=False).encode()


def _base(line: str) -> str:
    """The unit that a line of units.tsv gives its size in."""
    return line.split("\t")[1].partition(" ")[2]
