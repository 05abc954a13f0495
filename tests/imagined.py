"""The real queue, with git and the checks imagined. Each invariant is checked as it comes up.

A commit is the names of all the work in it, joined by spaces. A name says what is wrong with the
work: `bad` fails the gate, `odd` raises a concern, and `clash` conflicts with another `clash`.
"""

from collections import Counter

from tracker.checks.result import Passed, Rejection, Unknown
from tracker.errors import TrackerError
from tracker.landing.entry import QueueEntry
from tracker.landing.queue import Build, Held, Leave, Publish, Queue, StartCheck
from tracker.ledger.concern import Concern

ODD = Concern("large-file", None, "")
STAGES = frozenset({"build", "batch", "after", "last"})


def gate(commit):
    return Rejection("Red", cause="gate-failed") if "bad" in commit else None


class Lander:
    """Slow checks end only when `end_checks` is called."""

    def __init__(self, width=4, batch=1, tip="start"):
        self.queue, self.tip, self.width = Queue(width, batch), tip, width
        self.work, self.running = {}, []
        # The commits that the gate has run on, in order, and those on which it passed.
        self.gated, self.passed = [], set()
        self.steps, self.time = Counter(), 0

    def add(self, id_, work=None, stages=STAGES, **facts):
        self.work[id_] = work or id_
        self.queue.add(
            QueueEntry(id_, stages if self.width else stages - {"batch"}, **facts), self.time
        )

    def advance(self, expects_more=False):
        """Gives each `Leave`, and each `Publish` for the caller to `publish` or not."""
        while step := self.queue.next_step(self.tip, self.time, expects_more=expects_more):
            self.steps[type(step)] += 1
            match step:
                case Build(entry, parent):
                    clashes = "clash" in self.work[entry.id] and "clash" in parent
                    conflict = Rejection("Conflict", cause="conflict", conflicts={"shared"})
                    self.queue.built(
                        entry, conflict if clashes else f"{parent} {self.work[entry.id]}"
                    )
                case StartCheck(entry, stage):
                    self._start(entry, stage)
                case Leave(entry, why):
                    self._check_leaving(entry, why)
                    yield step
                case Publish(batch):
                    self._check_publishing(batch)
                    yield step

    def publish(self, batch):
        self.tip = batch[-1].built
        self.queue.landed(batch)

    def end_checks(self, ends=lambda: True, breaks=lambda: False):
        """Gives each entry whose work has passed its own checks, with their concerns."""
        in_line = []
        for entry, stage, commit in self._under_way():
            if not ends():
                continue
            self.running.remove((entry, stage, commit))
            if breaks():
                result = Unknown(TrackerError("io-error", "The disk is full"))
            elif stage == "work":
                result = Passed((ODD,) if "unproved" in self.work[entry.id] else ())
                in_line.append((entry, result.concerns))
            else:
                result = gate(commit) or Passed()
                self.passed |= set() if gate(commit) else {commit}
            self.queue.checked(entry, stage, result)
        return in_line

    def drain(self):
        """Go on until the queue is empty. Gives what became of each entry, in order."""
        fates = {}
        for _ in range(1000):
            for step in self.advance():
                if isinstance(step, Publish):
                    self.publish(step.batch)
                    fates |= {entry.id: "landed" for entry in step.batch}
                else:
                    fates[step.entry.id] = getattr(step.why, "cause", type(step.why).__name__)
            if not self.queue.entries:
                return fates
            self.end_checks()
        raise AssertionError("the queue never empties")

    def _under_way(self):
        """A check whose entry has been dropped or rebuilt is cancelled."""
        self.running = [
            (entry, stage, commit)
            for entry, stage, commit in self.running
            if self.queue.entries.get(entry.id) is entry and entry.is_running(stage)
        ]
        return list(self.running)

    def _start(self, entry, stage):
        if stage == "work" or (stage == "batch" and self.width):
            self.running = [it for it in self._under_way() if it[:2] != (entry, stage)]
            self.running.append((entry, stage, entry.built))
            self.gated += [entry.built] if stage == "batch" else []
        else:
            raises = stage == "build" and "odd" in self.work[entry.id]
            self.queue.checked(entry, stage, Passed((ODD,) if raises else ()))

    def _check_leaving(self, entry, why):
        if isinstance(why, Rejection) and entry.is_joined:
            assert why.cause != "gate-failed" or why.tip
        elif isinstance(why, Rejection) and why.cause == "concerns":
            assert why.concerns and (
                entry.built in self.passed or not self.width or not entry.is_own
            )
        elif isinstance(why, Rejection):
            assert entry.parent == self.tip or entry.is_due("work"), "blamed for unlanded work"
            assert why.cause == "conflict" or (gate(entry.built) and why.tip == self.tip)
        if isinstance(why, Held) and entry.is_own:
            assert entry.built in self.passed or not self.width, "held without passing the gate"

    def _check_publishing(self, batch):
        commit = " ".join([self.tip, *(self.work[entry.id] for entry in batch)])
        assert batch[-1].built == commit, "it was not built on the real tip"
        assert commit in self.passed or not self.width, "this very commit has not passed the gate"
        ahead = set()
        for entry in batch:
            work = self.work[entry.id]
            has_concern = "odd" in work or ("unproved" in work and "work" in entry.stages)
            is_unseen = has_concern and ODD not in (entry.accepted or ())
            assert entry.hold == "none" or not is_unseen, "a concern got past the hold"
            assert not (has_concern and entry.may_answer), "its worker was not told"
            assert entry.has_passed("judge"), "it did not wait for its judge"
            assert entry.hold != "all" or entry.accepted is not None
            assert not (entry.needs & self.queue.entries.keys()) - ahead, "it is ahead of its need"
            assert len(batch) == 1 or not entry.is_alone or not self.width
            ahead.add(entry.id)
