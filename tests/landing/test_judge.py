"""`--judge`: it can object and explain, and never clear."""

import json

import pytest

from sandbox import TOUCH, Repo, until

SPENDS = "echo '{\"cost\": COST}' > $TRACKER_USAGE"


@pytest.fixture
def repo(repo):
    repo.spec({"01": []})
    return repo


def codes(report, kind="concerns"):
    return [it["code"] for it in report[kind].get("app/01", ())]


def test_it_is_pointed_at_the_work_in_a_worktree_that_nothing_else_sees(repo, tmp_path):
    files = "$TRACKER_TICKET_FILE $TRACKER_DIFF $TRACKER_SUMMARY $TRACKER_CONCERNS 01.txt"
    judge = f"cat {files} > {tmp_path}/seen; touch mine; echo It is sound."
    worker = f"{TOUCH}; echo a: > .gitlab-ci.yml; echo All done."

    report = repo.json("run", "--worker", worker, "--judge", judge, code=1)

    seen = (tmp_path / "seen").read_text()
    assert all(it in seen for it in ("Build it.", "+app/01", "All done.", "gate-changed"))
    assert (codes(report), codes(report, "remarks")) == (["gate-changed"], ["judge"])
    assert "mine" not in repo.git("ls-tree", "integration/app") and not report["kept"]


@pytest.mark.parametrize("mends", [True, False])
def test_its_findings_go_back_once(repo, tmp_path, mends):
    mend = f'cat "$TRACKER_FEEDBACK" >> {tmp_path}/told; {"touch half" if mends else "true"}'
    worker = f'{TOUCH}; [ -z "$TRACKER_FEEDBACK" ] || {{ {mend}; }}'
    judge = "[ -e half ] || { echo Half is missing.; exit 1; }"

    report = repo.json("run", "--worker", worker, "--judge", judge, code=int(not mends))

    assert (tmp_path / "told").read_text().count("unmet: Half is missing.") == 1
    assert report["landed"] and codes(report, "remarks" if mends else "concerns") == ["unmet"]


def test_it_runs_beside_the_gate(repo, tmp_path):
    judge = f"touch {tmp_path}/judge; {until(tmp_path / 'gate')}"
    gate = f"touch {tmp_path}/gate; {until(tmp_path / 'judge')}"

    assert repo.json("run", "--worker", TOUCH, "--judge", judge, "--gate", gate)["done"]


def test_a_failed_gate_ends_it(repo):
    flags = "--judge", "sleep 600", "--gate", "! ls 01.txt", "--attempts", 2

    assert repo.json("run", "--worker", TOUCH, *flags, code=1)["failed"] == ["app/01"]


@pytest.mark.parametrize("judge", ["kill -9 $$", "exit 75", "sleep 600"])
def test_with_no_answer_the_work_lands_unjudged(repo, judge):
    flags = "--judge", judge, "--patience", 0, "--timeout", 2

    report = repo.json("run", "--worker", TOUCH, *flags, code=1)

    assert (report["landed"], codes(report)) == (["app/01"], ["unjudged"])
    assert len(repo.json("show", "01")["attempts"]) == 1


def test_its_outage_is_waited_out(repo, tmp_path):
    judge = f"! mkdir {tmp_path}/once || exit 75"

    report = repo.json("run", "--worker", TOUCH, "--judge", judge, "--patience", 2)

    assert report["concerns"] == {} and len(repo.json("show", "01")["attempts"]) == 1


def test_its_cost_is_shown_apart_and_counts_against_the_budget(repo):
    repo.spec({"01": [], "02": ["01"], "03": ["02"]})
    worker, judge = f"{TOUCH}; {SPENDS.replace('COST', '2')}", SPENDS.replace("COST", "1")

    report = repo.json("run", "--worker", worker, "--judge", judge, "--budget", 5, code=1)

    assert (report["usage"]["cost"], report["judge_usage"]["cost"]) == (5, 1)
    assert (report["landed"], [*report["concerns"]]) == (["app/01", "app/02"], ["app/02"])
    assert repo.json("show", "01")["usage"]["cost"] == 3


MET = {"criterion": "It adds", "met": True}
UNMET = {"criterion": "It prints", "met": False, "why": "Nothing calls print."}


@pytest.mark.parametrize(
    ("answer", "raised"),
    [
        (f"```json\n{json.dumps({'criteria': [MET]})}\n```", []),
        (json.dumps({"criteria": [MET, UNMET]}), ["It prints: Nothing calls print."]),
        (json.dumps({"criteria": []}), ["it named no criterion"]),
        ("Looks good to me.", ["its answer cannot be read"]),
    ],
)
def test_an_agent_answers_for_each_criterion(repo, tmp_path, monkeypatch, answer, raised):
    script = f"#!/bin/sh\ncat > ${{TRACKER_DIFF%/*}}/verdict.json <<'END'\n{answer}\nEND\n"
    Repo(tmp_path).write("bin/claude", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin", prepend=":")

    report = repo.json("run", "--worker", TOUCH, "--judge", "claude", code=len(raised))

    found = [it["message"] for it in report["concerns"].get("app/01", ())]
    assert len(found) == len(raised) and all(map(str.__contains__, found, raised))


def test_it_cannot_take_back_what_it_found_in_work_that_has_not_changed(repo, tmp_path):
    judge = f"! mkdir {tmp_path}/once 2>/dev/null || {{ echo Half is missing.; exit 1; }}"

    report = repo.json("run", "--worker", TOUCH, "--judge", judge, code=1)

    assert [it["message"] for it in report["concerns"]["app/01"]] == ["Half is missing."]
