"""Usage, sessions and outages, with each agent's own program against the scripted model."""

import pytest
from scripted_model import EARLIER_TURN, Refuse, Say, Write

from sandbox import finish

WITH_SESSIONS = ["claude", "codex", "gemini", "opencode"]
every_agent = pytest.mark.parametrize("agent", ["aider", *WITH_SESSIONS])
WORK = {r"working on app/(?P<key>\d+)": [Write("<key>.txt", "Work <key>\n"), Say("Built <key>.")]}


def attempts(repo, key):
    return repo.json("show", key)["attempts"]


@every_agent
def test_a_usage_limit_in_mid_run_is_waited_out_with_no_attempt_lost(repo, agent):
    repo.spec({"01": [], "02": ["01"]})
    limit = Refuse(429, "You have reached your usage limit.", {"type": "usage_limit_reached"})
    repo.script({"working on app/02": [limit]} | WORK)

    run = repo.start("run", "--worker", agent, "--attempts", 1)
    said = next((line for line in run.stderr if line.startswith("paused")), None)
    repo.script(WORK)

    assert finish(run).code == 0 and "app/02: waiting until" in said, repo.logs()
    (first,), (second,) = attempts(repo, "01"), attempts(repo, "02")
    assert second["verdict"] == "accepted" and "Built 01." in first["handoffs"]["ticket"]
    assert first["usage"]["input_tokens"] > 0 and first["usage"]["output_tokens"] > 0
    assert (first["usage"]["cost"] is not None) == (agent in ("claude", "aider"))
    assert bool(first["session"]) == (agent in WITH_SESSIONS)


@every_agent
@pytest.mark.parametrize("status", [401, 404], ids=["bad key", "unknown model"])
def test_a_broken_worker_stops_the_run_within_a_few_calls(repo, agent, status):
    repo.spec({"01": [], "02": [], "03": []})
    words = {401: "Incorrect API key provided", 404: "The model `nope` does not exist"}[status]
    repo.script({"": [Refuse(status, words)]})

    report = repo.json("run", "--worker", agent, "-j", 1, code=1)

    own = {("claude", 401): "authentication_failed", ("claude", 404): "the selected model"}
    assert report["stopped"] == "worker-broken", repo.logs()
    assert own.get((agent, status), words) in report["stop_reason"]
    assert [one["verdict"] for one in attempts(repo, "01")] == ["interrupted"]
    assert not attempts(repo, "02") and len(repo.requests()) <= 6


@pytest.mark.parametrize("agent", WITH_SESSIONS)
def test_an_agent_that_would_retry_a_failing_service_for_long_is_stopped(repo, agent):
    repo.spec({"01": []})
    repo.script({"": [Refuse(500, "Internal server error")]})

    report = repo.json("run", "--worker", agent, "--patience", 0, code=1)

    assert (report["stopped"], report["failed"]) == ("outage", []), repo.logs()


@pytest.mark.parametrize("agent", WITH_SESSIONS)
@pytest.mark.parametrize("when", ["sent back", "next run"])
def test_a_resumed_session_carries_its_turns_and_is_not_paid_for_twice(repo, agent, when):
    repo.spec({"01": []})
    first = [Write("one.txt", "1\n"), Say("The password is heron.")]
    second = [EARLIER_TURN, Write("two.txt", "2\n"), Say("Mended.")]
    repo.script({"password is heron.*attempt 2": second, "working on app/01": first})
    command = ("run", "--worker", agent, "--gate", "! ls one.txt || ls two.txt")

    if when == "next run":
        repo.tracker(*command, "--attempts", 1, code=1)
    repo.tracker(*command, "--attempts", 2, "--retry")

    one, two = attempts(repo, "01")
    assert one["session"] == two["session"] and two["return_text"] == "Mended."
    assert one["usage"]["cost"] == two["usage"]["cost"]
    # The model charges 10 for each request.
    tokens = [it["usage"]["input_tokens"] for it in (one, two)]
    assert min(tokens) >= 20 and sum(tokens) <= 10 * len(repo.requests())


@pytest.mark.parametrize("agent", WITH_SESSIONS)
def test_a_session_that_is_lost_gives_way_to_a_fresh_one(repo, home, agent):
    repo.spec({"01": []})
    repo.script(WORK)
    repo.tracker("run", "--worker", agent, "--gate", "! ls *.txt", "--attempts", 1, code=1)
    (file,), lost = home.glob(".local/state/**/sessions.json"), attempts(repo, "01")[0]["session"]
    file.write_text(file.read_text().replace(lost, lost[:-4] + "0000"))

    done = repo.tracker("run", "--worker", agent, "--attempts", 1, "--retry")

    assert "a fresh one starts" in done.err and attempts(repo, "01")[1]["session"] != lost


@pytest.mark.parametrize(
    ("agent", "model"),
    [
        ("claude", "claude-haiku-4-5"),
        ("codex", "chosen"),
        ("gemini", "gemini-chosen"),
        ("opencode", "scripted/chosen"),
        ("aider", "openai/gpt-4o-mini"),
    ],
)
def test_the_model_that_is_named_is_the_one_that_is_asked(repo, agent, model):
    repo.write("tracker.toml", f'[agents.mine]\npreset = "{agent}"\nmodel = "{model}"\n')
    repo.spec({"01": []})
    repo.script({"": [Say("Which one?")]})

    report = repo.json("run", "--worker", "mine", code=1)

    assert model.rpartition("/")[2] in repo.requests()[-1]
    assert report["questions"] == [{"ticket": "app/01", "question": "Which one?"}]
