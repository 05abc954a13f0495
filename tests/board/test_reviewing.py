"""The board in a browser, after and during a run: needs, changes, logs and the timeline."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

from boards import card, need, night, open_as_file, press
from sandbox import TOUCH, finish, until

SELECT = "(text) => getSelection().selectAllChildren(text.firstChild)"


def test_what_needs_a_person_comes_with_its_evidence_live_and_in_a_file(repo, page, serve):
    night(repo)

    for show in (serve, lambda: open_as_file(repo, page)):
        show()
        expect(need(page, "question")).to_contain_text("Which zone?")
        expect(need(page, "held")).to_contain_text("tracker accept app/held")
        expect(card(page, "app/asks")).to_contain_text("Question")
        expect(page.get_by_role("button", name="Accept")).to_have_count(0)

        press(need(page, "held"), "Review")
        expect(page.locator(".file summary code")).to_have_text(["<i>.py", "c.txt", "logo.bin"])
        expect(page.locator(".file .string")).to_have_text('"<b>1</b>"')
        expect(page.locator(".row[data-new='2'] + .concern")).to_contain_text("conflict-markers")
        page.keyboard.press("Escape")
        expect(need(page, "failed").locator("pre")).to_contain_text("FAILED test_early")
        card(page, "app/fails").press("Enter")
        expect(page.locator("#panel .need")).to_contain_text("FAILED test_early")
        expect(page.locator(".log summary")).to_contain_text(["worker log", "gate log"])
        expect(page.locator(".log .text")).to_contain_text("FAILED test_early")
        press(page, "Spec")
        expect(page.locator("#brief code")).to_contain_text(["lands.txt"])
        expect(page.locator("#panel dl")).to_contain_text("$0.25")


def test_a_log_grows_under_its_reader_and_pages_back_to_its_start(repo, page, serve, tmp_path):
    repo.spec({"01": [], "02": []})
    serve(at="ticket=app/01")
    more, done = tmp_path / "more", tmp_path / "done"
    noise = r"printf '1%%\r99%%\033]0;title\007\033[31m red\n'"
    worker = f"seq 30000; {noise}; {TOUCH}; {until(more)}; echo '<b>late</b>'; {until(done)}"
    run = repo.start("run", "--worker", worker, "--gate", "sleep 0.3")
    text = page.locator("#live .text")
    try:
        expect(text).to_contain_text("30000\n99% red")
        expect(page.locator("#brief")).to_contain_text("01.txt")
        page.get_by_role("button", name="Show earlier").click()
        expect(text.locator("div")).to_have_count(3)
        assert text.text_content().split()[:30000] == [str(n) for n in range(1, 30001)]
        text.evaluate(SELECT)
        text.evaluate("(text) => { text.scrollTop = 500 }")
        more.touch()
        expect(text).to_contain_text("<b>late</b>")
        assert text.evaluate("(text) => [text.scrollTop, getSelection().isCollapsed]") == [
            500,
            False,
        ]
    finally:
        more.touch()
        done.touch()
    assert finish(run).code == 0
    expect(page.locator("#panel .attempt")).to_contain_text("Attempt 1: landed")

    # A log that is begun again may be longer than before by the time the page looks.
    (file,) = repo.path.glob(".git/tracker/logs/app/01/1-worker.log")
    file.write_text("again\n" * 40000)
    repo.ticket("app/03")
    expect(text.first).not_to_contain_text("late")
    expect(text.first).to_contain_text("again")

    page.keyboard.press("3")
    expect(page.locator(".figures")).to_contain_text("2 at most")
    expect(card(page, "app/01").locator(".bar[data-kind=gate]").first).to_be_visible()
    shares = page.locator(".shares [data-milliseconds]").evaluate_all(
        "(all) => all.map((it) => [it.dataset.kind, Number(it.dataset.milliseconds)])"
    )
    start, end = page.evaluate(
        """async () => {
            const text = await (await fetch(location.href)).text();
            const data = new DOMParser().parseFromString(text, "text/html").getElementById("data");
            return JSON.parse(data.textContent).about.app.timeline.runs[0].map(Date.parse);
        }"""
    )
    assert dict(shares)["gate"] >= 250 and sum(dict(shares).values()) == end - start


def test_an_agents_log_is_a_conversation(repo, page, tmp_path, monkeypatch):
    events = [
        '{"type":"item.completed","item":{"id":"a","type":"agent_message","text":"I will look."}}',
        '{"type":"item.started","item":{"id":"b","type":"command_execution","command":"ls"}}',
        '{"type":"turn.completed","usage":{"input_tokens":1200,"output_tokens":30}}',
    ]
    script = "".join(f"echo '{event}'\n" for event in events)
    repo.write("../bin/codex", f"#!/bin/sh\n{TOUCH}\n{script}").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    repo.spec({"01": []})
    repo.tracker("run", "--worker", "codex")

    open_as_file(repo, page)
    card(page, "app/01").click()

    expect(page.locator(".log .said")).to_contain_text(["I will look."])
    expect(page.locator(".log .tool")).to_contain_text(["ls"])
    expect(page.locator(".attempt")).to_contain_text("1,200 tokens in")


def test_a_killed_run_shows_at_once(repo, page, serve):
    repo.spec({"01": []})
    serve()
    run = repo.start("run", "--worker", "echo here; sleep 600")
    expect(card(page, "app/01")).to_contain_text("In progress")

    run.send_signal(signal.SIGKILL)
    finish(run)

    expect(need(page, "dead")).to_contain_text("tracker run app")
    expect(card(page, "app/01")).to_contain_text("Run died")


@pytest.mark.parametrize("page", [{"viewport": {"width": 1280, "height": 800}}], indirect=True)
def test_a_large_file_is_folded_and_opens_whole(repo, page, serve):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", "seq -f 'x = %g' 10000 > large.py")
    serve(at="review=app/01")

    press(page, "Show 10,000 changed lines")

    expect(page.locator(".file").first.locator(".row")).to_have_count(10000)
    press(page, "Columns")
    expect(page.locator("#columns")).to_be_visible()


def test_a_running_ticket_s_log_stays_in_view_though_it_is_empty_and_its_diff_grows(
    repo, page, serve, tmp_path
):
    repo.ticket("app/01", body="A long text.\n\n" * 100)
    repo.commit()
    serve(at="ticket=app/01")
    write = "for n in $(seq 30); do seq 50 > $n.txt; done; echo Writing"
    worker = f"{until(tmp_path / 'go')}; {write}; {until(tmp_path / 'end')}"
    run, log = repo.start("run", "--worker", worker), page.locator("#live .text")
    try:
        expect(log).to_be_in_viewport(ratio=0.9)
        place = log.bounding_box()
        (tmp_path / "go").touch()
        expect(page.locator("#brief")).to_contain_text("30 files")
        expect(log).to_have_text("Writing")
        assert log.bounding_box() == place
    finally:
        (tmp_path / "go").touch()
        (tmp_path / "end").touch()
    assert finish(run).code == 0


def large_change(repo):
    """160 files, of which the first has one changed word and the last has a concern."""
    repo.write("a.py", "".join(f"value_{n} = compute({n}, 'old')\n" for n in range(1, 61)))
    repo.write("test_a.py", "def test_old():\n    assert value_1 == 2\n")
    repo.ticket("app/01", body="- [ ] It counts.")
    repo.commit()
    worker = r"""sed -i '30s/old/new/' a.py; for n in $(seq 100 256); do seq 40 > m$n.txt; done
        printf 'def test_new():\n    assert other() is None\n' > test_b.py; rm -f test_a.py
        printf 'def later():\n    raise NotImplementedError\n' > z.py; echo It is a start.
        [ -z "$TRACKER_FEEDBACK" ] || cp "$TRACKER_FEEDBACK" told"""
    repo.tracker("run", "--worker", worker, "--hold", "all", "--attempts", 1, "--gate", "", code=1)


def test_a_large_change_is_reviewed_as_a_pull_request_is(repo, page, serve):
    large_change(repo)
    serve("--edit")
    press(need(page, "held"), "Review")
    first, beside = page.locator(".file").first, page.locator("#panel")

    expect(page.locator(".file .hunks")).to_have_count(161)
    expect(page.locator("#files button")).to_have_count(161)
    expect(first.locator(".changed")).to_have_text(["old", "new"])
    for said in ("It is a start.", "It counts.", "Tests losttest_old", "Tests addedtest_new"):
        expect(beside).to_contain_text(said)
    first.get_by_role("button", name="Show 26 lines").click()
    first.get_by_role("button", name="Show 27 lines").click()
    expect(first.locator(".row")).to_have_count(61)
    page.keyboard.press("s")
    expect(first.locator(".pair", has_text="'new'")).to_contain_text("'old'")
    page.locator("#files button", has_text="m200.txt").click()
    page.keyboard.press("j")
    expect(page.locator("summary", has_text="m201.txt")).to_be_focused()
    for _ in range(3):
        page.keyboard.press("n")
    expect(page.locator(".file .concern", has_text="stub")).to_be_in_viewport()

    for line, text in ((30, "Why new?"), (3, "And here.")):
        first.locator(f".row[data-new='{line}']").click(position={"x": 10, "y": 8})
        page.keyboard.type(text)
    page.reload()
    press(page, "Reclaim with 2 comments")
    page.keyboard.type("Two things.")
    press(page, "Reclaim with 2 comments")
    expect(page.get_by_role("alert")).to_contain_text("app/01 goes back to a worker.")
    reason = repo.json("log", "01")["attempts"][0]["reason"]
    assert reason.startswith("Two things.\n\na.py, line 30:\n> value_30 = compute(30, 'new')\nWhy")
    assert reason.endswith("And here.")


def test_a_file_holds_folded_diffs_and_says_what_it_lacks(repo, page):
    repo.spec({"01": []})
    repo.tracker("run", "--worker", "seq 2000 > a.txt; seq 30000 > z.txt")
    open_as_file(repo, page)
    press(page.locator("#standing"), "Changes")

    press(page, "Show all")

    expect(page.locator(".file").first.locator(".row")).to_have_count(2000)
    expect(page.locator(".file").last).to_contain_text("the first 20,000 lines")
    expect(page.locator(".file button")).to_have_count(0)


def test_a_plan_is_read_whole(repo, page, serve):
    tasks = (
        "## Phase 1: Start\n\n- [ ] T001 Write src/__main__.py\n\n- [ ] T002 Add `__init__.py`\n"
    )
    repo.write(
        "specs/001-app/tasks.md", f"# Tasks\n\nKeep it small.\n\n{tasks}\n## Notes\n\nNo I/O."
    )
    repo.commit()
    serve()
    page.locator(".card").first.click()
    expect(page.locator("#panel .markdown")).to_contain_text("src/__main__.py")
    for item in page.locator("#panel .markdown li").all():
        box, row = item.locator("input").bounding_box(), item.bounding_box()
        text = item.get_by_text("T00").bounding_box() if item.locator("p").count() else row
        assert text["y"] <= box["y"] < text["y"] + 12

    press(page, "Read the whole plan")

    expect(page.locator("#panel .markdown")).to_contain_text(
        re.compile("small.*T002.*No I/O", re.S)
    )
