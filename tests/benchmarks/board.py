"""The board in headless Chromium, with 1,000 tickets and diffs of 10,000 lines and of 150 files."""

import shutil
import time
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.measure import Figure
from benchmarks.running import layered, project


def timed(work, act, shown):
    times = []
    for round_ in range(5):
        started = time.perf_counter()
        act(round_)
        shown(round_).wait_for()
        times.append(time.perf_counter() - started)
    return Figure(f"board, {work}, seconds", median(times), "")


def measure(folder):
    repo = project(folder, layered(1000, 10))
    repo.spec({"01": []}, "large")
    repo.tracker("run", "large", "--worker", "seq -f 'x = %g' 10000 > large.py")
    repo.spec({"01": []}, "wide")
    lines = "seq -f 'total = add(total, %g)  # Once more.' 60"
    repo.tracker("run", "wide", "--worker", f"for n in $(seq 150); do {lines} > m$n.py; done")
    board = repo.start("board")
    url = board.stdout.readline().strip()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def unfold(round_):
            page.goto(f"{url}&{round_}#review=large/01")
            page.locator(".folded button").click()

        try:
            yield timed("load", lambda _: page.goto(url), lambda _: page.locator(".card").first)
            yield timed(
                "from a save",
                lambda round_: repo.ticket("app/0000", title=f"Saved {round_}"),
                lambda round_: page.locator(f".card[title^='Saved {round_}']"),
            )
            yield timed("load and unfold", unfold, lambda _: page.locator(".row").first)
            for work, selector in (("open", ".row"), ("all of", ".file:nth-of-type(150) .row")):
                yield timed(
                    f"{work} a diff of 150 files",
                    lambda round_: page.goto(f"{url}&{round_}#review=wide/01"),
                    lambda _, selector=selector: page.locator(selector).first,
                )
        finally:
            board.terminate()
