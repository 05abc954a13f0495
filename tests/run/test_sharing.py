"""What a run takes from other clones, and how often it asks. There is no remote and no clock."""

from itertools import pairwise
from types import SimpleNamespace

import pytest

import stored
from tracker.attempts.lifecycle import Lifecycle
from tracker.landing.entry import Entry
from tracker.landing.inspection import wording_of
from tracker.project import Project
from tracker.run.joint_queue import JointQueue
from tracker.run.observer import Observer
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
    lifecycle = Lifecycle(project := Project(repo.path))
    files = lifecycle.ticket_files(project.catalog())
    one, two = map(Task.of, project.catalog().of("app"))
    alike = {"terms": "ours", "wording": wording_of(files, one)}
    finished = {"result": "complete", "work": repo.git("rev-parse", "HEAD"), "runner": "other"}
    stored.put(project.ledger, one.id, **finished, **alike | theirs)
    entries = {two.id: Entry(two, stored.attempt(), "work")}
    queue = SimpleNamespace(
        entries=entries,
        add=lambda entry: entries.update({entry.task.id: entry}),
        gate=SimpleNamespace(width=1, longest=10),
    )
    joint = JointQueue(queue, "app", "us", "ours")
    return queue, lambda: joint.update(project.snapshot(), files)


@pytest.mark.parametrize("theirs", [{}, {"terms": "a laxer gate"}, {"wording": "another text"}])
def test_only_work_from_the_same_text_and_on_the_same_terms_is_taken_along(repo, theirs):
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
    ledger = SimpleNamespace(is_shared=True, repository=project.repository)
    ledger.refresh = lambda: fetches.append(clock.now)
    observer = Observer(Lifecycle(project, ledger), "app", None, lambda _: False)

    for clock.now in range(62):
        if clock.now == 60:
            quiet = [later - earlier for earlier, later in pairwise(fetches)]
            stored.put(project.ledger, "app/01")
        observer.look(thorough=False, frozen=False, is_busy=False)

    assert quiet == sorted(quiet) and (quiet[0], quiet[-1], fetches[-1]) == (1, 10, 61)
