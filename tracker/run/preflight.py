"""All that would stop a run, found before anything changes."""

import posixpath
import shlex
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec import structs

from tracker import agents
from tracker.errors import Refused, TrackerError
from tracker.git.repository import Repository
from tracker.journal.entry import Halt
from tracker.landing import integration
from tracker.pools import checkout_of
from tracker.project import Project
from tracker.run.dry_run import startable
from tracker.sandbox import bubblewrap
from tracker.sandbox.runner import not_in_checkout
from tracker.settings.rules import Rules
from tracker.settings.schema import WORKERS, Settings
from tracker.statuses import problems
from tracker.statuses.snapshot import Snapshot
from tracker.suites.commands import Commands
from tracker.suites.finding import Suite
from tracker.system.programs import is_relative, missing_program, program_of
from tracker.tickets.model import Ticket
from tracker.tickets.store import Store
from tracker.work.choosing import NO_WORKER, require_named, workers_for
from tracker.workflow.task import Task
from tracker.worktrees.environment import require_own_code


class Options(NamedTuple):
    """The flags that have no key under `[run]`."""

    base: str | None = None
    branch: str | None = None
    retry: bool = False
    in_checkout: bool = False
    pull_request: bool = False
    all: bool = False
    # The only tasks to start, if not all.
    only: tuple[str, ...] = ()


def check(
    project: Project,
    rules: Rules,
    options: Options,
    snapshot: Snapshot,
    spec: str,
    specs: Collection[str],
) -> Halt | None:
    """Raise what would stop one spec in a run of `specs`. Gives why no worker may start, if so."""
    repository = project.repository
    if not snapshot.catalog.of(spec) and not snapshot.catalog.problems_of(spec):
        hint = f'Write one: `tracker new "TITLE" --spec {spec}`.'
        raise TrackerError("no-tickets", f"the spec {spec} has no tickets", hint)
    require_sound(project.store, rules, snapshot, spec)
    branch = options.branch or snapshot.branches[spec]
    tickets, _ = startable(snapshot, spec, specs, options.retry, options.in_checkout)
    integration.require_branches(repository, branch, (ticket.id for ticket in tickets))
    base = integration.require_base(repository, options.base)
    start = repository.tip(branch) or base
    _require_programs(repository, rules, tickets, start)
    commands = Commands(repository, rules.run)
    _require_tools(commands.found(start))
    if rules.run.prove and not commands.gate(start):
        raise TrackerError("no-gate", "a proof runs the gate, and there is none", "Give --gate.")
    require_own_code(
        repository,
        structs.replace(rules.run, gate=commands.gate(start), setup=commands.setup(start)),
    )
    if rules.run.sandbox:
        bubblewrap.require()
    if any(ticket.needs_checkout for ticket in tickets):
        if rules.run.sandbox:
            raise not_in_checkout()
        checkout_of(project).require_clean()
    return _unkeepable_budget(rules, tickets)


def require_sound(store: Store, settings: Settings, snapshot: Snapshot, spec: str) -> None:
    """Refuse a cycle, an unresolved blocker, an unreadable file or steps that cannot be walked."""
    errors = problems.errors(store, settings, snapshot, spec)
    if not errors:
        return
    first = next((problem for problem in errors if problem.code == "cycle"), errors[0])
    more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
    hint = f"Mend it, and see `tracker check {shlex.quote(spec)}`."
    raise (Refused if first.code == "cycle" else TrackerError)(first.code, f"{first}{more}", hint)


def _require_programs(
    repository: Repository, settings: Settings, tickets: Iterable[Ticket], start: str
) -> None:
    """Every command that the run will need must have its program. Worktrees begin at `start`."""
    options = settings.run
    workers = {workers_for(settings, Task.of(ticket))[0] for ticket in tickets}
    if settings.steps and all(step.run for step in settings.steps.values()):
        workers.discard(NO_WORKER)
    for worker in workers:
        require_named(worker)
    others = options.commands | {"worker": None}
    for role, command in [*(("worker", worker) for worker in workers), *others.items()]:
        program = missing_program(command_of(settings, role, command)) if command else None
        if program:
            hint = f"Install it, or change `{role}` under [run] in tracker.toml or with its flag."
            message = f"the {role}'s program `{program}` is not on PATH"
            raise TrackerError(f"{role}-missing", message, hint)
    # A ticket may be what creates the gate's script, and `setup` or `copy` may bring a worker's.
    if options.setup or options.copy:
        return
    for program in filter(is_relative, filter(None, map(program_of, workers))):
        if not repository.file_at(start, posixpath.normpath(program)):
            message = f"the worker's program `{program}` is not committed, so no worktree has it"
            raise TrackerError("worker-missing", message, "Commit it, or give its absolute path.")


def _require_tools(suite: Suite) -> None:
    for part in suite.parts:
        for program in filter(None, map(missing_program, filter(None, (part.setup, part.gate)))):
            where = posixpath.join(part.folder, part.source)
            message = f"the tests that {where} shows need `{program}`, which is not on PATH"
            hint = 'Install it, or give another gate with --gate CMD, or go without: --gate "".'
            raise TrackerError("gate-missing", message, hint)


def command_of(settings: Settings, role: str, said: str) -> str:
    return agents.named(said, settings).program if role in WORKERS else said


def _unkeepable_budget(settings: Settings, tickets: Iterable[Ticket]) -> Halt | None:
    """Some agents never say what they cost."""
    options = settings.run
    if not options.budget or options.token_budget:
        return None
    names = {workers_for(settings, Task.of(ticket))[0] for ticket in tickets}
    for name in sorted(name for name in names if not agents.named(name, settings).has_cost):
        return Halt("budget", f"`{name}` reports no cost, so only --token-budget can bound it")
    return None
