"""`mv`, `rm` and `archive`."""

import click

from tracker.commands import archive as archiving
from tracker.commands import move as moving
from tracker.commands import remove as removing
from tracker.commands.archive import Archived
from tracker.commands.move import Moved
from tracker.commands.remove import Removed
from tracker_cli import output
from tracker_cli.options import command, open_project, ticket_argument


@command()
@ticket_argument("ticket")
@click.argument("new_id", metavar="NEW-ID")
def mv(ticket: str, new_id: str) -> None:
    """Rename a ticket, and keep its edges, landing and attempts.

    NEW-ID is a key, or SPEC/KEY to move it to another spec.
    """

    def render(it: Moved) -> None:
        output.say(it.id)
        for path in it.edited:
            output.tell(f"Also changed {path}")

    output.emit(moving.move(open_project(), ticket, new_id), render)


@command()
@ticket_argument("ticket")
def rm(ticket: str) -> None:
    """Delete a ticket that no other needs."""

    def render(it: Removed) -> None:
        output.say(f"{it.ticket}: removed")
        if it.copy:
            output.tell(f"Its text was not committed, so it is kept as {it.copy}")

    output.emit(removing.remove(open_project(), ticket), render)


@command()
@click.argument("spec")
def archive(spec: str) -> None:
    """Put a finished spec out of the way. Its tickets still count as blockers."""

    def render(it: Archived) -> None:
        output.say(f"{it.spec}: {it.result.replace('-', ' ')}, in {it.path}")
        output.report(it.problems)

    output.emit(archiving.archive(open_project(), spec), render)
