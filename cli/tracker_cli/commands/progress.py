"""`specs`, `status` and `next`."""

import shlex
import sys
from collections.abc import Mapping
from datetime import date, datetime

from tracker import queries
from tracker.errors import command_line
from tracker.queries import Next, Specs, SpecStatus
from tracker.views import Status
from tracker_cli import output
from tracker_cli.options import command, open_project, spec_argument, target_argument


@command()
def specs() -> None:
    """List the specs, with their counts."""
    output.emit(queries.specs(open_project()), _specs)


@command()
@spec_argument
def status(spec: str | None) -> None:
    """Show one spec's progress, frontier and expired leases."""
    output.emit(queries.status(open_project(), spec), _status)


@command("next")
@target_argument(required=False, metavar="[SPEC | TICKET]")
def next_(target: str | None) -> None:
    """Name the best ready ticket and why, or a ticket's next step."""
    output.emit(queries.next_ticket(open_project(), target), _next)


def totals(counts: Mapping[Status, int]) -> str:
    return ", ".join(f"{count} {status}" for status, count in counts.items() if count) or "empty"


def local_time(time: str | None) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}" if time else ""


def _specs(found: Specs) -> None:
    done = {s.spec: f"{s.counts['complete']}/{s.total}" for s in found.specs}
    rows = [(s.spec, done[s.spec], f"{len(s.ready)} ready", totals(s.counts)) for s in found.specs]
    output.table(rows)
    if not found.specs:
        output.tell('No specs. Start one: `tracker new "TITLE" --spec NAME`.')
    for path in found.other_plans:
        output.tell(f"There is also the plan {path}: `tracker status {shlex.quote(path)}`")
    output.report(found.problems)


def _status(found: SpecStatus) -> None:
    def when(time: str | None) -> str:
        """Two whole dates do not fit on a terminal, and today's goes without saying."""
        whole = local_time(time)
        return whole.removeprefix(f"{date.today()} ") if sys.stdout.isatty() else whole

    output.concerns(found.concerns, found.answers)
    for need in found.needs:
        if need.kind == "held":
            diff = command_line("diff", need.target)
            output.say(f"Held: {need.target}; see `{diff}`, then `{need.command}`", "yellow")
        elif need.kind == "expired":
            output.say(f"Lease expired: {need.target}; `{need.command}` frees it", "red")
        else:
            cause = " ".join(need.cause.split())
            output.say(f"Needs you: {need.target}: {cause}\n    {need.command}", "yellow")
    output.say(f"{found.spec}: {totals(found.counts)}")
    output.say(f"Branch: {found.branch}{output.lag(found.behind)}")
    output.say(f"Ready: {output.keys(found.ready, found.spec) or 'none'}")
    if usage := str(found.usage):
        output.say(f"Usage: {usage}")
    head = ("TICKET", "STATUS", "PRIORITY", "AGENT", "COMPLEXITY", "STARTED", "COMPLETED", "USAGE")
    rows = []
    for t in found.tickets:
        key, about = t.id.partition("/")[2], (t.agent or "", t.complexity or "")
        times = when(t.started), when(t.completed)
        usage = found.usage_by_ticket[t.id].brief if t.id in found.usage_by_ticket else ""
        rows.append((key, output.state(t), output.priority(t.priority), *about, *times, usage))
    used = [index for index in range(len(head)) if any(row[index] for row in rows)]
    if rows:
        output.say()
        output.table([[row[index] for index in used] for row in (head, *rows)], statuses=True)
    output.report(found.problems)


def _next(found: Next) -> None:
    if found.ticket:
        output.say(f"{found.ticket.id}  {found.ticket.title}")
        if found.step:
            output.say(f"Next step: {found.step}")
        output.say(f"Why: {found.reason}")
    else:
        output.tell(f"{found.reason[:1].upper()}{found.reason[1:]}.")
    output.report(found.problems)
