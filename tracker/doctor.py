"""`doctor`: what is wrong with the set-up of a repository, and what mends it. Changes nothing."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from tracker import logs, settings
from tracker.errors import TrackerError
from tracker.git import links, program, setup
from tracker.git.fast_forward import half_moved
from tracker.git.locks import stale_locks
from tracker.git.names import ticket_branch
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree
from tracker.hooks import git_hooks, hook_managers, installation, merge_driver
from tracker.hooks.closing import NAME_THE_DEFAULT
from tracker.hooks.git_hooks import CLOSING, SCRIPT
from tracker.ledger import upkeep
from tracker.project import Project
from tracker.run.preflight import command_of
from tracker.sandbox import bubblewrap
from tracker.sandbox.runner import is_withheld
from tracker.settings.schema import Settings
from tracker.system import disk
from tracker.system.programs import missing_program
from tracker.tickets.model import FINISHED
from tracker.workflow.validation import validate
from tracker.worktrees.kept import kept_refs
from tracker.worktrees.left import left_by
from tracker.worktrees.workspace import Workspace, why_set_aside

_INSTALL = "Run `tracker hooks install`."
_CLEAN = "Run `tracker clean`."
_Status = Literal["ok", "warning", "error"]
# A status and a message, and unless all is well, the remedy.
_Verdict = tuple[_Status, str, str | None]


class Finding(NamedTuple):
    """An error stops something from working. A warning is a part not set up, or litter."""

    name: str
    status: _Status
    message: str
    hint: str | None


class Diagnosis(NamedTuple):
    checks: list[Finding]

    @property
    def is_sound(self) -> bool:
        return all(check.status != "error" for check in self.checks)


def diagnose(folder: Path) -> Diagnosis:
    """Make every check. One that an earlier fault makes impossible is left out."""
    repository = Repository(folder)
    project = cache(lambda: Project(folder))
    examinations: dict[str, Callable[[], Iterator[_Verdict]]] = {
        "git": lambda: _git(repository),
        "settings": lambda: _settings(project()),
        "hooks": lambda: _hooks(repository),
        "driver": lambda: _driver(project()),
        "worker": lambda: _programs(project().settings),
        "sandbox": lambda: _sandbox(project().settings),
        "state": lambda: _state(repository),
        "ledger": lambda: _ledger(repository),
        "leases": lambda: _leases(project()),
        "worktrees": lambda: _worktrees(project()),
    }
    checks: list[Finding] = []
    for name, examine in examinations.items():
        try:
            checks += [Finding(name, *verdict) for verdict in examine()]
        except (TrackerError, OSError) as raised:
            error = TrackerError.of(raised)
            is_known = error.code == "bad-ledger" and any(c.name == "ledger" for c in checks)
            if not is_known and all(check.message != error.message for check in checks):
                checks.append(Finding(name, "error", error.message, error.hint))
    return Diagnosis(checks)


def _git(repository: Repository) -> Iterator[_Verdict]:
    repository.require_commits()
    yield "ok", f"version {program.version(repository.top)}", None


def _settings(project: Project) -> Iterator[_Verdict]:
    problems = list(validate(project.settings, project.top))
    for problem in problems:
        yield problem.severity, str(problem), f"Mend {problem.path} in an editor."
    if not problems:
        is_default = project.settings == Settings()
        yield "ok", "the defaults" if is_default else f"{settings.FILE} is valid", None


def _hooks(repository: Repository) -> Iterator[_Verdict]:
    script = git_hooks.text_of(repository.common / SCRIPT)
    python = installation.python_of(script)
    is_ours = Path(python).parent == Path(sys.executable).parent
    owner = hook_managers.owner(setup.hooks_folder(repository))
    lacking = ", ".join(installation.uncalled(repository, CLOSING))
    if not script:
        yield "warning", "not installed, so merging by hand closes no ticket", _INSTALL
    elif lacking and owner and owner.closes:
        hint = "Add the lines that `tracker hooks install` prints."
        yield "error", f"{owner.name} does not call the tracker in {lacking}", hint
    elif lacking:
        yield "error", f"git does not call the tracker in {lacking}", _INSTALL
    elif not os.access(python, os.X_OK):
        yield "error", f"they call {python}, which is gone", _INSTALL
    elif not is_ours or script != installation.script(python):
        yield "warning", "installed by another copy or version of the tracker", _INSTALL
    elif not repository.default_branch():
        yield "warning", "the default branch is unknown, so it closes no ticket", NAME_THE_DEFAULT
    else:
        yield "ok", "installed", None


def _driver(project: Project) -> Iterator[_Verdict]:
    if merge_driver.is_installed(project):
        yield "ok", "ticket files merge field by field", None
    else:
        yield "warning", "not set up for every ticket folder, so git merges by lines", _INSTALL


def _programs(configured: Settings) -> Iterator[_Verdict]:
    run = configured.run
    commands = {
        key: command_of(configured, key, said) for key, said in run.commands.items() if said
    }
    for agent, worker in configured.agents.items():
        said = worker if isinstance(worker, str) else agent
        commands[f"agents.{agent}"] = command_of(configured, "worker", said)
    missing = {key: missing_program(said) for key, said in commands.items() if said}
    for key, name in missing.items():
        if name:
            hint = f"Install it, or change `{key}` in {settings.FILE}."
            yield "error", f"`{name}` is not on PATH", hint
    if not run.worker:
        hint = f"Set `worker` under [run] in {settings.FILE}, or give `tracker run` --worker."
        yield "warning", "none is configured", hint
    elif not missing["worker"]:
        yield "ok", run.worker, None


def _sandbox(configured: Settings) -> Iterator[_Verdict]:
    try:
        bubblewrap.require()
    except TrackerError as error:
        yield "error" if configured.run.sandbox else "warning", error.message, error.hint
        return
    withheld = ", ".join(sorted(it for it in os.environ if is_withheld(it, configured.sandbox)))
    is_told = withheld and configured.run.sandbox is not False
    yield "ok", f"it works, and withholds {withheld}" if is_told else "it works", None


def _state(repository: Repository) -> Iterator[_Verdict]:
    """What a crash, a full disk or a move has left. With none of it, there is nothing to say."""
    for place in (repository.common, repository.state):
        try:
            disk.require_room(place)
        except OSError:
            yield (
                "error",
                f"the disk of {place} is full",
                "Free some space, then run `tracker clean`.",
            )
    for lock in stale_locks(repository.common):
        hint = f"If no git is running, run `rm {shlex.quote(str(lock))}`."
        yield "error", f"{lock} was left behind", hint
    for tree in half_moved(repository):
        yield "error", f"{tree.path} was left half-way to a landing", _CLEAN
    for entry in (file.parent for file in repository.common.glob(f"worktrees/*/{links.HOME_FILE}")):
        folder = links.folder_of(entry)
        if folder and links.is_copied(entry, folder):
            yield "warning", f"{folder} belongs to the repository that this is a copy of", _CLEAN
        elif folder and links.entry_of(folder) not in (entry, None):
            yield "warning", f"{folder} points to where this repository was", _CLEAN
    for log in logs.oversized(repository):
        yield "warning", f"{log} is over the cap for a log", _CLEAN
    for ref in kept_refs(repository):
        quoted = shlex.quote(ref)
        hint = f"See `git show {quoted}`, then run `git update-ref -d {quoted}`."
        yield "warning", f"{ref} holds work that is on no branch", hint


def _ledger(repository: Repository) -> Iterator[_Verdict]:
    upkeep.require_whole(repository)
    yield from ()


def _leases(project: Project) -> Iterator[_Verdict]:
    snapshot = project.snapshot()
    expired = [ticket.id for ticket in snapshot.catalog.of(None) if snapshot.has_expired(ticket)]
    for id_ in expired:
        yield "warning", f"{id_} has expired", f"Run `tracker reclaim {shlex.quote(id_)}`."
    if not expired:
        yield "ok", "none has expired", None


def _worktrees(project: Project) -> Iterator[_Verdict]:
    left = list(_leftovers(project))
    for tree in left:
        if why := why_set_aside(tree):
            hint = "Take what you need from it, delete the folder, and run `tracker clean`."
            yield "warning", f"{tree.path} is kept for you: {why}", hint
        else:
            yield "warning", f"{tree.path} is left over", _CLEAN
    broken = list(_broken(project))
    for id_, tree in broken:
        again = f"tracker reclaim {shlex.quote(id_)}"
        yield "error", f"{tree.path} was deleted under the worker of {id_}", f"Run `{again}`."
    if not (left or broken):
        yield "ok", "none is left over", None


def _broken(project: Project) -> Iterator[tuple[str, Worktree]]:
    """The worktrees of dispatched tickets of which only a part is left."""
    repository = project.repository
    snapshot = project.snapshot()
    taken = {ticket_branch(id_): id_ for id_, r in snapshot.ledger.records.items() if r.is_taken}
    for spec in snapshot.every_spec:
        for tree in left_by(repository, spec, "ticket"):
            space = Workspace.found_in(repository, tree)
            if space and space.marker.branch in taken and tree.exists and not tree.is_whole:
                yield taken[space.marker.branch], tree


def _leftovers(project: Project) -> Iterator[Worktree]:
    """Our worktrees that no live process and no unfinished ticket has a use for."""
    repository = project.repository
    snapshot = project.snapshot()
    finished = {ticket_branch(id_) for id_, now in snapshot.statuses.items() if now in FINISHED}
    for spec in snapshot.every_spec:
        for owner in ("run", "accept"):
            trees = left_by(repository, spec, owner)
            if trees and not disk.is_locked(repository.lock(f"{owner}-{spec}")):
                yield from trees
        for tree in left_by(repository, spec, "ticket"):
            if tree.branch in finished or not tree.exists or why_set_aside(tree):
                yield tree
