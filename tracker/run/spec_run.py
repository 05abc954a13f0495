"""One spec's part of a run: from its tickets to its finished integration branch."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tracker import agents, folders
from tracker.attempts.lifecycle import Lifecycle
from tracker.commands import clean
from tracker.errors import TrackerError
from tracker.forge import pull_request
from tracker.git.transport import Remote
from tracker.journal import journal, stop_requests
from tracker.journal.journal import Entry, Journal, Listener
from tracker.landing import integration
from tracker.landing.sharing import ledger_for
from tracker.project import Project
from tracker.run import dry_run, preflight, report
from tracker.run.driver import Context, Driver
from tracker.run.dry_run import Plan
from tracker.run.policy import state
from tracker.run.policy.state import State
from tracker.run.report import Report
from tracker.settings import last_run
from tracker.settings.rules import Rules
from tracker.status import problems
from tracker.status.base import base_of
from tracker.status.snapshot import Snapshot
from tracker.system.background import Background
from tracker.tickets.model import Spec
from tracker.work import recovery
from tracker.workflow.task import Task, spec_of
from tracker.worktrees.environment import require_own_code
from tracker.worktrees.kept import kept_refs

DEFAULT_TTL = 300.0
# In transitions. A pack for every short run would only make many packs.
_WORTH_A_PACK = 100


class Options(NamedTuple):
    """The flags that have no key under `[run]`."""

    base: str | None = None
    branch: str | None = None
    retry: bool = False
    in_checkout: bool = False
    pull_request: bool = False
    all: bool = False


class SpecRun:
    """Enter `checked`, then `opened`, in which its driver takes turns. Then `finish`."""

    def __init__(
        self,
        project: Project,
        spec: Spec,
        settings: Rules,
        options: Options,
        flags: last_run.LastRun,
        context: Context,
    ) -> None:
        self.project, self.spec, self.flags = project, spec, flags
        self._settings, self._options, self._context = settings, options, context
        self._repository, self._lifecycle = project.repository, Lifecycle(project)
        self._stop, run = context.stop, settings.run
        rules = state.Rules(run.jobs, run.attempts, run.ttl or DEFAULT_TTL, options.in_checkout)
        limits = {key: getattr(run, key) for key in ("patience", "budget", "token_budget")}
        self._state = State(
            rules._replace(
                is_shared=bool(run.remote),
                workers=partial(preflight.workers_for, settings),
                proves=run.prove,
                waits=run.wait,
                batches=run.batch > 1,
                prepares=bool(run.setup),
                **limits,
            )
        )
        self._driver: Driver | None = None
        self._update: Task | None = None
        self._draft: Background[str | None] | None = None
        self._journal = Journal(journal.file_of(self._repository, spec.name), self._told)
        self._listener: Listener | None = None
        self._ended: Report | None = None
        # The exploration has no attempt, so the ledger cannot tell what it was denied.
        self._denied: dict[str, list[str]] = {}

    @property
    def driver(self) -> Driver:
        assert self._driver
        return self._driver

    @property
    def state(self) -> State:
        return self._driver.state if self._driver else self._state

    def plan(self, snapshot: Snapshot, specs: Collection[str]) -> Plan:
        """`specs` are all those of the run."""
        options, spec = self._options, self.spec.name
        if options.base:
            integration.require_base(self._repository, options.base)
        preflight.require_sound(self.project.store, self._settings, snapshot, spec)
        startable = dry_run.startable(snapshot, spec, specs, options.retry, options.in_checkout)
        branch = options.branch or snapshot.branches[spec]
        warnings = [*last_run.recall(self._repository, spec).dropped(self.flags)]
        try:
            self._preflight(snapshot, specs)
        except TrackerError as error:
            warnings.append(f"{error.message}. {error.hint}")
        warnings += [self._state.halt.reason] if self._state.halt else []
        found = dry_run.plan(self._settings, self.project.top, snapshot, branch, startable)
        return found._replace(warnings=warnings)

    @contextmanager
    def checked(self, specs: Collection[str]) -> Iterator[None]:
        """Take the spec, and refuse what would stop its run."""
        with recovery.sole_run(self._repository, self.spec.name):
            stop_requests.forget(self._repository, self.spec.name)
            self._lifecycle.checkout.recover()
            self._preflight(self.project.snapshot(), specs)
            try:
                yield
            finally:
                self._close_journal()

    @contextmanager
    def opened(self, listener: Listener) -> Iterator[None]:
        project, spec, options = self.project, self.spec.name, self._options
        self._listener = listener
        self._journal.begin()
        ledger = ledger_for(project, self._settings.run.remote, spec, options.branch, self._stop)
        self._lifecycle = lifecycle = Lifecycle(project, ledger, self._settings)
        branch = integration.open_branch(ledger, spec, options.base, options.branch)
        recovery.recover(lifecycle, spec)
        if options.retry:
            lifecycle.retry(spec)
        self._before = project.snapshot()
        self._open(self._before, branch)
        explores = self._settings.run.explore and self._before.unfinished(spec)
        state = self._state._replace(phase="to-explore") if explores else self._state
        self._driver = Driver(
            lifecycle,
            self.spec,
            self._before.catalog,
            self._journal,
            self._context,
            state,
            self._update,
        )
        with self._driver.running(branch):
            yield

    def stop_jobs(self) -> None:
        if self._driver:
            self._driver.stop_jobs()

    def finish(self) -> Report:
        spec, lifecycle, observer = self.spec.name, self._lifecycle, self.driver.observer
        snapshot = self.project.snapshot(observer.scan())
        self._update = observer.update(snapshot)
        with suppress(TrackerError):
            lifecycle.catch_up(snapshot, spec)
        trees = clean.tidy(lifecycle.ledger, snapshot, spec).kept
        refs = kept_refs(self._repository, spec)
        for path, why in trees.items():
            self._journal.add("note", "", f"the worktree {path} is kept for you: {why}")
        for ref in refs:
            self._journal.add("note", "", f"work that is on no branch is kept as {ref}")
        lifecycle.ledger.pack(at_least=_WORTH_A_PACK)
        unlanded = report.closed_unlanded(self._before, snapshot, spec)
        for left in unlanded:
            self._journal.add("note", left.ticket, left.reason)
        lifecycle.refresh_dashboard(spec)
        ended = self.report(snapshot)._replace(kept=[*trees, *refs])
        if unlanded:
            ended = ended._replace(done=False, unfinished=ended.unfinished + unlanded)
        if self._draft and not self._stop.is_set():
            self._draft.outcome()
        if self._options.pull_request and not self._stop.is_set():
            ended = ended._replace(pull_request=self._publish(ready=ended.done))
        self._ended = ended
        return ended

    def report(self, snapshot: Snapshot) -> Report:
        spec, options = self.spec.name, self._settings.run
        errors = problems.errors(self.project.store, self._settings, snapshot, spec)
        ended = report.report(
            self._repository, snapshot, spec, self.state, errors, options, self._update
        )
        return ended._replace(interrupted=self._stop.is_set(), denied=self._denied | ended.denied)

    def dashboard(self) -> Path | None:
        page = folders.dashboard(self._repository, self.spec.name)
        return page if self._settings.steps and page.exists() else None

    def next_command(self, ended: Report) -> str:
        snapshot = self.project.snapshot()
        return report.next_command(self._repository, snapshot, self.flags, ended, self._update)

    def _preflight(self, snapshot: Snapshot, specs: Collection[str]) -> None:
        repository, spec, options = self._repository, self.spec.name, self._options
        if not snapshot.catalog.of(spec) and not snapshot.catalog.problems_of(spec):
            hint = f'Write one: `tracker new "TITLE" --spec {spec}`.'
            raise TrackerError("no-tickets", f"the spec {spec} has no tickets", hint)
        preflight.require_sound(self.project.store, self._settings, snapshot, spec)
        branch = options.branch or snapshot.branches[spec]
        tickets, _ = dry_run.startable(snapshot, spec, specs, options.retry, options.in_checkout)
        integration.require_branches(repository, branch, (ticket.id for ticket in tickets))
        base = integration.require_base(repository, options.base)
        start = repository.tip(branch) or base
        preflight.require_programs(repository, self._settings, tickets, start)
        if self._settings.run.prove and not self._settings.run.gate:
            raise TrackerError(
                "no-gate", "a proof runs the gate, and there is none", "Give --gate."
            )
        require_own_code(repository, self._settings.run)
        if self._settings.run.sandbox:
            preflight.require_sandbox(tickets)
        self._state = self._state._replace(
            halt=preflight.unkeepable_budget(self._settings, tickets)
        )
        if any(ticket.needs_checkout for ticket in tickets):
            self._lifecycle.checkout.require_clean()

    def _open(self, snapshot: Snapshot, branch: str) -> None:
        repository, spec, run = self._repository, self.spec.name, self._settings.run
        pinned = bool(self._options.base or run.update or run.remote)
        caught_up = integration.catch_up(repository, snapshot, spec, pinned=pinned)
        self._journal.add("opened", "", branch)
        own = (
            agents.named(it, self._settings) for it in (run.worker, run.review, run.explore) if it
        )
        if run.model and not any(agent.is_preset for agent in own):
            self._journal.add("note", "", "the model is ignored, since the worker is no preset")
        for warning in last_run.recall(repository, spec).dropped(self.flags):
            self._journal.add("note", "", f"warning: {warning}")
        last_run.remember(repository, self.flags)
        if caught_up:
            self._journal.add("note", "", f"{branch} was behind HEAD, and has caught up")
        if base := self._options.base or (run.update and base_of(repository, snapshot, spec)):
            task = Task.for_spec(spec, "update", f"Merge {base} into {branch}")
            self._update = task._replace(commit=integration.require_base(repository, base))
        # A ticket that has spent its retries on this tip has spent the only ones.
        tip = integration.tip_of(repository, branch)
        records = (r for id_, r in snapshot.ledger.records.items() if spec_of(id_) == spec)
        menders = (r.ticket for r in records if any(one.red_tip == tip for one in r.attempts))
        self._state = self._state._replace(mender=next(menders, None))

    def _close_journal(self) -> None:
        if (ended := self._ended) and ended.stopped:
            self._journal.add("halted", "", f"{ended.stopped}: {ended.stop_reason}")
        if self._listener:
            self._journal.add("closed", "", "finished" if ended and ended.done else "unfinished")

    def _told(self, entry: Entry) -> None:
        assert self._listener
        self._listener(entry)
        if entry.kind == "denied":
            self._denied.setdefault(entry.ticket, []).append(entry.detail)
        if entry.kind == "landed" and self._options.pull_request and not self._draft:
            self._draft = Background(
                lambda _: self._publish(ready=False), self._context.watcher.signal
            )

    def _publish(self, *, ready: bool) -> str | None:
        try:
            remote = Remote(self._repository, self._settings.run.remote or "origin", self._stop)
            ledger, snapshot = self._lifecycle.ledger, self.project.snapshot()
            return pull_request.publish(ledger, remote, snapshot, self.spec.name, ready=ready)
        except TrackerError as error:
            note = f"the pull request is not up to date: {error.message}. {error.hint}"
            self._journal.add("note", "", note)
            return None
