"""`decide`, the queue and the ledger's transitions, through random graphs, failures and people.

Workers, git, the checks and the clock are imagined. Each invariant is checked as it comes up.
"""

import random
from collections import Counter
from contextlib import suppress
from functools import partial
from typing import get_args

import pytest

import imagined
from tracker.agents import Quota, Trouble
from tracker.checks.result import Passed, Rejection, Unknown
from tracker.errors import Refused, TrackerError
from tracker.graph import frontier
from tracker.landing.outcomes import InLine, Landed, LandingOutcome
from tracker.landing.queue import Held, Publish, QueueStep
from tracker.ledger import transitions
from tracker.ledger.attempt import Attempt, AttemptId, Ending, Lease, Submission, later, timestamp
from tracker.ledger.records import Record
from tracker.ledger.usage import Usage
from tracker.run.policy import actions as do
from tracker.run.policy import ahead
from tracker.run.policy import events as saw
from tracker.run.policy.decide import decide
from tracker.run.policy.state import Limits, RunState
from tracker.statuses.rule import status_of
from tracker.tickets.model import FINISHED, Ticket
from tracker.work.outcomes import Done, JobOutcome, Parked, Submitted, Unserved
from tracker.workflow.task import Task, spec_of

TTL = 30


class World:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.trouble = rng.choice([0, 0.1, 0.3])
        self.batch, self.hold = rng.choice([1, 1, 4]), rng.choice(["none", "concerns"])
        self.stages = imagined.STAGES | rng.choice([set(), {"work"}])
        self.limits = Limits(
            jobs=rng.randint(1, 4),
            attempts=rng.randint(1, 3),
            ttl=TTL,
            in_checkout=True,
            is_shared=rng.random() < 0.3,
            patience=9,
            budget=rng.choice([None, None, 4]),
            batches=self.batch > 1,
            prepares=rng.random() < 0.3,
            judges=rng.random() < 0.3,
            goes_ahead=rng.random() < 0.4,
        )
        self.tips = dict.fromkeys(["app", "web"][: rng.randint(1, 2)], "start")
        self.tickets = {}
        for number in range(rng.randint(1, 9)):
            spec = rng.choice(list(self.tips))
            blockers = tuple(other for other in self.tickets if rng.random() < 0.25)
            fields = {"files": (f"{rng.randrange(12)}.py",), "worktree": (str(rng.random() > 0.1),)}
            id_ = f"{spec}/{number}"
            self.tickets[id_] = Ticket(id_, spec, "", "", blocked_by=blockers, fields=fields)
        ids = [*self.tickets, *(f"{spec}/.review" for spec in self.tips)]
        self.records = {id_: Record(id_) for id_ in ids}
        self.merged = set()
        # Those that a person sent back after their spec's last look, which is too late for it.
        self.too_late = set()
        # The tickets whose finished work nobody has found fault with.
        self.finished = set()
        self.seen, self.time = Counter(), 0

    def statuses(self):
        return {
            id_: status_of(ticket.status, id_ in self.merged, self.records[id_].current)
            for id_, ticket in self.tickets.items()
        }

    def ready(self, spec=None):
        statuses = self.statuses()
        tickets = (it for it in self.tickets.values() if spec in (None, it.spec))
        return [ticket for ticket in tickets if frontier.is_ready(ticket, statuses, ())]

    def move(self, id_, number, transition, *args, **options):
        now = timestamp(self.time)
        self.records[id_] = transition(self.records[id_], number, now, *args, **options)

    def happens(self, what, weight=1.0):
        did = self.rng.random() < self.trouble * weight
        self.seen[what] += did
        return did

    def run(self):
        """One run, in the driver's order. False if it was cut short."""
        self.begin()
        began = self.time
        for _ in range(3000):
            self.time += self.rng.random() * 2
            if self.happens("kill", 0.05):
                return False
            if self.happens("interrupt", 0.05):
                self.shut_down()
                return False
            self.person()
            self.collect()
            thorough, self.thorough = self.thorough, set()
            for spec in [name for name, it in self.state.specs.items() if it.phase != "over"]:
                self.turn(spec, self.time - began, spec in thorough)
            if self.state.is_over:
                self.shut_down()
                return not any(spec.stopped for spec in self.state.specs.values())
        raise AssertionError("the run never ends")

    def begin(self):
        self.state, self.thorough = RunState(self.limits), set()
        self.workers, self.others, self.queued, self.requests = {}, [], {}, {}
        self.landers = {}
        for id_, record in self.records.items():
            if record.current and record.current.is_open:
                self.move(id_, record.current.number, transitions.release, Ending())
        for spec, tip in self.tips.items():
            # A person has mended a red tip before the next run.
            tip = self.tips[spec] = tip.replace("bad", "mended")
            self.landers[spec] = imagined.Lander(self.limits.jobs, self.batch, tip)
            self.landers[spec].steps = self.seen
            self.tell(saw.Opened(spec, explores=self.rng.random() < 0.2))

    def shut_down(self):
        self.tell(saw.Interrupted())
        while self.workers:
            self.collect()
        assert not self.state.active and not self.queued

    def turn(self, spec, time, is_thorough):
        ids = [one.task.id for one in self.state.active_in(spec)]
        statuses, tip = self.statuses(), self.landers[spec].tip
        look = saw.Looked(
            spec,
            time,
            attempts={id_: record.current for id_, record in self.records.items()},
            unwanted={id_: "it is skipped" for id_ in ids if statuses.get(id_) == "skipped"},
            merged=self.merged,
            ungated=tip if "by-hand" in tip.split()[-1] else None,
            tip=tip,
            stop=self.requests.get(spec),
        )
        self.tell(look)
        self.reclaim()
        if self.state.specs[spec].phase == "over" or self.advance(spec):
            return
        free = list(map(Task.of, self.ready(spec)))
        self.too_late -= {task.id for task in free}
        own = (id_ for id_, ticket in self.tickets.items() if ticket.spec == spec)
        is_built = all(self.statuses()[id_] in FINISHED for id_ in own)
        review = self.records[f"{spec}/.review"].current
        if is_built and (not review or review.ending.verdict == "interrupted"):
            free.append(Task.for_spec(spec, "review", "Review"))
        free += self.early(spec) if self.limits.goes_ahead else ()
        last = {task.id: self.records[task.id].current for task in free}
        self.tell(saw.Idle(spec, free, (), is_thorough, False, is_built, last, upcoming=2))

    def early(self, spec):
        statuses, lander = self.statuses(), self.landers[spec]
        built = lander.queue.built_on(lander.tip)
        for ticket in (it for it in self.tickets.values() if it.spec == spec):
            blockers = [it for it in ticket.blocked_by if statuses[it] not in FINISHED]
            if statuses[ticket.id] == "not-started":
                yield from filter(None, [ahead.start(self.state, Task.of(ticket), blockers, built)])

    def person(self):
        id_, spec = self.rng.choice(list(self.tickets)), self.rng.choice(list(self.tips))
        if self.happens("skip", 0.05):
            self.tickets[id_] = self.tickets[id_]._replace(status="skipped")
            self.tell(saw.FilesChanged())
        if self.happens("commit by hand", 0.05):
            self.tips[spec] += self.rng.choice([" by-hand", " bad-by-hand"])
            self.landers[spec].tip = self.tips[spec]
        if self.happens("stop", 0.02):
            self.requests[spec] = self.rng.choice(["soon", "now"])
        self.reclaim()

    def reclaim(self):
        id_ = self.rng.choice(list(self.tickets))
        attempt = self.records[id_].current
        if attempt and self.happens("reclaim", 0.3):
            with suppress(Refused):
                self.move(id_, attempt.number, transitions.reclaim, Ending(), self.limits.attempts)
                self.finished.discard(id_)
                self.too_late.add(id_)

    def collect(self):
        for event in [event for event in self.others if self.rng.random() < 0.5]:
            self.others.remove(event)
            self.tell(event)
        for id_ in [id_ for id_ in self.workers if self.rng.random() < 0.4]:
            try:
                outcome = self.work(id_, *self.workers[id_])
            except Refused as refusal:
                outcome = refusal
            del self.workers[id_]
            self.tell(saw.Returned(id_, outcome))

    def work(self, id_, attempt, is_stopped):
        work = attempt.submission.work
        if not work:
            if is_stopped and self.rng.random() < 0.7:
                return Refused("cancelled", "")
            if self.happens("outage", 0.7):
                return Unserved(Trouble("outage", "", self.rng.choice([None, 5, 50])))
            self.tell(saw.Answered(id_, "worker", True))
            self.tell(saw.Called(id_, "worker", Usage(cost=1)))
            if self.rng.random() < 0.05:
                self.tell(saw.Metered(id_, ("worker",), Quota("day", 50, 9), "has used half"))
            if id_ not in self.tickets:
                self.move(id_, attempt.number, transitions.conclude_review, "tip", "")
                return Done("no findings")
            if self.rng.random() < 0.2:
                self.tell(saw.AsksToCall(id_))
                if not self.is_allowed:
                    return Unserved()
            if self.happens("worker fails", 1.5):
                return Rejection("It failed", symptom=self.rng.choice(["", "No key", "No key"]))
            if self.happens("setup fails", 0.2):
                return TrackerError("setup-failed", "")
            if self.happens("question", 0.3):
                self.move(id_, attempt.number, transitions.finish, "needs-input", "Why?")
                return Parked("Why?")
            faults = [kind for kind in ("bad", "odd", "clash", "unproved") if self.happens(kind)]
            work = "-".join([*faults, id_, str(attempt.number)])
        self.move(id_, attempt.number, transitions.submit, Submission(work), None, "Done")
        self.finished.add(id_)
        return Submitted(work, ["shared"] if "clash" in work else [])

    def advance(self, spec):
        """Says whether there was news from the queue."""
        lander, told = self.landers[spec], self.seen[saw.Returned]
        lander.time = self.time
        breaks = partial(self.happens, "check breaks", 0.1)
        for entry, concerns in lander.end_checks(lambda: self.rng.random() < 0.6, breaks):
            self.tell(saw.Returned(entry.id, InLine(concerns)))
        for step in lander.advance(expects_more=self.rng.random() < 0.5):
            outcomes = self.publish(spec, step.batch) if type(step) is Publish else self.left(*step)
            for id_, outcome in outcomes.items():
                del self.queued[id_]
                self.tell(saw.Returned(id_, outcome), is_settled=False)
        self.check_settled()
        return self.seen[saw.Returned] > told

    def publish(self, spec, batch):
        lander, now, records = self.landers[spec], timestamp(self.time), {}
        for entry in batch:
            try:
                queued = self.queued[entry.id]
                records[entry.id] = transitions.land(
                    self.records[entry.id], queued, now, queued.submission.work, entry.built, ()
                )
            except Refused as refusal:
                lander.queue.remove(entry.id)
                return {entry.id: refusal}
            assert entry.id in self.finished, "work that was sent back has landed"
            assert self.tickets[entry.id].status != "skipped", "a skipped ticket has landed"
            assert entry.id not in self.merged, "a ticket has landed twice"
            for blocker in self.tickets[entry.id].blocked_by:
                is_before = blocker in records or self.statuses()[blocker] in FINISHED
                assert is_before, "it has landed before its blocker"
        lander.publish(batch)
        self.tips[spec] = lander.tip
        self.records |= records
        self.merged |= records.keys()
        self.seen["batch"] += len(batch) > 1
        return {entry.id: Landed(entry.built) for entry in batch}

    def left(self, entry, why):
        if isinstance(why, Held):
            attempt, work = self.queued[entry.id], self.records[entry.id].current.submission
            try:
                self.move(
                    entry.id,
                    attempt.number,
                    transitions.hold,
                    attempt.state,
                    work,
                    why.concerns,
                    True,
                )
            except Refused as refusal:
                return {entry.id: refusal}
        return {entry.id: why.error if isinstance(why, Unknown) else why}

    def tell(self, event, is_settled=True):
        self.seen[type(event)] += 1
        if isinstance(event, saw.Returned):
            self.seen[type(event.outcome)] += 1
        self.state, actions = decide(self.state, event)
        for action in actions:
            self.seen[type(action)] += 1
            with suppress(Refused):
                self.act(action, do.spec_for(action))
        if is_settled and not isinstance(event, saw.Claimed):
            self.check_settled()

    def act(self, action, spec):
        match action:
            case do.Explore():
                self.others.append(saw.Explored(spec))
            case do.GateTip(_, commit):
                self.others.append(saw.TipGated(spec, commit, imagined.gate(commit)))
            case do.ClaimTasks(_, tasks):
                for task in (task for task in tasks if not self.happens("lost race", 0.3)):
                    now = timestamp(self.time)
                    lease = Lease(later(now, TTL), str(self.rng.random()), runner="run")
                    attempt = Attempt(0, now, lease, is_ahead=bool(task.ahead))
                    record = transitions.claim(self.records[task.id], attempt)
                    self.records[task.id] = record
                    self.tell(saw.Claimed(task, record.current))
            case do.Start(task, attempt, _, again):
                # One that was taken back since the last look is refused before its call.
                if task.ticket and (not again or self.records[task.id].current.is_open):
                    self.check_start(task, attempt)
                self.workers[task.id] = attempt, False
            case do.Allow(_, is_allowed):
                assert not (is_allowed and self.is_over_budget()), "a call past the budget"
                self.is_allowed = is_allowed
            case do.Enqueue():
                self.enqueue(action, spec)
            case do.Judge(task, attempt):
                assert not self.is_over_budget(), "a judge past the budget"
                outage = Unserved(Trouble("outage", "", 5)) if self.happens("outage") else None
                self.others.append(
                    saw.Judged(AttemptId(task.id, attempt.number), outage or Passed())
                )
            case do.Verdict(id_, verdict):
                if entry := self.landers[spec].queue.entries.get(id_):
                    self.landers[spec].queue.checked(entry, "judge", verdict)
            case do.Offer(of):
                assert "unproved" not in self.landers[spec].work[of.task]
                self.move(*of, transitions.offer, "rules")
            case do.Stop(id_):
                self.queued.pop(id_, None)
                self.landers[spec].queue.remove(id_)
                if id_ in self.workers:
                    self.workers[id_] = self.workers[id_][0], True
            case do.SendBack(of, why, limit, red_tip):
                assert bool(red_tip) == bool(why.tip and imagined.gate(why.tip))
                self.move(*of, transitions.reject, Ending(cause=why.cause), limit, red_tip)
                self.finished.discard(of.task)
                if self.records[of.task].current.ending.cause == "mend-failed":
                    self.finished.add(of.task)
                self.seen["told of concerns"] += why.cause == "concerns"
            case do.Release(of, reason, cause):
                assert of.task not in self.workers, "a lease was given up under a live worker"
                self.move(*of, transitions.release, Ending(reason=reason, cause=cause))
            case do.Waive(of):
                self.move(*of, transitions.waive)
            case do.Renew(_, tokens):
                for id_, record in self.records.items():
                    one = record.current
                    if one and one.is_open and one.lease.token in tokens:
                        self.move(id_, one.number, transitions.renew, TTL)
            case do.Sleep():
                self.check_sleep(spec)
            case do.LookThoroughly():
                self.thorough.add(spec)

    def enqueue(self, queued, spec):
        id_, record = queued.task.id, self.records[queued.task.id]
        self.queued[id_] = queued.attempt
        has_one_left = record.used < self.limits.attempts
        self.landers[spec].add(
            id_,
            queued.work,
            self.stages | ({"judge"} if queued.is_judged else set()),
            needs={*queued.task.ahead_of},
            hold=self.hold,
            is_alone=queued.task.needs_checkout,
            is_joined=queued.is_joined,
            may_answer=queued.has_a_worker and has_one_left and not record.told,
        )
        self.seen["together"] += queued.is_joined
        if queued.is_judged and "work" not in self.stages:
            self.tell(saw.Returned(id_, InLine(())), is_settled=False)

    def is_over_budget(self):
        spent = sum(usage.cost for usage in self.state.spent.values())
        return self.limits.budget and spent >= self.limits.budget

    def waiting(self):
        """Those that have no worker and are in no queue: paused, or waiting for another gate."""
        joining = {id_ for spec in self.state.specs.values() for id_ in spec.joining}
        return [
            id_
            for id_, one in self.state.active.items()
            if one.is_paused or one.rejection or one.is_deferred or id_ in joining
        ]

    def has_room_for(self, ticket, under=()):
        blamed = (id_ for id_, one in self.state.active.items() if one.rejection or one.is_deferred)
        ids = [*self.workers, *self.queued, *blamed]
        is_serial = self.limits.jobs == 1 and self.batch == 1 and not self.limits.goes_ahead
        beside = [id_ for id_ in ids if id_ not in under]
        others = [self.tickets.get(id_) for id_ in beside if spec_of(id_) == ticket.spec]
        judges = [one for one in self.state.active.values() if one.judge == "reading"]
        return len(ids if is_serial else [*self.workers, *judges]) < self.limits.jobs and not any(
            not other
            or other.id in (ticket.id, *ticket.blocked_by)
            or other.fields["files"] == ticket.fields["files"]
            or other.needs_checkout
            or ticket.needs_checkout
            for other in others
        )

    def check_settled(self):
        assert self.state.active.keys() == {*self.workers, *self.queued, *self.waiting()}

    def check_start(self, task, attempt):
        ticket, under = task.ticket, task.ahead.holds if task.ahead else ()
        statuses, record = self.statuses(), self.records[ticket.id]
        assert all(statuses[it] in FINISHED or it in task.ahead_of for it in ticket.blocked_by)
        is_joining = ticket.id in self.state.specs[ticket.spec].joining
        assert is_joining or self.has_room_for(ticket, {*under, *task.ahead_of})
        self.seen["ahead"] += bool(task.ahead)
        self.seen["carried"] += record.has_been_ahead and bool(attempt.submission.work)
        assert sum(one.is_open for one in record.attempts) == 1
        assert record.used <= self.limits.attempts, "it has had its attempts"
        assert bool(attempt.submission.work) == (ticket.id in self.finished), "paid for twice"
        if not attempt.submission.work:
            assert not self.is_over_budget()
            for outage in self.state.outages.values():
                assert outage.probe == ticket.id and outage.until <= self.state.time
        self.seen["resumed"] += bool(attempt.submission.work)

    def check_sleep(self, name):
        spec, state = self.state.specs[name], self.state
        has_reason = state.outages or self.waiting() or spec.halt or spec.phase == "exploring"
        for ticket in () if has_reason or spec.ungated else self.ready(name):
            is_set_aside = ticket.id in state.errors or spec.waiting.get(ticket.id) == spec.tip
            is_behind = not state.active.keys().isdisjoint(ticket.blocked_by)
            is_behind |= ticket.id in spec.conflicts and bool(state.active)
            assert is_set_aside or is_behind or not self.has_room_for(ticket), "a slot is idle"
        for one in state.active_in(name):
            assert not self.records[one.task.id].current.has_expired(timestamp(self.time))

    def check_end(self):
        for id_, status in self.statuses().items():
            attempt = self.records[id_].current
            assert status != "in-progress" or attempt.state == "held"
            assert status != "failed" or self.records[id_].used == self.limits.attempts
            assert (
                status == "complete" or self.trouble or (self.limits.judges and self.limits.budget)
            )
        assert {ticket.id for ticket in self.ready()} <= {*self.state.errors, *self.too_late}
        assert all({*spec.landed} <= self.merged for spec in self.state.specs.values())


@pytest.mark.parametrize("first", [0, 600])
def test_the_invariants_hold_through_random_runs(first):
    seen = Counter()
    for seed in range(first, first + 600):
        world = World(seed)
        try:
            while not world.run():
                pass
            world.check_end()
        except AssertionError as error:
            error.add_note(f"seed {seed}")
            raise
        seen.update(world.seen)

    unions = saw.Event, do.Action, QueueStep, JobOutcome, LandingOutcome
    assert [kind for union in unions for kind in get_args(union) if not seen[kind]] == []
    # Each kind of trouble came up, and so did batches and work that an earlier run had finished.
    named = {what: count for what, count in seen.items() if isinstance(what, str)}
    assert len(named) == 22 and min(named.values()) > 3, named
