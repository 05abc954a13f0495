"""The board in a browser: the graph, the columns, the search and the address."""

import random
import re
import shutil
import signal
from itertools import combinations

import pytest
from playwright.sync_api import expect

from boards import card, open_as_file, press

DIAMOND = {"01": [], "02": ["01"], "03": ["01"], "04": ["02", "03"], "05": []}
HOSTILE = "</script><img src=x onerror=window.hit=1><script>window.hit=1</script> $data $script"
BOXES = """() => Object.fromEntries([...document.querySelectorAll("#nodes .card")].map(
    (card) => [card.dataset.ticket, [card.offsetLeft, card.offsetTop]]))"""


def assert_laid_out(page, edges):
    boxes = page.evaluate(BOXES)
    size = page.locator("#nodes .card").first.evaluate("c => [c.offsetWidth, c.offsetHeight]")
    assert all(boxes[blocker][0] + size[0] < boxes[ticket][0] for blocker, ticket in edges)
    for (x1, y1), (x2, y2) in combinations(boxes.values(), 2):
        assert abs(x1 - x2) >= size[0] or abs(y1 - y2) >= size[1]


def test_the_graph_draws_and_follows_a_saved_file(repo, page, serve):
    repo.spec(DIAMOND)
    process = serve()
    assert_laid_out(page, [(f"app/{b}", f"app/{key}") for key in DIAMOND for b in DIAMOND[key]])
    expect(page.locator("#edges path")).to_have_count(4)
    expect(page.locator("#edges .critical")).to_have_count(2)
    expect(page.locator("#nodes [data-state=ready] .name")).to_have_text(["01", "05"])

    page.evaluate("window.kept = true")
    before = page.evaluate(BOXES)
    card(page, "app/01").click()
    repo.ticket("app/01", status="complete", body="Now **bold**.")
    expect(card(page, "app/01")).to_contain_text("Complete")
    expect(card(page, "app/02")).to_contain_text("Ready")
    expect(page.locator("#panel strong")).to_have_text("bold")
    assert page.evaluate("window.kept") and page.evaluate(BOXES) == before

    repo.ticket("app/02", "04")
    expect(page.locator("#edges .cycle")).to_have_count(1)
    expect(page.locator("#problems")).to_contain_text("cycle")
    expect(page.locator("#legend")).to_contain_text("cycle")
    card(page, "app/02").press("Enter")
    expect(page.locator("#panel")).to_contain_text("In a cycle")
    shutil.rmtree(repo.path / "tickets")
    expect(page.locator("#empty")).to_have_text("No tickets yet.")
    process.send_signal(signal.SIGINT)
    expect(page.locator("#connection")).to_have_text(re.compile(r"Disconnected \ds ago"))


@pytest.mark.parametrize("live", [True, False])
def test_hostile_text_stays_text(repo, page, serve, live):
    links = "[a](javascript:window.hit=1) [b](data:text/html,x) [c](vbscript:x) [d](//x.invalid)"
    body = f"{HOSTILE}\n\n{links} ![e](https://x.invalid/e.png) [next](02.md)"
    quoted = f'"{HOSTILE}"'
    repo.ticket("<i>/01", title=quoted, labels=f"[{quoted}]", body=body)
    repo.ticket("<i>/02", '"<img src=x>"')
    repo.commit()
    repo.tracker("dispatch", "01")
    repo.tracker("finish", "01", "--attempt", "1", "--result", "blocked", "--note", HOSTILE)
    serve() if live else open_as_file(repo, page)
    for view in "321":
        page.keyboard.press(view)
        card(page, "<i>/01").click()
    for part in ("h2", ".tags", ".markdown", ".attempt"):
        expect(page.locator(f"#panel {part}")).to_contain_text(HOSTILE)
    expect(page.locator("#needs")).to_contain_text(HOSTILE)
    expect(page.locator("#problems")).to_contain_text("<img src=x>")
    targets = page.locator(".markdown [href]").evaluate_all("all => all.map((a) => a.href)")
    assert targets[0] == "https://x.invalid/e.png" and len(targets) == 2
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    page.get_by_role("link", name="next").click()
    expect(page.locator("#panel h2")).to_have_text("Ticket 02")
    assert page.evaluate("window.hit") is None


def test_the_keyboard_reaches_everything_in_light_and_dark(repo, page):
    repo.spec(DIAMOND)
    repo.ticket("other/01", title="导出报表", labels="[docs]", body="Mind the **leap** year.")
    open_as_file(repo, page)
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel .relative")).to_contain_text(["Ticket 02", "Ticket 03"])
    link = page.get_by_role("link", name="Open")
    expect(link).to_have_attribute("href", f"vscode://file{repo.path}/tickets/app/04.md")
    page.keyboard.press("Escape")
    expect(card(page, "app/04")).to_be_focused()

    page.keyboard.press("2")
    cards = page.locator("#columns .card")
    expect(page.get_by_role("group", name="Ready").locator(".card")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("LEAP 报表")
    expect(cards).to_contain_text(["other/01"])
    expect(cards).to_have_count(1)
    page.fill("#search", "")
    page.select_option("#spec", "app")
    page.locator("#filters").get_by_role("button", name="Ready").press("Enter")
    expect(cards.locator(".name")).to_have_text(["01", "05"])

    def ground():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = ground()
    page.emulate_media(color_scheme="dark")
    assert ground() != light
    page.press("#theme", "Enter")
    assert ground() == light


def test_the_address_is_the_view_and_back_returns_to_the_last(repo, page):
    repo.spec(DIAMOND)
    repo.ticket("app/01", labels="[core]", priority=3, owner="Zoë")
    repo.ticket(
        "app/05", labels="[core]", priority=0, body="See 03 and [it](https://x.invalid/leap)"
    )
    repo.ticket("other/task-003", labels="[docs]")
    open_as_file(repo, page)
    cards = page.locator("#columns .card .name span")

    press(page, "Columns")
    page.select_option("#spec", "app")
    expect(page.locator("#label option")).to_have_text(["Any label", "core"])
    page.select_option("#label", "core")
    page.locator("#filters").get_by_role("button", name="Ready").click()
    expect(cards).to_have_text([id_.removeprefix("app/") for id_ in repo.ready("app")])
    page.locator("#search").press_sequentially("zoë")
    page.reload()
    expect(cards).to_have_text(["01"])
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    expect(cards).to_have_count(2)

    page.evaluate("location.hash = 'view=columns&search=invalid/leap'")
    expect(cards).to_have_text(["app/05"])
    for search, id_ in {"other/3": "other/task-003", "03": "app/03"}.items():
        page.fill("#search", search)
        page.press("#search", "Enter")
        expect(page.locator("#panel .id")).to_contain_text(id_)


def test_problems_broken_files_and_other_specs_lead_somewhere(repo, page, serve):
    for status in ("in-progress", "blocked", "failed", "complete", "deferred", "skipped"):
        repo.ticket(f"app/{status}", status=status)
    repo.ticket("app/01", "core/01")
    repo.ticket("app/02", "99")
    repo.ticket("app/03", status="ready-for-human")
    repo.write("tickets/app/04.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n")
    repo.ticket("core/01")
    repo.ticket("core/02", "98")
    serve("app")

    card(page, "core/01").press("Enter")
    expect(page.locator("#panel .relative")).to_contain_text(["app/01"])
    repo.ticket("core/01", status="complete")
    expect(card(page, "app/01")).to_contain_text("Ready")
    page.locator("#problems summary").click()
    expect(page.locator("#problems li[data-severity=error]")).to_have_count(2)
    page.locator("#problems").get_by_role("button", name="02.md").click()
    expect(page.locator("#panel h2")).to_have_text("Ticket 02")

    page.keyboard.press("Escape")
    page.keyboard.press("2")
    expect(card(page, "app/03")).to_contain_text("For a person")
    expect(card(page, "app/04.md")).to_contain_text("Unreadable")
    expect(page.locator(".column")).to_have_count(9)
    expect(page.locator(".column").last).to_be_in_viewport(ratio=1)


def test_the_graph_follows_the_work_and_keeps_the_readers_place(repo, page, serve):
    for spec in range(10):
        for key in range(1, 7):
            repo.ticket(f"s{spec}/0{key}", *[f"0{key - 1}"] * (key > 1))
    repo.commit()
    serve()

    repo.tracker("dispatch", "s8/01")
    expect(card(page, "s8/01")).to_be_in_viewport(ratio=1)
    press(page, "Zoom in")
    before = card(page, "s8/01").bounding_box()
    repo.ticket("a/01")
    expect(card(page, "a/01")).to_be_attached()
    assert card(page, "s8/01").bounding_box() == pytest.approx(before, abs=1)
    press(page, "Fit")
    expect(page.locator("#scene.far")).to_have_count(0)
    press(page, "Fit")
    expect(card(page, "a/01")).to_be_in_viewport()


def test_a_thousand_tickets_are_laid_out_and_can_be_found(repo, page):
    dice, edges = random.Random(7), []
    for number in range(1, 1001):
        earlier = range(max(1, number - 40), number)
        blockers = [f"{b:04}" for b in dice.sample(earlier, min(len(earlier), dice.randrange(3)))]
        repo.ticket(f"app/{number:04}", *blockers)
        edges += [(f"app/{blocker}", f"app/{number:04}") for blocker in blockers]
    open_as_file(repo, page)
    expect(page.locator("#nodes .card")).to_have_count(1000)
    assert_laid_out(page, edges)
    page.fill("#search", "0777")
    page.press("#search", "Enter")
    expect(card(page, "app/0777")).to_be_in_viewport()
