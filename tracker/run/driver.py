"""Carries out what `decide` asks for, and turns what happens into events. It decides nothing."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple, assert_never

from tracker import logs
from tracker.agents.progress import short
from tracker.attempts.lifecycle import Lifecycle
from tracker.errors import Refused, TrackerError
from tracker.git.names import ticket_branch
from tracker.git.transport import Unreachable
from tracker.journal import stop_requests
from tracker.journal.journal import Journal
from tracker.landing.build import Landing
from tracker.landing.entry import Entry
from tracker.landing.tip import Tip, ungated
from tracker.ledger.attempt import AttemptId
from tracker.run import review, side_gates, work
from tracker.run.joint_queue import JointQueue
from tracker.run.observer import Observer
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy.decide import decide
from tracker.run.policy.state import Others, State
from tracker.run.worker import Unserved, Worker
from tracker.status.snapshot import Snapshot
from tracker.system.background import Background
from tracker.system.cancel import Cancel
from tracker.system.flag import Flag
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Spec
from tracker.watching.watcher import Watcher
from tracker.work.recovery import runner_names
from tracker.workflow.task import Task

_Result = saw.Outcome | saw.TipGated | None


class Context(NamedTuple):
    """What a spec's driver has from the whole run."""

    watcher: Watcher
    stop: Flag
    others: Callable[[], Others]
    # Whether a ticket's blocker may be taken in from that spec.
    is_source: Callable[[str], bool]


class Driver:
    def __init__(
        self,
        lifecycle: Lifecycle,
        spec: Spec,
        catalog: Catalog,
        journal: Journal,
        context: Context,
        state: State,
        update: Task | None,
    ) -> None:
        self._lifecycle, self._spec, self._catalog, self.state = lifecycle, spec, catalog, state
        self._journal, self._watcher, self._others = journal, context.watcher, context.others
        self.observer = Observer(lifecycle, spec.name, update, context.is_source)
        self._runners = runner_names(lifecycle.ledger)
        self._runner = self._runners[lifecycle.ledger.is_shared]
        self._jobs: dict[str, Background[_Result]] = {}
        self._began = time.monotonic(), time.time()
        # In seconds: how long it can wait for its next turn.
        self.pause, self._thorough = 0.0, False
        # A request to stop that was in the ledger before this run is not meant for it.
        self._old_request = (record := lifecycle.ledger.read().spec(spec.name)) and record.stop
        # Workers' threads report their calls directly, so the state changes under a lock.
        self._deciding = threading.Lock()

    @property
    def is_over(self) -> bool:
        return self.state.phase == "over"

    @contextmanager
    def running(self, branch: str) -> Iterator[None]:
        """However this ends, no worker or gate is left, and their work is kept."""
        lifecycle, spec = self._lifecycle, self._spec.name
        self._tip = Tip(
            lifecycle.repository, spec, branch, tell=partial(self._journal.add, "note", "")
        )
        with (
            lifecycle.pool(spec, "run") as self._pool,
            lifecycle.queue(self._tip, self._pool, self._watcher.signal) as self._queue,
        ):
            self._pool.timing = self._journal.timing
            self._joint = JointQueue(self._queue, spec, self._runner, lifecycle.terms)
            try:
                yield
            finally:
                self._shut_down()

    def turn(self) -> None:
        self._collect()
        if not self.is_over:
            self._turn()
        self._journal.flush()

    def resume(self) -> None:
        if self.is_over:
            self._handle(saw.Resumed())
            self.pause = 0

    def stop_jobs(self) -> None:
        for job in self._jobs.values():
            job.stop()

    def _turn(self) -> None:
        thorough, self._thorough, self.pause = self._thorough, False, 0
        everyone = (*self.state.active.values(), *self._others().active)
        frozen = any(one.task.needs_checkout for one in everyone)
        is_busy = len(self._jobs) >= self.state.rules.jobs and not self._queue.entries
        self._snapshot = snapshot = self.observer.look(
            thorough=thorough, frozen=frozen, is_busy=is_busy
        )
        if (tip := snapshot.tips.get(self._spec.name)) and tip != self._tip.read():
            self._thorough = thorough
            return
        # If its files have gone or broken, work that is under way lands by what they last said.
        if snapshot.catalog.of(self._spec.name):
            self._catalog, self._spec = snapshot.catalog, snapshot.catalog.specs[self._spec.name]
        self._handle(self._looked(snapshot))
        if not (self.is_over or self._advance(snapshot)):
            idle = self.observer.idle(snapshot, thorough)
            if self.state.rules.prepares:
                idle = idle._replace(
                    upcoming=self.observer.upcoming(snapshot, self.state.active.keys())
                )
            self._handle(idle)

    def _looked(self, snapshot: Snapshot) -> saw.Looked:
        repository, spec, active = self._lifecycle.repository, self._spec.name, self.state.active
        attempts = {id_: snapshot.attempt(id_) for id_ in active}
        # An earlier round's fix is among what has merged, and says nothing of this one's.
        merged = {id_ for id_, one in active.items() if one.task.ticket and id_ in snapshot.merged}
        landed = {id_ for id_ in merged if (it := attempts[id_]) and it.terms and not it.is_open}
        record = snapshot.ledger.spec(spec)
        from_afar = record and record.stop != self._old_request and record.stop
        return saw.Looked(
            self._elapsed,
            attempts,
            self.observer.statuses(snapshot, active),
            merged,
            ungated(repository, snapshot, spec) if self._lifecycle.settings.run.gate else None,
            snapshot.tips.get(spec, ""),
            stop_requests.asked(repository, spec, from_afar or ""),
            landed,
        )

    def _advance(self, snapshot: Snapshot) -> bool:
        """Says whether anything has left the queue."""
        queue, files, has_moved = self._queue, self._lifecycle.ticket_files(self._catalog), False
        if self.state.rules.is_shared:
            self._joint.update(snapshot, files)
        is_filling, spec = queue.entries and self.state.rules.batches, self._spec.name
        coming = [*snapshot.under_way(spec), *snapshot.frontier(spec)] if is_filling else []
        expects_more = any(ticket.id not in queue.entries for ticket in coming)
        for entry, outcome in queue.advance(files, expects_more=expects_more):
            has_moved = True
            if entry.is_own:
                self._handle(saw.Returned(entry.task.id, outcome))
            elif isinstance(outcome, Landing):
                self._journal.add("note", entry.task.id, "taken along from another clone")
            else:
                self._joint.passed_over.add(entry.attempt.lease.token)
        return has_moved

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
        self.stop_jobs()
        self._pool.stop_preparing()
        # If the ledger is out of reach, the next run finds these leases dead.
        with suppress(TrackerError, OSError):
            self._handle(saw.Interrupted())
        for job in self._jobs.values():
            job.join()
        # One job's error must not keep the others' attempts open.
        while self._jobs:
            with suppress(TrackerError, OSError):
                self._collect()
        self._journal.flush()

    def _handle(self, event: saw.Event) -> None:
        with self._deciding:
            self.state, actions = decide(self.state._replace(others=self._others()), event)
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
            case do.Prepare(workers):
                self._pool.prepare(
                    self._tip.read(), workers, int(bool(lifecycle.settings.run.gate))
                )
            case do.Claim(tasks):
                ttl = self.state.rules.ttl
                for claimed in lifecycle.claim(self._snapshot, tasks, ttl, self._runner):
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
                if self.state.rules.proves and not proved:
                    with suppress(Refused):
                        lifecycle.offer(AttemptId(task.id, attempt.number))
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
                self.pause = seconds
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
        shared = self._lifecycle, self._pool, self._journal, self._spec, self._catalog
        worker = partial(Worker, *shared, self._tip, self._tip.read(), task, name, self._hear)
        self._jobs[key or task.id] = Background(job, self._watcher.signal)
