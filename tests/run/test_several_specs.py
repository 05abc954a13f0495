"""`run SPEC...` and `run --all`."""

import shlex
import time

import pytest

from sandbox import finish, wait_for
from tracker.project import Project
from tracker.statuses import updates

WORK = 'echo x > "$(echo $TRACKER_TICKET | tr / -)"'


@pytest.fixture
def two(repo):
    """Each has a ticket that is built on the other's."""
    repo.spec({"01": [], "02": ["web/01"]}, "api")
    repo.spec({"01": ["api/01"], "02": []}, "web")
    return repo


def test_a_ticket_starts_with_the_code_of_its_blocker_in_another_spec(two, tmp_path):
    needs = "case $TRACKER_TICKET in web/01) ls api-01;; api/02) ls web-01;; esac"
    gate = f"git write-tree >> {tmp_path}/gated"
    planned = two.json("run", "--all", "--dry-run")["specs"]

    report = two.json("run", "--all", "--worker", f"{needs} && {WORK}", "--gate", gate)

    assert sorted(report["landed"]) == sorted(id_ for it in planned.values() for id_ in it["order"])
    assert report["done"] and report["specs"]["web"]["branch"] == "integration/web"
    trees = two.git("log", "--first-parent", "--format=%T", "integration/web", "^main").split()
    assert len(trees) == 3 and {*trees} <= {*(tmp_path / "gated").read_text().split()}
    assert two.json("merge", "web")["along"] == ["api/01"]
    assert two.json("merge", "api")["along"] == []
    assert two.json("run", "--all")["done"] and {*two.statuses().values()} == {"complete"}


def test_alone_a_spec_takes_nothing_in_and_says_how_to(two):
    two.tracker("run", "api", "--worker", WORK, code=1)

    (left,) = two.json("run", "web", "--worker", WORK, code=1)["unfinished"]

    assert two.json(*shlex.split(left["remedy"])[1:])["landed"] == ["api/02", "web/01"]


def test_the_next_command_brings_in_the_spec_that_this_one_waits_on(two):
    done = two.tracker("run", "web", "--worker", WORK, code=1)

    two.tracker(*shlex.split(done.out.rpartition("Next: ")[2])[1:])

    assert {*two.statuses().values()} == {"complete"}


def test_a_merge_brings_along_no_concern_that_nobody_accepted(two):
    cheat = "[ $TRACKER_TICKET != api/01 ] || echo '[run]' > tracker.toml"
    two.tracker("run", "api", "web", "--worker", f"{WORK}; {cheat}", code=1)

    error = two.error("merge", "web", code=3)

    assert error["code"] == "concerns" and "api/01" in error["message"]


def test_they_share_the_slots_and_the_budget(repo, tmp_path):
    for name in "abc":
        repo.spec({"01": [], "02": []}, name)
    spend = """echo '{"cost": 1}' > $TRACKER_USAGE"""
    worker = f"mkdir {tmp_path}/slot && {WORK} && {spend} && rmdir {tmp_path}/slot"

    report = repo.json("run", "--all", "-j", 1, "--budget", 3, "--worker", worker, code=1)

    assert (len(report["landed"]), report["usage"]["cost"], report["stopped"]) == (3, 3, "budget")
    assert not report["failed"]


def test_a_waiting_run_picks_up_new_tickets_and_specs(repo):
    repo.ticket("a/01", status="ready-for-human")
    repo.spec({"01": []}, "b")
    run = repo.start("run", "--all", "--wait", "--worker", WORK, "--json")
    wait_for(lambda: repo.statuses()["b/01"] == "complete")

    repo.ticket("b/02")
    repo.ticket("c/01", "b/02")
    wait_for(lambda: repo.statuses()["c/01"] == "complete")
    repo.tracker("close", "a/01")

    done = finish(run)
    assert (done.code, done.json["landed"]) == (0, ["b/01", "b/02", "c/01"])
    assert repo.git("show", "integration/c:b-02") == "x"


def test_a_new_spec_waits_for_the_checkout_and_a_stop_does_not(repo, tmp_path):
    repo.ticket("a/01", worktree="false")
    repo.write(".gitignore", "tickets/b/\n")
    repo.commit()
    worker = f"touch {tmp_path}/began; sleep 600"
    run = repo.start("run", "--all", "--wait", "--in-checkout", "--worker", worker, "--json")
    wait_for((tmp_path / "began").exists)

    repo.ticket("b/01")
    time.sleep(1)
    repo.tracker("stop", "a", "--now")

    wait_for(lambda: repo.json("log", "a/01")["attempts"][0]["verdict"])
    run.terminate()
    assert "a" in finish(run).json["specs"]


def test_a_new_spec_that_cannot_start_is_named_once_and_picked_up_when_mended(repo, tmp_path):
    repo.ticket("a/01", status="ready-for-human")
    run = repo.start("run", "--all", "--wait", "--worker", WORK)
    wait_for(lambda: repo.git("branch", "--list", "integration/a"))

    repo.ticket("b/01", "99")
    said = next(line for line in run.stderr if "cannot start yet" in line)
    repo.ticket("b/01")
    wait_for(lambda: repo.statuses()["b/01"] == "complete")
    repo.tracker("close", "a/01")

    done = finish(run)
    assert "b cannot" in said and "cannot start" not in done.err and done.code == 0


@pytest.mark.parametrize("undo", ["revert", "git revert", "reopen"])
def test_work_that_was_undone_reaches_the_base_through_no_other_spec(repo, undo):
    repo.spec({"01": []}, "api")
    repo.tracker("run", "--worker", WORK)
    repo.ticket("api/02")
    repo.spec({"01": ["api/02"]}, "web")
    repo.tracker("run", "api", "web", "--worker", WORK)
    if undo == "git revert":
        repo.git("switch", "-q", "integration/api")
        repo.git("revert", "--no-edit", "-m1", "HEAD^")
        repo.git("switch", "-q", "main")
    else:
        repo.tracker(undo, "api/01", *["--reason", "No."] * (undo == "revert"))

    assert "holds api/01" in repo.error("merge", "web", "--force", code=3)["message"]
    assert "web" in repo.json("run", "--all", "--dry-run")["specs"]
    repo.tracker("run", "web", "--worker", "false")
    repo.tracker("merge", "web")

    assert (repo.path / "api-01").exists() == (undo == "reopen") and repo.ready() == ["api/01"]


def test_a_ticket_is_rebuilt_on_its_blocker_s_new_landing_and_not_on_the_reverted_one(repo):
    repo.spec({"01": []}, "api")
    repo.spec({"01": ["api/01"]}, "web")
    worker = "case $TRACKER_TICKET in api/*) echo v$TRACKER_ATTEMPT > api;; *) cp api saw;; esac"
    repo.tracker("run", "--all", "--worker", worker)
    for id_ in ("web/01", "api/01"):
        repo.tracker("revert", id_, "--reason", "No.")

    repo.tracker("run", "api", "--worker", worker)
    assert repo.ready() == []
    repo.tracker("run", "--all", "--worker", worker)

    assert repo.git("show", "integration/web:saw") == "v2"


def test_a_blocker_s_landing_is_no_longer_due_once_it_is_reverted(repo):
    repo.spec({"01": []}, "api")
    repo.spec({"01": ["api/01"]}, "web")
    for spec, code in (("api", 0), ("web", 1)):
        repo.tracker("run", spec, "--worker", WORK, code=code)
    update = updates.for_a_blocker(before := Project(repo.path).snapshot(), "web", lambda _: True)

    repo.tracker("revert", "api/01", "--reason", "No.")

    assert updates.is_due(before, update)
    assert not updates.is_due(Project(repo.path).snapshot(), update)


def test_a_revert_is_refused_under_a_dependent_in_another_spec(two):
    two.tracker("run", "--all", "--worker", WORK)

    error = two.error("revert", "api/01", "--reason", "No.", "--with-dependents", code=3)

    assert error["code"] == "has-dependents" and "web/01" in error["message"]
