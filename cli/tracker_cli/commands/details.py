"""`search`, `show` and `log`."""

import sys
import textwrap

import click

from tracker import logs, queries
from tracker.queries import Log, SpecDetail, TicketDetail
from tracker.views import AttemptView
from tracker_cli import output
from tracker_cli.commands.listing import print_listing, print_tickets
from tracker_cli.commands.progress import local_time, totals
from tracker_cli.options import command, open_project, spec_option, target_argument, ticket_argument

_OUTPUT_LINES = 12


@command()
@click.argument("text", nargs=-1, required=True)
@spec_option(help="Look only in this spec.")
def search(text: tuple[str, ...], spec: str | None) -> None:
    """Find the tickets that hold every word of TEXT."""
    found = queries.search(open_project(), " ".join(text), spec)
    output.emit(found, lambda found: print_listing(found, "No ticket matches."))


@command()
@target_argument(metavar="TICKET | SPEC")
def show(target: str) -> None:
    """Show a ticket and why it waits, or a spec."""
    output.emit(queries.show(open_project(), target), _detail)


@command()
@ticket_argument("ticket")
@click.option("-f", "--follow", is_flag=True, help="Print a run's output for it as that comes.")
def log(ticket: str, follow: bool) -> None:
    """Show a ticket's attempts, their verdicts and their output."""
    if not follow:
        output.emit(queries.log(open_project(), ticket), _log)
        return
    shown = None
    for file, text in queries.follow(open_project(), ticket):
        if output.wants_json():
            output.json({"log": file, "text": text})
            continue
        if file != shown:
            shown = file
            output.tell(f"== {file.stem}")
        click.echo(output.clean(logs.plain(text)), nl=False)


def _detail(found: TicketDetail | SpecDetail) -> None:
    if isinstance(found, TicketDetail):
        _ticket(found)
    else:
        about = found.view
        output.say(f"{about.spec}  {found.title}", "bright_white")
        output.concerns(found.concerns)
        facts = {"Tickets": totals(about.counts), "Branch": about.branch, "File": about.path}
        if usage := str(found.usage):
            facts["Usage"] = usage
        _facts(facts | {name.capitalize(): value for name, value in found.fields.items()})
        _markdown(found.body)
        output.say()
        print_tickets(found.tickets)
    output.report(found.problems)


def _ticket(found: TicketDetail) -> None:
    ticket = found.view
    output.say(f"{ticket.id}  {ticket.title}", "bright_white")
    output.concerns({ticket.id: found.concerns}, {ticket.id: found.answer})
    output.remarks({ticket.id: found.remarks})
    facts = {
        "Status": output.state(ticket) + (f" ({found.why})" if found.why else ""),
        "To go on": found.remedy,
        "File": f"{ticket.path}:{ticket.line}" if ticket.line else ticket.path,
        "Blocked by": ", ".join(ticket.blocked_by),
        "Priority": output.priority(ticket.priority),
        **{name.capitalize(): ", ".join(values) for name, values in found.fields.items()},
        "Tier": found.tier and f"{found.tier} ({found.tier_reason})",
        "Attempt": found.attempts and _summary(found.attempts[-1]),
        "Landed": ticket.landed and ticket.landed[:12],
        "Usage": str(found.usage),
        "Its worker says": found.summary != found.answer and found.summary,
    }
    _facts({name: str(value) for name, value in facts.items() if value})
    if found.stated:
        output.say("\nThe plan says:")
        for blocker, line, text in found.stated:
            output.say(f"  after {blocker}\n    {ticket.path}:{line}: {text}")
    if found.chain:
        output.say("\nWaits on:")
        after = {
            w.id: f"  (waits on {', '.join(w.waiting_on)})" for w in found.chain if w.waiting_on
        }
        rows = [(f"  {w.id}", w.status, w.title + after.get(w.id, "")) for w in found.chain]
        output.table(rows, statuses=True)
    _markdown(found.body)


def _facts(facts: dict[str, str]) -> None:
    output.table([(f"{name}:", " ".join(value.split())) for name, value in facts.items()])


def _markdown(body: str) -> None:
    """Rendered on a terminal. A pipe gets the text as it was written."""
    text = output.clean(body).strip("\n")
    if not text:
        return
    output.say()
    if not sys.stdout.isatty():
        output.say(text)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(no_color=not output.has_colour(sys.stdout))
    console.print(Markdown(text, hyperlinks=False), width=min(console.width, 100))


def _summary(attempt: AttemptView) -> str:
    verdict = "landed" if attempt.landing and attempt.verdict == "accepted" else attempt.verdict
    state = ", ".join(dict.fromkeys(filter(None, (attempt.result, verdict))))
    lease = f"leased until {local_time(attempt.expires)}"
    return f"{attempt.number}, started {local_time(attempt.started)}: {state or lease}"


def _log(found: Log) -> None:
    if not found.attempts:
        output.tell(f"{found.ticket} has no attempts.")
    for attempt, files, text in found.attempts:
        output.say(f"Attempt {_summary(attempt)}", "bright_white")
        facts = {
            "Worker": "\n".join(attempt.workers),
            "Tier": attempt.tier,
            "Steps": ", ".join(attempt.steps),
            "Note": attempt.note,
            "Last message": attempt.return_text,
            "Reason": attempt.reason,
            "Response": attempt.response,
            "Usage": str(attempt.usage),
            "Session": attempt.session,
            "Concerns": "\n".join(map(str, attempt.concerns)),
            "Remarks": "\n".join(map(str, attempt.remarks)),
            "Judge's usage": str(attempt.judge_usage),
            "Denied": "\n".join(attempt.denied),
            "Logs": "\n".join(map(str, files)),
            "Output": "\n".join(text.split("\n")[-_OUTPUT_LINES:]),
        }
        for name, value in facts.items():
            if value:
                block = "\n" + textwrap.indent(value, "    ") if "\n" in value else f" {value}"
                output.say(f"  {name}:{block}")
