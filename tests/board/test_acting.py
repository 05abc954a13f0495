"""`board --edit` in a browser."""

import re

import pytest
from playwright.sync_api import expect

from boards import RUN, card, data_of, need, night, press
from sandbox import TOUCH, finish, until

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


def test_verdicts(repo, page, serve):
    night(repo)
    serve("--edit")
    panel = page.locator("#panel")

    press(need(page, "question"), "Answer")
    page.get_by_label("Your answer").fill("Use UTC")
    repo.ticket("app/new")
    expect(card(page, "app/new")).to_be_attached()
    expect(page.get_by_label("Your answer")).to_be_focused()
    press(need(page, "question"), "Answer")
    expect(need(page, "question")).to_have_count(0)
    command = need(page, "failed").locator(".command")
    assert command.inner_text() == command.text_content(), "a copy would lose its line ends"
    press(need(page, "failed"), "Reclaim")
    page.keyboard.type("Leave no marker")
    press(need(page, "failed"), "Reclaim")
    expect(card(page, "app/fails")).to_contain_text("Ready")
    press(need(page, "held"), "Accept")
    expect(card(page, "app/held")).to_contain_text("Complete")

    repo.tracker(*RUN, code=1)
    assert "Use UTC" in repo.git("show", "integration/app:answered.txt")
    assert repo.json("log", "fails")["attempts"][0]["reason"] == "Leave no marker"
    card(page, "app/asks").press("Enter")
    expect(panel.locator(".attempt h4")).to_contain_text(["2: landed", "1: answered"])

    card(page, "app/held").press("Enter")
    press(panel, "Revert")
    page.keyboard.type("Wrong way")
    press(panel, "Revert")
    expect(page.get_by_role("alert")).to_contain_text("--with-dependents")
    panel.get_by_label("Also undo").check()
    press(panel, "Revert")
    expect(card(page, "app/held")).to_contain_text("Ready")
    assert repo.statuses()["app/waits"] == "not-started"


def test_editing_tickets(repo, page, serve):
    repo.spec({"01": []})
    serve("--edit", at="view=columns")
    panel, alert = page.locator("#panel"), page.get_by_role("alert")

    press(page, "New")
    page.keyboard.type("Export: as CSV")
    panel.get_by_label("Blocked by").fill("01")
    press(panel, "Create")
    expect(panel.locator("h2")).to_have_text("Export: as CSV")
    press(panel, "Unblock from app/01")
    expect(panel.locator(".tags")).to_contain_text("Ready")
    card(page, "app/01").click()
    for blocker, outcome in {"app/01": "cycle|itself", "02": "app/01 is blocked"}.items():
        if not panel.locator("form").count():
            press(panel, "Block")
        panel.get_by_label("must finish first").fill(blocker)
        press(panel, "Block")
        expect(alert).to_contain_text(re.compile(outcome))
    expect(panel).to_contain_text("Waits on")

    press(panel, "Edit")
    panel.get_by_label("priority").fill("1")
    panel.get_by_label("Text").fill("Mine.\n")
    path = repo.ticket("app/01", body="Theirs.")
    theirs = repo.read(path)
    press(panel, "Save")
    expect(alert).to_contain_text("app/01 is not saved")
    expect(panel.get_by_label("Text")).to_have_value(re.compile(r"Mine.\s+=+\s+Theirs."))
    press(panel, "Save")
    expect(alert).to_contain_text("still has both versions")
    assert repo.read(path) == theirs
    panel.get_by_label("Text").fill("Mine.\n")
    press(panel, "Save")
    expect(panel.locator(".markdown")).to_have_text("Mine.")
    assert repo.json("show", "app/01")["priority"] == 1

    page.keyboard.press("Escape")
    card(page, "app/01").drag_to(page.get_by_role("group", name="Deferred"))
    expect(card(page, "app/01")).to_contain_text("Deferred")
    assert repo.statuses()["app/01"] == "deferred"


def test_an_edit_changes_no_other_byte(repo, page, serve):
    text = (
        "\ufeff---\r\ntitle: One\r\nnote: |\r\n  a\r\n  b\r\n---\r\nunix\nlone\rcr\r\nWORD\r\nend"
    )
    repo.write("tickets/app/01.md", text)
    plan = '{"userStories": [{"id": "US-1", "title": "Two", "priority": 2, "passes": false}]}'
    repo.write("prd.json", plan)
    repo.write("tracker.toml", '[tickets]\nroots = ["tickets", "prd.json"]\n')
    serve("--edit", at="ticket=app/01")
    panel = page.locator("#panel")

    press(panel, "Edit")
    expect(panel.get_by_label("note")).to_have_value(re.compile("a\nb"))
    panel.get_by_label("Text").fill(
        panel.get_by_label("Text").input_value().replace("WORD", "x\ny")
    )
    press(panel, "Save")
    expect(panel.locator("form")).to_have_count(0)
    page.locator(".card", has_text="Two").click()
    press(panel, "Edit")
    panel.get_by_label("priority").fill("1")
    press(panel, "Save")
    expect(panel.locator("form")).to_have_count(0)

    assert repo.read("tickets/app/01.md") == text.replace("WORD", "x\r\ny")
    assert repo.read("prd.json") == plan.replace("2", "1")


def test_a_live_run_is_acted_on_and_stopped(repo, page, serve, tmp_path):
    repo.spec({"01": [], "fails": [], "held": []})
    serve("--edit", at="view=timeline&ticket=app/held")
    worker = f"case $TRACKER_TICKET in */01) {until(tmp_path / 'never')};; */fails) exit 1;; esac"
    flags = ("--json", "--hold", "all", "--attempts", 1)
    run = repo.start("run", *flags, "--worker", f"{worker}; {TOUCH}")
    expect(need(page, "failed")).to_contain_text("tracker reclaim app/fails")
    expect(need(page, "held")).to_be_visible()

    page.get_by_label("Move to").select_option("complete")
    expect(page.get_by_role("alert")).to_contain_text("app/held is accepted.")
    assert repo.git("show", "integration/app:held.txt")
    expect(need(page, "held")).to_have_count(0)
    spans = data_of(page.request.get(page.url).text())["about"]["app"]["timeline"]["spans"]
    assert [it["task"] for it in spans if it["kind"] == "person" and not it["end"]] == ["app/fails"]
    press(page, "Stop now")

    assert finish(run).json["stopped"] == "requested"
    expect(need(page, "stopped")).to_contain_text("tracker run app")


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_a_held_ticket_is_read_and_accepted_by_touch(repo, page, serve):
    night(repo)
    serve("--edit")
    assert page.locator("#stage").bounding_box()["y"] < 200
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    need(page, "held").get_by_role("button", name="Review").tap()
    expect(page.locator(".file .concern")).to_contain_text("conflict-markers")
    page.locator("#review").get_by_role("button", name="Accept").tap()
    expect(page.get_by_role("alert")).to_contain_text("app/held is accepted.")
    page.locator("#review").get_by_role("button", name="Close").tap()
    page.get_by_role("button", name="Columns").tap()
    card(page, "app/waits").tap()
    page.get_by_label("Move to").select_option("skipped")
    expect(page.locator("#panel .tags")).to_contain_text("Skipped")
