"""`accept` and `reclaim`."""

import signal
from collections.abc import Sequence
from typing import Any

import click

from tracker.commands import accept as accepting
from tracker.commands import reclaim as reclaiming
from tracker.commands.accept import Accepted, Verdicts
from tracker.errors import TrackerError
from tracker.project import Project
from tracker_cli import output, signals
from tracker_cli.afterwards import say_next
from tracker_cli.commands.attempts import inherited, print_attempt
from tracker_cli.options import command, count_option, open_project, remote_option, ticket_argument

_verdict_on = count_option("--attempt", help="Refuse unless this is the current attempt.")


@command()
@ticket_argument("tickets", nargs=-1, metavar="TICKET... | --all [SPEC]")
@click.option("--all", "is_all", is_flag=True, help="All that waits for a verdict.")
@_verdict_on
@click.option("--gate", metavar="CMD", help="The command that must pass before it lands.")
@remote_option
def accept(tickets: Sequence[str], is_all: bool, attempt: int | None, **options: Any) -> int:
    """Accept work and its concerns. What has not landed goes through the gate, in one queue."""
    is_one = len(tickets) == 1 and not is_all
    if tickets[1:] if is_all else not tickets:
        raise click.UsageError("give TICKETS, or --all and at most one SPEC")
    if attempt and not is_one:
        raise click.UsageError("--attempt goes with one TICKET")
    project, named = open_project(), tickets
    if is_all:
        tickets = accepting.awaiting(project, next(iter(tickets), None))

    def tell(id_: str, news: str) -> None:
        if not is_one:
            output.tell(f"{id_}: {news}")

    # The gate may have the user's checkout, which must be given back.
    with signals.handled_by(signal.default_int_handler):
        verdicts = accepting.accept_each(project, tickets, attempt, tell=tell, **options)
    verdicts |= _resolved(project, verdicts, options)
    accepted = [it for it in verdicts.values() if isinstance(it, Accepted)]
    refused = {id_: it for id_, it in verdicts.items() if isinstance(it, TrackerError)}
    if is_one and refused:
        raise next(iter(refused.values()))
    errors = [{"ticket": id_, **output.failure(it)} for id_, it in refused.items()]
    result = accepted[0] if is_one else {"tickets": accepted, "refused": errors}
    output.emit(result, lambda _: _print(accepted, [*refused.values()]))
    say_next(project, verdicts or named, is_a_verdict=True)
    return int(bool(refused))


def _resolved(project: Project, verdicts: Verdicts, options: dict[str, Any]) -> Verdicts:
    """Have workers resolve the conflicts now. A run that is up, or the next one, does so anyway."""
    back = [it for it in verdicts.values() if isinstance(it, Accepted) and it.result == "sent-back"]
    resolved = Verdicts()
    for spec in dict.fromkeys(it.ticket.partition("/")[0] for it in back):
        from tracker_cli.commands.running import resume

        own = [it for it in back if it.ticket.startswith(f"{spec}/")]
        try:
            resume(project, spec, [it.ticket for it in own], options)
        except TrackerError as error:
            if error.code != "run-active":
                output.tell(f"warning: no worker could start: {error.message}", "yellow")
            continue
        resolved |= {it.ticket: accepting.after_resolving(project, it) for it in own}
    return resolved


def _print(accepted: Sequence[Accepted], refused: Sequence[TrackerError]) -> None:
    if not (accepted or refused):
        output.say("Nothing waits for a verdict that --all can give.")
    for it in accepted:
        if it.result == "sent-back":
            output.say(f"{it.ticket}: accepted, and lands once a worker has resolved its conflict")
        else:
            landed = f", landed as {it.landed[:10]}" if it.landed else ""
            output.say(f"{it.ticket}: {it.result}{landed}")
        if it.concerns:
            output.concerns({it.ticket: it.concerns})
    for error in refused:
        output.say(f"Refused: {error.message}\n    {error.hint}", "red")
    if ready := dict.fromkeys(id_ for it in accepted for id_ in it.ready):
        output.say(f"Now ready: {', '.join(ready)}")


@command()
@ticket_argument("ticket")
@_verdict_on
@click.option("--reason", help="Why it is sent back.")
@click.option("--response", help="What the next attempt is told, such as the answer to a question.")
@count_option("--attempts", help="Allow this many attempts in all.")
@remote_option
def reclaim(ticket: str, attempt: int | None, **options: Any) -> None:
    """Send a ticket back for another attempt. Work that has landed stays, and is improved."""
    project = open_project()
    outcome = reclaiming.reclaim(project, ticket, attempt or inherited(ticket), **options)
    output.emit(outcome, print_attempt)
    if outcome.result == "failed":
        output.tell("Its work will not land, and it has no attempts left. --attempts allows more.")
    say_next(project, [outcome.ticket], is_a_verdict=True)
