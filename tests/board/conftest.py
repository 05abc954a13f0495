"""The board in a real browser: the `chromium` that is on the PATH, without a window."""

import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

from sandbox import PATIENCE, finish

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the browser tests need `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, request):
    """A page that must raise no error, break no policy, and ask only the board for anything."""
    page, faults = browser.new_page(**getattr(request, "param", {})), []
    page.set_default_timeout(PATIENCE * 1000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    ours = ("http://127.0.0.1:", "file:")
    page.on("request", lambda asked: asked.url.startswith(ours) or faults.append(asked.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def listen(repo):
    """Starts the board, and gives its process with its `url`."""
    started = []

    def listen(*args):
        started.append(process := repo.start("board", *args))
        process.url = process.stdout.readline().strip()
        return process

    yield listen
    for process in started:
        process.send_signal(signal.SIGINT)
        finish(process)


@pytest.fixture
def serve(listen, page):
    """Opens the live board, and gives its process."""

    def serve(*args, at=""):
        process = listen(*args)
        page.goto(f"{process.url}#{at}")
        expect(page.locator("#connection")).to_have_text("Live")
        return process

    return serve
