"""`plan`."""

import signal
from typing import Any

import click

from tracker import planning
from tracker.planning import Planned
from tracker.run import PRESETS
from tracker_cli import output, signals
from tracker_cli.commands.graph import print_graph
from tracker_cli.options import command, count_option, open_project, seconds_option


@command()
@click.argument("file")
@click.option("--worker", metavar="CMD", help=f"A shell command, or one of {', '.join(PRESETS)}.")
@click.option("--spec", metavar="NAME", help="The new spec.  [default: after the file]")
@click.option("--model", metavar="NAME", help="The model of a preset.")
@count_option("--attempts", help="Tries at a result that passes `check`.  [default: 3]")
@seconds_option("--timeout", help="The limit for each try.")
def plan(file: str, spec: str | None, **flags: Any) -> None:
    """Have a worker split a document into checked tickets.

    Given a plan such as tasks.md, it writes each task's blockers instead. Nothing is committed or
    overwritten.
    """
    with signals.handled_by(signal.default_int_handler):
        planned = planning.plan(open_project(), file, spec, output.tell, **flags)
    output.emit(planned, _render)


def _render(planned: Planned) -> None:
    print_graph(planned.view)
    output.report(planned.view.problems)
    output.say(f"Widest point: {planned.widest} at once")
    if usage := str(planned.usage):
        output.say(f"Usage: {usage}")
    output.say(f"Wrote {output.counted(len(planned.written), 'file')}, and committed nothing.")
    output.say(f"Next: {planned.command}")
