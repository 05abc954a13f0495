"""All that would stop a run, found before anything changes."""

import posixpath
import shlex
from collections.abc import Iterable

from tracker import agents
from tracker.errors import Refused, TrackerError
from tracker.git.repository import Repository
from tracker.run.policy.state import Stop
from tracker.sandbox import bubblewrap
from tracker.sandbox.runner import not_in_checkout
from tracker.settings.schema import WORKERS, Preset, Settings
from tracker.status import problems
from tracker.status.snapshot import Snapshot
from tracker.system.programs import is_relative, missing_program, program_of
from tracker.tickets.model import Ticket
from tracker.tickets.store import Store
from tracker.workflow.task import Task

NO_WORKER = "(none)"


def require_sound(store: Store, settings: Settings, snapshot: Snapshot, spec: str) -> None:
    """Refuse a cycle, an unresolved blocker, an unreadable file or steps that cannot be walked."""
    errors = problems.errors(store, settings, snapshot, spec)
    if not errors:
        return
    first = next((problem for problem in errors if problem.code == "cycle"), errors[0])
    more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
    hint = f"Mend it, and see `tracker check {shlex.quote(spec)}`."
    raise (Refused if first.code == "cycle" else TrackerError)(first.code, f"{first}{more}", hint)


def require_programs(
    repository: Repository, settings: Settings, tickets: Iterable[Ticket], start: str
) -> None:
    """Every command that the run will need must have its program. Worktrees begin at `start`."""
    options = settings.run
    workers = {worker_for(settings, Task.of(ticket)) for ticket in tickets}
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


def require_sandbox(tickets: Iterable[Ticket]) -> None:
    bubblewrap.require()
    if any(ticket.needs_checkout for ticket in tickets):
        raise not_in_checkout()


def command_of(settings: Settings, role: str, said: str) -> str:
    return agents.named(said, settings).program if role in WORKERS else said


def worker_for(settings: Settings, task: Task) -> str:
    commands_only = task.ticket and settings.steps and all(s.run for s in settings.steps.values())
    if (worker := workers_for(settings, task)[0]) == NO_WORKER and not commands_only:
        hint = (
            "Pass --worker, or set `worker` under [run] in tracker.toml: "
            f"a command, or one of {', '.join(agents.PRESETS)}."
        )
        raise TrackerError("no-worker", "no worker is configured", hint)
    return "false" if worker == NO_WORKER else worker


def workers_for(settings: Settings, task: Task) -> tuple[str, ...]:
    """The name of a task's worker, and then that of its fallback."""
    options = settings.run
    if task.kind in ("explore", "review"):
        return (getattr(options, task.kind) or NO_WORKER,)
    agent = (task.ticket and task.ticket.value("agent")) or ""
    own = agent if isinstance(found := settings.agents.get(agent), Preset) else found
    first = str(own or options.worker or "").strip() or NO_WORKER
    return (first, options.fallback) if options.fallback and options.fallback != first else (first,)


def unkeepable_budget(settings: Settings, tickets: Iterable[Ticket]) -> Stop | None:
    """Some agents never say what they cost."""
    options = settings.run
    if not options.budget or options.token_budget:
        return None
    names = {workers_for(settings, Task.of(ticket))[0] for ticket in tickets}
    for name in sorted(name for name in names if not agents.named(name, settings).has_cost):
        return Stop("budget", f"`{name}` reports no cost, so only --token-budget can bound it")
    return None
