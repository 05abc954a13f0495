"""`tracker run` with each agent's own program, against the scripted model."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from scripted_model import EARLIER_TURN, Delegate, Refuse, Run, Say, Write

from sandbox import TOUCH, Repo, finish, wait_for

BRANCH = "integration/app"
WITH_TOOLS = ["claude", "codex", "gemini", "opencode"]
every_agent = pytest.mark.parametrize("agent", [*WITH_TOOLS, "aider"])
FINDINGS = r"findings that must be fixed to (?P<file>\S+?findings\.md)"


def landed(repo):
    return repo.git("diff", "--name-only", "main", BRANCH, ":!tickets").split()


def run_one(repo, agent, *steps, flags=(), **options):
    repo.spec({"01": []})
    repo.script({"working on app/01": steps})
    return repo.json("run", "--worker", agent, "--attempts", 1, *flags, **options)


def denied(report):
    return "\n".join(report["denied"].get("app/01", []))


@every_agent
def test_a_document_becomes_tickets_after_one_round_of_feedback(repo, agent):
    first, second = "tickets/app/01-a.md", "tickets/app/02-b.md"
    drafts = [Write(first, "# A\n"), Write(second, "# B\n\nBlocked by: 03\n")]
    repo.script(
        {
            "Feedback; read|matches no ticket": [Write("tickets/app/03-c.md", "# C\n")],
            "planning": drafts,
        }
    )

    planned = repo.json("plan", "README.md", "--spec", "app", "--worker", agent)

    assert (planned["attempts"], planned["widest"], len(planned["written"])) == (2, 2, 3)


def test_the_board_shows_an_agent_s_conversation(repo):
    run_one(repo, "claude", Run("echo Listed"), Write("a.txt", "A\n"), Say("Built <b>it</b>."))
    repo.tracker("board", "--output", "../board.html")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{(repo.path.parent / 'board.html').as_uri()}#ticket=app/01")

        expect(page.locator(".log .tool").first).to_contain_text("echo Listed")
        expect(page.locator(".log .said").last).to_contain_text("Built <b>it</b>.")


@every_agent
def test_a_chain_of_tickets_lands_through_the_gate(repo, agent):
    repo.spec({"01": [], "02": ["01"]})
    work = [Write("<key>.txt", "Work <key>\n"), Say("Built part <key>.")]
    repo.script({r"working on app/(?P<key>\d+)": work})
    gate = 'grep -q Work 01.txt && grep -q Work "${TRACKER_TICKET#*/}.txt"'

    report = repo.json("run", "--worker", agent, "--gate", gate, "--attempts", 1)

    assert report["done"] and report["landed"] == ["app/01", "app/02"] and not report["denied"]
    assert landed(repo) == ["01.txt", "02.txt"]
    logs = repo.json("log", "02")["attempts"][0]["logs"]
    conversation = Path(next(log for log in logs if "worker" in log)).read_text()
    assert "02.txt" in conversation and "Built part 02." in conversation
    assert '"type"' not in conversation


@every_agent
def test_a_ticket_lands_from_inside_the_sandbox_and_its_session_goes_on(repo, home, agent):
    repo.spec({"01": []})
    careless = [
        Run(f"touch {home}/outside"),
        Run("tracker finish --result complete --note Confined."),
    ]
    first = [Write("one.txt", "1\n"), *careless * (agent != "aider"), Say("It is a heron.")]
    second = [EARLIER_TURN] * 3 * (agent != "aider") + [Write("two.txt", "2\n"), Say("Mended.")]
    again = "attempt 2" if agent == "aider" else "a heron.*attempt 2"
    repo.script({again: second, "working on app/01": first})

    repo.tracker("run", "--sandbox", "--worker", agent, "--gate", "! ls one.txt || ls two.txt")

    one, two = repo.json("log", "01")["attempts"]
    assert landed(repo) == ["one.txt", "two.txt"] and not (home / "outside").exists()
    assert agent == "aider" or (one["note"], one["session"]) == ("Confined.", two["session"])


@every_agent
def test_a_question_parks_the_ticket_and_its_answer_reaches_the_next_attempt(repo, agent):
    repo.spec({"01": []})
    if agent == "aider":
        use = {"Zulu time": [Write("zone.txt", "Zulu\n")]}
        ask = {"NEEDS-INPUT": [Say("NEEDS-INPUT: Which time zone?")]}
    else:
        steps = [EARLIER_TURN, Run("cat <file> > zone.txt")]
        use = {r"Feedback; read it first: (?P<file>\S+?\.md)": steps}
        ask = {"app/01": [Run('tracker finish --result needs-input --note "Which time zone?"')]}
    repo.script(use | ask)

    report = repo.json("run", "--worker", agent, "--attempts", 1, code=1)
    assert report["questions"] == [{"ticket": "app/01", "question": "Which time zone?"}]
    assert not report["failed"] and not report["denied"]
    repo.tracker("reclaim", "01", "--response", "Zulu time")
    repo.tracker("run", "--worker", agent, "--attempts", 1)

    assert "Zulu" in repo.git("show", f"{BRANCH}:zone.txt")


@pytest.mark.parametrize("agent", WITH_TOOLS)
def test_a_refused_request_uses_no_attempt_and_the_report_says_why(repo, agent):
    report = run_one(repo, agent, Refuse(400, "No credit is left"), code=1)

    lines = repo.logs().splitlines()
    assert (report["failed"], report["stopped"]) == ([], "worker-broken")
    assert "No credit is left" in report["stop_reason"]
    assert any(line.startswith("Failed: ") and "No credit is left" in line for line in lines)


@pytest.mark.parametrize("agent", WITH_TOOLS)
def test_a_review_writes_its_findings_outside_the_worktree(repo, agent):
    repo.spec({"01": []})
    repo.script({FINDINGS: [Write("<file>", "Rename the thing.\n")]})

    assert reviewed(repo, agent) == "fixed"
    assert repo.git("show", f"{BRANCH}:fixed") == "Rename the thing."


def reviewed(repo, agent):
    worker = f'[ "$TRACKER_STEP" = fix ] && tr -d "<>" < "$TRACKER_FEEDBACK" > fixed || {TOUCH}'
    return repo.json("run", "--worker", worker, "--review", agent)["review"]


def test_aiders_findings_arrive_though_naming_a_file_brings_another_reply(repo):
    repo.spec({"01": []})
    repo.script(
        {
            "I added these files": [Say("I have nothing to add.")],
            "</answer>": [Say("I looked.\n<answer>\nREADME.md lacks a title.\n</answer>")],
        }
    )

    assert reviewed(repo, "aider") == "fixed"
    assert repo.git("show", f"{BRANCH}:fixed") == "README.md lacks a title."


def test_aiders_findings_arrive_if_it_tries_to_write_them_itself(repo):
    repo.spec({"01": []})
    repo.script({FINDINGS: [Write("<file>", "Rename the thing.\n")]})

    assert reviewed(repo, "aider") == "fixed"
    assert "Rename the thing." in repo.git("show", f"{BRANCH}:fixed")


def test_aiders_review_can_find_nothing(repo):
    repo.spec({"01": []})
    repo.script({"</answer>": [Say("It is sound.\n<answer></answer>")]})

    assert reviewed(repo, "aider") == "passed"


def test_claudes_refused_edits_are_named(repo):
    paths = [".husky/pre-commit", ".vscode/settings.json", "work.txt"]

    report = run_one(repo, "claude", *(Write(path, "{}\n") for path in paths))

    assert landed(repo) == ["work.txt"]
    assert [line.rpartition("/")[2] for line in report["denied"]["app/01"]] == [
        "pre-commit",
        "settings.json",
    ]


def test_gemini_may_substitute_commands_and_its_refused_edits_are_named(repo):
    paths = ["package.json", "Makefile", "pyproject.toml"]
    edits = [Write(path, "{}\n") for path in paths]

    report = run_one(repo, "gemini", *edits, Run("echo $(echo inner) > work.txt"))

    assert repo.git("show", f"{BRANCH}:work.txt") == "inner"
    assert report["denied"] == {"app/01": [f"write_file {path}" for path in paths]}


def test_gemini_keeps_the_users_own_policies(repo, home):
    rule = (
        'toolName = "run_shell_command"\ncommandPrefix = "mkdir"\ndecision = "deny"\npriority = 1'
    )
    Repo(home).write(".gemini/policies/mine.toml", f"[[rule]]\n{rule}\n")

    report = run_one(repo, "gemini", Run("mkdir folder"), Run("touch work.txt"))

    assert denied(report) == "run_shell_command mkdir folder" and landed(repo) == ["work.txt"]


def test_opencode_goes_on_after_a_denial_and_keeps_the_users_own_config(repo, home):
    config = json.dumps({"permission": {"bash": {"mkdir *": "deny"}}})
    steps = [Write(f"{home}/outside.txt", "x\n"), Run("mkdir folder"), Run("touch last.txt")]

    report = run_one(repo, "opencode", *steps, env={"OPENCODE_CONFIG_CONTENT": config})

    assert landed(repo) == ["last.txt"] and not (home / "outside.txt").exists()
    assert "outside.txt" in denied(report) and "bash mkdir folder" in denied(report)


def test_aiders_declined_commands_and_edits_are_named(repo):
    repo.write(".gitignore", "local.txt\n")
    steps = [Write("work.txt", "x\n"), Write("local.txt", "x\n"), Run("touch one\ntouch two")]

    report = run_one(repo, "aider", *steps)

    assert landed(repo) == ["work.txt"]
    assert "touch one touch two" in denied(report) and "local.txt" in denied(report)


@pytest.mark.parametrize(
    ("step", "named"),
    [
        (Run("touch <home>/outside.txt"), "read_only_file_system"),
        (Run("touch <home>/outside.txt; true"), "outside.txt"),
        (Write("<home>/outside.txt", "x\n"), "outside.txt"),
        (Run("rm -rf folder"), "rm -rf folder"),
        (Run("git commit --allow-empty -m Mine"), "read_only_file_system"),
    ],
    ids=["command", "command that exits 0", "edit", "forbidden command", "commit"],
)
def test_what_codex_refuses_is_named_and_the_rest_lands(repo, home, step, named):
    step = type(step)(step[0].replace("<home>", str(home)), *step[1:])

    report = run_one(repo, "codex", step, Write("work.txt", "x\n"), flags=["--no-sandbox"])

    assert named in denied(report) and landed(repo) == ["work.txt"]
    assert not (home / "outside.txt").exists() and "Mine" not in repo.git("log", "--all")


def test_codex_can_bind_to_loopback_and_call_finish(repo):
    bind = "import socket; socket.create_server(('127.0.0.1', 0))"
    finishing = "tracker finish --result complete --note Bound."
    step = Run(f'{sys.executable} -c "{bind}" && {TOUCH} && {finishing}')

    report = run_one(repo, "codex", step)

    assert report["done"] and repo.json("log", "01")["attempts"][0]["note"] == "Bound."


def test_codex_resolves_a_conflict_without_writing_to_git(repo):
    repo.spec({"01": [], "02": []})
    both = [EARLIER_TURN, Run("echo both > shared.txt")]
    repo.script({"A merge of": both, r"on app/(?P<key>\d+)": [Write("shared.txt", "<key>\n")]})

    repo.tracker("run", "--worker", "codex", "-j", 2)

    assert repo.git("show", f"{BRANCH}:shared.txt") == "both"


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["timeout", "cancel", "kill"])
@pytest.mark.parametrize("agent", ["gemini", "opencode"])
def test_a_shell_command_does_not_outlive_its_run(repo, tmp_path, agent, ending):
    repo.spec({"01": []})
    file = tmp_path / "pid"
    script = Repo(tmp_path).write("hang", f"trap '' HUP TERM; echo $$ > {file}; exec sleep 300")
    repo.script({"working on app/01": [Run(f"sh {script}")]})
    limit = ["--timeout", 45] if ending == "timeout" else []

    run = repo.start("run", "--worker", agent, "--no-sandbox", "--attempts", 1, *limit)
    pid = int(wait_for(lambda: file.exists() and file.read_text()))
    try:
        if ending != "timeout":
            run.send_signal(signal.SIGINT if ending == "cancel" else signal.SIGKILL)
        assert finish(run).code == {"timeout": 1, "cancel": 130, "kill": -9}[ending]
        wait_for(lambda: not is_running(pid))
    finally:
        if is_running(pid):
            os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("agent", ["claude", "opencode"])
def test_what_a_subagent_spends_is_counted(repo, agent):
    repo.spec({"01": []})
    helper = [Write("a.txt", "a\n"), Run("true"), Say("Helped.")]
    repo.script({"working on app/01": [Delegate("Be a heron"), Say("Done.")], "Be a heron": helper})

    report = repo.json("run", "--worker", agent, "--attempts", 1)

    # Two replies of its own, and three of the subagent's.
    assert report["usage"]["output_tokens"] >= 5 * 5 and "level=INFO" not in repo.logs()
