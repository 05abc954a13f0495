"""`close` and `reopen`."""

from collections.abc import Sequence

import click

from tracker import hooks
from tracker.commands import close as closing
from tracker.commands import reopen as reopening
from tracker.commands.close import Outcomes
from tracker.hooks import Closed
from tracker.project import Project
from tracker_cli import output
from tracker_cli.afterwards import say_next
from tracker_cli.commands.editing import print_outcome
from tracker_cli.options import command, open_project, ticket_argument


@command()
@ticket_argument("tickets", nargs=-1)
@click.option("--merged", is_flag=True, help="Close, and commit, those whose work has merged.")
def close(tickets: Sequence[str], merged: bool) -> None:
    """Mark tickets complete."""
    if merged == bool(tickets):
        raise click.UsageError("give either TICKETS or --merged")
    project = open_project()
    if not merged:
        _emit(project, closing.close(project, *tickets))
        return
    output.emit(hooks.close_merged(project), _caught_up)
    if project.repository.is_shallow:
        output.tell("warning: this clone is shallow, so older merges were not seen", "yellow")
        output.tell("hint: Run `git fetch --unshallow`, or check out with `fetch-depth: 0`.")


@command()
@ticket_argument("tickets", nargs=-1, required=True)
def reopen(tickets: Sequence[str]) -> None:
    """Make tickets not started again.

    For one that has merged, this adds a commit to its integration branch. Its code stays.
    """
    project = open_project()
    _emit(project, reopening.reopen(project, *tickets))


def _emit(project: Project, outcomes: Outcomes) -> None:
    output.emit(outcomes, _outcomes)
    say_next(project, [it.ticket for it in outcomes.tickets], is_a_verdict=True)


def _outcomes(outcomes: Outcomes) -> None:
    for outcome in outcomes.tickets:
        print_outcome(outcome)
    output.report(outcomes.problems)


def _caught_up(done: Closed) -> None:
    print_closed(done)
    if not done.closed:
        output.tell("No merged ticket is open.")


def print_closed(done: Closed, lead: str = "") -> None:
    for state, ids in (("closed", done.closed), ("ready", done.ready)):
        for id_ in ids:
            output.say(f"{lead}{id_}: {state}")
    for note in done.notes:
        output.tell(f"{lead}{note}", "yellow")
