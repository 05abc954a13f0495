"""All that would stop a run, found before anything changes."""

import posixpath
import shlex
from collections.abc import Iterable

from tracker.agents import PRESETS
from tracker.errors import Refused, TrackerError
from tracker.execution.programs import is_relative, missing_program, program_of
from tracker.git.repository import Repository
from tracker.settings import Settings
from tracker.statuses import problems
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket
from tracker.tickets.store import Store
from tracker.workflow.task import Task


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
        program = missing_program(command) if command else None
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


def worker_for(settings: Settings, task: Task) -> str:
    agent = task.ticket and task.ticket.value("agent")
    worker = settings.agents.get(agent or "") or settings.run.worker or ""
    commands_only = task.ticket and settings.steps and all(s.run for s in settings.steps.values())
    if not worker.strip() and not commands_only:
        hint = (
            "Pass --worker, or set `worker` under [run] in tracker.toml: "
            f"a command, or one of {', '.join(PRESETS)}."
        )
        raise TrackerError("no-worker", "no worker is configured", hint)
    return worker.strip() or "false"
