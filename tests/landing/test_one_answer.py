"""Whether a spec is finished, and which concerns are open, after things go sideways."""

import os
import shutil

import pytest

from sandbox import TOUCH, finish, until, wait_for
from tracker.system import disk

BRANCH = "integration/app"
CHEAT = "rm tests/test_it.py"


@pytest.fixture
def repo(repo):
    repo.write("tests/test_it.py", "def test_it():\n    assert 1\n")
    repo.write("tracker.toml", '[run]\ngate = ""\n')
    repo.spec({"01": []})
    return repo


def needs(repo):
    return {(need["kind"], need["target"]) for need in repo.json("status", "app")["needs"]}


def in_the_fix(change):
    return f'if [ "$TRACKER_STEP" = fix ]; then {change}; else {TOUCH}; fi'


@pytest.mark.parametrize("command", ["accept app/01", "merge app --force"])
def test_no_command_builds_on_the_move_of_a_dead_run_s_worker(repo, tmp_path, command):
    repo.spec({"01": [], "02": []})
    stray = f"git rm -q tests/test_it.py; git commit -qm Stray; touch {tmp_path}/up; sleep 600"
    worker = f"if [ $TRACKER_TICKET = app/01 ]; then {TOUCH}; else {stray}; fi"
    run = repo.start("run", "-j", 1, "--hold", "all", "--worker", worker)
    wait_for((tmp_path / "up").exists)
    run.kill()
    run.communicate()
    repo.git("update-ref", "-m", "By a worker", f"refs/heads/{BRANCH}", "ticket/app/02")

    repo.tracker(*command.split())

    assert all(repo.git("ls-tree", it, "tests") for it in (BRANCH, "main"))


@pytest.mark.parametrize("hold", ["none", "concerns"])
def test_a_verdict_that_waited_for_its_turn_accepts_no_concern_raised_meanwhile(
    repo, tmp_path, hold
):
    repo.tracker("run", "--worker", f"{CHEAT}; false", "--attempts", 1, "--hold", hold, code=1)
    up, go, waits = (tmp_path / name for name in ("up", "go", "waits"))
    # The second says when it has come as far as the lock.
    spy = f"""from tracker.system import disk
locked = disk.locked
def spy(path, **options):
    if path.name == "accept-app": open({str(waits)!r}, "w").close()
    return locked(path, **options)
disk.locked = spy"""
    (tmp_path / "spy").mkdir()
    disk.replace(tmp_path / "spy/sitecustomize.py", spy.encode())
    first = repo.start("accept", "01", "--gate", f"touch {up}; {until(go)}")
    wait_for(up.exists)
    second = repo.start("accept", "01", "--gate", "true", env={"PYTHONPATH": str(tmp_path / "spy")})
    wait_for(waits.exists)

    go.touch()

    assert all("tests-removed" in it.out + it.err for it in map(finish, (first, second)))
    assert repo.error("merge", code=3)["code"] in ("concerns", "unfinished")


def test_a_kill_between_the_branch_and_the_ledger_loses_no_concern(repo):
    repo.tracker("run", "--worker", CHEAT, code=1)

    repo.git("update-ref", "refs/tracker/ledger", "refs/tracker/ledger^")

    assert repo.error("merge", code=3)["code"] == "concerns"
    assert list(repo.json("run", "--worker", "false", code=1)["concerns"]) == ["app/01"]


def test_a_rewording_on_the_base_is_seen_from_another_branch(repo):
    repo.tracker("run", "--worker", TOUCH, "--hold", "all", code=1)
    repo.ticket("app/01", body="Build something else.")
    repo.commit()
    repo.git("switch", "-qc", "older", "main^")

    assert "ticket-changed" in repo.error("accept", "01")["message"]


def test_the_first_work_of_a_spec_is_not_judged_by_its_own_settings(repo):
    repo.write("tracker.toml", '[run]\ngate = "false"\n')
    repo.commit()
    repo.tracker("dispatch", "01")
    repo.git("switch", "-qc", "ticket/app/01")
    repo.write("tracker.toml", "")
    repo.commit()

    assert repo.error("accept", "01")["code"] == "gate-failed"


def test_a_red_tip_that_a_person_made_is_unfinished_until_it_moves(repo, tmp_path):
    command = ("run", "--worker", TOUCH, "--gate", "! ls broken")
    repo.tracker(*command)
    person = repo.worktree(tmp_path / "person", BRANCH)
    person.write("broken", "")
    person.commit()
    repo.tracker(*command, code=1)

    assert (repo.json("status")["finished"], needs(repo)) == (False, {("gate-red", "app")})
    assert "moved by hand" in repo.error("merge", code=3)["message"]
    person.git("revert", "--no-edit", "HEAD")
    assert (repo.json("status")["finished"], needs(repo)) == (True, set())


@pytest.mark.parametrize("fix", [CHEAT, "false"], ids=["held", "failed"])
def test_findings_stand_when_another_ticket_lands_with_no_new_review(repo, fix):
    flags = ("--worker", in_the_fix(fix), "--hold", "concerns")
    repo.tracker("run", *flags, "--review", "false", code=1)
    repo.ticket("app/02")

    done = repo.tracker("run", *flags, code=1)

    assert "review is not asked for again" in done.err and "findings are not fixed" in done.out
    assert repo.error("merge", code=3)["code"] == "unfinished"


def test_a_held_fix_gives_way_to_a_new_review_that_passes(repo):
    command = ("run", "--worker", in_the_fix(CHEAT), "--hold", "concerns", "--review", "ls 02.txt")
    repo.tracker(*command, code=1)
    repo.ticket("app/02")

    assert repo.json(*command)["concerns"] == {} and needs(repo) == set()
    assert repo.error("accept", "app/.fix", code=3)["code"] == "not-ready"
    repo.tracker("merge")


def test_a_held_update_gives_way_once_its_commit_is_merged_by_hand(repo, tmp_path):
    repo.tracker("run", "--worker", "echo ours > both")
    repo.write("both", "theirs")
    repo.commit()
    update = ("run", "--update", "--hold", "concerns", "--worker", f"echo both > both; {CHEAT}")
    assert repo.json(*update, code=1)["held"] == ["app/.update"]
    assert repo.json("run", code=1)["held"] == ["app/.update"]

    repo.worktree(tmp_path / "person", BRANCH).git("merge", "-qXours", "main")

    assert needs(repo) == set()
    repo.commit("One more on the base")
    assert repo.json(*update)["behind"] == 0


def test_a_review_that_asks_has_nothing_to_accept(repo):
    ask = "tracker finish app/.review --attempt 1 --result needs-input --note Why"
    repo.tracker("run", "--worker", TOUCH, "--review", ask, code=1)

    assert repo.error("accept", "app/.review", code=3)["code"] == "not-ready"


def test_reopening_needs_no_sandbox(repo, tmp_path):
    repo.tracker("run", "--worker", TOUCH)
    repo.write("tracker.toml", '[run]\nsandbox = true\ngate = "true"\n')
    (tmp_path / "bin").mkdir()
    os.symlink(shutil.which("git"), tmp_path / "bin/git")

    assert repo.json("reopen", "01", env={"PATH": str(tmp_path / "bin")})["result"] == "reopened"


@pytest.mark.parametrize(
    ("edit", "is_flagged"),
    [("s/^status/type: epic\\nstatus/", True), ("s/\\[01\\]/[]/", True), ("s/Ticket/The/", False)],
)
def test_a_worker_that_rewires_another_ticket_is_flagged(repo, edit, is_flagged):
    repo.spec({"01": [], "02": ["01"]}, "later")

    report = repo.json(
        "run", "app", "--worker", f"sed -i '{edit}' tickets/later/02.md", code=int(is_flagged)
    )

    assert bool(report["concerns"]) == is_flagged
