"""Closing, by a hook or by hand, never takes a ticket's fate out of the hands of a run."""

import pytest

import stored
from merging import SPEC, A, complete, play
from sandbox import TOUCH, finish, until, wait_for
from tracker.commands import close as closing
from tracker.hooks import installation
from tracker.project import Project

BRANCH = "integration/app"


def install(repo):
    installation.install(Project(repo.path), pre_commit=True)


def verdicts(repo):
    return [
        attempt.ending.verdict for attempt in Project(repo.path).ledger.read().record(A).attempts
    ]


def test_a_run_lands_the_same_with_hooks_as_without(repo):
    repo.spec(SPEC)
    # Each also labels a ticket that has yet to start, and says that it closes it.
    label = 'tracker set app/02-b "labels=$TRACKER_TICKET"'
    commit = "git add -A; git commit -qm 'Closes app/02-b'"
    worker = f"{TOUCH}; [ $TRACKER_TICKET = app/02-b ] || {label}; {commit}"
    install(repo)
    head = repo.git("rev-parse", "HEAD")
    report = repo.json("run", "--worker", worker, "--gate", "true", "--attempts", 1)

    assert sorted(report["landed"]) == [f"app/{key}" for key in SPEC]
    assert repo.git("rev-list", "--first-parent", "--count", f"main..{BRANCH}") == "3"
    assert repo.git("log", "--all", "--grep=^Close ") == ""
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (head, "")
    assert "tracker:" not in play(repo, f"git merge {BRANCH}").err and len(complete(repo)) == 3


def test_a_worker_cannot_close_a_ticket_past_the_gate(repo):
    repo.write(".gitignore", "tickets/\n")
    repo.spec({"01-a": []})
    install(repo)
    stray = "git checkout -qb integration/mine; git add -A; git commit -qm 'Closes app/01-a'"
    worker = f"{TOUCH}; {stray}; ! tracker close --merged && tracker close {A}"
    report = repo.json("run", "--worker", worker, "--gate", "false", "--attempts", 1, code=1)
    assert (report["failed"], complete(repo)) == ([A], [])
    assert "gate" in Project(repo.path).ledger.read().record(A).current.ending.reason


def test_a_live_run_keeps_its_attempt_and_lands_the_work(repo, home):
    repo.spec({"01-a": []})
    install(repo)
    run = repo.start("run", "--json", "--worker", f"{until(home / 'go')}; {TOUCH}")
    try:
        wait_for(lambda: verdicts(repo))
        assert "closed" in play(repo, "put a.txt one 'Closes app/01-a'").err
        closing.close(Project(repo.path), A)
        assert verdicts(repo) == [None]
    finally:
        (home / "go").touch()
        report = finish(run).json
    assert report["landed"] == [A] and verdicts(repo) == ["accepted"]


@pytest.mark.parametrize(("here", "verdict"), [(True, "accepted"), (False, None)])
def test_a_run_is_dead_if_its_lock_is_free_and_alive_if_it_is_another_clone_s(repo, here, verdict):
    repo.spec(SPEC)
    ledger = (project := Project(repo.path)).ledger
    stored.put(ledger, A, clone=ledger.clone * here, runner="run")
    closing.close(project, A)
    assert verdicts(repo) == [verdict]
