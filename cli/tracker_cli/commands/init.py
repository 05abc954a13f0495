"""`init`."""

import click

from tracker import init as starting
from tracker.init import Initialized
from tracker.settings import FILE
from tracker_cli import output
from tracker_cli.options import command, open_project


@command()
@click.option("--workflow", is_flag=True, help="Also write three tiers of steps, and their skills.")
def init(workflow: bool) -> None:
    """Find your tests and agents, and write them down.

    It runs none of them, and keeps the files that are already there. Other commands work without
    this.
    """
    output.emit(starting.init(open_project(), workflow=workflow), _render)


def _render(done: Initialized) -> None:
    found = done.found
    gate = f"{found.gate}  (from {found.source})" if found.gate else None
    output.tell(f"Agents:  {', '.join(found.agents) or f'none found; set `worker` in {FILE}'}")
    output.tell(f"Gate:    {gate or 'no tests found yet; a run takes those that land'}")
    for tests in found.left_out:
        output.tell(f"         It leaves out the tests in {tests}", "yellow")
    output.tell(f"Setup:   {found.setup or 'none found'}")
    output.tell(f"Sandbox: {found.no_sandbox or 'works here'}")
    for path in done.written:
        output.say(path)
    if FILE not in done.written:
        output.tell(f"Already set up. {FILE} is as it was, so none of this was written to it.")
    output.tell("Next: tracker plan DOCUMENT, or tracker run --dry-run if you have tickets.")
