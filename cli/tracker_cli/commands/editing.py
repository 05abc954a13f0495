"""`new`, `edit`, `set`, `note`, `block` and `unblock`."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from select import select
from typing import Any

import click

from tracker import edits
from tracker.edits import Created, Edited
from tracker.errors import TrackerError
from tracker.views import Outcome
from tracker_cli import output
from tracker_cli.afterwards import say_next
from tracker_cli.options import (
    command,
    open_project,
    spec_option,
    target_argument,
    ticket_argument,
    tickets_option,
)

_by = tickets_option("--by", required=True, help="The blocker. May be repeated.")


def _pairs(ctx: click.Context, _: click.Parameter, typed: Sequence[str]) -> dict[str, str]:
    if wrong := [pair for pair in typed if "=" not in pair]:
        ctx.fail(f"`{wrong[0]}` is not KEY=VALUE")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in typed)}


@command()
@click.argument("title")
@spec_option(help="The spec, which is made if need be.")
@tickets_option("--blocked-by", help="A blocker. May be repeated.")
@click.option("--body", help="What to build. `-` reads stdin, as does a pipe with no --body.")
@click.option(
    "--set", "fields", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="Another field."
)
def new(title: str, spec: str | None, body: str | None, **options: Any) -> None:
    """Write a ticket, and print its id.

    In a terminal, with no --body, it opens in $EDITOR.
    """
    if body == "-" or (body is None and _is_piped()):
        body = _stdin()
    made = edits.new(project := open_project(), title, spec, body=body or "", **options)
    has_terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
    if body is None and has_terminal and not output.wants_json():
        made = made._replace(problems=edits.edit(project, made.id, _open_editor).problems)
    output.emit(made, _created)
    say_next(project, [made.id])


@command()
@target_argument(metavar="TICKET | SPEC")
def edit(target: str) -> int:
    """Open a ticket in $EDITOR, then check it.

    What you save is kept even if it is wrong, and then the exit code is 1.
    """
    edited = edits.edit(open_project(), target, _open_editor)
    output.emit(edited, _edited)
    return int(any(problem.severity == "error" for problem in edited.problems))


@command("set")
@target_argument(metavar="TICKET | SPEC")
@click.argument("fields", nargs=-1, required=True, metavar="KEY=VALUE...", callback=_pairs)
def set_(target: str, fields: dict[str, str]) -> None:
    """Set fields of a ticket or a spec.

    A list is `labels=a,b`. `KEY=` removes a field, and `KEY=[]` empties a list.
    """
    edited = edits.set_fields(project := open_project(), target, fields)
    output.emit(edited, _edited)
    say_next(project, [edited[0]])


@command()
@ticket_argument("ticket")
@click.argument("text", nargs=-1, required=True)
def note(ticket: str, text: tuple[str, ...]) -> None:
    """Add a dated note to a ticket. A TEXT of `-` reads stdin."""
    said = _stdin() if text == ("-",) else " ".join(text)
    output.emit(edits.note(open_project(), ticket, said), print_outcome)


@command()
@ticket_argument("ticket")
@_by
def block(ticket: str, by: Sequence[str]) -> None:
    """Make a ticket wait for another."""
    outcome = edits.block(project := open_project(), ticket, *by)
    output.emit(outcome, print_outcome)
    say_next(project, [outcome.ticket])


@command()
@ticket_argument("ticket")
@_by
def unblock(ticket: str, by: Sequence[str]) -> None:
    """Stop a ticket waiting for another."""
    outcome = edits.unblock(project := open_project(), ticket, *by)
    output.emit(outcome, print_outcome)
    say_next(project, [outcome.ticket])


def _is_piped() -> bool:
    """Agents' shells often leave stdin open and silent, which must not hang the command."""
    if not sys.stdin or sys.stdin.isatty():
        return False
    spoke = bool(select([sys.stdin], [], [], 0.25)[0])
    if not spoke:
        output.tell("Nothing came on stdin, so there is no body. `--body -` waits for one.")
    return spoke


def _stdin() -> str:
    return sys.stdin.buffer.read().decode(errors="surrogateescape")


def _open_editor(file: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise TrackerError("no-editor", "there is no terminal to edit in", "Set $EDITOR.")
    # The editor is a shell command, as it is for git. The file's name never becomes part of it.
    command = ["sh", "-c", f'{editor or "vi"} "$@"', "sh", str(file)]
    if code := subprocess.call(command, stdout=None if sys.stdout.isatty() else sys.stderr):
        message = f"the editor `{editor or 'vi'}` exited with code {code}"
        raise TrackerError("editor-failed", message, f"Whatever it saved is in {file}.")


def _created(made: Created) -> None:
    output.say(made.id)
    output.report(made.problems)


def _edited(edited: Edited) -> None:
    print_outcome(Outcome(edited.id, edited.result))
    output.report(edited.problems)


def print_outcome(outcome: Outcome) -> None:
    output.say(f"{outcome.ticket}: {outcome.result.replace('-', ' ')}")
