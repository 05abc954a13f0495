"""`hooks`, which installs, and `hook`, which is what git and coding agents then call."""

import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tracker import hooks
from tracker.hooks import CLOSING, Installed, StopEvent
from tracker.project import Project
from tracker_cli import output
from tracker_cli.commands.closing import print_closed
from tracker_cli.options import command, open_project, start_folder

_PATIENCE = 15
_SWITCHES = ("TRACKER_DISABLED_HOOKS", "CLAUDE_SKILLS_DISABLED_HOOKS")
# A usage error exits 2, which tells an agent that it may not stop.
_LENIENT = {"ignore_unknown_options": True, "allow_extra_args": True}
_Hook = Callable[..., int | None]


@command()
@click.option("--claude", is_flag=True, help="Also add the agent hooks to .claude/settings.json.")
@click.option("--pre-commit", is_flag=True, help="Also check staged tickets before each commit.")
def install(claude: bool, pre_commit: bool) -> None:
    """Install the git hooks and the merge driver. Existing hooks keep running."""
    output.emit(hooks.install(open_project(), claude=claude, pre_commit=pre_commit), _installed)


@command()
@click.option("--claude", is_flag=True, help="Remove only the agent hooks.")
def uninstall(claude: bool) -> None:
    """Remove all that `install` added, and put back the hooks that were there."""
    output.emit(hooks.uninstall(open_project(), only_claude=claude), _installed)


@click.group("hooks", commands=[install, uninstall])
def group() -> None:
    """Install the hooks that close tickets on merge."""


def _installed(done: Installed) -> None:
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
    event = hooks.read_event(sys.stdin.buffer.read())
    hooks.subagent_stopped(Project(_folder(event)), event)


@hook.command(context_settings=_LENIENT)
@_harmless("dashboard:stop")
def stop() -> None:
    """Refresh the dashboard of each spec that has step context.

    Reads Claude Code's Stop event on stdin. Always exits 0.
    """
    sent = b"" if sys.stdin.isatty() else sys.stdin.buffer.read().strip()
    folder = _folder(hooks.read_event(sent or b"{}"))
    if hooks.has_steps(folder):
        hooks.stopped(Project(folder))


def _folder(event: StopEvent) -> str:
    """An agent's worktree may be gone by the time that it stops."""
    return event.cwd if event.cwd and os.path.isdir(event.cwd) else start_folder()


@_harmless(remedy="`tracker close --merged` catches up.")
def _after_git() -> None:
    name, action = click.get_current_context().info_name, os.environ.get("GIT_REFLOG_ACTION")
    print_closed(hooks.after_git(open_project(), name or "", action or ""), "tracker: ")


for _name in CLOSING:
    hook.add_command(click.Command(_name, callback=_after_git, hidden=True))


@hook.command("pre-commit", hidden=True)
@click.argument("files", nargs=-1)
@_harmless()
def pre_commit(files: tuple[str, ...]) -> int:
    # `git commit -a` and `git commit PATH` show their hooks an index of their own.
    index = os.environ.get("GIT_INDEX_FILE")
    problems = hooks.check_staged(open_project(), index and os.path.abspath(index), files)
    output.report(problems)
    if problems:
        output.tell("hint: Mend these tickets, or commit anyway with `--no-verify`.")
    return 3 if problems else 0


@hook.command("merge-driver", hidden=True)
@click.argument("versions", nargs=3, type=Path)
@click.argument("path")
@_harmless(otherwise=1, remedy="Merged as plain text.")
def merge_driver(versions: tuple[Path, Path, Path], path: str) -> int:
    return 0 if hooks.merge_files(open_project(), path, *versions) else 3
