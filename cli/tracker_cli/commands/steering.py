"""`diff`, `stop` and `revert`."""

import signal
import sys
from typing import Any

import click

from tracker.commands import diff as diffing
from tracker.commands import revert as reverting
from tracker.commands import stop as stopping
from tracker.commands.diff import Diff
from tracker.commands.revert import Reverted
from tracker.commands.stop import Stopping
from tracker.errors import command_line
from tracker_cli import output, patch, signals
from tracker_cli.afterwards import say_next
from tracker_cli.options import (
    command,
    open_project,
    remote_option,
    spec_argument,
    target_argument,
    ticket_argument,
)


@command()
@target_argument(metavar="TICKET | SPEC")
@click.option("--stat", is_flag=True, help="Show only the files, and their counts of lines.")
def diff(target: str, stat: bool) -> None:
    """Show a ticket's changes, landed or not, or a spec's."""

    def render(found: Diff) -> None:
        if not found.files:
            output.tell(f"{found.target} has no changes.")
        elif stat:
            sizes = (
                "binary" if f.added is None else f"+{f.added} -{f.removed}" for f in found.files
            )
            output.table([(f.path, size) for f, size in zip(found.files, sizes, strict=True)])
        patch.show(found, diffing.paging(project) if found.patch and sys.stdout.isatty() else None)

    project = open_project()
    output.emit(diffing.diff(project, target, stat=stat), render)


@command()
@spec_argument
@click.option("--now", is_flag=True, help="End its workers at once. Their work is kept.")
@remote_option
def stop(spec: str | None, **options: Any) -> None:
    """Ask a live run to finish what it has started, and start no more."""

    def render(it: Stopping) -> None:
        output.say(f"Asked to stop: {', '.join(it.specs)}" if it.specs else "No run is active.")

    stopped = stopping.stop(open_project(), spec, **options)
    output.emit(stopped, render)
    for name in [] if output.wants_json() else stopped.specs[:1]:
        output.say(f"Next: {command_line('status', name)}")


@command()
@ticket_argument("ticket")
@click.option("--reason", required=True, metavar="TEXT", help="What its next worker is told.")
@click.option("--with-dependents", is_flag=True, help="Also undo what landed on top of it.")
@click.option("--gate", metavar="CMD", help="What must pass without it.  [default: the run's]")
@remote_option
def revert(ticket: str, reason: str, **options: Any) -> None:
    """Undo a landing through the gate, and reopen its ticket."""

    def render(it: Reverted) -> None:
        output.say(f"Reverted and reopened {', '.join(it.reverted)}, as {it.commit[:10]}")

    with signals.handled_by(signal.default_int_handler):
        reverted = reverting.revert(project := open_project(), ticket, reason, **options)
    output.emit(reverted, render)
    say_next(project, [reverted.ticket], is_a_verdict=True)
