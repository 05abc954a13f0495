"""Each rule of a run's policy, with no process, no git and no clock."""

import pytest

import stored
from tracker.checks.result import Rejection
from tracker.errors import Refused, TrackerError
from tracker.landing.build import Landing
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy.decide import GRACE, decide
from tracker.run.policy.state import Active, Others, Rules, State, Stop
from tracker.tickets.model import Ticket
from tracker.workflow.task import Task

ATTEMPT = stored.attempt(token="ours")
REVIEW, FIX = (Task.for_spec("app", kind, "") for kind in ("review", "fix"))
CONFLICT, RED = Rejection("Conflict", code="conflict"), Rejection("Red", code="gate-failed")
ASKED = Stop("requested", "`tracker stop` asked for it")
LANDING = Landing("integration/app", "parent", "commit")


def task(id_, *blockers, **fields):
    fields = {name: (value,) for name, value in fields.items()}
    return Task.of(Ticket(id_, "app", f"{id_}.md", id_, blocked_by=blockers, fields=fields))


def working(one, **facts):
    return Active(task(one) if isinstance(one, str) else one, ATTEMPT, **facts)


def queued(one, **facts):
    return working(one, is_queued=True, **facts)


def state(*active, jobs=2, in_checkout=False, is_shared=False, **rest):
    rules = Rules(jobs, 3, 300, in_checkout, is_shared)
    return State(rules, active={one.task.id: one for one in active}, **rest)


def kinds(actions):
    return [type(action) for action in actions]


A, B, C = map(task, "abc")
ALONE = task("alone", worktree="false")
ONE_FILE, SAME_FILE = task("one", files="x.py"), task("same", files="*.py")


@pytest.mark.parametrize(
    ("before", "free", "taken", "started"),
    [
        pytest.param(state(), [A, B, C], [], "a b", id="as many as there are slots, best first"),
        pytest.param(state(working("x")), [A, B], [], "a", id="a worker uses a slot"),
        pytest.param(state(working("x"), working("y")), [A], [], "", id="no slot"),
        pytest.param(state(queued("x"), queued("y")), [A, B], [], "a b", id="a gate uses none"),
        pytest.param(state(queued("x"), jobs=1), [A], [], "", id="but does with one job"),
        pytest.param(state(), [A, B], [C], "a b", id="another's worker uses none"),
        pytest.param(state(others=Others([working(C)])), [A, B], [], "a", id="another spec's does"),
        pytest.param(state(queued(A)), [A, B], [], "b", id="not twice"),
        pytest.param(state(queued(A)), [task("d", "a")], [], "", id="not before a blocker lands"),
        pytest.param(state(errors={"a": None}), [A, B], [], "b", id="not after an error"),
        pytest.param(state(), [task("h", labels="ready-for-human")], [], "", id="not a person's"),
        pytest.param(state(), [ONE_FILE, SAME_FILE, A], [], "one a", id="not two on one file"),
        pytest.param(state(queued(ONE_FILE)), [SAME_FILE], [], "", id="nor before one lands"),
        pytest.param(state(), [SAME_FILE], [ONE_FILE], "", id="nor if another has it"),
        pytest.param(state(), [ALONE, A], [], "a", id="the checkout only if allowed"),
        pytest.param(state(in_checkout=True), [ALONE, A], [], "alone", id="and then alone"),
        pytest.param(state(queued(A), in_checkout=True), [ALONE], [], "", id="after the others"),
        pytest.param(state(queued(ALONE), in_checkout=True), [A], [], "", id="and before them"),
        pytest.param(state(), [REVIEW], [], "app/.review", id="the review"),
        pytest.param(state(queued(A)), [REVIEW], [], "", id="once all work has landed"),
    ],
)
def test_what_starts(before, free, taken, started):
    _, actions = decide(before, saw.Idle(free, taken))

    claimed = [one.id for it in actions if isinstance(it, do.Claim) for one in it.tasks]
    assert claimed == started.split()


@pytest.mark.parametrize(
    ("one", "outcome", "actions", "stays"),
    [
        (working(A), saw.Submitted("work"), [do.Enqueue], True),
        (working(A), saw.Parked("Why?"), [do.Tell], False),
        (working(REVIEW), saw.Done("no findings"), [do.Tell], False),
        (working(A), RED, [do.SendBack], False),
        (queued(A), LANDING, [do.Tell], False),
        (queued(A), Refused("stale-attempt", ""), [do.Tell, do.Release], False),
        (working(A), TrackerError("setup-failed", ""), [do.Tell, do.Release], False),
        (working(A, called_off="skipped"), saw.Submitted("work"), [do.Tell, do.Release], False),
        (working(A, called_off="skipped"), RED, [do.Tell, do.Release], False),
    ],
)
def test_what_follows_each_outcome(one, outcome, actions, stays):
    after, taken = decide(state(one), saw.Returned(one.task.id, outcome))

    assert (kinds(taken), bool(after.active)) == (actions, stays)
    assert list(after.errors) == ["a"] * (type(outcome) is TrackerError)
    assert after.landed == ("a",) * (outcome is LANDING)


def test_the_fix_is_not_among_the_tickets_that_landed():
    assert decide(state(queued(FIX)), saw.Returned(FIX.id, LANDING))[0].landed == ()


@pytest.mark.parametrize(
    ("one", "resolved", "why", "limit", "free"),
    [
        (A, False, RED, 3, False),
        (A, False, CONFLICT, 3, False),
        (A, True, CONFLICT, 3, True),
        (A, True, RED, 3, False),
        (FIX, False, RED, 1, False),
    ],
)
def test_what_a_rejection_costs(one, resolved, why, limit, free):
    before, _ = decide(state(working(one)), saw.Returned(one.id, saw.Submitted("w", resolved)))

    _, actions = decide(before, saw.Returned(one.id, why))

    assert actions == [do.SendBack((one.id, 1), why, limit, free)]


def look(attempt=ATTEMPT, status="in-progress", merged=(), time=0):
    return saw.Looked(time, {"a": attempt}, {"a": status}, merged)


@pytest.mark.parametrize(
    ("seen", "is_unwanted"),
    [
        (look(), False),
        (look(status="complete"), False),
        (look(stored.attempt(token="ours", verdict="accepted"), "complete"), False),
        (look(stored.attempt(token="ours", result="needs-input"), "blocked"), False),
        (look(status="skipped"), True),
        (look(status="deferred"), True),
        (look(merged={"a"}), True),
        (look(None), True),
        (look(stored.attempt(token="theirs")), True),
        (look(stored.attempt(token="ours", verdict="reclaimed")), True),
        (look(stored.attempt(token="ours", verdict="failed")), True),
    ],
)
def test_what_is_called_off(seen, is_unwanted):
    stopping, actions = decide(state(working(A)), seen)
    dropped, from_queue = decide(state(queued(A)), seen)

    # A worker's attempt is released only once it has returned, with its work saved.
    assert (actions, list(stopping.active)) == ([do.Stop("a")] * is_unwanted, ["a"])
    assert decide(stopping, seen)[1] == []
    assert kinds(from_queue) == [do.Stop, do.Tell, do.Release] * is_unwanted
    assert bool(dropped.active) != is_unwanted


def test_leases_are_renewed_after_each_third_of_their_length():
    now, renewed = state(working(A)), []
    for time in range(0, 301, 50):
        now, actions = decide(now, look(time=time))
        renewed += [time] * (actions == [do.Renew({"ours"})])

    assert renewed == [100, 200, 300]


def test_a_wait_never_outlasts_a_third_of_a_lease():
    before = state(working(A))._replace(rules=Rules(2, 3, ttl=0.3))

    assert decide(before, saw.Idle([]))[1][0].seconds == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("before", "idle", "actions"),
    [
        (state(working(A)), saw.Idle([]), [do.Wait]),
        (state(), saw.Idle([]), [do.LookThoroughly]),
        (state(), saw.Idle([], [], True), None),
        (state(), saw.Idle([], [B], True), None),
        (state(is_shared=True), saw.Idle([], [B], True), [do.Wait]),
        (state(is_shared=True), saw.Idle([], [], True), None),
        (state(is_shared=True, halt=ASKED), saw.Idle([], [B], True), None),
        (state(others=Others([working(B), working(C)])), saw.Idle([A], [], True), [do.Wait]),
        (state(others=Others([working(B)])), saw.Idle([], [], True), None),
        (state(), saw.Idle([], [], True, True), [do.Tell, do.Wait]),
        (state(stuck_since=0, time=GRACE - 1), saw.Idle([], [], True, True), [do.Wait]),
        (state(stuck_since=0, time=GRACE), saw.Idle([], [], True, True), None),
    ],
)
def test_when_a_run_with_nothing_to_start_ends(before, idle, actions):
    after, taken = decide(before, idle)

    assert (kinds(taken), after.phase == "over") == (actions or [], actions is None)


def test_progress_earns_a_broken_file_new_grace():
    after, _ = decide(state(stuck_since=0), saw.Claimed(A, ATTEMPT))

    assert after.stuck_since is None


def test_nothing_starts_until_the_exploration_has_ended():
    exploring, first = decide(state(phase="to-explore"), saw.Idle([A]))
    explored, _ = decide(exploring, saw.Explored())

    assert (kinds(first), kinds(decide(exploring, saw.Idle([A]))[1])) == ([do.Explore], [do.Wait])
    assert decide(explored, saw.Idle([A]))[1] == [do.Claim([A])]


def test_an_interrupt_stops_everything_before_it_releases_anything():
    after, actions = decide(state(queued(A), working(B)), saw.Interrupted())

    assert kinds(actions) == [do.Stop, do.Stop, do.Tell, do.Release] and after.phase == "over"
    assert decide(after, saw.Explored())[0].phase == "over"
    assert kinds(decide(after, saw.Returned("b", saw.Submitted("w")))[1]) == [do.Tell, do.Release]


def test_nothing_starts_on_our_work_that_went_round_the_gate_until_the_tip_has_passed():
    look = saw.Looked(0, {"a": ATTEMPT}, {}, {"a"}, "moved")
    now, _ = decide(state(queued(A)), look)

    now, actions = decide(now, saw.Idle([B]))
    assert actions == [do.GateTip("moved")] and kinds(decide(now, saw.Idle([B]))[1]) == [do.Wait]

    green, red = (decide(now, saw.TipGated("moved", why))[0] for why in (None, RED))
    assert decide(green, saw.Idle([B]))[1] == [do.Claim([B])]
    assert decide(red, saw.Idle([B], is_thorough=True))[0].phase == "over"


def test_a_person_s_own_commit_is_built_on_and_gated_only_if_it_is_the_last():
    now, _ = decide(state(), saw.Looked(0, {}, {}, (), "moved"))

    assert decide(now, saw.Idle([B]))[1] == [do.Claim([B])]
    assert decide(now, saw.Idle([], is_finished=True))[1] == [do.GateTip("moved")]


@pytest.mark.parametrize(
    ("active", "upcoming", "halt", "wanted"),
    [
        pytest.param("a", 2, None, [2], id="for the tickets that come next"),
        pytest.param("a", 9, None, [3], id="no more than could work at once"),
        pytest.param("abc", 2, None, [], id="not while every slot is in use"),
        pytest.param("a", 2, ASKED, [], id="not when no worker will start"),
    ],
)
def test_setup_runs_ahead(active, upcoming, halt, wanted):
    before = state(*map(working, active), halt=halt)._replace(rules=Rules(3, 3, 300, prepares=True))

    after, actions = decide(before, saw.Idle([], upcoming=upcoming))

    assert [it.workers for it in actions if type(it) is do.Prepare] == wanted
    assert kinds(decide(after, saw.Idle([], upcoming=upcoming))[1]) == [do.Wait]


@pytest.mark.parametrize(("halt", "phase"), [(None, "working"), (ASKED, "over")])
def test_a_spec_goes_on_when_another_has_moved_unless_it_was_asked_to_stop(halt, phase):
    assert decide(state(phase="over", halt=halt), saw.Resumed())[0].phase == phase


@pytest.mark.parametrize(("token", "landed"), [("ours", ("a",)), ("theirs", ())])
def test_only_our_own_attempt_counts_as_landed_when_another_clone_lands_the_ticket(token, landed):
    seen = look(stored.attempt(token=token, verdict="accepted"), "complete", {"a"})

    after, actions = decide(state(queued(A)), seen._replace(landed={"a"}))

    assert (after.landed, after.active, actions[0]) == (landed, {}, do.Stop("a"))


@pytest.mark.parametrize(("errors", "phase"), [({}, "working"), ({"a": None}, "over")])
def test_a_run_does_not_wait_for_a_person_on_a_ticket_that_it_will_not_try_again(errors, phase):
    before = state(errors=errors)._replace(rules=Rules(2, 3, 300, waits=True))

    assert (
        decide(before, saw.Idle([A][: len(errors)], [], True, needs_a_person=True))[0].phase
        == phase
    )
