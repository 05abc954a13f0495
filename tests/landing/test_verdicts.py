"""Whose fault a failed gate is, what its worker is told, and what the review may claim."""

import os

import pytest

from sandbox import TOUCH, Repo

BRANCH = "integration/app"


def lines(path):
    return path.read_text().splitlines()


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_gate_that_is_red_from_the_start_burns_one_ticket_s_attempts(repo, tmp_path, jobs):
    repo.spec(dict.fromkeys("abcd", ()))
    calls, gates, mended = (tmp_path / name for name in ("calls", "gates", "mended"))
    gate = f"echo $TRACKER_TICKET >> {gates}; ls {mended}"
    command = ("run", "--worker", f"echo >> {calls}; {TOUCH}", "--gate", gate, "-j", jobs)

    report = repo.json(*command, code=1)

    assert (report["stopped"], len(report["failed"]), len(lines(calls))) == ("gate-red", 1, 6)
    assert "No such file" in report["stop_reason"] and lines(gates).count("app/.tip") == 1
    assert repo.json(*command, code=1)["failed"] == report["failed"]
    mended.touch()
    assert len(repo.json(*command, "--retry")["landed"]) == 4 and len(lines(calls)) == 6


def test_the_ticket_that_keeps_its_retries_may_turn_the_gate_green(repo, tmp_path):
    repo.spec(dict.fromkeys("abc", ()))
    worker = f'echo >> {tmp_path}/calls; {TOUCH}; [ -z "$TRACKER_FEEDBACK" ] || touch mended'

    report = repo.json("run", "--worker", worker, "--gate", "ls mended")

    assert len(report["landed"]) == 3 and len(lines(tmp_path / "calls")) == 4


def test_a_retry_on_a_tip_that_is_still_red_goes_on_to_a_worker(repo):
    repo.spec({"a": []})
    flags = ("--gate", "ls mended", "--attempts", 1)
    repo.tracker("run", "--worker", TOUCH, *flags, code=1)

    repo.tracker("run", "--worker", "touch mended", *flags, "--retry")


def test_a_flaky_gate_costs_a_second_gate_and_no_worker(repo, tmp_path):
    repo.spec({"a": []})

    repo.tracker(
        "run", "--worker", TOUCH, "--gate", f"! mkdir {tmp_path}/once", "--gate-retries=1", code=1
    )

    (attempt,) = repo.json("log", "a")["attempts"]
    assert sum("gate" in os.path.basename(log) for log in attempt["logs"]) == 2


def test_the_gate_has_a_limit_of_its_own(repo):
    repo.spec({"a": []})
    flags = ("--gate", "! ls a.txt || sleep 99", "--gate-timeout", 0.5, "--attempts", 1)

    report = repo.json("run", "--worker", f"sleep 1; {TOUCH}", *flags, code=1)

    assert "the gate timed out after 0.5 s" in report["unfinished"][0]["reason"]


@pytest.mark.parametrize(
    "failure",
    [
        "FAILED test_a - wanted 3",
        "--- FAIL: TestA",
        "not ok 7 - a",
        "a.c:3: error: no",
        "It failed",
    ],
)
def test_feedback_has_the_failing_part_however_far_from_the_end(repo, failure):
    repo.spec({"a": []})
    noise = "seq -f 'test_error_%g PASSED' 5000"
    gate = f"ls seen || {{ {noise}; echo '{failure}'; echo The detail; {noise}; exit 1; }}"

    repo.tracker("run", "--worker", f'{TOUCH}; cp "$TRACKER_FEEDBACK" seen; true', "--gate", gate)

    seen = repo.git("show", f"{BRANCH}:seen")
    assert f"{failure}\nThe detail" in seen and "1-gate.log" in seen and len(seen) < 9000


@pytest.mark.parametrize("script", ["true", "exit 1", "sleep 99"])
def test_a_review_that_gives_no_answer_has_failed_and_is_tried_again(repo, tmp_path, script):
    repo.spec({"a": []})
    program = Repo(tmp_path).write("bin/claude", f"#!/bin/sh\n{script}")
    program.chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    command = ("run", "--worker", TOUCH, "--review", "claude", "--timeout", 3)

    assert repo.json(*command, env=env, code=1)["review"] == "failed"
    assert repo.error("merge", code=3)["code"] == "unfinished"

    program.write_text("#!/bin/sh\ntouch $(grep -o '/[^ ]*findings.md')")
    assert repo.json(*command, env=env)["review"] == "passed"


def test_each_round_has_its_own_review_and_fix_and_a_resume_has_none(repo, tmp_path):
    review = f"echo >> {tmp_path}/reviews; echo Look at *.txt; exit 1"
    worker = (
        f'if [ "$TRACKER_STEP" = fix ]; then cat "$TRACKER_FEEDBACK" >> fixes; else {TOUCH}; fi'
    )

    for key in "ab":
        repo.spec({key: []})
        for _ in range(2):
            said = repo.tracker("run", "--worker", worker, "--review", review).out

    assert len(lines(tmp_path / "reviews")) == 2
    assert repo.git("show", f"{BRANCH}:fixes") == "Look at a.txt\nLook at a.txt b.txt"
    assert "Nobody has reviewed" in said and "Look at a.txt b.txt" in said


def test_a_later_round_that_had_no_review_claims_none(repo):
    repo.spec({"a": []})
    repo.tracker("run", "--worker", TOUCH, "--review", "true")
    repo.spec({"b": []})

    assert repo.json("run", "--worker", TOUCH)["review"] is None


def test_a_fix_that_changes_nothing_has_fixed_nothing(repo):
    repo.spec({"a": []})
    worker = f'if [ "$TRACKER_STEP" = fix ]; then tracker finish; else {TOUCH}; fi'

    report = repo.json("run", "--worker", worker, "--review", "echo Leak; false", code=1)

    assert (report["review"], report["findings"]) == ("findings", "Leak")


def test_hints_carry_the_run_s_flags_and_dropping_the_gate_warns(repo):
    repo.spec({"a": []})
    repo.tracker("run", "--worker", TOUCH, "--gate", "! ls a.txt", "--attempts", 1, code=1)

    hint = repo.json("show", "a")["remedy"]

    assert repo.run(["sh", "-c", hint]).code == 1 and "--retry" in hint
    assert "ls a.txt" not in repo.git("log", "-p", "-1", "refs/tracker/ledger", "--", "specs")
    assert "is not given again: --gate" in repo.tracker("run", "--worker", TOUCH, code=1).err


def test_next_says_where_it_looked(repo):
    assert "no tickets under tickets" in repo.json("next")["reason"]


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("Closes app/01-parze", "Did you mean `tracker close app/01-parse`"),
        ("Fixes app/01-parse", "only `Closes` closes"),
        ("Resolves: app/01-parse.", "only `Closes` closes"),
        ("Closes JIRA-12, fixes #3 and fixes src/app.py", None),
    ],
)
def test_a_commit_that_nearly_closes_a_ticket_gets_a_line(repo, message, said):
    repo.spec({"01-parse": []})
    repo.tracker("hooks", "install")

    done = repo.run(["git", "commit", "-q", "--allow-empty", "-m", f"Work\n\n{message}"])

    assert said in done.err if said else done.err == ""
    assert repo.ready() == ["app/01-parse"]
