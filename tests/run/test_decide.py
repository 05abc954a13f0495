"""Each rule of a run's policy, with no process, no git and no clock."""

import pytest

import stored
from tracker.checks.result import Rejection
from tracker.errors import Refused, TrackerError
from tracker.landing.outcomes import InLine, Landed
from tracker.landing.queue import Held
from tracker.ledger.concern import Concern
from tracker.ledger.records import AlreadyLanded
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy.decide import decide
from tracker.run.policy.idle import GRACE
from tracker.run.policy.state import REQUESTED, Active, Limits, RunState, SpecState
from tracker.tickets.model import Ticket
from tracker.work.outcomes import Done, Parked, Submitted
from tracker.workflow.task import Task

ATTEMPT = stored.attempt(token="ours")
REVIEW, FIX = (Task.for_spec("app", kind, "") for kind in ("review", "fix"))
CONFLICT, RED = Rejection("Conflict", cause="conflict"), Rejection("Red", cause="gate-failed")
LANDING = Landed("commit")
SECRET = (Concern("secret", None, ""),)


def task(key, *blockers, spec="app", **fields):
    fields = {name: (value,) for name, value in fields.items()}
    blockers = tuple(f"app/{it}" for it in blockers)
    return Task.of(Ticket(f"{spec}/{key}", spec, "", key, blocked_by=blockers, fields=fields))


def working(one, **facts):
    return Active(task(one) if isinstance(one, str) else one, ATTEMPT, **facts)


def queued(one, **facts):
    return working(one, is_queued=True, **facts)


def state(*active, errors={}, time=0, **facts):  # noqa: B006
    """Of a run of `app` and `web`. Each of `facts` is one of the limits, or a fact about `app`."""
    limits = {name: facts.pop(name) for name in Limits._fields & facts.keys()}
    return RunState(
        Limits(**{"jobs": 2, "attempts": 3, "ttl": 300} | limits),
        {"app": SpecState(**facts), "web": SpecState()},
        {one.task.id: one for one in active},
        errors,
        time,
    )


def app(state):
    return state.specs["app"]


def kinds(actions):
    return [type(action) for action in actions]


A, B, C = map(task, "abc")
WEB = task("x", spec="web")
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
        pytest.param(state(working(WEB)), [A, B], [], "a", id="another spec's does"),
        pytest.param(state(queued(A)), [A, B], [], "b", id="not twice"),
        pytest.param(state(queued(A)), [task("d", "a")], [], "", id="not before a blocker lands"),
        pytest.param(state(errors={"app/a": None}), [A, B], [], "b", id="not after an error"),
        pytest.param(state(), [task("h", labels="ready-for-human")], [], "", id="not a person's"),
        pytest.param(state(), [ONE_FILE, SAME_FILE, A], [], "one a", id="not two on one file"),
        pytest.param(state(queued(ONE_FILE)), [SAME_FILE], [], "", id="nor before one lands"),
        pytest.param(state(), [SAME_FILE], [ONE_FILE], "", id="nor if another has it"),
        pytest.param(state(), [ALONE, A], [], "a", id="the checkout only if allowed"),
        pytest.param(state(in_checkout=True), [ALONE, A], [], "alone", id="and then alone"),
        pytest.param(state(queued(A), in_checkout=True), [ALONE], [], "", id="after the others"),
        pytest.param(state(queued(ALONE), in_checkout=True), [A], [], "", id="and before them"),
        pytest.param(state(), [REVIEW], [], ".review", id="the review"),
        pytest.param(state(queued(A)), [REVIEW], [], "", id="once all work has landed"),
    ],
)
def test_what_starts(before, free, taken, started):
    _, actions = decide(before, saw.Idle("app", free, taken))

    claimed = [one.id[4:] for it in actions if isinstance(it, do.ClaimTasks) for one in it.tasks]
    assert claimed == started.split()


@pytest.mark.parametrize(
    ("one", "outcome", "actions", "stays"),
    [
        (working(A), Submitted("work"), [do.Enqueue], True),
        (working(A), Parked("Why?"), [do.Tell], False),
        (working(REVIEW), Done("no findings"), [do.Tell], False),
        (working(A), RED, [do.SendBack], False),
        (queued(A), LANDING, [do.Tell], False),
        (queued(A), AlreadyLanded("attempt-closed", ""), [do.Tell], False),
        (queued(A), Held(SECRET), [do.Tell], False),
        (queued(A), InLine(()), [], True),
        (queued(A), Refused("stale-attempt", ""), [do.Tell, do.Release], False),
        (working(A), TrackerError("setup-failed", ""), [do.Tell, do.Release], False),
        (working(A, called_off="skipped"), Submitted("work"), [do.Tell, do.Release], False),
        (working(A, called_off="skipped"), RED, [do.Tell, do.Release], False),
    ],
)
def test_what_follows_each_outcome(one, outcome, actions, stays):
    after, taken = decide(state(one), saw.Returned(one.task.id, outcome))

    assert (kinds(taken), bool(after.active)) == (actions, stays)
    assert list(after.errors) == ["app/a"] * (type(outcome) is TrackerError)
    assert app(after).landed == ("app/a",) * (outcome is LANDING or type(outcome) is AlreadyLanded)


def test_the_fix_is_not_among_the_tickets_that_landed():
    assert app(decide(state(queued(FIX)), saw.Returned(FIX.id, LANDING))[0]).landed == ()


@pytest.mark.parametrize(("one", "limit"), [(A, 3), (FIX, 1)])
def test_how_many_attempts_a_task_has(one, limit):
    _, actions = decide(state(queued(one)), saw.Returned(one.id, CONFLICT))

    assert actions == [do.SendBack((one.id, 1), CONFLICT, limit)]


@pytest.mark.parametrize(("concerns", "actions"), [((), [do.Offer]), (SECRET, [])])
def test_other_clones_are_offered_only_work_whose_own_checks_raised_nothing(concerns, actions):
    _, taken = decide(state(queued(A), is_shared=True), saw.Returned(A.id, InLine(concerns)))

    assert kinds(taken) == actions


def look(attempt=ATTEMPT, unwanted=None, merged=(), time=0):
    return saw.Looked("app", time, {A.id: attempt}, {A.id: unwanted} if unwanted else {}, merged)


@pytest.mark.parametrize(
    ("seen", "is_unwanted"),
    [
        (look(), False),
        (look(stored.attempt(token="ours", verdict="accepted")), False),
        (look(stored.attempt(token="ours", result="needs-input")), False),
        (look(unwanted="it is skipped now"), True),
        (look(merged={A.id}), True),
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
    assert (actions, list(stopping.active)) == ([do.Stop("app/a")] * is_unwanted, ["app/a"])
    assert decide(stopping, seen)[1] == []
    assert kinds(from_queue) == [do.Stop, do.Tell, do.Release] * is_unwanted
    assert bool(dropped.active) != is_unwanted


def test_leases_are_renewed_after_each_third_of_their_length():
    now, renewed = state(working(A)), []
    for time in range(0, 301, 50):
        now, actions = decide(now, look(time=time))
        renewed += [time] * (actions == [do.Renew("app", {"ours"})])

    assert renewed == [100, 200, 300]


def test_a_wait_never_outlasts_a_third_of_a_lease():
    before = state(working(A), ttl=0.3)

    assert decide(before, saw.Idle("app", []))[1][0].seconds == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("before", "idle", "actions"),
    [
        (state(working(A)), saw.Idle("app", []), [do.Sleep]),
        (state(), saw.Idle("app", []), [do.LookThoroughly]),
        (state(), saw.Idle("app", [], [], True), None),
        (state(), saw.Idle("app", [], [B], True), None),
        (state(is_shared=True), saw.Idle("app", [], [B], True), [do.Sleep]),
        (state(is_shared=True), saw.Idle("app", [], [], True), None),
        (state(is_shared=True, halt=REQUESTED), saw.Idle("app", [], [B], True), None),
        (
            state(working(WEB), working(task("y", spec="web"))),
            saw.Idle("app", [A], [], True),
            [do.Sleep],
        ),
        (state(working(WEB)), saw.Idle("app", [], [], True), None),
        (state(), saw.Idle("app", [], [], True, True), [do.Tell, do.Sleep]),
        (state(stuck_since=0, time=GRACE - 1), saw.Idle("app", [], [], True, True), [do.Sleep]),
        (state(stuck_since=0, time=GRACE), saw.Idle("app", [], [], True, True), None),
    ],
)
def test_when_a_run_with_nothing_to_start_ends(before, idle, actions):
    after, taken = decide(before, idle)

    assert (kinds(taken), app(after).phase == "over") == (actions or [], actions is None)


def test_progress_earns_a_broken_file_new_grace():
    after, _ = decide(state(stuck_since=0), saw.Claimed(A, ATTEMPT))

    assert app(after).stuck_since is None


def test_nothing_starts_until_the_exploration_has_ended():
    exploring, first = decide(state(phase="to-explore"), saw.Idle("app", [A]))
    explored, _ = decide(exploring, saw.Explored("app"))

    assert (kinds(first), kinds(decide(exploring, saw.Idle("app", [A]))[1])) == (
        [do.Explore],
        [do.Sleep],
    )
    assert decide(explored, saw.Idle("app", [A]))[1] == [do.ClaimTasks("app", [A])]


def test_an_interrupt_stops_everything_before_it_releases_anything():
    after, actions = decide(state(queued(A), working(B)), saw.Interrupted())

    assert kinds(actions) == [do.Stop, do.Stop, do.Tell, do.Release] and app(after).phase == "over"
    assert app(decide(after, saw.Explored("app"))[0]).phase == "over"
    assert kinds(decide(after, saw.Returned("app/b", Submitted("w")))[1]) == [do.Tell, do.Release]


def test_nothing_starts_on_our_work_that_went_round_the_gate_until_the_tip_has_passed():
    look = saw.Looked("app", 0, {"app/a": ATTEMPT}, {}, {"app/a"}, "moved")
    now, _ = decide(state(queued(A)), look)

    now, actions = decide(now, saw.Idle("app", [B]))
    assert actions == [do.GateTip("app", "moved")] and kinds(
        decide(now, saw.Idle("app", [B]))[1]
    ) == [do.Sleep]

    green, red = (decide(now, saw.TipGated("app", "moved", why))[0] for why in (None, RED))
    assert decide(green, saw.Idle("app", [B]))[1] == [do.ClaimTasks("app", [B])]
    assert app(decide(red, saw.Idle("app", [B], is_thorough=True))[0]).phase == "over"


def test_a_person_s_own_commit_is_built_on_and_gated_only_if_it_is_the_last():
    now, _ = decide(state(), saw.Looked("app", 0, {}, {}, (), "moved"))

    assert decide(now, saw.Idle("app", [B]))[1] == [do.ClaimTasks("app", [B])]
    assert decide(now, saw.Idle("app", [], is_built=True))[1] == [do.GateTip("app", "moved")]


@pytest.mark.parametrize(
    ("active", "upcoming", "halt", "wanted"),
    [
        pytest.param("a", 2, None, [2], id="for the tickets that come next"),
        pytest.param("a", 9, None, [3], id="no more than could work at once"),
        pytest.param("abc", 2, None, [], id="not while every slot is in use"),
        pytest.param("a", 2, REQUESTED, [], id="not when no worker will start"),
    ],
)
def test_setup_runs_ahead(active, upcoming, halt, wanted):
    before = state(*map(working, active), halt=halt, jobs=3, prepares=True)

    after, actions = decide(before, saw.Idle("app", [], upcoming=upcoming))

    assert [it.workers for it in actions if type(it) is do.Prepare] == wanted
    assert kinds(decide(after, saw.Idle("app", [], upcoming=upcoming))[1]) == [do.Sleep]


@pytest.mark.parametrize(("halt", "phase"), [(None, "working"), (REQUESTED, "over")])
def test_a_spec_goes_on_when_another_has_moved_unless_it_was_asked_to_stop(halt, phase):
    for event in (saw.Looked("web", 0, tip="moved"), saw.FilesChanged()):
        assert app(decide(state(phase="over", halt=halt), event)[0]).phase == phase


@pytest.mark.parametrize(("token", "landed"), [("ours", ("app/a",)), ("theirs", ())])
def test_only_our_own_attempt_counts_as_landed_when_another_clone_lands_the_ticket(token, landed):
    seen = look(stored.attempt(token=token, verdict="accepted", landing="commit"), merged={"app/a"})

    after, actions = decide(state(queued(A)), seen)

    assert (app(after).landed, after.active, actions[0]) == (landed, {}, do.Stop("app/a"))


@pytest.mark.parametrize(("errors", "phase"), [({}, "working"), ({"app/a": None}, "over")])
def test_a_run_does_not_wait_for_a_person_on_a_ticket_that_it_will_not_try_again(errors, phase):
    before = state(errors=errors, waits=True)

    after, _ = decide(before, saw.Idle("app", [A][: len(errors)], [], True, needs_a_person=True))

    assert app(after).phase == phase


def test_a_request_to_stop_now_ends_only_its_own_spec():
    after, actions = decide(state(working(A), working(WEB)), look()._replace(stop="now"))

    assert actions == [do.Stop(A.id)] and after.specs["web"].phase == "working"
