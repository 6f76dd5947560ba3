"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from conftest import ROOT, SAMPLE

from modeling_siamesebert import write_rows

HOW_TO = ROOT / "docs/how-to.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{name}-{number}")
    for name in ("README.md", "docs/python.md", "docs/how-to.md", "docs/training.md")
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example(code, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize("command", re.findall(r"^siamesebert (.*)", HOW_TO.read_text("utf-8"), re.MULTILINE))
def test_command(command, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_rows(Path("labelled.xlsx"), ["sentence1", "sentence2", "score"], SAMPLE[:30])
    for name in ("questions.xlsx", "train.csv", "test.csv"):
        write_rows(Path(name), ["question"], [row[:1] for row in SAMPLE[:10] * 2])
    result = cli(*command.split())
    assert result.status == 0, result.err
    assert "difference" in result.out if "--baseline" in command else len(list(tmp_path.iterdir())) > 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
