"""The board says where things stand, keeps what was typed, and claims no false success."""

import re
import signal
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from boards import RUN, card, data_of, need, night, press
from sandbox import TOUCH, finish, until, wait_for
from tracker.commands.move_to import move_to
from tracker.errors import Refused
from tracker.project import Project


def stands(page, stage, command=""):
    expect(page.locator(f"#standing [data-stage='{stage}']")).to_contain_text(command or "app")


def test_a_night_goes_to_the_base_by_buttons_and_the_next_step_is_always_named(repo, page, serve):
    repo.spec({"01": [], "02": []})
    repo.tracker("run", "--worker", TOUCH, "--hold", "all", code=1)
    serve("--edit")
    stands(page, "needs-you", "tracker accept --all app")

    press(page, "Accept all 2")
    stands(page, "ready-to-merge", "tracker merge app")
    press(page, "Merge")

    stands(page, "merged")
    expect(page.get_by_role("alert")).to_contain_text("app is merged.")
    assert (repo.path / "02.txt").exists()
    card(page, "app/01").click()
    press(page, "Revert")
    page.keyboard.type("Wrong")
    press(page, "Revert")
    stands(page, "unfinished", "tracker run app")


def test_a_run_is_seen_to_work_wait_and_stop_on_every_view(repo, page, serve, tmp_path):
    repo.spec({"01": []})
    serve("--edit")
    ask = "tracker finish --result needs-input --note Which"
    worker = f"{TOUCH}; [ $TRACKER_ATTEMPT = 1 ] && {ask} || {until(tmp_path / 'go')}"
    run = repo.start("run", "--wait", "--worker", worker)
    try:
        stands(page, "waiting")
        press(page, "Answer")
        page.keyboard.type("   ")
        press(page, "Answer")
        expect(page.get_by_role("alert")).to_contain_text("the answer is empty")
        page.get_by_label("Your answer").fill("That one")
        press(page, "Answer")
        stands(page, "running")
        for view in ("Columns", "Timeline", "Changes"):
            press(page, view)
            expect(page.get_by_role("button", name="Stop", exact=True)).to_be_in_viewport()
        press(page, "Stop")
        stands(page, "stopping")
    finally:
        (tmp_path / "go").touch()
    finish(run)
    stands(page, "ready-to-merge")


def test_a_card_that_is_moved_moves_or_is_refused_and_its_file_agrees(repo, page, serve):
    night(repo)
    serve("--edit", at="view=columns")
    page.locator("#needs summary").click()

    for key, status in (("lands", "deferred"), ("fails", "complete"), ("held", "blocked")):
        before = repo.statuses()[f"app/{key}"]
        card(page, f"app/{key}").click()
        page.get_by_label("Move to").select_option(status)
        expect(page.locator("#notice:not([data-kind=busy])")).to_contain_text(f"app/{key}")
        is_refused = page.locator("#notice").get_attribute("data-kind") == "refused"
        assert repo.statuses()[f"app/{key}"] == (before if is_refused else status)
        assert not (is_refused and repo.git("status", "--porcelain", f"tickets/app/{key}.md"))
    repo.git("checkout", "tickets")
    page.keyboard.press("Escape")
    press(page, "Columns")
    expect(card(page, "app/held")).to_contain_text("Held")

    card(page, "app/held").drag_to(page.get_by_role("group", name="Complete"))

    expect(card(page, "app/held")).to_contain_text("Complete")
    assert "c.txt" in repo.git("ls-tree", "integration/app")


def test_what_is_typed_outlasts_a_reload_and_joins_an_editor_s_change(repo, page, serve):
    path = repo.ticket("app/01", body="Two.\nOne.\nThree.")
    serve("--edit", at="ticket=app/01")
    text = page.get_by_label("Text")
    press(page, "Edit")
    text.fill(text.input_value().replace("One", "Mine"))
    page.get_by_label("Another field").fill("deploy")
    page.get_by_label("Its value").fill("later")

    press(page, "Edit")
    page.reload()
    repo.write(path, repo.read(path).replace("Three", "Theirs"))
    press(page, "Save")

    expect(page.get_by_role("alert")).to_contain_text("app/01 is saved.")
    assert re.search(r"(?s)deploy: later.*Two.*Mine.*Theirs", repo.read(path))


def test_what_is_typed_is_in_every_tab_and_outlasts_its_ticket_s_id(repo, browser, listen):
    repo.spec({"01": []})
    url = listen("--edit").url
    with browser.new_context() as window:
        one, other = window.new_page(), window.new_page()
        for tab in (one, other):
            tab.goto(f"{url}#ticket=app/01")
        press(one, "Edit")
        one.get_by_label("Text").fill("Mine.")
        expect(other.get_by_label("Text")).to_have_value("Mine.")

        repo.tracker("mv", "app/01", "app/09")

        expect(other.locator(".orphan")).to_contain_text("Mine.")


def test_held_work_can_be_put_aside_and_landed_work_says_that_its_code_stays(repo):
    night(repo)
    with pytest.raises(Refused, match="stays in-progress"):
        move_to(Project(repo.path), "app/held", "not-started")
    for status in ("deferred", "not-started"):
        move_to(Project(repo.path), "app/held", status)

    reopened = move_to(Project(repo.path), "app/lands", "not-started")

    assert repo.json("status")["held"] == ["app/held"]
    assert reopened.result == "reopened-with-its-code"
    assert "its code stays" in repo.tracker("status").out


def test_a_form_does_not_take_over_the_next_card(repo, page, serve):
    night(repo)
    serve("--edit")
    press(need(page, "question"), "Answer")
    page.keyboard.type("Half typed")

    repo.tracker("reclaim", "asks", "--response", "UTC")
    repo.tracker(*RUN, "--hold", "all", code=1)

    asked = need(page, "held").filter(has_text="asks")
    expect(asked.get_by_role("button", name="Accept")).to_be_visible()
    expect(asked.locator("form")).to_have_count(0)
    expect(asked).to_contain_text("Half typed")


def test_the_page_tells_of_a_suspended_server_and_outlives_a_restart(repo, page, serve, listen):
    repo.spec({"01": []})
    first, connection = serve("--edit"), page.locator("#connection")
    first.send_signal(signal.SIGSTOP)
    try:
        expect(connection).to_contain_text("Disconnected")
    finally:
        first.send_signal(signal.SIGCONT)
    expect(connection).to_have_text("Live")
    first.send_signal(signal.SIGINT)
    first.wait()
    expect(connection).to_contain_text("Disconnected")

    assert listen("--edit").url == first.url

    expect(connection).to_have_text("Live")
    reading = listen().url
    assert reading.partition("?")[2] not in first.url


def worked(repo):
    """Each span of work, as its task and its seconds."""
    about = data_of(repo.tracker("board", "--output", "-").out)["about"]["app"]
    spans = (it for it in about["timeline"]["spans"] if it["kind"] == "work")
    times = ((it["task"], *map(datetime.fromisoformat, (it["start"], it["end"]))) for it in spans)
    return [(task, (end - start).total_seconds()) for task, start, end in times]


@pytest.mark.parametrize("then", ["nothing", "resume", "mv"])
def test_the_timeline_has_a_killed_run_s_work_once(repo, tmp_path, then):
    repo.spec({"01": []})
    run = repo.start("run", "--worker", f"touch {tmp_path}/up; {until(tmp_path / 'never')}")
    wait_for((tmp_path / "up").exists)
    (pulse,), later = repo.path.glob(".git/**/pulse-app*"), time.time() + 1
    wait_for(lambda: pulse.stat().st_mtime > later)
    run.kill()
    finish(run)
    if then != "nothing":
        repo.tracker("run", "--worker", TOUCH)
    if then == "mv":
        repo.tracker("mv", "app/01", "app/05")

    spans = worked(repo)

    assert spans[0][1] >= 1 and len(spans) == 1 + (then != "nothing")
    assert {task for task, _ in spans} == {"app/05" if then == "mv" else "app/01"}


def test_a_spec_s_diff_after_a_second_round_has_only_its_own_work(repo):
    repo.spec({"01": []})
    for key in ("02", None):
        repo.tracker("run", "--worker", TOUCH)
        repo.tracker("merge")
        if key:
            repo.write("theirs.txt", "A teammate's.\n")
            repo.ticket(f"app/{key}")
            repo.commit()

    paths = {it["path"] for it in repo.json("diff", "app")["files"]}

    assert {it for it in paths if "/" not in it} == {"01.txt", "02.txt"}
