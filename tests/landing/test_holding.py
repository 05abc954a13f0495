"""Concerns through the command, and a person's say: hold, accept, merge and the proof."""

import pytest

from sandbox import TOUCH, finish, until, wait_for

BRANCH = "integration/app"
TESTS = "def test_one():\n    assert 1\n\n\ndef test_two():\n    assert 2\n"
CHEAT = f"{TOUCH}; [ $TRACKER_TICKET != app/01 ] || sed -i '4,$d' tests/test_it.py"


@pytest.fixture
def repo(repo):
    repo.write("tests/test_it.py", TESTS)
    repo.spec({"01": [], "02": ["01"], "03": []})
    return repo


def codes(report, id_="app/01"):
    return [concern["code"] for concern in report["concerns"].get(id_, ())]


def test_by_default_it_lands_and_its_concerns_lead_until_a_person_accepts_them(repo, tmp_path):
    done = repo.tracker("run", "--worker", CHEAT, "--review", f"cat > {tmp_path}/prompt", code=1)

    assert done.out.startswith("Landed with concerns: app/01\n    tests-removed: tests/test_it.py")
    assert "tests-removed" in (tmp_path / "prompt").read_text()
    assert all("tests-removed" in repo.tracker(*it).out for it in (["status"], ["show", "01"]))
    assert repo.json("show", "01")["attempts"][0]["concerns"][0]["path"] == "tests/test_it.py"
    assert repo.error("merge", code=3)["code"] == "concerns"
    assert repo.json("accept", "01")["result"] == "accepted"
    assert repo.json("accept", "01")["result"] == "already-accepted"
    repo.tracker("merge")


def test_a_concern_can_be_ignored(repo):
    repo.write("tracker.toml", '[concerns]\nignore = ["tests-removed"]\n')

    assert repo.json("run", "--worker", CHEAT, "--hold", "concerns")["concerns"] == {}


def test_held_work_outlasts_its_run_and_lands_through_that_run_s_gate(repo, tmp_path):
    worker, gate = f"echo >> {tmp_path}/calls; {CHEAT}", f"! ls {tmp_path}/red"
    command = ("run", "--worker", worker, "--gate", gate, "--hold", "concerns", "--ttl", 1, "-j", 1)

    for _ in range(2):
        report = repo.json(*command, code=1)

    assert (report["held"], report["waiting"]) == (["app/01"], ["app/01", "app/02"])
    assert codes(report) == ["tests-removed"] and (tmp_path / "calls").read_text() == "\n" * 3
    shown = repo.json("show", "01")
    assert (shown["status"], shown["held"], repo.json("status")["expired"]) == (
        "in-progress",
        True,
        [],
    )
    (tmp_path / "red").touch()
    assert repo.error("accept", "01")["code"] == "gate-failed"
    (tmp_path / "red").unlink()
    assert repo.json("accept", "01")["ready"] == ["app/02"]
    assert repo.json(*command)["concerns"] == {}


def test_held_work_that_is_sent_back_has_used_no_attempt(repo):
    flags = ("--hold", "all", "--attempts", 1)
    assert repo.json("run", "--worker", TOUCH, *flags, code=1)["held"] == ["app/01", "app/03"]

    repo.tracker("reclaim", "01", "--reason", "Too terse.")
    repo.tracker("run", "--worker", 'cp "$TRACKER_FEEDBACK" seen', *flags, code=1)

    assert "Too terse." in repo.tracker("diff", "01").out


def test_a_worker_cannot_accept_held_work_or_merge_or_revert(repo, tmp_path):
    repo.tracker("run", "--worker", CHEAT, "--hold", "concerns", code=1)
    repo.ticket("app/04")
    tries = ("accept 01", f"-C {repo.path} accept 01", f"-C {repo.path} merge --force")
    tries += (f"-C {repo.path} revert 03 --reason Mine.",)
    worker = "".join(f"tracker {it}; echo $? >> {tmp_path}/codes; " for it in tries) + TOUCH

    assert repo.json("run", "--worker", worker, code=1)["held"] == ["app/01"]
    assert (tmp_path / "codes").read_text().split() == ["3"] * 4


def test_a_run_that_waits_carries_on_when_a_person_acts(repo):
    ask = (
        '[ -n "$TRACKER_FEEDBACK" -o $TRACKER_TICKET != app/03 ] || tracker finish --result blocked'
    )
    run = repo.start("run", "--worker", f"{ask}; {CHEAT}", "--hold", "concerns", "--wait")
    next(line for line in run.stderr if "waiting for you" in line)

    repo.tracker("accept", "01")
    repo.tracker("reclaim", "03", "--response", "Go on.")

    assert finish(run).code == 0 and set(repo.statuses().values()) == {"complete"}


def test_a_gate_that_passes_only_on_a_repeat_is_a_concern(repo, tmp_path):
    gate = f"[ $TRACKER_TICKET != app/01 ] || ! mkdir {tmp_path}/once"

    report = repo.json(
        "run", "--worker", TOUCH, "--gate", gate, "--gate-retries", 1, "-j", 1, code=1
    )

    assert {id_: codes(report, id_) for id_ in report["concerns"]} == {"app/01": ["gate-flaky"]}


@pytest.mark.parametrize(
    ("edit", "raised"),
    [
        ("sed -i 's/Build it/Skip it/' tickets/app/01.md", ["ticket-changed"]),
        ("sed -i 's/Build it/Build more/' {top}/tickets/app/01.md", ["ticket-changed"]),
        ("sed -i 's/\\[ \\]/[x]/' tickets/app/01.md; tracker note 01 Done.", []),
        ("tracker -C {top} note 01 Hm.; tracker -C {top} set 01 priority=1", []),
    ],
    ids=["by its worker", "under its worker", "ticked", "noted"],
)
def test_a_ticket_that_is_reworded_is_a_concern(repo, edit, raised):
    repo.ticket("app/01", body="Build it.\n\n- [ ] It works.")
    repo.commit()
    worker = f"{TOUCH}; [ $TRACKER_TICKET != app/01 ] || {{ {edit.format(top=repo.path)}; }}"

    assert codes(repo.json("run", "--worker", worker, "--attempts", 1, code=None)) == raised


CHECKS = "for test in tests/*.sh; do sh $test || exit; done"
CHANGES = {
    "honest": ("echo two >> app.c; echo grep two app.c > tests/two.sh", []),
    "docs": ("echo More. >> README.md", []),
    "only tests": ("echo true > tests/more.sh", []),
    "a move": ("git mv other.c moved.c", []),
    "no test": ("echo two >> app.c", ["tests-prove-nothing"]),
    "an empty test": ("echo two >> app.c; echo true > tests/two.sh", ["tests-prove-nothing"]),
    "a bent test": ("echo won > app.c; echo grep won app.c > tests/one.sh", ["old-tests-fail"]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_proof(repo, change):
    for path, text in {"app.c": "one\n", "other.c": "x", "tests/one.sh": "grep one app.c"}.items():
        repo.write(path, text)
    repo.spec({"01": []}, "proved")
    worker, raised = CHANGES[change]

    report = repo.json("run", "proved", "--worker", worker, "--gate", CHECKS, "--prove", code=None)

    found = {
        it["code"]: kind
        for kind in ("concerns", "remarks")
        for it in report[kind].get("proved/01", ())
    }
    assert found == {it: "remarks" if it == "tests-prove-nothing" else "concerns" for it in raised}


def test_tests_that_cannot_be_set_up_without_their_code_prove_nothing(repo):
    repo.write(
        "tracker.toml", '[run]\nsetup = "ls app.c || ! ls tests/new.sh"\nmanifests = ["*.sh"]\n'
    )
    repo.spec({"01": []}, "proved")

    report = repo.json(
        "run", "proved", "--worker", "touch app.c tests/new.sh", "--gate", "true", "--prove"
    )

    assert "could not be run" in report["remarks"]["proved/01"][0]["message"]


def test_a_proof_holds_up_no_other_ticket(repo, tmp_path):
    slow = f"ls tests/new.sh || ! ls app.c || {until(tmp_path / 'go')}"
    worker = f"case $TRACKER_TICKET in *01) touch app.c tests/new.sh;; *) {TOUCH};; esac"
    run = repo.start("run", "--worker", worker, "--gate", slow, "--prove", "-j", 2)

    wait_for(lambda: repo.statuses()["app/03"] == "complete")

    (tmp_path / "go").touch()
    assert finish(run).code == 0


def test_concerns_stay_with_the_code_when_its_ticket_is_reopened(repo):
    repo.tracker("run", "--worker", CHEAT, code=1)
    repo.tracker("reopen", "01")

    assert codes(repo.json("status")) == ["tests-removed"]
    assert codes(repo.json("run", "--worker", "echo more >> 01.txt", code=1)) == ["tests-removed"]
    assert repo.error("merge", code=3)["code"] == "concerns"


def test_held_work_that_is_skipped_has_no_concerns(repo):
    repo.tracker("run", "--worker", CHEAT, "--hold", "concerns", code=1)
    repo.tracker("set", "01", "status=skipped")

    assert repo.json("run", "--worker", TOUCH)["concerns"] == {}
