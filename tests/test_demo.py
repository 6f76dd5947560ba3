"""The demo in headless Chromium, and as a Space."""

import os
import subprocess
import sys

import pytest
from browser import CHROMIUM, demo_page
from huggingface_hub import SpaceCard
from playwright.sync_api import expect

from modeling_siamesebert.demo.app import EXAMPLES
from modeling_siamesebert.demo.views import MEANINGS

expect.set_options(timeout=30_000)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:gradio")

SPACE = """
import runpy, sys, gradio, gradio_client, modeling_siamesebert

def ask(demo):
    print(modeling_siamesebert.__file__, demo.local_url)
    client = gradio_client.Client(demo.local_url, verbose=False, analytics_enabled=False)
    print(client.predict(*sys.argv[1:], api_name="/compare")[0])

gradio.Blocks.block_thread = ask
runpy.run_path("app.py")
"""


@pytest.fixture(scope="module")
def page(tiny):
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH")
    with demo_page(tiny) as page:
        yield page


def compare(page, first, second):
    page.fill("#first textarea", first)
    page.fill("#second textarea", second)
    page.click("#compare")


def test_an_example_shows_score_levels_and_alignment(page, tiny):
    title, pair = next(iter(EXAMPLES.items()))
    alignment = tiny.align(*pair)
    page.get_by_role("button", name=title).click()
    expect(page.locator("#score .value")).to_have_text(f"{alignment.score:.2f}")
    expect(page.locator("#second textarea")).to_have_value(pair[1])
    expect(page.locator("#score .meaning")).to_have_text(MEANINGS[round(alignment.score)][0])
    expect(page.locator("#levels .chance")).to_have_text([f"{p:.0%}" for p in alignment.probabilities[::-1]])
    expect(page.locator("#alignment [scope=row]")).to_have_text(pair[0].split())
    expect(page.locator("#alignment [scope=col]")).to_have_text(pair[1].split())
    best = alignment.weights[0].argmax()
    expect(page.locator("#alignment td").nth(best)).to_have_text(f"{alignment.weights[0, best]:.2f}")


@pytest.mark.parametrize(("second", "direction"), [("ولد يقرأ قصة", -1), ("a boy reads", 1)])
def test_words_run_the_way_they_are_read(page, second, direction):
    compare(page, "رجل يقرأ", second)
    columns = page.locator("#alignment [scope=col]")
    expect(columns).to_have_text(second.split())
    places = [column.bounding_box()["x"] for column in columns.all()]
    assert places == sorted(places)[::direction]
    for box in ("#first textarea", "#second textarea"):
        expect(page.locator(box)).to_have_css("direction", "rtl")


def test_text_stays_text(page):
    words = ["<b>رجل</b>", "<img/src=x>", "&amp;", "${1+1}", "{{value}}", "**ولد**", "</table>"]
    compare(page, " ".join(words), " ".join(reversed(words)))
    expect(page.locator("#alignment [scope=row]")).to_have_text(words)
    expect(page.locator("#alignment [scope=col]")).to_have_text(words[::-1])
    assert page.locator("#alignment img, #alignment b").count() == 0


def test_long_and_faulty_texts_are_explained(page):
    compare(page, "رجل " * 70, "ولد")
    expect(page.locator("#alignment")).to_contain_text("Only the first 60 words")
    compare(page, "رجل", " ")
    expect(page.locator("#score [role=alert]")).to_have_text("The second text is empty.")
    expect(page.locator("#alignment td")).to_have_count(0)
    compare(page, "7 " * 4200, "رجل")
    expect(page.locator("#score [role=alert]")).to_contain_text("the limit is 4,096")


def test_the_page_stays_on_this_machine(page):
    compare(page, "رجل", "قصة")
    expect(page.locator("#alignment [scope=col]")).to_have_text(["قصة"])
    assert page.outside == []
    assert page.demo.server_name == "127.0.0.1"
    assert not page.demo.analytics_enabled


def test_a_space_runs_on_its_own_copies(cli, tiny, tiny_folder, pairs, tmp_path):
    assert cli("demo", "--space", tmp_path, "--model", tiny_folder).status == 0
    card = SpaceCard.load(tmp_path / "README.md")
    assert (card.data.sdk, card.data.app_file) == ("gradio", "app.py")
    assert "siamesebert" not in (tmp_path / "requirements.txt").read_text()
    assert str(tiny_folder.parent) not in (tmp_path / "app.py").read_text()
    result = subprocess.run(
        [sys.executable, "-c", SPACE, *pairs[0]],
        cwd=tmp_path,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert f"{tmp_path / 'modeling_siamesebert' / '__init__.py'} http://127.0.0.1:" in result.stdout, (
        result.stderr
    )
    assert f">{tiny.predict(pairs[:1])[0]:.2f}<" in result.stdout
    assert "new or empty folder" in cli("demo", "--space", tmp_path).err


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert ".[demo]" in cli("demo").err
