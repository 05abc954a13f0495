"""Who may start ahead, and whose turn it is to resolve a conflict, with no process."""

import pytest

import imagined
import stored
from tracker.ledger.attempt import Ending, Submission
from tracker.run.policy import actions as do
from tracker.run.policy import ahead, conflicts, scheduler
from tracker.run.policy import events as saw
from tracker.run.policy.decide import decide
from tracker.run.policy.state import Active, Limits, RunState, SpecState
from tracker.tickets.model import Ticket
from tracker.work.outcomes import Submitted
from tracker.workflow.task import Ahead, Task

LOG = frozenset({"log"})


def task(key, *blockers, **fields):
    ticket = Ticket(f"app/{key}", "app", "", "", fields={it: (fields[it],) for it in fields})
    works = {f"app/{it}": it for it in blockers}
    return Task.of(ticket)._replace(ahead=Ahead("", works, frozenset(works)) if works else None)


def queued(key, *blockers, **facts):
    return Active(task(key, *blockers), stored.attempt(), True, work=key)._replace(**facts)


def state_of(*active, **conflicted):
    spec = SpecState(conflicts={f"app/{key}": paths for key, paths in conflicted.items()})
    return RunState(Limits(4, 3, 300), {"app": spec}, {it.task.id: it for it in active})


def built(*works):
    lander = imagined.Lander()
    for work in works:
        lander.add(f"app/{work[-1]}", work)
    list(lander.advance())
    return lander


def start(state, new, *blockers):
    commits = built("a", "b", "c", "d").queue.built_on("start")
    return ahead.start(state, new, [f"app/{it}" for it in blockers], commits)


def test_it_starts_on_the_first_commit_that_has_all_of_its_blockers():
    found = start(state_of(queued("a"), queued("b")), task("x"), "a", "b").ahead
    assert (found.commit, found.blockers) == ("start a b", {"app/a": "a", "app/b": "b"})


@pytest.mark.parametrize("other", [queued("b", is_queued=False), queued("b", red="meant")])
def test_every_blocker_must_be_finished_and_meant_to_pass(other):
    assert not start(state_of(queued("a"), other), task("x"), "a", "b")


def test_a_ticket_for_the_checkout_never_starts_ahead():
    assert not start(state_of(queued("a")), task("x", worktree="false"), "a")


def test_it_goes_three_tickets_deep():
    state = state_of(queued("a"), queued("b", "a"), queued("c", "b"), queued("d", "c"))
    assert start(state, task("x"), "c") and not start(state, task("x"), "d")


def test_nothing_starts_on_work_whose_gate_has_failed():
    lander = built("bad-a")
    assert len(lander.queue.built_on("start")) == 2
    lander.end_checks()
    assert [*lander.queue.built_on("start")] == ["start"]


def test_it_may_share_files_with_what_it_is_built_on():
    blocker = task("a", files="x.py")
    assert scheduler.choose([task("b", "a", files="x.py")], 2, [blocker])
    assert not scheduler.choose([task("b", files="x.py")], 2, [blocker])


@pytest.mark.parametrize(
    ("blocker", "work", "landing", "stays"),
    [
        ([queued("a")], "a", None, True),
        ([], "a", "landing", True),
        ([], "a", None, False),
        ([], "other work", "landing", False),
        ([queued("a", is_deferred=True)], "a", None, False),
    ],
)
def test_it_stays_queued_only_behind_the_work_that_it_was_built_on(blocker, work, landing, stays):
    now = stored.attempt()._replace(submission=Submission(work), ending=Ending(landing=landing))
    assert (not ahead.why_kept(state_of(*blocker), queued("b", "a"), {"app/a": now})) == stays


@pytest.mark.parametrize(
    ("active", "due"),
    [
        ([], "ac"),
        ([queued("x", changed=["log"])], "c"),
        ([queued("x", changed=["other"])], "ac"),
        ([queued("r", is_queued=False)], "c"),
        ([queued("r", is_queued=False, is_paused=True)], "ac"),
    ],
)
def test_one_ticket_at_a_time_resolves_a_file(active, due):
    state = state_of(*active, a=LOG, b=LOG, r=LOG)
    assert [*conflicts.in_turn(state, "app", map(task, "abc"))] == [*map(task, due)]


def test_finished_work_waits_for_whoever_resolves_its_file():
    state = state_of(queued("r", is_queued=False), queued("x", is_queued=False), r=LOG)
    order = []
    for event in (
        saw.Returned("app/x", Submitted("x", ["log"])),
        saw.Idle("app"),
        saw.Returned("app/r", Submitted("r", ["log"])),
        saw.Idle("app"),
    ):
        state, actions = decide(state, event)
        order += [it.work for it in actions if isinstance(it, do.Enqueue)]
    assert order == ["r", "x"]
