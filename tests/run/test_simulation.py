"""`decide` and the ledger's transitions, through random graphs, failures and people's acts.

Workers, the queue, git and the clock are imagined. Each invariant is checked as it comes up.
"""

import random
from collections import Counter
from contextlib import suppress

import pytest

from tracker.agents import Trouble
from tracker.checks.result import Rejection
from tracker.errors import Refused, TrackerError
from tracker.graph import frontier
from tracker.landing.build import Landing
from tracker.ledger import transitions
from tracker.ledger.attempt import Attempt, Ending, Lease, Submission, later, timestamp
from tracker.ledger.records import Record
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy.decide import decide
from tracker.run.policy.state import Rules, State
from tracker.status.rule import status_of
from tracker.tickets.model import FINISHED, Ticket
from tracker.workflow.task import Task

TTL = 30


class World:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.rules = Rules(rng.randint(1, 4), rng.randint(1, 3), TTL, True, patience=9)
        self.tickets = {}
        for id_ in map(str, range(rng.randint(1, 9))):
            blockers = tuple(other for other in self.tickets if rng.random() < 0.25)
            fields = {"files": (f"{rng.randrange(12)}.py",), "worktree": (str(rng.random() > 0.1),)}
            self.tickets[id_] = Ticket(id_, "app", "", "", blocked_by=blockers, fields=fields)
        self.trouble = rng.choice([0, 0.1, 0.3])
        self.records = {id_: Record(id_) for id_ in self.tickets}
        self.merged, self.workers, self.queue = set(), {}, []
        # The tickets whose finished work nobody has found fault with.
        self.paid_for = set()
        self.rejections, self.seen, self.time = Counter(), Counter(), 0

    def statuses(self):
        return {
            id_: status_of(ticket.status, id_ in self.merged, self.records[id_].current)
            for id_, ticket in self.tickets.items()
        }

    def ready(self):
        statuses = self.statuses()
        return [t for t in self.tickets.values() if frontier.is_ready(t, statuses, ())]

    def move(self, id_, number, transition, *args, **options):
        now = timestamp(self.time)
        self.records[id_] = transition(self.records[id_], number, now, *args, **options)

    def happens(self, what, weight=1.0):
        did = self.rng.random() < self.trouble * weight
        self.seen[what] += did
        return did

    def run(self):
        """One run, in the driver's order. False if it was cut short."""
        self.state, self.thorough = State(self.rules), False
        for id_, record in self.records.items():
            if record.current and record.current.is_open:
                self.move(id_, record.current.number, transitions.release, "the run died")
        began = self.time
        for _ in range(3000):
            self.time += self.rng.random() * 2
            if self.happens("kill", 0.05):
                self.workers, self.queue = {}, []
                return False
            if self.happens("interrupt", 0.05):
                self.tell(saw.Interrupted())
                while self.workers:
                    self.collect()
                return False
            self.person()
            self.collect()
            attempts = {id_: self.records[id_].current for id_ in self.state.active}
            self.tell(saw.Looked(self.time - began, attempts, self.statuses(), self.merged))
            self.person(skips=False)
            if not self.advance():
                thorough, self.thorough = self.thorough, False
                self.tell(saw.Idle(list(map(Task.of, self.ready())), (), thorough))
            if self.state.phase == "over":
                return not self.state.stopped
        raise AssertionError("the run never ends")

    def person(self, skips=True):
        id_ = self.rng.choice(list(self.tickets))
        if skips and self.happens("skip", 0.05):
            self.tickets[id_] = self.tickets[id_]._replace(status="skipped")
        if (attempt := self.records[id_].current) and self.happens("reclaim", 0.5):
            with suppress(Refused):
                self.move(id_, attempt.number, transitions.reclaim, Ending(), self.rules.attempts)
                self.paid_for.discard(id_)

    def collect(self):
        for id_ in [id_ for id_ in self.workers if self.rng.random() < 0.4]:
            attempt, is_stopped = self.workers.pop(id_)
            try:
                outcome = self.work(id_, attempt, is_stopped)
            except Refused as refusal:
                outcome = refusal
            self.tell(saw.Returned(id_, outcome))

    def work(self, id_, attempt, is_stopped):
        if not attempt.submission.work:
            if is_stopped and self.rng.random() < 0.7:
                return Refused("cancelled", "")
            if self.happens("worker fails"):
                return Rejection("It failed")
            if self.happens("outage", 0.7):
                return saw.Unserved(Trouble("outage", "", self.rng.choice([None, 5, 50])))
            self.tell(saw.Answered(id_, "worker", True), settled=False)
            if self.happens("setup fails", 0.2):
                return TrackerError("setup-failed", "")
            if self.happens("question", 0.3):
                self.move(id_, attempt.number, transitions.finish, "needs-input", "Why?")
                return saw.Parked("Why?")
        self.move(id_, attempt.number, transitions.submit, Submission("work"), None, "Done")
        self.paid_for.add(id_)
        return saw.Submitted("work", attempt.conflicted)

    def advance(self):
        if not self.queue or self.rng.random() < 0.4:
            return False
        id_, attempt = self.queue.pop(0)
        if self.happens("gate fails") or self.happens("conflict"):
            outcome = Rejection("No", code=self.rng.choice(["gate-failed", "conflict"]))
        else:
            try:
                self.move(id_, attempt.number, transitions.land, attempt.state)
            except Refused as refusal:
                outcome = refusal
            else:
                assert id_ in self.paid_for, "work that was sent back has landed"
                assert self.tickets[id_].status != "skipped", "a skipped ticket has landed"
                assert id_ not in self.merged, "a ticket has landed twice"
                self.merged.add(id_)
                outcome = Landing("branch", "parent", "commit")
        self.tell(saw.Returned(id_, outcome))
        return True

    def tell(self, event, settled=True):
        self.state, actions = decide(self.state, event)
        for action in actions:
            with suppress(Refused):
                self.act(action)
        if settled and not isinstance(event, saw.Claimed):
            assert self.state.active.keys() == {*self.workers, *dict(self.queue), *self.paused()}

    def paused(self):
        return [id_ for id_, one in self.state.active.items() if one.is_paused]

    def act(self, action):
        match action:
            case do.Claim(tasks):
                for task in (task for task in tasks if not self.happens("lost race", 0.3)):
                    now = timestamp(self.time)
                    lease = Lease(later(now, TTL), str(self.rng.random()), runner="run")
                    record = transitions.claim(self.records[task.id], Attempt(0, now, lease))
                    self.records[task.id] = record
                    self.tell(saw.Claimed(task, record.current))
            case do.Start(task, attempt, _, again):
                # One that was taken back since the last look is refused before its call.
                if not again or self.records[task.id].current.is_open:
                    self.check_start(task.ticket, attempt)
                self.workers[task.id] = attempt, False
            case do.Enqueue(task, attempt):
                self.queue.append((task.id, attempt))
            case do.Stop(id_):
                self.queue = [entry for entry in self.queue if entry[0] != id_]
                if id_ in self.workers:
                    self.workers[id_] = self.workers[id_][0], True
            case do.SendBack(of, why, limit, free):
                conflict = why.code == "conflict"
                self.move(*of, transitions.reject, Ending(), limit, conflict=conflict, free=free)
                self.paid_for.discard(of.task)
                self.rejections[of.task] += not free
            case do.Release(of, reason):
                assert of.task not in self.workers, "a lease was given up under a live worker"
                self.move(*of, transitions.release, reason)
            case do.Renew(tokens):
                for id_, record in self.records.items():
                    if (one := record.current) and one.is_open and one.lease.token in tokens:
                        self.move(id_, one.number, transitions.renew, TTL)
            case do.Wait():
                self.check_wait()
            case do.LookThoroughly():
                self.thorough = True

    def under_way(self):
        return [self.tickets[id_] for id_ in (*self.workers, *dict(self.queue))]

    def has_room_for(self, ticket):
        others = self.under_way()
        busy = len(others if self.rules.jobs == 1 else self.workers)
        return busy < self.rules.jobs and not any(
            other.id in (ticket.id, *ticket.blocked_by)
            or other.fields["files"] == ticket.fields["files"]
            or other.needs_checkout
            or ticket.needs_checkout
            for other in others
        )

    def check_start(self, ticket, attempt):
        statuses, record = self.statuses(), self.records[ticket.id]
        assert all(statuses[blocker] in FINISHED for blocker in ticket.blocked_by)
        assert self.has_room_for(ticket)
        assert sum(one.is_open for one in record.attempts) == 1
        assert self.rejections[ticket.id] < self.rules.attempts, "it has had its attempts"
        assert bool(attempt.submission.work) == (ticket.id in self.paid_for), "paid for twice"
        for outage in () if attempt.submission.work else self.state.outages.values():
            assert outage.probe == ticket.id and outage.until <= self.state.time
        self.seen["resumed"] += bool(attempt.submission.work)

    def check_wait(self):
        idle = [t for t in self.ready() if t.id not in self.state.errors and self.has_room_for(t)]
        assert not idle or self.state.outages or self.paused(), "a slot is idle, and a ticket ready"
        for ticket in [*self.under_way(), *map(self.tickets.get, self.paused())]:
            assert not self.records[ticket.id].current.has_expired(timestamp(self.time))

    def check_end(self):
        assert not self.under_way() and "in-progress" not in self.statuses().values()
        assert all(ticket.id in self.state.errors for ticket in self.ready())
        assert set(self.state.landed) <= self.merged
        for id_, status in self.statuses().items():
            assert status != "failed" or self.records[id_].used == self.rules.attempts
            assert status == "complete" or self.trouble


@pytest.mark.parametrize("first", [0, 1000])
def test_the_invariants_hold_through_random_runs(first):
    seen = Counter()
    for seed in range(first, first + 1000):
        world = World(seed)
        try:
            while not world.run():
                pass
            world.check_end()
        except AssertionError as error:
            error.add_note(f"seed {seed}")
            raise
        seen += world.seen

    # Each kind of trouble came up, and so did landing work that an earlier run had finished.
    assert len(seen) == 12 and min(seen.values()) > 20, seen
