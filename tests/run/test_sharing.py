"""What a run takes from other clones, and how often it asks. There is no remote and no clock."""

from itertools import pairwise
from types import SimpleNamespace

import pytest

import stored
from sandbox import Repo
from tracker.checks import wording
from tracker.git.transport import Remote
from tracker.landing.candidates.work import FinishedWork
from tracker.landing.lander import Lander
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.attempt import AttemptId
from tracker.ledger.attempts import Attempts
from tracker.ledger.shared import SharedLedger
from tracker.ledger.usage import Usage
from tracker.project import Project
from tracker.run.joint_queue import JointQueue
from tracker.run.observer import Observer
from tracker.suites.commands import Commands
from tracker.workflow.task import Task


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    fake = SimpleNamespace(monotonic=lambda: clock.now, thread_time=lambda: 0)
    for module in ("joint_queue", "observer"):
        monkeypatch.setattr(f"tracker.run.{module}.time", fake)
    return clock


def beside_another_clone(repo, **theirs):
    """Our queue has 02, and the other clone has finished 01. Gives it, and a way to update it."""
    repo.spec({"01": [], "02": []})
    repo.git("branch", "integration/app")
    project = Project(repo.path)
    catalog, rules = project.catalog(), project.rules(gate="true")
    one, two = catalog.of("app")
    alike = {"terms": rules.checksum, "wording": wording.fingerprint_of(project, catalog, one)}
    finished = {"result": "complete", "work": repo.git("rev-parse", "HEAD"), "runner": "other"}
    stored.put(project.ledger, one.id, **finished, **alike | theirs)
    tip, gate = (
        Tip(project.repository, "app", "integration/app"),
        SimpleNamespace(owner="run", longest=10, commands=Commands(project.repository, rules.run)),
    )
    lander = Lander(project.ledger, rules, tip, gate, lambda: None)
    lander.add(FinishedWork(two.id, tip.branch, Task.of(two), stored.attempt(), "work", changed=()))
    joint = JointQueue(lander, gate, rules, tip, "us")
    files = TicketFiles(project, catalog)
    return lander.queue, lambda: joint.update(project.snapshot(), files)


@pytest.mark.parametrize("theirs", [{}, {"terms": "a laxer gate"}, {"wording": "another text"}])
def test_only_work_from_the_same_text_and_under_the_same_rules_is_taken_along(repo, theirs):
    queue, update = beside_another_clone(repo, **theirs)

    update()

    assert ("app/01" in queue.entries) == (not theirs)


def test_the_clone_that_waited_longest_leads_until_it_is_two_gates_late(repo, clock):
    (queue, update), leads = beside_another_clone(repo), []

    for clock.now in (0, 19, 21):
        update()
        leads.append(queue.leads)

    assert leads == [False, False, True]


def test_an_idle_run_fetches_less_and_less_often_until_something_happens(repo, clock):
    repo.spec({"01": []})
    project, fetches = Project(repo.path), []
    ledger = SimpleNamespace(
        is_shared=True, repository=project.repository, catch_up=lambda **_: None
    )
    ledger.refresh = lambda: fetches.append(clock.now)
    observer = Observer(project)

    for clock.now in range(62):
        if clock.now == 60:
            quiet = [later - earlier for earlier, later in pairwise(fetches)]
            stored.put(project.ledger, "app/01")
        observer.look({"app": ledger}, thorough=False, frozen=False, is_busy=False)

    assert quiet == sorted(quiet) and (quiet[0], quiet[-1], fetches[-1]) == (1, 10, 61)


@pytest.mark.parametrize("has_company", [False, True])
def test_news_waits_for_a_push_only_while_no_other_clone_works(repo, tmp_path, has_company):
    repo.spec({"01": [], "02": []})
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    if has_company:
        repo.git("clone", "-q", tmp_path / "remote.git", tmp_path / "other")
        Repo(tmp_path / "other").tracker("dispatch", "02", "--remote", "origin")
    repo.tracker("dispatch", "01", "--remote", "origin")
    ledger = SharedLedger(Remote(Project(repo.path).repository, "origin"))
    ledger.may_lag = True

    Attempts(ledger).record_call(AttemptId("app/01", 1), "worker", Usage(), None, ())

    assert (ledger.read().commit in repo.git("ls-remote", "origin")) == has_company
