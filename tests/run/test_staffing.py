"""The policy on outages, budgets and broken workers, with no process and no clock."""

import pytest

import stored
from tracker.agents import Quota, Trouble
from tracker.checks.result import Rejection
from tracker.ledger.usage import Usage
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy.decide import decide
from tracker.run.policy.state import Limits, RunState
from tracker.tickets.model import Ticket
from tracker.work.outcomes import Done, Submitted, Unserved
from tracker.workflow.task import Task


class Run:
    """Free tickets are claimed as `decide` asks, and time passes only when a test says.

    Each ticket is named by its key, in the spec `app`.
    """

    def __init__(self, tickets="abcd", jobs=3, workers=("main",), patience=3600, **limits):
        limits = Limits(jobs, 3, 300, workers=lambda _: workers, patience=patience, **limits)
        self.state, self.attempt, self.actions = RunState(limits), stored.attempt(token="ours"), []
        self.tasks = {key: Task.of(Ticket(f"app/{key}", "app", "", "")) for key in tickets}
        # The last attempts of those whose work is finished.
        self.last = {}
        self.tell(saw.Opened("app"))

    @property
    def spec(self):
        return self.state.specs["app"]

    @property
    def active(self):
        return [id_.removeprefix("app/") for id_ in self.state.active]

    def tell(self, event):
        if hasattr(event, "id"):
            event = event._replace(id=f"app/{event.id}")
        self.state, actions = decide(self.state, event)
        self.actions += actions
        return actions

    def at(self, time):
        """What starts at a time, and with which worker."""
        self.actions = []
        self.tell(saw.Looked("app", time, dict.fromkeys(self.state.active, self.attempt)))
        while self.spec.phase != "over":
            free = [task for task in self.tasks.values() if task.id not in self.state.active]
            match self.tell(saw.Idle("app", free, is_thorough=True, last=self.last)):
                case [do.ClaimTasks(_, tasks)]:
                    for task in tasks:
                        self.tell(saw.Claimed(task, self.last.get(task.id, self.attempt)))
                case [do.Sleep()]:
                    break
        starts = (action for action in self.actions if isinstance(action, do.Start))
        return {it.task.id.removeprefix("app/"): it.worker for it in starts}

    def refuse(self, keys, reset=None, kind="outage", chance=1):
        for key in keys:
            actions = self.tell(saw.Returned(key, Unserved(Trouble(kind, "No", reset), chance)))
            assert not any(isinstance(action, do.SendBack) for action in actions)
        return actions[-1]

    def finish(self, key):
        del self.tasks[key]
        self.tell(saw.Returned(key, Done("")))


def test_an_outage_pauses_the_whole_worker_and_one_call_probes_it():
    run = Run()
    run.at(0)

    assert run.refuse("abc", reset=600).seconds == 601
    assert (run.at(600), run.at(601), run.at(700)) == ({}, {"a": "main"}, {})

    run.tell(saw.Answered("a", "main"))
    assert run.at(701) == {"b": "main", "c": "main"}


def test_a_call_from_before_the_pause_does_not_end_it():
    run = Run()
    run.at(0)
    run.refuse("a", reset=600)

    run.tell(saw.Answered("b", "main", True))
    run.finish("b")

    assert run.at(1) == {}


@pytest.mark.parametrize(("chance", "first"), [(0, 0.5), (1, 1)])
def test_with_no_stated_reset_it_backs_off_and_stops_at_its_patience(chance, first):
    run, now, pauses = Run("a"), 0, []

    while run.at(now):
        pauses.append(run.refuse("a", chance=chance).seconds)
        now += pauses[-1] * (now < 3600)

    assert pauses[:3] == [first, first * 2, first * 4] and max(pauses) == first * 600
    assert now == 3600 and run.spec.stopped.code == "outage" and len(pauses) < 25
    assert any(isinstance(action, do.Release) for action in run.actions)


@pytest.mark.parametrize(("patience", "reset"), [(0, None), (3600, 7200)])
def test_it_does_not_wait_for_what_its_patience_will_not_reach(patience, reset):
    run = Run("ab", patience=patience)
    run.at(0)
    run.refuse("a", reset)

    assert run.at(0) == {} and run.active == ["b"]
    run.finish("b")
    assert run.at(0) == {} and run.spec.stopped.code == "outage"


def test_the_fallback_works_meanwhile_and_the_worker_takes_over_when_it_is_back():
    run = Run("abc", jobs=1, workers=("main", "spare"), patience=0)
    run.at(0)
    run.refuse("a", reset=600)

    assert run.at(1) == {"a": "spare"}
    run.finish("a")
    assert run.at(2) == {"b": "spare"}
    run.finish("b")
    assert run.at(700) == {"c": "main"}


def test_a_service_that_replies_and_fails_again_is_backed_off_from_all_the_same():
    run, now = Run("a", patience=60), 0

    while run.at(now):
        run.tell(saw.Answered("a", "main"))
        now += run.refuse("a").seconds * (now < 60)

    assert now == 60 and run.spec.stopped.code == "outage"


def test_a_broken_fallback_is_dropped_and_the_worker_is_waited_for():
    run = Run("a", workers=("main", "spare"))
    run.at(0)
    run.refuse("a", reset=60)
    run.at(1)

    run.refuse("a", kind="broken")

    assert (run.at(2), run.at(61)) == ({}, {"a": "main"})


def test_a_paused_attempt_keeps_its_lease():
    run = Run("a")
    run.at(0)
    run.refuse("a", reset=600)

    run.at(200)

    assert do.Renew("app", {"ours"}) in run.actions


def test_a_broken_worker_stops_the_run_and_lets_the_others_finish():
    run = Run()
    run.at(0)
    run.refuse("a", kind="broken")

    assert run.at(1) == {} and run.active == ["b", "c"]
    run.finish("b")
    run.finish("c")
    assert run.at(2) == {} and (run.spec.stopped.code, run.spec.stopped.reason) == (
        "worker-broken",
        "`main` does not work: No",
    )


@pytest.mark.parametrize(
    ("order", "is_broken"),
    [("a b c", True), ("a a a b", False), ("a b ! c", False)],
    ids=["three tickets", "two tickets", "a success between"],
)
def test_what_shows_a_script_to_be_broken(order, is_broken):
    run = Run(jobs=4)
    for id_ in order.split():
        run.at(0)
        outcome = Submitted("work") if id_ == "!" else Rejection("Failed", symptom="Bad key")
        last = run.tell(saw.Returned("d" if id_ == "!" else id_, outcome))

    waived = [action.of.task for action in last if isinstance(action, do.Waive)]
    assert (bool(run.spec.halt), waived) == (is_broken, ["app/a", "app/b"] * is_broken)


@pytest.mark.parametrize(
    ("limits", "calls", "halts"),
    [
        ({"budget": 1}, [(Usage(cost=0.5), "succeeded")], False),
        ({"budget": 1}, [(Usage(cost=0.5), "failed")] * 2, True),
        ({"budget": 1}, [(Usage(1, 1), "succeeded")], True),
        ({"budget": 1}, [(Usage(), "refused")] * 3, False),
        ({"budget": 1}, [(Usage(), "failed")] * 2, False),
        ({"budget": 1}, [(Usage(cost=0.1), "succeeded"), *[(Usage(), "failed")] * 3], True),
        ({"budget": 1}, [(Usage(cost=0.1), "succeeded"), (Usage(), "failed")], False),
        ({"budget": 1}, [(Usage(cost=0.1), "succeeded"), (Usage(), "succeeded")], True),
        ({"budget": 1, "token_budget": 9}, [(Usage(4, 4), "succeeded")], False),
        ({"token_budget": 9}, [(Usage(5, 4), "succeeded")], True),
        ({"token_budget": 9}, [(Usage(cost=1), "succeeded")], True),
        ({}, [(Usage(), "succeeded")], False),
    ],
)
def test_what_ends_a_budget(limits, calls, halts):
    run = Run(**limits)

    for usage, how in calls:
        run.tell(saw.Called("a", "main", usage, how))

    assert (run.at(0) == {}) == halts == bool(run.spec.stopped)


def test_finished_work_is_claimed_past_a_budget():
    run = Run(budget=1)
    run.last = {"app/c": stored.attempt(token="ours", work="commit")}

    run.tell(saw.Called("a", "main", Usage(cost=2)))

    assert list(run.at(0)) == ["c"]


@pytest.mark.parametrize(("cost", "is_allowed"), [(0.5, True), (1, False)])
def test_an_attempt_makes_no_further_call_past_the_budget(cost, is_allowed):
    run = Run(budget=1)
    run.tell(saw.Called("b", "main", Usage(cost=cost)))

    assert run.tell(saw.AsksToCall("a")) == [do.Allow("app/a", is_allowed)]


def test_a_broken_worker_gives_way_to_the_fallback():
    run = Run("a", workers=("main", "spare"))
    run.at(0)

    run.refuse("a", kind="broken")

    assert run.at(1) == {"a": "spare"}


def test_a_worker_that_never_gets_a_reply_is_broken_after_three_calls():
    run, calls = Run("a"), 0

    while run.at(calls * 100):
        run.refuse("a", kind="unanswered")
        calls += 1

    assert (calls, run.spec.stopped.code) == (3, "worker-broken")


def test_a_worker_that_had_replies_and_gets_none_now_is_waited_for():
    run = Run("a", patience=10_000)
    run.at(0)
    run.tell(saw.Answered("a", "main"))

    for time in range(1000, 7000, 1000):
        run.refuse("a", kind="unanswered")
        assert run.at(time) == {"a": "main"}


def test_a_ticket_that_alone_gets_no_reply_is_set_aside():
    run = Run("ab", jobs=2)

    for time in (0, 100, 200):
        assert "a" in run.at(time)
        run.tell(saw.Answered("b", "main"))
        run.refuse("a", kind="unanswered")

    assert list(run.state.errors) == ["app/a"] and not run.spec.halt


@pytest.mark.parametrize(
    ("limits", "quota", "waits"),
    [
        ({}, Quota("week", 100, 600, is_overage=True), True),
        ({"budget": 5}, Quota("week", 100, 600, is_overage=True), False),
        ({}, Quota("week", 99, 600), False),
        ({"quota": 80}, Quota("week", 79, 600), False),
        ({"quota": 80, "budget": 5}, Quota("week", 80, 600), True),
    ],
)
def test_overage_and_a_quota_are_waited_out(limits, quota, waits):
    run = Run("ab", jobs=1, **limits)
    run.at(0)

    run.tell(saw.Metered("a", ("main",), quota, "is used"))

    assert run.tell(saw.AsksToCall("a")) == [do.Allow("app/a", not waits)]
    run.tell(saw.Answered("a", "main", True))
    run.finish("a")
    assert [run.at(1), run.at(601)][waits] == {"b": "main"}
