"""`specs`, `status` and `next`."""

import shlex
from collections.abc import Mapping
from datetime import datetime

from tracker import queries
from tracker.queries import Digest, Next, Specs, SpecStatus
from tracker.views import Status
from tracker_cli import output, report
from tracker_cli.options import command, open_project, spec_argument, target_argument


@command()
def specs() -> None:
    """List the specs, with their counts."""
    output.emit(queries.specs(open_project()), _specs)


@command()
@spec_argument
def status(spec: str | None) -> None:
    """Show one spec's report: what needs you, what has landed, and what is next."""
    found, digest = queries.status_and_digest(open_project(), spec)
    output.emit(found, lambda _: _status(found, digest))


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


def _status(found: SpecStatus, digest: Digest) -> None:
    """Until a spec has had an attempt, its tickets say more than that they all wait."""
    is_new = not any(it.attempt for it in found.tickets)
    report.needs(digest._replace(waiting=[]) if is_new else digest)
    output.say(f"{found.spec}: {totals(found.counts)}")
    if found.ready or is_new:
        output.say(f"Ready: {output.keys(found.ready, found.spec) or 'none'}")
    if is_new:
        _tickets(found)
    else:
        report.built(digest)
    output.report(found.problems)
    output.say(f"Next: {found.next}")


def _tickets(found: SpecStatus) -> None:
    head = ("TICKET", "STATUS", "PRIORITY", "AGENT", "COMPLEXITY")
    rows = []
    for t in found.tickets:
        key, about = t.id.partition("/")[2], (t.agent or "", t.complexity or "")
        rows.append((key, output.state(t), output.priority(t.priority), *about))
    used = [index for index in range(len(head)) if any(row[index] for row in rows)]
    if rows:
        output.table([[row[index] for index in used] for row in (head, *rows)], statuses=True)


def _next(found: Next) -> None:
    if found.ticket:
        output.say(f"{found.ticket.id}  {found.ticket.title}")
        if found.step:
            output.say(f"Next step: {found.step}")
        output.say(f"Why: {found.reason}")
    else:
        output.tell(f"{found.reason[:1].upper()}{found.reason[1:]}.")
    output.report(found.problems)
