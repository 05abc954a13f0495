"""One spec's part of a run: what comes before the driver's turns, and what comes after."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from tracker import folders
from tracker.commands.clean import tidy
from tracker.errors import TrackerError
from tracker.forge import pull_request
from tracker.git.transport import Remote
from tracker.journal import pulse, reader, stop_requests
from tracker.journal.entry import Entry, Halt
from tracker.journal.latest_run import latest
from tracker.journal.writer import Journal, Listener
from tracker.landing import integration
from tracker.landing.sharing import ledger_for
from tracker.ledger.attempts import Attempts
from tracker.pools import checkout_of
from tracker.project import Project
from tracker.queries import unread
from tracker.run import dry_run, preflight, report
from tracker.run.dry_run import DryRun
from tracker.run.open_spec import OpenSpec, open_spec
from tracker.run.policy import red_tip
from tracker.run.policy.events import Opened
from tracker.run.policy.state import RunState
from tracker.run.preflight import Options
from tracker.run.report import Report, Unfinished
from tracker.settings import last_run
from tracker.settings.last_run import LastRun
from tracker.settings.rules import Rules
from tracker.statuses import problems, updates
from tracker.statuses.base import base_of, local_base, no_base, unmerged
from tracker.statuses.digest import Digest, digest
from tracker.statuses.needs import Need, needs
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.suites.commands import Commands
from tracker.system.background import Background
from tracker.system.flag import Flag
from tracker.tickets.model import Spec
from tracker.work import choosing, quotas, recovery
from tracker.work.steps import refresh_dashboard
from tracker.workflow.task import Task, task_id
from tracker.worktrees.kept import kept_refs
from tracker.worktrees.pool import Pool

# In transitions. A pack for every short run would only make many packs.
_WORTH_A_PACK = 100


class WholeRun(NamedTuple):
    """What a spec has from the run that it is a part of."""

    project: Project
    rules: Rules
    options: Options
    stop: Flag
    wake: Callable[[], None]
    # Whether a ticket's blocker may be taken in from that spec.
    is_source: Callable[[str], bool]


class SpecRun:
    """Enter `checked`, then `opened`, in which the driver takes turns. Then `finish`."""

    def __init__(self, run: WholeRun, spec: Spec, flags: LastRun) -> None:
        self.spec, self.flags, self._run = spec, flags, run
        self._project, self._repository = run.project, run.project.repository
        self._attempts = Attempts(run.project.ledger)
        self._journal = Journal(reader.file_of(self._repository, spec.name), self._told)
        self._listener: Listener | None = None
        self._commands = Commands(self._repository, run.rules.run)
        self._pool: Pool | None = None
        self._halt: Halt | None = None
        self._update: Task | None = None
        # The integration branch's tip on the remote, if that has commits which we lack.
        self._pushed: str | None = None
        self._draft: Background[None] | None = None
        self._ended: Report | None = None
        # The exploration has no attempt, so the ledger cannot tell what it was denied.
        self._denied: dict[str, list[str]] = {}

    def progress(self, snapshot: Snapshot) -> Progress:
        """With the update that this run was asked for, or that a ticket's blocker calls for."""
        name = self.spec.name
        if not (self._update and updates.is_due(snapshot, self._update)):
            undoing = updates.for_undoing(snapshot, name)
            self._update = undoing or updates.for_a_blocker(snapshot, name, self._run.is_source)
        if self._pushed and not self._update:
            title = f"Merge what was pushed to {self._remote.name}/{snapshot.branches[name]}"
            pushed = Task.update(name, title, self._pushed)
            self._update = pushed if updates.is_due(snapshot, pushed) else None
        return Progress(self._project.store, self._run.rules, snapshot, name, self._update)

    def dry_run(self, snapshot: Snapshot, specs: Collection[str]) -> DryRun:
        """`specs` are all those of the run."""
        project, rules, options, name = (
            self._project,
            self._run.rules,
            self._run.options,
            self.spec.name,
        )
        if options.base:
            integration.require_base(self._repository, options.base)
        preflight.require_sound(project.store, rules, snapshot, name)
        startable = dry_run.startable(snapshot, name, specs, options.retry, options.in_checkout)
        warnings = [*last_run.recall(self._repository, name).dropped(self.flags)]
        warnings += self._warnings(snapshot)
        try:
            if halt := preflight.check(project, rules, options, snapshot, name, specs):
                warnings.append(halt.reason)
        except TrackerError as error:
            warnings.append(f"{error.message}. {error.hint}")
        branch = options.branch or snapshot.branches[name]
        found = dry_run.work_out(rules, project.top, snapshot, branch, startable)
        start = self._repository.tip(branch) or self._repository.commit(options.base or "HEAD")
        if start:
            gate, setup = self._commands.gate(start), self._commands.setup(start)
            found = found._replace(settings=structs.replace(found.settings, gate=gate, setup=setup))
            warnings += (
                f"the gate leaves out the tests in {it}" for it in self._commands.left_out(start)
            )
        return found._replace(warnings=warnings)

    @contextmanager
    def checked(self, specs: Collection[str]) -> Iterator[None]:
        """Take the spec, and refuse what would stop its run."""
        project, run, name = self._project, self._run, self.spec.name
        with recovery.sole_run(self._repository, name):
            stop_requests.forget(self._repository, name)
            checkout_of(project).recover()
            self._halt = preflight.check(
                project, run.rules, run.options, project.snapshot(), name, specs
            )
            try:
                yield
            finally:
                self._close_journal()

    @contextmanager
    def opened(self, listener: Listener) -> Iterator[tuple[OpenSpec, Opened]]:
        project, run, name = self._project, self._run, self.spec.name
        self._listener = listener
        self._journal.begin(
            pulse.death(self._repository, name, latest(self._repository, name).entries)
        )
        ledger = ledger_for(project.ledger, run.rules, name, run.options.branch, run.stop)
        attempts = self._attempts = Attempts(ledger)
        dropped = [*last_run.recall(self._repository, name).dropped(self.flags)]
        # This comes before the ledger says that there is a gate, or `accept` would not know which.
        last_run.remember(self._repository, self.flags)
        branch = integration.open_branch(
            ledger, name, run.options.base, run.options.branch, run.rules.run
        )
        recovery.recover(project, attempts, name, project.snapshot)
        if run.options.retry:
            attempts.retry(name)
            quotas.forget(self._repository)
        snapshot = self._before = project.snapshot()
        self.takes_in_more()
        self._begin(snapshot, branch, dropped)
        explores = bool(
            run.rules.run.explore and snapshot.unfinished(name) and not run.options.only
        )
        opened = Opened(name, explores, self._retried_on_red(snapshot, branch), self._halt)
        given = project, run.rules, snapshot, self.spec, branch, attempts, self._journal, run.wake
        with open_spec(*given) as spec:
            self._pool = spec.pool
            yield spec, opened

    def finish(self, snapshot: Snapshot, state: RunState) -> Report:
        name, ledger, stop = self.spec.name, self._attempts.ledger, self._run.stop
        with suppress(TrackerError):
            recovery.follow_the_branch(self._project, self._attempts, snapshot, name)
        kept = self._tidy(snapshot)
        ledger.pack(at_least=_WORTH_A_PACK)
        unlanded = report.closed_unlanded(self._before, snapshot, name)
        for left in unlanded:
            self._journal.add("note", left.ticket, left.reason)
        refresh_dashboard(self._project, name)
        ended = self.report(snapshot, state)._replace(kept=kept)
        if ended.done:
            unlanded += report.left_on_the_base(self._project, snapshot, name)
        if unlanded:
            ended = ended._replace(done=False, unfinished=ended.unfinished + unlanded)
        spec = state.specs[name]
        if halt := spec.stopped if ended.stopped else red_tip.of_a_person(spec):
            self._journal.add("halted", "", halt.reason, halt=halt)
        if self._draft and not stop.is_set():
            self._draft.outcome()
        if self._run.options.pull_request and not stop.is_set():
            ended = self._with_its_pull_request(snapshot, ended)
        for fact in ended.unchecked:
            self._journal.add("unchecked", "", fact)
        self._ended = ended
        return ended

    def _with_its_pull_request(self, snapshot: Snapshot, ended: Report) -> Report:
        """A remote that refuses the branch needs a person, while `gh` may only be missing."""
        found = self.digest(snapshot, ended)
        try:
            given = self._attempts.ledger, self._remote, self._project.snapshot(), found
            url, notes = pull_request.publish(*given, is_finished=ended.done)
        except TrackerError as error:
            said = f"the pull request is not up to date: {error.message}. {error.hint}"
            if error.code.startswith("gh-"):
                self._journal.add("note", "", said)
                return ended._replace(unchecked=[*ended.unchecked, said])
            id_ = task_id(self.spec.name, "pull-request")
            self._journal.add("error", id_, said)
            left = Unfinished(id_, said, self.flags.command(), None)
            return ended._replace(done=False, unfinished=[*ended.unfinished, left])
        return ended._replace(pull_request=url, unchecked=[*ended.unchecked, *notes])

    def report(self, snapshot: Snapshot, state: RunState) -> Report:
        ended = report.report(self.progress(snapshot), state, self._run.rules.run, self._commands)
        if self._pool and self._pool.why_unconfined:
            unconfined = f"an agent ran unconfined, since {self._pool.why_unconfined}"
            ended = ended._replace(unchecked=[*ended.unchecked, unconfined])
        return ended._replace(
            unchecked=[*ended.unchecked, *self._unread(snapshot)],
            interrupted=self._run.stop.is_set(),
            denied=self._denied | ended.denied,
        )

    def dashboard(self) -> Path | None:
        page = folders.dashboard(self._repository, self.spec.name)
        return page if self._run.rules.steps and page.exists() else None

    def needs(self, snapshot: Snapshot) -> list[Need]:
        return needs(self.progress(snapshot), latest(self._repository, self.spec.name))

    def digest(self, snapshot: Snapshot, ended: Report) -> Digest:
        """With what only this run knows. Its journal may still be open."""
        run = latest(self._repository, self.spec.name)._replace(is_live=False, is_dead=False)
        wants_the_base = bool(self._update and self._update.is_from_base)
        progress = self.progress(snapshot)
        found = digest(progress, run, wants_the_base=wants_the_base)
        is_all_known = ended.done or not progress.is_finished
        return found._replace(
            denied=ended.denied,
            unchecked=ended.unchecked,
            next=found.next if is_all_known or found.needs else self.flags.command(),
        )

    def takes_in_more(self) -> bool:
        """Whether somebody has pushed to the pull request's branch since this was last asked."""
        if not self._run.options.pull_request or self._attempts.ledger.is_shared:
            return False
        known = self._pushed
        with suppress(TrackerError):
            record = self._attempts.ledger.read().spec(self.spec.name)
            self._pushed = pull_request.pushed_by_others(self._remote, record)
        return self._pushed not in (None, known)

    @cached_property
    def _remote(self) -> Remote:
        return Remote(self._repository, self._run.rules.run.remote or "origin", self._run.stop)

    def _begin(self, snapshot: Snapshot, branch: str, dropped: list[str]) -> None:
        repository, name, rules = self._repository, self.spec.name, self._run.rules
        base = self._run.options.base
        pinned = bool(base or rules.run.update)
        has_caught_up = integration.catch_up(self._attempts.ledger, snapshot, name, pinned=pinned)
        self._journal.add("opened", "", branch)
        found = self._commands.found(integration.tip_of(repository, branch))
        if found.gate:
            setup = f", after `{found.setup}`" if found.setup else ""
            self._journal.add("note", "", f"the gate is `{found.gate}`{setup}, from {found.source}")
        elif rules.run.gate is None:
            self._journal.add("note", "", "no tests were found; any that land will be the gate")
        if rules.run.model and not choosing.has_an_agent(rules):
            self._journal.add("note", "", "the model is ignored, since the worker is no agent")
        for warning in (*dropped, *self._warnings(snapshot)):
            self._journal.add("note", "", f"warning: {warning}")
        if has_caught_up:
            self._journal.add("note", "", f"{branch} was behind HEAD, and has caught up")
        if not (base or has_caught_up):
            base = self._base_to_take_in(snapshot)
        if base:
            commit = integration.require_base(repository, base)
            update = Task.update(name, f"Merge {base} into {branch}", commit)
            self._update = update._replace(is_from_base=repository.is_branch(base))
        self.progress(snapshot)
        # An earlier update stays only while it is due: if it is held, or this run wants one too.
        earlier = snapshot.attempt(task_id(name, "update"))
        is_wanted = self._update or (earlier and earlier.state == "held")
        if not (is_wanted and updates.stopped(snapshot, name)):
            self._attempts.make_way(task_id(name, "update"))

    def _warnings(self, snapshot: Snapshot) -> Iterator[str]:
        yield from self._unread(snapshot)
        for ticket in (it for it in snapshot.unfinished(self.spec.name) if it.expected):
            for it in problems.unknown_codes(self._project.store.line_of, ticket):
                yield f"{it.path}:{it.line}: {it.message}"

    def _unread(self, snapshot: Snapshot) -> list[str]:
        """The open work that lies beside the spec, and that no run of it does."""
        found = [*unread.beside(self._project, snapshot.catalog, self.spec)]
        found += (it for it in snapshot.problems(self.spec.name) if it.code == "no-story")
        return [f"{it.path}: {it.message}" for it in dict.fromkeys(found)]

    def _base_to_take_in(self, snapshot: Snapshot) -> str | None:
        """A later round starts from today's base, even if nobody has asked for that."""
        name = self.spec.name
        if self._run.rules.run.update:
            base = base_of(snapshot, name)
            if not base:
                raise no_base(snapshot, name)
            return base
        work = unmerged(snapshot, name) if snapshot.unfinished(name) else None
        is_due = work and work.is_a_round_behind
        return local_base(snapshot, name) or base_of(snapshot, name) if is_due else None

    def _retried_on_red(self, snapshot: Snapshot, branch: str) -> str | None:
        """Only one ticket may retry on a red tip. If one already has, no other does."""
        tip = integration.tip_of(self._repository, branch)
        for id_, record in snapshot.ledger.of_spec(self.spec.name).items():
            if any(attempt.red_tip == tip for attempt in record.attempts):
                return id_
        return None

    def _tidy(self, snapshot: Snapshot) -> list[str]:
        """Gives the worktrees and refs that hold work which is on no branch."""
        trees = tidy(self._attempts.ledger, snapshot, self.spec.name).kept
        refs = kept_refs(self._repository, self.spec.name)
        for path, why in trees.items():
            self._journal.add("note", "", f"the worktree {path} is kept for you: {why}")
        for ref in refs:
            self._journal.add("note", "", f"work that is on no branch is kept as {ref}")
        return [*trees, *refs]

    def _close_journal(self) -> None:
        if self._listener:
            is_done = self._ended and self._ended.done
            self._journal.add("closed", "", "finished" if is_done else "unfinished")

    def _told(self, entry: Entry) -> None:
        assert self._listener
        self._listener(entry)
        if entry.kind == "denied":
            self._denied.setdefault(entry.ticket, []).append(entry.detail)
        if entry.kind == "landed" and self._run.options.pull_request and not self._draft:
            self._draft = Background(lambda _: self._open_a_draft(), self._run.wake)

    def _open_a_draft(self) -> None:
        """From a thread of its own. The end of the run says what has gone wrong."""
        project, name = self._project, self.spec.name
        with suppress(TrackerError):
            snapshot = project.snapshot()
            found = digest(project.progress(snapshot, name), latest(self._repository, name))
            pull_request.publish(
                self._attempts.ledger, self._remote, snapshot, found, is_finished=False
            )
