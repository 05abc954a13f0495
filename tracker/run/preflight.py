"""All that would stop a run, found before anything changes."""

import posixpath
import re
import shlex
import subprocess
from collections.abc import Iterable

from tracker.agents import PRESETS
from tracker.errors import Refused, TrackerError
from tracker.execution.command import SHELL
from tracker.git.names import ticket_branch
from tracker.project import Project
from tracker.queries import checks
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket

# After any variables but PATH: a plain or quoted word that is not a function being defined.
_FIRST_WORD = re.compile(
    r"\s*(?:(?!PATH=)\w+=[\w./:,+-]*\s+)*"
    r"""([\w./+-]+|'[^']+'|"[\w ./+-]+")(?:\s+[^\s(]|\s*$|[;|&<>])"""
)


def require_sound(project: Project, snapshot: Snapshot, spec: str) -> None:
    """Refuse a cycle, an unresolved blocker, an unreadable file or steps that cannot be walked."""
    errors = [p for p in checks.faults(project, snapshot, spec) if p.severity == "error"]
    if not errors:
        return
    first = next((problem for problem in errors if problem.code == "cycle"), errors[0])
    more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
    hint = f"Mend it, and see `tracker check {shlex.quote(spec)}`."
    raise (Refused if first.code == "cycle" else TrackerError)(first.code, f"{first}{more}", hint)


def require_branches(project: Project, integration: str, tickets: Iterable[Ticket]) -> None:
    repository = project.repository
    if not repository.is_branch_name(integration) or integration.partition("/")[0] == "ticket":
        message = f"`{integration}` cannot be the name of the integration branch"
        raise TrackerError("bad-branch", message, "Give another with --branch.")
    repository.require_free([integration, *(ticket_branch(ticket.id) for ticket in tickets)])


def require_programs(project: Project, tickets: Iterable[Ticket], start: str) -> None:
    """Every command that the run will need must have its program. Worktrees begin at `start`."""
    options = project.settings.run
    workers = {worker_for(project, ticket) for ticket in tickets}
    others = {
        "gate": options.gate,
        "setup": options.setup,
        "explore": options.explore,
        "review": options.review,
    }
    for role, command in [*(("worker", worker) for worker in workers), *others.items()]:
        program = missing_program(command) if command else None
        if program:
            hint = f"Install it, or change `{role}` under [run] in tracker.toml or with its flag."
            raise TrackerError(
                f"{role}-missing", f"the {role}'s program `{program}` is not on PATH", hint
            )
    # A ticket may be what creates the gate's script, and `setup` or `copy` may bring a worker's.
    if options.setup or options.copy:
        return
    for program in filter(_is_relative, filter(None, map(_program_of, workers))):
        if not project.repository.file_at(start, posixpath.normpath(program)):
            message = f"the worker's program `{program}` is not committed, so no worktree has it"
            raise TrackerError("worker-missing", message, "Commit it, or give its absolute path.")


def worker_for(project: Project, ticket: Ticket) -> str:
    settings = project.settings
    worker = settings.agents.get(ticket.value("agent") or "") or settings.run.worker or ""
    commands_only = (
        ticket.has_file and settings.steps and all(s.run for s in settings.steps.values())
    )
    if not worker.strip() and not commands_only:
        hint = (
            "Pass --worker, or set `worker` under [run] in tracker.toml: "
            f"a command, or one of {', '.join(PRESETS)}."
        )
        raise TrackerError("no-worker", "no worker is configured", hint)
    return worker.strip() or "false"


def missing_program(command: str) -> str | None:
    """The program that a command starts with, if the shell would not find it."""
    program = _program_of(command)
    if not program or _is_relative(program):
        return None
    probe = 'command -v -- "$0" && case $0 in /*) test -x "$0" -a -f "$0";; esac'
    found = subprocess.run([SHELL, "-c", probe, program], capture_output=True, check=False)
    return program if found.returncode else None


def _program_of(command: str) -> str | None:
    """None where only the shell could tell."""
    first = _FIRST_WORD.match(command)
    return first[1].strip("'\"") if first else None


def _is_relative(program: str) -> bool:
    return "/" in program and not program.startswith("/")
