"""`init`."""

import click

from tracker import edits
from tracker.edits import Initialized
from tracker_cli import output
from tracker_cli.options import command, open_project


@command()
@click.option("--workflow", is_flag=True, help="Also write three tiers of steps, and their skills.")
def init(workflow: bool) -> None:
    """Write tracker.toml and a folder for tickets.

    Other commands work without this. Files that are already there are kept.
    """
    output.emit(edits.init(open_project(), workflow=workflow), _render)


def _render(done: Initialized) -> None:
    for path in done.written:
        output.say(path)
    then = 'Set `worker` and `gate` in tracker.toml, then: tracker new "TITLE" --spec NAME'
    output.tell(then if done.written else "Already set up.")
