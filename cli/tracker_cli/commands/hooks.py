"""`hooks`, which installs, and `hook`, which is what git and coding agents then call."""

import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tracker.hooks.git_hooks import CLOSING
from tracker_cli import output
from tracker_cli.options import json_flag, open_project, project_at, start_folder

if TYPE_CHECKING:
    from tracker.hooks.agent_hooks import Event
    from tracker.hooks.closing import Closed
    from tracker.hooks.installation import Installed

_PATIENCE = 15
_SWITCHES = ("TRACKER_DISABLED_HOOKS", "CLAUDE_SKILLS_DISABLED_HOOKS")
# A usage error exits 2, which tells an agent that it may not stop.
_LENIENT = {"ignore_unknown_options": True, "allow_extra_args": True}
_Hook = Callable[..., int | None]


@click.group()
def hooks() -> None:
    """Install the hooks that close tickets on merge."""


@hooks.command()
@click.option("--claude", is_flag=True, help="Also add the agent hooks to .claude/settings.json.")
@click.option("--pre-commit", is_flag=True, help="Also check staged tickets before each commit.")
@json_flag
def install(claude: bool, pre_commit: bool, as_json: bool) -> None:
    """Install the git hooks and the merge driver. Existing hooks keep running."""
    from tracker.hooks import installation

    done = installation.install(open_project(), claude=claude, pre_commit=pre_commit)
    output.emit(done, as_json, _installed)


@hooks.command()
@click.option("--claude", is_flag=True, help="Remove only the agent hooks.")
@json_flag
def uninstall(claude: bool, as_json: bool) -> None:
    """Remove all that `install` added, and put back the hooks that were there."""
    from tracker.hooks import installation

    output.emit(installation.uninstall(open_project(), only_claude=claude), as_json, _installed)


def _installed(done: "Installed") -> None:
    for path in done.changed:
        output.tell(f"changed {path}")
    if done.result == "needs-lines":
        output.tell(f"{done.manager} owns the hooks here. To finish, add:")
    else:
        output.say(f"Hooks {done.result.replace('-', ' ')}.")
        if done.lines:
            output.tell(f"This project uses {done.manager}. To have that call the tracker, add:")
    if done.lines:
        output.say(done.lines)


def catch_up(as_json: bool) -> None:
    """What `close --merged` does."""
    from tracker.git.setup import is_shallow
    from tracker.hooks.closing import close_merged

    project = open_project()
    output.emit(close_merged(project), as_json, _caught_up)
    if is_shallow(project.repository):
        output.tell("warning: this clone is shallow, so older merges were not seen", "yellow")
        output.tell("hint: Run `git fetch --unshallow`, or check out with `fetch-depth: 0`.")


def _caught_up(done: "Closed") -> None:
    _closed(done)
    if not done.closed:
        output.tell("No merged ticket is open.")


def _closed(done: "Closed", lead: str = "") -> None:
    for state, ids in (("closed", done.closed), ("ready", done.ready)):
        for id_ in ids:
            output.say(f"{lead}{id_}: {state}")


@click.group()
def hook() -> None:
    """What git and coding agents call once hooks are installed."""


def _harmless(*other_ids: str, otherwise: int = 0, remedy: str = "") -> Callable[[_Hook], _Hook]:
    """Let a hook be turned off, and never fail or hang its caller. It then exits `otherwise`."""

    def decorate(body: _Hook) -> _Hook:
        @wraps(body)
        def guarded(**arguments: Any) -> int | None:
            name = click.get_current_context().info_name
            off = {id_.strip() for key in _SWITCHES for id_ in os.environ.get(key, "").split(",")}
            if not off.isdisjoint([name, *other_ids]):
                return otherwise
            signal.signal(signal.SIGALRM, _give_up)
            signal.alarm(_PATIENCE)
            try:
                return body(**arguments)
            except Exception as error:
                output.tell(" ".join(f"tracker: {name}: {error}. {remedy}".split()))
                return otherwise
            finally:
                signal.alarm(0)

        return guarded

    return decorate


def _give_up(*_: object) -> None:
    # Not a TrackerError or an OSError, which some code on the way up would take as an answer.
    raise RuntimeError(f"gave up after {_PATIENCE} s")


@hook.command("subagent-stop", context_settings=_LENIENT)
@_harmless("task-status:subagent-stop")
def subagent_stop() -> None:
    """Settle the attempt that a stopping agent's first prompt names.

    Reads Claude Code's SubagentStop event on stdin. Always exits 0.
    """
    from tracker.hooks import agent_hooks

    event = agent_hooks.read_event(sys.stdin.buffer.read())
    agent_hooks.subagent_stopped(project_at(_folder(event)), event)


@hook.command(context_settings=_LENIENT)
@_harmless("dashboard:stop")
def stop() -> None:
    """Refresh the dashboard of each spec that has step context.

    Reads Claude Code's Stop event on stdin. Always exits 0.
    """
    from tracker.hooks import agent_hooks

    sent = b"" if sys.stdin.isatty() else sys.stdin.buffer.read().strip()
    folder = _folder(agent_hooks.read_event(sent or b"{}"))
    if agent_hooks.has_steps(folder):
        agent_hooks.stopped(project_at(folder))


def _folder(event: "Event") -> str:
    """An agent's worktree may be gone by the time that it stops."""
    return event.cwd if event.cwd and os.path.isdir(event.cwd) else start_folder()


@_harmless(remedy="`tracker close --merged` catches up.")
def _after_git() -> None:
    from tracker.hooks import closing

    name, action = click.get_current_context().info_name, os.environ.get("GIT_REFLOG_ACTION")
    _closed(closing.after_git(open_project(), name or "", action or ""), "tracker: ")


for _name in CLOSING:
    hook.add_command(click.Command(_name, callback=_after_git, hidden=True))


@hook.command("pre-commit", hidden=True)
@click.argument("files", nargs=-1)
@_harmless()
def pre_commit(files: tuple[str, ...]) -> int:
    from tracker.hooks import staged

    # `git commit -a` and `git commit PATH` show their hooks an index of their own.
    index = os.environ.get("GIT_INDEX_FILE")
    problems = staged.check(open_project(), index and os.path.abspath(index), files)
    output.report(problems)
    if problems:
        output.tell("hint: Mend these tickets, or commit anyway with `--no-verify`.")
    return 3 if problems else 0


@hook.command("merge-driver", hidden=True)
@click.argument("versions", nargs=3, type=Path)
@click.argument("path")
@_harmless(otherwise=1, remedy="Merged as plain text.")
def merge_driver(versions: tuple[Path, Path, Path], path: str) -> int:
    from tracker.hooks import merge_driver

    return 0 if merge_driver.merge_files(open_project(), path, *versions) else 3
