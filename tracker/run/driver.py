"""Carries out what `decide` asks for, and turns what happens into events. It decides nothing."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event
from typing import assert_never

from tracker import logs
from tracker.attempts.lifecycle import Lifecycle
from tracker.attempts.recovery import runner_names
from tracker.errors import Refused, TrackerError
from tracker.execution.cancel import Cancel
from tracker.execution.job import Job
from tracker.landing.gate import Gate
from tracker.landing.queue import Entry, Queue
from tracker.ledger.attempt import Attempt
from tracker.run import actions as do
from tracker.run import events as saw
from tracker.run import review
from tracker.run.decide import State, decide
from tracker.run.observer import Observer
from tracker.run.work import Work
from tracker.run.worker import Worker
from tracker.settings import Tier
from tracker.statuses.journal import Journal
from tracker.statuses.watcher import Watcher
from tracker.tickets.model import Spec
from tracker.workflow.task import Task
from tracker.worktrees.pool import Pool


class Driver:
    def __init__(
        self,
        lifecycle: Lifecycle,
        spec: Spec,
        branch: str,
        pool: Pool,
        watcher: Watcher,
        journal: Journal,
        state: State,
        tier: Tier | None,
    ) -> None:
        self._lifecycle, self._spec, self._branch, self._pool = lifecycle, spec, branch, pool
        self._watcher, self._journal, self.state, self._tier = watcher, journal, state, tier
        options, ledger = lifecycle.settings.run, lifecycle.ledger
        self.observer = Observer(lifecycle.project, ledger, spec.name, reviews=bool(options.review))
        self._queue = Queue(branch, Gate(pool, options), lifecycle.land, watcher.signal)
        self._runners = runner_names(ledger)
        self._jobs: dict[str, Job[saw.Outcome]] = {}
        self._began, self._pause, self._thorough = time.monotonic(), 0.0, False

    def run(self, stop: Event) -> None:
        """However this ends, no worker or gate is left, and their work is kept."""
        try:
            while self.state.phase != "over":
                if "changed" in self._watcher.wait(self._pause):
                    self.observer.suspect_files()
                if stop.is_set():
                    break
                self._turn()
        finally:
            self._shut_down()

    def _turn(self) -> None:
        thorough, self._thorough, self._pause = self._thorough, False, 0
        self._collect()
        frozen = any(one.task.needs_checkout for one in self.state.active.values())
        self._snapshot = snapshot = self.observer.look(thorough=thorough, frozen=frozen)
        self._spec = snapshot.catalog.specs.get(self._spec.name, self._spec)
        attempts = {id_: snapshot.attempt(id_) for id_ in self.state.active}
        elapsed = time.monotonic() - self._began
        self._handle(saw.Looked(elapsed, attempts, snapshot.statuses, snapshot.merged))
        is_idle = True
        for id_, outcome in self._queue.advance(self._lifecycle.ticket_files(snapshot.catalog)):
            self._handle(saw.Returned(id_, outcome))
            is_idle = False
        if is_idle:
            self._handle(self.observer.idle(snapshot, thorough))

    def _collect(self) -> None:
        for id_ in [id_ for id_, job in self._jobs.items() if job.is_done]:
            outcome = self._jobs.pop(id_).outcome()
            if id_ in self.state.active:
                self._handle(saw.Returned(id_, outcome))
            elif isinstance(outcome, TrackerError) and self.state.phase != "over":
                raise outcome
            else:
                self._handle(saw.Explored())

    def _shut_down(self) -> None:
        # If the ledger is out of reach, the next run finds these leases dead.
        with suppress(TrackerError, OSError):
            self._handle(saw.Interrupted())
        for job in self._jobs.values():
            job.stop()
        self._queue.close()
        for job in self._jobs.values():
            job.join()
        with suppress(TrackerError, OSError):
            self._collect()

    def _handle(self, event: saw.Event) -> None:
        self.state, actions = decide(self.state, event)
        for action in actions:
            self._do(action)

    def _do(self, action: do.Action) -> None:
        lifecycle, journal, spec = self._lifecycle, self._journal, self._spec.name
        match action:
            case do.Explore():
                self._start(Task.for_spec(spec, "explore", "Explore"), review.explore)
            case do.Claim(tasks):
                runner, ttl = self._runners[lifecycle.ledger.is_shared], self.state.rules.ttl
                for claimed in lifecycle.claim(self._snapshot, tasks, ttl, runner, self._tier):
                    self._handle(saw.Claimed(*claimed))
            case do.Start(task, attempt):
                tier = f", {attempt.tier} tier" if attempt.tier else ""
                journal.add("started", task.id, f"attempt {attempt.number}{tier}")
                self._start(task, partial(_PERFORM[task.kind], attempt=attempt))
            case do.Enqueue(task, attempt, work):
                self._queue.add(Entry(task, attempt, work))
                log = logs.file(lifecycle.repository, task.id, attempt.number, "gate")
                journal.add("queued", task.id, "", log if lifecycle.settings.run.gate else None)
            case do.Stop(id_):
                self._queue.drop(id_)
                if id_ in self._jobs:
                    self._jobs[id_].stop()
            case do.SendBack(id_, number, why, limit, free):
                with suppress(Refused):
                    again = lifecycle.send_back(id_, number, why, limit, free=free)
                    journal.add("sent back" if again else "failed", id_, why.reason, why.log)
            case do.Release(id_, number, reason):
                with suppress(Refused):
                    lifecycle.release(id_, number, reason)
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

    def _start(self, task: Task, perform: Callable[[Worker], saw.Outcome]) -> None:
        about = self._lifecycle, self._pool, self._journal, self._spec, self._branch

        def job(cancel: Cancel) -> saw.Outcome:
            return perform(Worker(*about, catalog, task, cancel))

        catalog = self._snapshot.catalog
        self._jobs[task.id] = Job(job, self._watcher.signal)


def _build(worker: Worker, attempt: Attempt) -> saw.Outcome:
    return Work(worker, attempt).perform()


_PERFORM = {"ticket": _build, "fix": _build, "review": review.perform}
