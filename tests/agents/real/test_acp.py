"""Real programs over the Agent Client Protocol, against the scripted model."""

from pathlib import Path

import pytest
from scripted_model import EARLIER_TURN, Refuse, Run, Say, Write

COMMANDS = {
    "gemini": "gemini --acp",
    "opencode": "opencode acp",
    "qwen": "qwen --acp",
    "pi": "pi-acp",
}
BRANCH = "integration/app"


@pytest.fixture(params=COMMANDS)
def agent(repo, request):
    repo.write("tracker.toml", f'[agents.mine]\nacp = "{COMMANDS[request.param]}"\n')
    return request.param


def test_a_chain_lands_through_the_gate_from_inside_the_sandbox(repo, home, agent):
    repo.spec({"01": [], "02": ["01"]})
    work = [
        Write("<key>.txt", "Work <key>\n"),
        Run(f"echo Ran > <key>.ran; sh -c 'touch {home}/outside'"),
        Say("Built part <key>."),
    ]
    repo.script({r"working on app/(?P<key>\d+)": work})
    gate = 'grep -q Work 01.txt && grep -q Ran "${TRACKER_TICKET#*/}.ran"'

    report = repo.json("run", "--worker", "mine", "--gate", gate, "--attempts", 1)

    assert report["landed"] == ["app/01", "app/02"] and not (
        report["denied"] or report["unchecked"]
    )
    assert not (home / "outside").exists()
    (attempt,) = repo.json("log", "02")["attempts"]
    conversation = Path(next(log for log in attempt["logs"] if "worker" in log)).read_text()
    assert "02.txt" in conversation and "sessionUpdate" not in conversation
    assert (attempt["return_text"], attempt["workers"]) == ("Built part 02.", ["mine"])


def test_work_that_is_sent_back_continues_its_session(repo, agent):
    repo.spec({"01": []})
    first = [Write("one.txt", "1\n"), Say("The password is heron.")]
    second = [EARLIER_TURN, Write("two.txt", "2\n"), Say("Mended.")]
    repo.script({"password is heron.*attempt 2": second, "working on app/01": first})

    repo.tracker("run", "--worker", "mine", "--gate", "! ls one.txt || ls two.txt", "--attempts", 2)

    one, two = repo.json("log", "01")["attempts"]
    assert one["session"] == two["session"] and two["return_text"] == "Mended."


def test_a_bad_key_uses_no_attempt(repo, agent):
    repo.spec({"01": []})
    repo.script({"": [Refuse(401, "Incorrect API key provided")]})

    report = repo.json("run", "--worker", "mine", code=1)

    assert (report["stopped"], report["failed"]) == ("worker-broken", []), repo.logs()
