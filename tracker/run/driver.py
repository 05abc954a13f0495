"""Carries out what `decide` asks for, and turns what happens into events. It decides nothing."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import assert_never

from tracker import logs
from tracker.agents.progress import short
from tracker.attempts.lifecycle import Lifecycle
from tracker.attempts.recovery import runner_names
from tracker.errors import Refused, TrackerError
from tracker.execution.cancel import Cancel
from tracker.execution.job import Job
from tracker.git.names import ticket_branch
from tracker.git.transport import Unreachable
from tracker.landing.queue import Entry
from tracker.landing.tip import Tip, ungated
from tracker.ledger.attempt import AttemptId
from tracker.run import actions as do
from tracker.run import events as saw
from tracker.run import review, side_gates, work
from tracker.run.decide import decide
from tracker.run.observer import Observer
from tracker.run.state import State
from tracker.run.worker import Unserved, Worker
from tracker.statuses import requests
from tracker.statuses.journal import Journal
from tracker.statuses.watcher import Watcher
from tracker.tickets.model import Spec
from tracker.workflow.task import Task

_Result = saw.Outcome | saw.TipGated | None


class Driver:
    def __init__(
        self,
        lifecycle: Lifecycle,
        spec: Spec,
        journal: Journal,
        watcher: Watcher,
        state: State,
        update: Task | None,
    ) -> None:
        self._lifecycle, self._spec, self.state = lifecycle, spec, state
        self._journal, self._watcher = journal, watcher
        reviews = bool(lifecycle.settings.run.review)
        self.observer = Observer(
            lifecycle.project, lifecycle.ledger, spec.name, update, reviews=reviews
        )
        self._runners = runner_names(lifecycle.ledger)
        self._jobs: dict[str, Job[_Result]] = {}
        self._began = time.monotonic(), time.time()
        self._pause, self._thorough = 0.0, False
        # Workers' threads report their calls directly, so the state changes under a lock.
        self._deciding = threading.Lock()

    def run(self, branch: str, stop: threading.Event) -> None:
        """However this ends, no worker or gate is left, and their work is kept."""
        lifecycle, watcher = self._lifecycle, self._watcher
        note = partial(self._journal.add, "note", "")
        self._tip = Tip(lifecycle.repository, self._spec.name, branch, tell=note)
        # The first workers should not wait for the watcher to start.
        starter = threading.Timer(0.3, watcher.watch, [lifecycle.project.store.paths])
        with (
            closing(watcher),
            lifecycle.pool(self._spec.name, "run") as self._pool,
            lifecycle.queue(self._tip, self._pool, watcher.signal) as self._queue,
        ):
            self._pool.timing = self._journal.timing
            starter.start()
            try:
                while self.state.phase != "over" and not stop.is_set():
                    self._turn()
                    self._journal.flush()
                    if "changed" in watcher.wait(self._pause):
                        self.observer.suspect_files()
            finally:
                self._shut_down()
                starter.cancel()
                starter.join()

    def _turn(self) -> None:
        thorough, self._thorough, self._pause = self._thorough, False, 0
        self._collect()
        frozen = any(one.task.needs_checkout for one in self.state.active.values())
        self._snapshot = snapshot = self.observer.look(thorough=thorough, frozen=frozen)
        if (tip := snapshot.tips.get(self._spec.name)) and tip != self._tip.read():
            self._thorough = thorough
            return
        self._spec = snapshot.catalog.specs.get(self._spec.name, self._spec)
        attempts = {id_: snapshot.attempt(id_) for id_ in self.state.active}
        gate = self._lifecycle.settings.run.gate
        tip = ungated(self._lifecycle.repository, snapshot, self._spec.name) if gate else None
        # An earlier round's fix is among what has merged, and says nothing of this one's.
        merged = {
            id_
            for id_, one in self.state.active.items()
            if one.task.ticket and id_ in snapshot.merged
        }
        statuses = self.observer.statuses(snapshot, self.state.active)
        facts = attempts, statuses, merged, tip, snapshot.tips.get(self._spec.name, "")
        stop = requests.asked(self._lifecycle.repository, self._spec.name)
        self._handle(saw.Looked(self._elapsed, *facts, stop))
        if self.state.phase == "over":
            return
        is_idle = True
        for id_, outcome in self._queue.advance(self._lifecycle.ticket_files(snapshot.catalog)):
            self._handle(saw.Returned(id_, outcome))
            is_idle = False
        if is_idle:
            self._handle(self.observer.idle(snapshot, thorough))

    @property
    def _elapsed(self) -> float:
        """Leases and outages run out while the machine sleeps, and the monotonic clock stands."""
        return max(time.monotonic() - self._began[0], time.time() - self._began[1])

    def _collect(self) -> None:
        for id_ in [id_ for id_, job in self._jobs.items() if job.is_done]:
            outcome = self._jobs.pop(id_).outcome()
            if outcome is None:
                self._handle(saw.Explored())
            elif isinstance(outcome, saw.TipGated):
                self._handle(outcome)
            elif id_ in self.state.active:
                self._handle(saw.Returned(id_, outcome, self._elapsed))
            elif isinstance(outcome, TrackerError):
                raise outcome

    def _shut_down(self) -> None:
        for job in self._jobs.values():
            job.stop()
        # If the ledger is out of reach, the next run finds these leases dead.
        with suppress(TrackerError, OSError):
            self._handle(saw.Interrupted())
        for job in self._jobs.values():
            job.join()
        with suppress(TrackerError, OSError):
            self._collect()
        self._journal.flush()

    def _handle(self, event: saw.Event) -> None:
        with self._deciding:
            self.state, actions = decide(self.state, event)
        for action in actions:
            self._do(action)

    def _hear(self, event: saw.Called | saw.Answered) -> bool:
        """From a worker's thread. These events bring only words as their actions."""
        was_out = bool(self.state.outages)
        self._handle(event)
        if was_out:
            self._watcher.signal()
        # A run that was asked to stop finishes the attempts that it has started.
        return not self.state.halt or self.state.halt.code == "requested"

    def _do(self, action: do.Action) -> None:
        lifecycle, journal, spec = self._lifecycle, self._journal, self._spec.name
        match action:
            case do.Explore():
                task = Task.for_spec(spec, "explore", "Explore")
                self._start(task, review.explore, *self.state.rules.workers(task))
            case do.GateTip(commit):
                self._start(
                    Task.for_spec(spec, "tip", "Tip"),
                    partial(side_gates.of_tip, commit),
                    key=commit,
                )
            case do.Claim(tasks):
                runner, ttl = self._runners[lifecycle.ledger.is_shared], self.state.rules.ttl
                for claimed in lifecycle.claim(self._snapshot, tasks, ttl, runner):
                    self._handle(saw.Claimed(*claimed))
            case do.Start(task, attempt, worker, again):
                facts = [f"attempt {attempt.number}", *["again"] * again]
                facts += [f"{attempt.tier} tier"] * bool(attempt.tier)
                facts += ["by the fallback"] * (worker in self.state.rules.workers(task)[1:])
                journal.show(task.id, "")
                journal.add("started", task.id, ", ".join(facts))
                perform = review.perform if task.kind == "review" else work.perform
                self._start(task, partial(perform, attempt=attempt), worker)
            case do.Pause(id_, worker, words, seconds):
                then = datetime.now() + timedelta(seconds=seconds)
                day = "" if seconds < 12 * 3600 else f"{then:%b %d} "
                text = f"waiting until {day}{then:%H:%M:%S} for `{short(worker, 30)}`: {words}"
                journal.show(id_, text)
                journal.add("paused", id_, text)
            case do.Excuse(of):
                lifecycle.excuse(of)
            case do.Prove(task, attempt, commit):
                journal.add("working", task.id, "proof")
                self._start(task, partial(side_gates.of_proof, attempt.number, commit))
            case do.Hold(of, concerns):
                with suppress(Refused):
                    lifecycle.hold(of, concerns)
                    journal.add("held", of.task, ", ".join(dict.fromkeys(c.code for c in concerns)))
            case do.Enqueue(task, attempt, commit, proved):
                self._queue.add(Entry(task, attempt, commit, proved))
                log = logs.file(lifecycle.repository, task.id, attempt.number, "gate")
                journal.add("queued", task.id, "", log if lifecycle.settings.run.gate else None)
            case do.Stop(id_):
                self._queue.drop(id_)
                journal.show(id_, "")
                if id_ in self._jobs:
                    self._jobs[id_].stop()
            case do.SendBack(of, why, limit, free):
                with suppress(Refused):
                    again = lifecycle.send_back(of, why, limit, free=free)
                    journal.add("sent back" if again else "failed", of.task, why.reason, why.log)
            case do.Release(of, reason):
                self._release(of, reason)
            case do.Renew(tokens):
                lifecycle.renew_all(spec, tokens, self.state.rules.ttl)
            case do.Tell(kind, id_, detail):
                journal.add(kind, id_, detail)
            case do.Wait(seconds):
                self._pause = seconds
            case do.LookThoroughly():
                # A push can outlive the run that made it, and bring its claim in after our start.
                lifecycle.release_dead(spec, self._runners)
                self._thorough = True
            case _:
                assert_never(action)

    def _release(self, of: AttemptId, reason: str) -> None:
        try:
            with suppress(Refused):
                self._lifecycle.release(of, reason)
        except Unreachable as error:
            if self.state.phase != "over":
                raise
            note = f"other clones must wait for its lease, and lack its work: {error.message}"
            self._journal.add("note", of.task, note)

    def _start(
        self, task: Task, perform: Callable[[Worker], _Result], name: str = "", key: str = ""
    ) -> None:
        def job(cancel: Cancel) -> _Result:
            try:
                return perform(worker(cancel))
            except Unserved as unserved:
                return unserved.outcome

        self._pool.under_way = {ticket_branch(id_) for id_ in self.state.active}
        shared = self._lifecycle, self._pool, self._journal, self._spec, self._snapshot.catalog
        worker = partial(Worker, *shared, self._tip, self._tip.read(), task, name, self._hear)
        self._jobs[key or task.id] = Job(job, self._watcher.signal)
