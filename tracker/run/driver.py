"""Carries out what `decide` asks for, and turns what happens into events. It decides nothing."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import assert_never

from tracker import logs
from tracker.agents.progress import short
from tracker.checks.result import Rejection
from tracker.errors import Refused, TrackerError
from tracker.git.names import ticket_branch
from tracker.git.transport import Unreachable
from tracker.landing.candidates.work import FinishedWork
from tracker.landing.outcomes import InLine, Landed
from tracker.landing.ungated import gate_by_itself
from tracker.ledger.attempt import Attempt, AttemptId, Ending
from tracker.project import Project
from tracker.run import facts
from tracker.run.inbox import Inbox, JobIsDone
from tracker.run.observer import Observer
from tracker.run.open_spec import OpenSpec
from tracker.run.policy import actions as do
from tracker.run.policy import events as saw
from tracker.run.policy.decide import decide
from tracker.run.policy.state import Limits, RunState
from tracker.settings.rules import Rules
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.system.background import Background
from tracker.system.cancel import Cancel
from tracker.work import quotas
from tracker.work.claiming import claim
from tracker.work.jobs import JOBS
from tracker.work.jobs.explore import ExploreJob
from tracker.work.jobs.judge import judge
from tracker.work.recovery import runner_names
from tracker.work.worker import Worker
from tracker.workflow.task import Task, spec_of


class Driver:
    """Only the thread that made it may call it. Jobs reach it through its inbox."""

    def __init__(
        self,
        project: Project,
        rules: Rules,
        limits: Limits,
        progress: Callable[[Snapshot, str], Progress],
        wake: Callable[[], None],
    ) -> None:
        self._project, self._rules, self._progress = project, rules, progress
        self.state, self.observer = RunState(limits), Observer(project)
        self._inbox = Inbox(wake)
        self._specs: dict[str, OpenSpec] = {}
        # Each job ends with the event that tells of it. `_done` has those not yet told.
        self._jobs: dict[str, Background[saw.Event]] = {}
        self._done: list[str] = []
        self._began = time.monotonic(), time.time()
        # The specs that want the next look to be thorough, and how long each can wait for it.
        self._thorough: set[str] = set()
        self._sleeps: dict[str, float] = {}

    def add(self, spec: OpenSpec, opened: saw.Opened) -> None:
        self._specs[opened.spec] = spec
        spec.attempts.ledger.may_lag = True
        self.handle(opened)
        for workers, quota in quotas.recall(self._project.repository):
            self.handle(quotas.metered(opened.spec, workers, quota))

    def turn(self) -> float:
        """Look once, and do what follows. Gives the seconds that the next turn can wait."""
        self._collect()
        thorough, self._thorough, self._sleeps = self._thorough, set(), {}
        if going := self._going():
            snapshot = self._snapshot = self._look(going, bool(thorough))
            for name in going:
                self._turn(name, snapshot, name in thorough)
        for spec in self._specs.values():
            spec.journal.flush()
        return min((self._sleeps.get(name, 0) for name in self._going()), default=0)

    def handle(self, event: saw.Event) -> None:
        self.state, actions = decide(self.state, event)
        for action in actions:
            self._do(self._specs[do.spec_for(action)], action)

    def shut_down(self) -> None:
        """End every job, and keep its work. Each is told to end before any is waited for."""
        for job in self._jobs.values():
            job.stop()
        for spec in self._specs.values():
            spec.pool.stop_preparing()
        # If the ledger is out of reach, the next run finds these leases dead.
        with suppress(TrackerError, OSError):
            self.handle(saw.Interrupted())
        for job in self._jobs.values():
            job.join()
        # One job's error must not keep the others' attempts open.
        while self._jobs:
            with suppress(TrackerError, OSError):
                self._collect()
        for spec in self._specs.values():
            with suppress(TrackerError, OSError):
                spec.attempts.ledger.catch_up()
            spec.journal.flush()

    def _going(self) -> list[str]:
        return [name for name, spec in self.state.specs.items() if spec.phase != "over"]

    def _look(self, going: list[str], thorough: bool) -> Snapshot:
        has_queued = any(spec.lander.queue.entries for spec in self._specs.values())
        return self.observer.look(
            {name: self._specs[name].attempts.ledger for name in going},
            thorough=thorough,
            frozen=any(one.task.needs_checkout for one in self.state.active.values()),
            is_busy=len(self._jobs) >= self.state.limits.jobs and not has_queued,
        )

    def _turn(self, name: str, snapshot: Snapshot, is_thorough: bool) -> None:
        spec, tip = self._specs[name], snapshot.tips.get(name)
        if tip and tip != spec.tip.read():
            if is_thorough:
                self._thorough.add(name)
            return
        spec.follow(snapshot)
        active = [one.task for one in self.state.active_in(name)]
        has_gate = bool(tip and spec.gate.commands.gate(tip))
        self.handle(
            facts.looked(
                snapshot,
                name,
                self._elapsed,
                active,
                has_gate=has_gate,
                old_request=spec.old_request,
            )
        )
        if self.state.specs[name].phase == "over" or self._advance(spec, snapshot):
            return
        idle = facts.idle(
            self._progress(snapshot, name),
            self.observer.heights(snapshot),
            self.state.limits.attempts,
            is_thorough,
            has_gate,
        )
        if self.state.limits.goes_ahead and tip:
            early = [*facts.ahead(snapshot, name, self.state, spec.lander.queue.built_on(tip))]
            last = {it.id: one for it in early if (one := snapshot.attempt(it.id))}
            idle = idle._replace(free=[*idle.free, *early], last={**idle.last, **last})
        if self.state.limits.prepares:
            idle = idle._replace(upcoming=facts.upcoming(snapshot, name, self.state.active.keys()))
        # What calls have spent since the look must count before any more start.
        self._read_inbox()
        self.handle(idle)

    def _advance(self, spec: OpenSpec, snapshot: Snapshot) -> bool:
        """Says whether there was news from the queue, which makes the snapshot old."""
        queued, has_news = spec.lander.queue.entries, False
        if self.state.limits.is_shared:
            spec.joint_queue.update(snapshot, spec.files)
        is_filling = queued and self.state.limits.batches
        coming = facts.coming(snapshot, spec.spec.name) if is_filling else ()
        expects_more = any(id_ not in queued for id_ in coming)
        for candidate, outcome, is_own in spec.lander.advance(
            spec.files, expects_more=expects_more
        ):
            has_news, one = True, self.state.active.get(candidate.id)
            if is_own and one:
                if isinstance(outcome, InLine):
                    self._say_queued(spec, one.task, one.attempt)
                is_red = isinstance(outcome, Rejection) and outcome.cause == "gate-failed"
                may_wait = is_red and bool(snapshot.red_work.successors(candidate.id))
                self.handle(saw.Returned(candidate.id, outcome, has_a_successor=may_wait))
            elif isinstance(outcome, Landed):
                spec.journal.add("note", candidate.id, "taken along from another clone")
        return has_news or spec.lander.has_lost_a_race

    @property
    def _elapsed(self) -> float:
        """Leases and outages run out while the machine sleeps, and the monotonic clock stands."""
        return max(time.monotonic() - self._began[0], time.time() - self._began[1])

    def _read_inbox(self) -> None:
        for message in self._inbox.take():
            if isinstance(message, JobIsDone):
                self._done.append(message.key)
            else:
                self.handle(message)

    def _collect(self) -> None:
        self._read_inbox()
        while self._done:
            key = self._done.pop(0)
            outcome = self._jobs.pop(key).outcome()
            if isinstance(outcome, saw.Returned):
                self.handle(outcome._replace(time=self._elapsed))
            elif not isinstance(outcome, TrackerError):
                self.handle(outcome)
            elif key in self.state.active:
                self.handle(saw.Returned(key, outcome, self._elapsed))
            else:
                raise outcome

    def _do(self, spec: OpenSpec, action: do.Action) -> None:
        attempts, journal, limits = spec.attempts, spec.journal, self.state.limits
        match action:
            case do.Explore(name):
                self._explore(spec, Task.for_spec(name, "explore", "Explore"))
            case do.GateTip(name, commit):
                journal.add("note", "", f"running the gate on {spec.tip.branch} by itself")
                gate = partial(gate_by_itself, spec.gate, attempts, name, commit)
                self._in_background(
                    f"{name}/{commit}", lambda it: saw.TipGated(name, commit, gate(it))
                )
            case do.Prepare(_, workers):
                spec.pool.prepare(spec.tip.read(), workers, 1 if self._rules.run.may_gate else 0)
            case do.ClaimTasks(_, tasks):
                given = self._project, self._rules, attempts, self._snapshot
                for task, attempt in claim(*given, tasks, limits.ttl, spec.runner):
                    self.handle(saw.Claimed(task, attempt))
            case do.Start():
                self._start(spec, action)
            case do.Allow(id_, is_allowed):
                self._inbox.answer(id_, is_allowed)
            case do.Pause(id_, worker, words, seconds):
                text = f"waiting until {_clock_after(seconds)} for `{short(worker, 30)}`: {words}"
                journal.show(id_, text)
                journal.add("paused", id_, text)
            case do.Enqueue():
                self._enqueue(spec, action)
            case do.Judge():
                self._judge(spec, action)
            case do.Verdict(id_, verdict):
                spec.lander.judged(id_, verdict, spec.files)
            case do.Offer(of):
                with suppress(Refused):
                    attempts.offer(of, self._rules.checksum)
            case do.Stop(id_):
                spec.lander.drop(id_)
                journal.show(id_, "")
                for key in (it for it in self._jobs if id_ in (it, it.rpartition("#")[0])):
                    self._jobs[key].stop()
            case do.SendBack(of, why, limit, red_tip):
                ending = Ending(reason=why.reason, evidence=why.evidence, cause=why.cause)
                with suppress(Refused):
                    sent = attempts.send_back(of, ending, limit, red_tip, why.concerns)
                    has_failed = sent.state == "failed"
                    journal.add(
                        "failed" if has_failed else "sent back", of.task, why.reason, why.log
                    )
            case do.Release():
                self._release(spec, action)
            case do.Waive(of):
                attempts.waive(of)
            case do.Renew(name, tokens):
                attempts.renew_all(name, tokens, limits.ttl)
            case do.Tell(kind, about, detail, halt):
                journal.add(kind, "" if about == spec_of(about) else about, detail, halt=halt)
            case do.Sleep(name, seconds):
                self._sleeps[name] = seconds
            case do.LookThoroughly(name):
                # A push can outlive the run that made it, and bring its claim in after our start.
                attempts.release_dead(name, runner_names(attempts.ledger))
                self._thorough.add(name)
            case _:
                assert_never(action)

    def _enqueue(self, spec: OpenSpec, queued: do.Enqueue) -> None:
        task, attempt = queued.task, queued.attempt
        work = FinishedWork(
            task.id,
            spec.tip.branch,
            task,
            attempt,
            queued.work,
            spec.attempts.record(task.id).verdict,
            attempts=task.traits.attempts or self.state.limits.attempts,
            has_a_worker=queued.has_a_worker,
            changed=queued.changed,
            has_a_judge=queued.is_judged,
        )
        entry = spec.lander.add(work, is_joined=queued.is_joined)
        if not entry.has_passed("work"):
            if self._rules.run.prove:
                spec.journal.add("working", task.id, "proof", activity="proof")
            return
        self._say_queued(spec, task, attempt)
        if queued.is_judged:
            self.handle(saw.Returned(task.id, InLine(())))

    def _judge(self, spec: OpenSpec, call: do.Judge) -> None:
        worker, of = (
            self._worker(spec, call.task, call.judge),
            AttemptId(call.task.id, call.attempt.number),
        )

        def perform(cancel: Cancel) -> saw.Judged:
            try:
                return saw.Judged(of, judge(worker(cancel), call.attempt, call.work, call.concerns))
            except TrackerError as error:
                return saw.Judged(of, error)

        self._in_background(f"{of.task}#{of.number}", perform)

    def _say_queued(self, spec: OpenSpec, task: Task, attempt: Attempt) -> None:
        log = logs.file(self._project.repository, task.id, attempt.number, "gate")
        has_gate = spec.gate.commands.gate(self._snapshot.tips.get(task.spec) or spec.tip.read())
        spec.journal.add("queued", task.id, "", log if has_gate else None)

    def _release(self, spec: OpenSpec, release: do.Release) -> None:
        try:
            with suppress(Refused):
                spec.attempts.release(
                    release.of, Ending(reason=release.reason, cause=release.cause)
                )
        except Unreachable as error:
            if self.state.specs[spec.spec.name].phase != "over":
                raise
            note = f"other clones must wait for its lease, and lack its work: {error.message}"
            spec.journal.add("note", release.of.task, note)

    def _start(self, spec: OpenSpec, start: do.Start) -> None:
        task, attempt = start.task, start.attempt
        words = [f"attempt {attempt.number}"]
        if start.again:
            words.append("again")
        if task.ahead:
            words.append(f"ahead of {', '.join(task.ahead_of)}")
        if attempt.tier:
            words.append(f"{attempt.tier} tier")
        if start.worker in self.state.limits.workers(task)[1:]:
            words.append("by the fallback")
        elif task.is_last_attempt and start.worker == self._rules.run.escalate:
            words.append("escalated")
        spec.journal.show(task.id, "")
        spec.journal.add("started", task.id, ", ".join(words), attempt=attempt.number)
        worker = self._worker(spec, task, start.worker)

        def perform(cancel: Cancel) -> saw.Returned:
            return saw.Returned(task.id, JOBS[task.kind](worker(cancel), attempt).perform())

        self._in_background(task.id, perform)

    def _explore(self, spec: OpenSpec, task: Task) -> None:
        worker = self._worker(spec, task, self.state.limits.workers(task)[0])

        def perform(cancel: Cancel) -> saw.Explored:
            if detail := ExploreJob(worker(cancel)).work().detail:
                spec.journal.add("done", task.id, detail)
            return saw.Explored(task.spec)

        self._in_background(task.id, perform)

    def _worker(self, spec: OpenSpec, task: Task, name: str) -> Callable[[Cancel], Worker]:
        """It gets the tip and the tickets as they are now, and a `Cancel` once it has a thread."""
        spec.pool.under_way = {ticket_branch(id_) for id_ in self.state.active}
        worker = partial(
            Worker,
            project=self._project,
            rules=self._rules,
            attempts=spec.attempts,
            pool=spec.pool,
            journal=spec.journal,
            spec=spec.spec,
            files=spec.files,
            integration=spec.tip,
            tip=spec.tip.read(),
            task=task,
            name=name,
            report=self._report,
        )
        return lambda it: worker(may_call=partial(self._inbox.may_call, task.id, it), cancel=it)

    def _report(self, event: saw.Called | saw.Answered | saw.Metered) -> None:
        """From a job's thread. Only the end of an outage is worth a turn of its own."""
        self._inbox.post(event, is_urgent=bool(self.state.outages))

    def _in_background(self, key: str, job: Callable[[Cancel], saw.Event]) -> None:
        self._jobs[key] = Background(job, partial(self._inbox.post, JobIsDone(key)))


def _clock_after(seconds: float) -> str:
    then = datetime.now() + timedelta(seconds=seconds)
    return f"{then:%H:%M:%S}" if seconds < 12 * 3600 else f"{then:%b %d %H:%M:%S}"
