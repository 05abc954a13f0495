"""The commands with which an outside orchestrator opens attempts, and workers end them."""

import os
import sys
from collections.abc import Callable
from typing import Any

import click

from tracker.commands import dispatch as dispatching
from tracker.commands import holding
from tracker.commands.dispatch import Claim
from tracker.commands.holding import Finish
from tracker.views import RESULTS, Outcome, Result
from tracker_cli import output
from tracker_cli.options import (
    command,
    count_option,
    open_project,
    remote_option,
    seconds_option,
    ticket_argument,
)

_ttl = seconds_option("--ttl", help="The length of the lease.  [default: 3600]")


def _own_attempt(function: Callable[..., Any]) -> Callable[..., Any]:
    about = "The attempt's number. Inside a worker, it and TICKET default from the environment."
    function = count_option("--attempt", help=about)(function)
    return ticket_argument("ticket", required=False)(function)


def _named(ticket: str | None, attempt: int | None) -> tuple[str, int]:
    ticket = ticket or os.environ.get("TRACKER_TICKET")
    if not ticket:
        raise click.UsageError("give a TICKET, or run this inside a worker")
    attempt = attempt or inherited(ticket)
    if not attempt:
        raise click.UsageError("give --attempt N, the number that `dispatch` printed")
    return ticket, attempt


def inherited(ticket: str) -> int | None:
    """Inside a ticket's worker, the number of its attempt."""
    own, number = os.environ.get("TRACKER_TICKET"), os.environ.get("TRACKER_ATTEMPT", "")
    is_own = own and number.isdecimal() and open_project().task_id(ticket) == own
    return int(number) if is_own else None


@command()
@ticket_argument("name", required=False, metavar="TICKET | --next [SPEC]")
@click.option(
    "--next", "best", is_flag=True, help="Take the best ready ticket, and print its id too."
)
@_ttl
@click.option("--worktree", is_flag=True, help="Also make its branch, and a worktree on it.")
@remote_option
def dispatch(name: str | None, best: bool, **options: Any) -> None:
    """Open an attempt under a lease, and print its number."""
    if best:
        claim = dispatching.dispatch_next(open_project(), name, **options)
    elif name:
        claim = dispatching.dispatch(open_project(), name, **options)
    else:
        raise click.UsageError("give a TICKET, or --next")
    output.emit(claim, lambda claim: _claim(claim, best))


@command()
@_own_attempt
@_ttl
@remote_option
def renew(ticket: str | None, attempt: int | None, **options: Any) -> None:
    """Extend an attempt's lease."""
    lease = holding.renew(open_project(), *_named(ticket, attempt), **options)
    said = f"{lease.ticket}, attempt {lease.attempt}: leased until {lease.expires}"
    output.emit(lease, lambda _: output.say(said))


@command()
@_own_attempt
@click.option(
    "--result",
    type=click.Choice(RESULTS),
    help="How it went. `blocked` and `needs-input` park the ticket.",
)
@click.option("--note", help="A summary, the cause of a failure, or the question.")
@click.option(
    "--left",
    metavar="BOX",
    multiple=True,
    help="A box that only a person can do, by its number or words, or `all`. It stays open.",
)
@click.option("--red", is_flag=True, help="The tests fail on purpose, until a later ticket.")
@click.option("--step", metavar="NAME", help="Complete this one step, and print its handoff.")
@remote_option
def finish(ticket: str | None, attempt: int | None, result: Result | None, **options: Any) -> None:
    """Record the worker's own result."""
    if not (result or options["step"] or options["left"] or options["red"]):
        raise click.UsageError(f"give --result: one of {', '.join(RESULTS)}")
    named = _named(ticket, attempt)
    finished = holding.finish(open_project(), *named, result or "complete", **options)
    output.emit(finished, lambda it: _finish(it, options["step"]))


@command()
@_own_attempt
@click.option("--return-text", required=True, help="The worker's last message, or - to read stdin.")
def settle(ticket: str | None, attempt: int | None, return_text: str) -> None:
    """Record that the launch ended. This changes no status."""
    text = sys.stdin.buffer.read().decode(errors="replace") if return_text == "-" else return_text
    output.emit(holding.settle(open_project(), *_named(ticket, attempt), text), print_attempt)


def _claim(claim: Claim, name_it: bool) -> None:
    output.say(f"{claim.ticket} {claim.attempt}" if name_it else str(claim.attempt))
    output.tell(f"{claim.ticket}, attempt {claim.attempt}: leased until {claim.expires}")
    facts = {"Worktree": claim.worktree, "Feedback": claim.feedback, "Response": claim.response}
    if claim.steps:
        facts |= {"Steps": ", ".join(claim.steps), "Context": claim.context}
    for label, value in facts.items():
        if value:
            output.tell(f"{label}: {value}")


def _finish(finished: Finish, step: str | None) -> None:
    if step and finished.handoff:
        output.say(finished.handoff)
    else:
        print_attempt(Outcome(*finished[:3]))


def print_attempt(outcome: Outcome) -> None:
    output.say(f"{outcome.ticket}, attempt {outcome.attempt}: {outcome.result}")
