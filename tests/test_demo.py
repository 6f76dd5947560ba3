"""The demo in headless Chromium, and as a Space."""

import os
import queue
import socket
import subprocess
import sys
import threading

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
    print(client.predict(*sys.argv[1:], api_name="/compare")["shown"][0])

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


def shown_score(model, *pair):
    return f"{model.explain(*pair).score:.2f}"


def test_an_example_shows_its_score_and_why(page, tiny):
    title, pair = next(iter(EXAMPLES.items()))
    page.get_by_role("button", name=title).click()
    expect(page.locator("#score .value")).to_have_text(shown_score(tiny, *pair))
    expect(page.locator("#second textarea")).to_have_value(pair[1])
    expect(page.locator("#score .meaning")).to_have_text(MEANINGS[round(tiny.predict([pair])[0])][0])
    expect(page.locator("#levels .chance")).to_have_text(
        [f"{p:.0%}" for p in tiny.predict_levels([pair])[0, ::-1]]
    )
    expect(page.locator("#reason .pair .text")).to_have_text(list(pair))
    expect(page.locator("#reason mark.differs")).to_have_text(["آمن", "غير آمن"])
    expect(page.locator("#reason mark.matched")).to_have_text(["الدواء", "للأطفال"] * 2)
    expect(page.locator("#reason .difference")).to_contain_text("نفي · negation")


def test_each_text_runs_the_way_it_is_read(page):
    compare(page, "3 أطفال يلعبون.", "3 children are playing.")
    arabic, english = (page.locator("#reason .pair .text").nth(side) for side in (0, 1))
    expect(english).to_have_text("3 children are playing.")
    expect(arabic).to_have_css("direction", "rtl")
    expect(english).to_have_css("direction", "ltr")
    expect(page.locator("#second textarea")).to_have_css("unicode-bidi", "plaintext")


def test_text_stays_text(page):
    text = "<b>رجل</b> <img/src=x> &amp; ${1+1} {{value}} **ولد** </p>"
    for typed, place in ((text, ".pair .text"), ("\n\n".join([text] * 3), ".document")):
        compare(page, typed, typed)
        expect(page.locator(f"#reason {place}").first).to_contain_text(text)
        assert page.locator("#reason img, #reason .text b").count() == 0


def test_a_result_always_belongs_to_the_texts_above_it(page, tiny, monkeypatch):
    same, other, explain = ("رجل يقرأ", "رجل يقرأ"), ("رجل يقرأ", "سعر القمح"), tiny.explain
    expected, gates = shown_score(tiny, *other), {same: threading.Event(), other: threading.Event()}
    started = queue.Queue()

    def held(*pair):
        started.put(pair)
        gates[pair].wait(30)
        return explain(*pair)

    def wait_for(pair):
        for _ in range(600):
            # The browser's requests go out only while it is being driven.
            page.wait_for_timeout(50 * started.empty())
        assert started.get_nowait() == pair

    monkeypatch.setattr(tiny, "explain", held)
    compare(page, *same)
    wait_for(same)
    compare(page, *other)
    gates[same].set()
    wait_for(other)
    page.wait_for_timeout(500)
    assert page.locator("#score .value").count() == 0
    gates[other].set()
    expect(page.locator("#score .value")).to_have_text(expected)
    page.locator("#second textarea").press_sequentially(" اليوم")
    expect(page.locator("#score .value, #reason .text, #levels .level")).to_have_count(0)


def test_long_and_faulty_texts_are_explained_in_both_languages(page):
    compare(page, "رجل يقرأ قصة. " * 5, "ولد")
    expect(page.locator("#reason .document")).to_have_count(2)
    expect(page.locator("#score .value")).to_have_count(1)
    compare(page, "رجل", " ")
    expect(page.locator("#score [role=alert] p")).to_have_text(
        ["النص الثاني فارغ.", "The second text is empty."]
    )
    compare(page, "7 " * 4200, "رجل")
    expect(page.locator("#score")).to_contain_text("too long for one score")
    expect(page.locator("#reason .document")).to_have_count(2)
    compare(page, "7" * 50_001, "رجل")
    expect(page.locator("#score [role=alert]")).to_contain_text("over 50,000 characters")


def test_on_a_phone_the_score_is_in_view_and_nothing_is_cut(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 320, "height": 480})
    compare(page, "رجل يقرأ قصة " * 8, "ولد يقرأ كتابا " * 8)
    expect(page.locator("#score .value")).to_be_in_viewport(ratio=1)
    boxes = [part.bounding_box() for part in page.locator("#levels .level > *, #reason .text").all()]
    assert min(box["x"] for box in boxes) >= 0
    assert max(box["x"] + box["width"] for box in boxes) <= 320
    page.set_viewport_size(size)


def test_a_busy_port_is_one_line(cli, tiny_folder):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = cli("demo", "--port", busy.getsockname()[1], "--model", tiny_folder)
    assert (result.status, "another --port" in result.err) == (2, True)


def test_the_page_stays_on_this_machine(page):
    compare(page, "رجل", "قصة")
    expect(page.locator("#reason .pair .text")).to_have_text(["رجل", "قصة"])
    assert page.outside == []
    assert page.demo.server_name == "127.0.0.1"
    assert not page.demo.analytics_enabled


def test_a_space_runs_on_its_own_copies(cli, tiny, tiny_folder, pairs, tmp_path):
    assert cli("demo", "--space", tmp_path, "--model", tiny_folder).status == 0
    card = SpaceCard.load(tmp_path / "README.md")
    assert (card.data.sdk, card.data.app_file, card.data.python_version) == ("gradio", "app.py", "3.12")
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
