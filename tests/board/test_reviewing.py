"""The board in a browser, after and during a run: needs, changes, logs and the timeline."""

import os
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
        card(page, "app/fails").press("Enter")
        expect(page.locator("#panel .need")).to_contain_text("FAILED test_early")
        expect(page.locator(".log summary")).to_contain_text(["worker log", "gate log"])
        expect(page.locator(".log .text")).to_contain_text("FAILED test_early")
        press(page, "Spec")
        expect(page.locator(".file summary code")).to_contain_text(["lands.txt"])
        expect(page.locator("#panel dl")).to_contain_text("$0.25")


def test_a_log_grows_under_its_reader_and_pages_back_to_its_start(repo, page, serve, tmp_path):
    repo.spec({"01": [], "02": []})
    serve(at="ticket=app/01")
    more, done = tmp_path / "more", tmp_path / "done"
    noise = r"printf '1%%\r99%%\033]0;title\007\033[31m red\n'"
    worker = f"seq 30000; {noise}; {TOUCH}; {until(more)}; echo '<b>late</b>'; {until(done)}"
    run, text = repo.start("run", "--worker", worker, "--gate", "sleep 0.3"), page.locator(".text")
    try:
        expect(text).to_contain_text("30000\n99% red")
        expect(page.locator(".file")).to_contain_text("01.txt")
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
    serve(at="ticket=app/01")

    press(page, "Show 10,000 changed lines")

    expect(page.locator(".file").first.locator(".row")).to_have_count(10000)
    page.keyboard.press("2")
    expect(page.locator("#columns")).to_be_visible()
