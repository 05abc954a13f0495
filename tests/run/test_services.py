"""Usage, budgets, outages and broken workers through the command, with workers that are scripts."""

import json
import os
import time

import pytest

from sandbox import TOUCH, Repo, finish, until, wait_for

BRANCH = "integration/app"
CHAIN = {"01": [], "02": ["01"], "03": ["02"]}
UNKNOWN = dict.fromkeys(("input_tokens", "output_tokens", "cost"))


def spends(**figures):
    return f"echo '{json.dumps(figures)}' > \"$TRACKER_USAGE\""


def attempts(repo, key):
    return repo.json("show", key)["attempts"]


def claude(tmp_path, script):
    """The environment in which `claude` is a script."""
    Repo(tmp_path).write("bin/claude", f"#!/bin/sh\n{script}").chmod(0o755)
    return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


def says(*records):
    return "cat <<'END'\n" + "".join(f"{json.dumps(record)}\n" for record in records) + "END\n"


def test_usage_is_summed_over_failed_attempts_and_the_exploration_and_unknown_is_null(repo):
    repo.spec({"01": [], "02": []})
    spend = spends(input_tokens=100, output_tokens=10, cost=0.1)
    worker = f"{TOUCH}; [ $TRACKER_TICKET = app/02 ] || {{ {spend}; [ $TRACKER_ATTEMPT = 2 ]; }}"

    report = repo.json("run", "--worker", worker, "--explore", spends(cost=0.1))

    ticket = {"input_tokens": 200, "output_tokens": 20, "cost": 0.2}
    assert report["usage"] == repo.json("status")["usage"] == ticket | {"cost": 0.3}
    assert repo.json("show", "01")["usage"] == report["usage_by_ticket"]["app/01"] == ticket
    assert [one["usage"]["cost"] for one in attempts(repo, "01")] == [0.1, 0.1]
    assert repo.json("show", "02")["usage"] == attempts(repo, "02")[0]["usage"] == UNKNOWN
    assert "200 tokens in, 20 tokens out, $0.30" in repo.tracker("status").out
    assert repo.json("run", "--worker", worker)["usage"] == UNKNOWN


@pytest.mark.parametrize(
    ("flag", "figures"),
    [("--budget=1", {"cost": 0.5}), ("--token-budget=10", {"input_tokens": 3, "output_tokens": 2})],
)
def test_at_a_budget_no_worker_starts_and_what_was_paid_for_lands(repo, flag, figures):
    repo.spec(CHAIN)
    command = ("run", "--worker", f"{spends(**figures)}; {TOUCH}", "--gate", "true", flag)

    report = repo.json(*command, code=1)

    assert (report["stopped"], report["landed"]) == ("budget", ["app/01", "app/02"])
    assert not attempts(repo, "03") and repo.json(*command)["stopped"] is None


def test_a_budget_stops_an_attempt_between_two_of_its_steps(repo):
    steps = '[steps.a]\nskill = "a"\n[steps.b]\nskill = "b"\nafter = ["a"]\n'
    repo.write(
        "tracker.toml", f'{steps}[tiers]\nquick = ["a"]\nstandard = ["a", "b"]\nfull = ["a", "b"]\n'
    )
    for name in "ab":
        repo.write(f"{name}/SKILL.md", f"---\nname: {name}\n---\nDo it.\n")
    repo.spec({"01": []})
    done = """echo '{"summary": "Done."}' > "$TRACKER_CONTEXT/$TRACKER_STEP.json\""""
    worker = f"echo $TRACKER_STEP >> steps; {done}; {spends(cost=2)}"
    command = ("run", "--standard", "--worker", worker, "--budget", 1, "--attempts", 1)

    assert repo.json(*command, code=1)["stopped"] == "budget"

    repo.tracker(*command)
    assert repo.git("show", f"{BRANCH}:steps") == "a\nb"


@pytest.mark.parametrize("reports", ["true", spends(input_tokens=1), 'echo { > "$TRACKER_USAGE"'])
def test_a_budget_does_not_run_on_with_a_worker_that_reports_no_cost(repo, reports):
    repo.spec(CHAIN)

    report = repo.json("run", "--worker", f"{reports}; {TOUCH}", "--budget", 100, code=1)

    assert (report["stopped"], report["landed"]) == ("budget", ["app/01"])
    assert "reports no cost" in report["stop_reason"]


def test_an_outage_uses_no_attempt_and_keeps_the_work_so_far(repo, tmp_path):
    repo.spec({"01": []})
    worker = f"ls early && {TOUCH} && exit; touch early; echo Try again in 1 second; exit 75"

    done = repo.tracker("run", "--worker", worker, "--attempts", 1)

    assert "app/01: waiting until" in done.err and "Try again in 1 second" in done.err
    assert [one["verdict"] for one in attempts(repo, "01")] == ["accepted"]
    assert len(repo.json("log", "01")["attempts"][0]["logs"]) == 2


def test_after_its_patience_a_run_stops_and_the_same_command_carries_on(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    worker = f"echo >> {tmp_path}/calls; ls {tmp_path}/back || exit 75; {TOUCH}"
    command = ("run", "--worker", worker, "--attempts", 1, "--patience", 0, "-j", 1)

    report = repo.json(*command, code=1)

    assert (report["stopped"], report["failed"]) == ("outage", [])
    assert (tmp_path / "calls").read_text() == "\n"
    (tmp_path / "back").touch()
    assert len(repo.json(*command)["landed"]) == 2


def test_a_question_that_was_asked_before_an_outage_stands(repo):
    repo.spec({"01": []})

    report = repo.json("run", "--worker", "tracker finish --result needs-input; exit 75", code=1)

    assert len(report["questions"]) == 1 and report["stopped"] is None


def test_a_fallback_works_while_the_worker_is_out(repo):
    repo.spec(CHAIN)
    worker = "echo Try again in 2 hours; exit 75"

    assert repo.json("run", "--worker", worker, "--fallback", TOUCH, "--attempts", 1)["done"]


def test_a_review_that_meets_an_outage_has_no_findings_for_that(repo, tmp_path):
    repo.spec({"01": []})

    report = repo.json("run", "--worker", TOUCH, "--review", f"! mkdir {tmp_path}/once || exit 75")

    assert report["review"] == "passed"


def test_the_mere_mention_of_a_rate_limit_is_no_outage(repo, tmp_path):
    repo.spec({"01": []})
    words = "API Error: 429 rate limit reached. Invalid API key"
    blocks = [{"type": "text", "text": words}, {"type": "tool_result", "content": words}]
    env = claude(tmp_path, says({"type": "assistant", "message": {"content": blocks}}) + "exit 1")

    for worker in ("claude", f"echo {words}; exit 1"):
        report = repo.json("run", "--worker", worker, "--attempts=1", "--retry", env=env, code=1)
        assert (report["failed"], report["stopped"]) == (["app/01"], None)


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_script_that_fails_alike_for_three_tickets_is_broken_and_uses_no_attempts(repo, jobs):
    repo.spec(dict.fromkeys("abcd", ()))
    worker = "echo On $TRACKER_TICKET; echo Your key is wrong; exit 1"

    report = repo.json("run", "--worker", worker, "-j", jobs, "--attempts", 2, code=1)

    assert (report["stopped"], report["failed"]) == ("worker-broken", [])
    assert "Your key is wrong" in report["stop_reason"]
    assert repo.json("run", "--worker", TOUCH, "--attempts", 1)["done"]


@pytest.mark.parametrize(
    "worker", ["false", "echo $TRACKER_TICKET; false", f"{TOUCH}; echo No; false"]
)
def test_failures_that_are_silent_or_differ_or_change_something_are_the_tickets_own(repo, worker):
    repo.spec(dict.fromkeys("abc", ()))

    report = repo.json("run", "--worker", worker, "--attempts", 1, code=1)

    assert (report["stopped"], len(report["failed"])) == (None, 3)


def test_idle_ends_a_silent_worker_and_neither_a_talking_one_nor_a_gate(repo):
    repo.spec({"01": [], "02": []})
    talk = "for _ in $(seq 15); do echo Busy; sleep 0.2; done"
    worker = f"{TOUCH}; if [ $TRACKER_TICKET = app/01 ]; then sleep 99; else {talk}; fi"

    report = repo.json("run", "--worker", worker, "--idle=2", "--attempts=1", code=1)

    assert report["landed"] == ["app/02"] and "idle" in report["unfinished"][0]["reason"]


def test_watch_and_the_terminal_say_what_a_worker_is_doing(repo, tmp_path):
    repo.spec({"01": []})
    use = {"type": "tool_use", "name": "Bash", "input": {"command": "make check"}}
    script = says({"type": "assistant", "message": {"content": [use]}})
    env = claude(tmp_path, f"{script}{until(tmp_path / 'go')}; {TOUCH}")
    watch, run = repo.start("watch"), repo.start("run", "--worker", "claude", env=env)

    wait_for(lambda: "> Bash make check" in watch.stdout.readline())

    watch.terminate()
    (tmp_path / "go").touch()
    assert "doing     app/01: > Bash make check" in finish(run).err and finish(watch)


def test_a_named_agent_has_its_model_and_arguments_wherever_it_is_named(repo, tmp_path):
    table = '[agents.careful]\npreset = "claude"\nmodel = "big"\nargs = ["--max-turns", "6 0"]\n'
    repo.write("tracker.toml", table)
    repo.ticket("app/01", agent="careful")
    repo.ticket("app/02")
    repo.commit()
    env = claude(tmp_path, 'printf "%s|" "$@" > ${TRACKER_TICKET#*/}')

    repo.tracker("run", "--worker", "claude", "--model", "small", env=env)

    assert repo.git("show", f"{BRANCH}:01").endswith("|--model|big|--max-turns|6 0|")
    assert repo.git("show", f"{BRANCH}:02").endswith("|--model|small|")


def test_an_unknown_preset_is_named_before_anything_starts(repo):
    repo.write("tracker.toml", '[agents.careful]\npreset = "claud"\n')
    repo.spec({"01": []})

    assert repo.error("run", "--worker", "careful")["hint"] == "Did you mean claude?"


def test_an_agent_that_only_talks_twice_is_taken_to_be_asking(repo, tmp_path):
    repo.spec({"01": []})
    result = {
        "type": "result",
        "result": "Which time zone?",
        "session_id": "s",
        "total_cost_usd": 1,
    }
    env = claude(tmp_path, f'echo "$@" >> {tmp_path}/calls\n{says(result)}')

    report = repo.json("run", "--worker", "claude", "--no-sandbox", env=env, code=1)
    repo.tracker("reclaim", "01", "--response", "UTC")
    repo.tracker(
        "run", "--worker", "claude", env=claude(tmp_path, f'echo "$@" > args; {says(result)}')
    )

    assert report["questions"] == [{"ticket": "app/01", "question": "Which time zone?"}]
    assert len((tmp_path / "calls").read_text().splitlines()) == 2 and report["usage"]["cost"] == 1
    assert repo.git("show", f"{BRANCH}:args").endswith("--resume s")


def test_no_call_starts_on_paid_overage_in_this_run_or_the_next(repo, tmp_path):
    repo.spec(CHAIN)
    limit = {"status": "rejected", "isUsingOverage": True, "resetsAt": int(time.time()) + 86_400}
    event = {"type": "rate_limit_event", "rate_limit_info": limit}
    env = claude(tmp_path, f"{TOUCH}; {says(event)}")

    first = repo.json("run", "--worker", "claude", env=env, code=1)
    second = repo.json("run", "--worker", "claude", env=env, code=1)
    repo.tracker("run", "--worker", "claude", "--fallback", TOUCH, env=env)

    assert (first["landed"], first["stopped"], second["landed"]) == (["app/01"], "outage", [])
    assert "paid overage" in second["stop_reason"]
    assert [attempts(repo, key)[0]["workers"] for key in CHAIN] == [["claude"], [TOUCH], [TOUCH]]


def test_a_stronger_worker_takes_the_last_attempt(repo):
    repo.spec({"01": []})

    repo.tracker("run", "--worker", "echo >> tried; false", "--escalate", TOUCH)

    assert [TOUCH in it["workers"] for it in attempts(repo, "01")] == [False, False, True]


def test_an_agent_that_fails_in_new_words_before_any_reply_uses_no_attempt(repo, tmp_path):
    repo.spec({"01": []})
    env = claude(tmp_path, "echo The moon is in the wrong phase; exit 1")

    report = repo.json("run", "--worker", "claude", "--attempts", 1, env=env, code=1)

    assert (report["stopped"], report["failed"]) == ("worker-broken", [])
    assert "wrong phase" in report["stop_reason"]
    assert repo.json("run", "--worker", TOUCH, "--attempts", 1)["done"]
