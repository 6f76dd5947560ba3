"""Drives the demo in headless Chromium. `python tests/browser.py` retakes docs/demo.png."""

import shutil
import socket
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def demo_page(model):
    """Yield the demo's page. Its requests for any other address are stopped, and listed in `page.outside`."""
    from modeling_siamesebert.demo.app import serve

    demo = serve(model, port=free_port(), block=False)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
            page = browser.new_page(viewport={"width": 1100, "height": 700}, locale="en-US")
            page.demo, page.outside = demo, []

            def stop(route):
                page.outside.append(route.request.url)
                route.abort()

            page.route(lambda url: not url.startswith(demo.local_url), stop)
            page.goto(demo.local_url)
            page.wait_for_selector("#first textarea")
            yield page
            browser.close()
    finally:
        demo.close(verbose=False)


if __name__ == "__main__":
    from modeling_siamesebert import SiameseBert

    with demo_page(SiameseBert(dtype="float32")) as page:
        page.locator("#examples button").first.click()
        page.wait_for_selector("#levels .level")
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000)  # The results fade in.
        page.screenshot(path=Path(__file__).parent.parent / "docs" / "demo.png", full_page=True)
