"""The Agent Client Protocol through the command. Real programs are run in real/."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from sandbox import TOUCH, finish, wait_for
from tracker import agents
from tracker.agents import acp
from tracker.runner import Runner
from tracker.system.cancel import Cancel

BRANCH = "integration/app"
RUN = ("run", "--worker", "mine", "--no-sandbox")


def line(turn):
    return shlex.join([sys.executable, "-S", str(Path(__file__).with_name("acp_agent.py")), turn])


def given(repo, turn):
    repo.write("tracker.toml", f"[agents.mine]\nacp = {json.dumps(line(turn))}\n")
    repo.spec({"01": []})


def test_a_turn_is_logged_and_paid_for_and_goes_on_in_its_session(repo):
    given(
        repo,
        """
update("tool_call", toolCallId="1", title="Shell", rawInput={"command": "make it"})
write("second" if is_resumed else "first")
say("All "); say("done.")
cost = {"amount": 0.75 if is_resumed else 0.5, "currency": "USD"}
update("usage_update", used=1, size=9, cost=cost)
""",
    )

    report = repo.json(*RUN, "--gate", "! ls first || ls second")

    first, second = repo.json("log", "01")["attempts"]
    assert (first["usage"]["cost"], second["usage"]["cost"]) == (0.5, 0.25)
    assert (second["return_text"], second["workers"]) == ("All done.", ["mine"])
    log = Path(next(it for it in second["logs"] if "worker" in it)).read_text()
    assert log == "> Shell make it\nAll done." and report["landed"] == ["app/01"]


def test_commands_and_its_own_files_are_allowed_and_refusals_are_reported(repo):
    given(
        repo,
        """
os.symlink("/", "/".join([env["TRACKER_NOTES"], "link"]))
asked = [
    ask("execute", "make"),
    ask("edit", "inside", locations=[{"path": "a.txt"}]),
    ask("edit", "outside", rawInput={"file_path": "../../a.txt"}),
    ask("read", "linked", locations=[{"path": env["TRACKER_NOTES"] + "/link/etc"}]),
    ask("fetch", "the web"),
]
write("answers", str(asked))
""",
    )

    report = repo.json(*RUN, code=None)

    assert repo.git("show", f"{BRANCH}:answers") == "[True, True, False, False, False]"
    assert [it.split()[0] for it in report["denied"]["app/01"]] == ["outside", "linked", "the"]


def test_a_question_sets_its_ticket_aside(repo):
    form = {"type": "object", "properties": {}}
    given(
        repo, f'request("elicitation/create", mode="form", message="UTC?", requestedSchema={form})'
    )

    assert repo.json(*RUN, code=1)["questions"] == [{"ticket": "app/01", "question": "UTC?"}]


def test_idle_ends_an_agent_that_hangs(repo):
    given(repo, 'write("a"); say("Hm"); __import__("time").sleep(300)')

    report = repo.json(*RUN, "--idle", 8, "--attempts", 1, code=1)

    assert "idle" in report["unfinished"][0]["reason"]


def test_stop_ends_the_agent_and_keeps_its_work(repo, tmp_path):
    given(repo, f'write("a"); write("{tmp_path}/began"); __import__("time").sleep(300)')
    run = repo.start(*RUN)
    wait_for((tmp_path / "began").exists)

    repo.tracker("stop", "--now")

    assert finish(run).code and repo.git("show", "ticket/app/01:a") == "Work"


def test_it_judges_and_reviews(repo):
    given(
        repo,
        """
import re
file = re.search(r"/.+(verdict\\.json|findings\\.md)", prompt)[0]
unmet = '{"criteria": [{"criterion": "Build it", "met": false, "why": "01.txt:1 is all"}]}'
write(file, unmet if file.endswith("json") else ""); say("Read.")
""",
    )

    report = repo.json(*RUN[:2], TOUCH, *RUN[3:], "--judge=mine", "--review=mine", code=1)

    assert report["review"] == "passed"
    assert [it["code"] for it in report["concerns"]["app/01"]] == ["unmet"]


def test_it_plans(repo):
    given(repo, 'os.makedirs("tickets/new"); write("tickets/new/01-a.md", "# A"); say("Done.")')

    planned = repo.json("plan", "README.md", "--spec", "new", "--worker", "mine")

    assert len(planned["written"]) == 1


def reply_of(command, tmp_path):
    prompt = tmp_path / "prompt.md"
    prompt.write_text("Build it.")
    call = agents.Call(prompt, tmp_path, [], None, {})
    runner = Runner(60)
    try:
        return agents.call(
            acp.agent(command, None, (), agents.script("").access),
            call,
            lambda it, log, listener: runner.run(it, tmp_path, log, Cancel(), listener),
            tmp_path / "1-worker.log",
        )
    finally:
        runner.close()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("sleep 300", "did not answer in the Agent Client Protocol within 1 s"),
        ("echo Usage: x; sleep 300", "not the Agent Client Protocol: Usage: x"),
        ("yes", "not the Agent Client Protocol: y"),
        ("echo No such flag >&2; exit 2", "exited with 2 in mid-turn: No such flag"),
        ("""read _; echo '{"jsonrpc": "2.0", "id": 0, "result": 7}'; cat""", "breaks the protocol"),
    ],
    ids=["silent", "another program", "endless", "dead", "wrong answer"],
)
def test_an_agent_that_does_not_start_properly_fails_clearly(tmp_path, monkeypatch, command, words):
    if "sleep" in command:
        monkeypatch.setattr(acp, "PATIENCE", {"start": 1, "nonsense": 1})

    reply = reply_of(command, tmp_path)

    assert words in reply.complaint and reply.is_unanswered


@pytest.mark.parametrize(
    ("turn", "words", "trouble"),
    [
        ('say("Hm"); sys.exit(3)', "exited with 3 in mid-turn", None),
        ('say("Hm"); reply = {"result": {"stopReason": "max_tokens"}}', "limit of tokens", None),
        ("pass", "no reply from its model", None),
        ('reply = {"error": {"code": -32000, "message": "Log in"}}', "Log in", "broken"),
        ('reply = {"error": {"code": -32603, "message": "429 Slow"}}', "429 Slow", "outage"),
    ],
)
def test_a_turn_that_fails_gives_the_agents_words(tmp_path, turn, words, trouble):
    reply = reply_of(line(turn), tmp_path)

    assert words in (reply.trouble.words if trouble else reply.complaint)
    assert (reply.trouble and reply.trouble.kind) == trouble
