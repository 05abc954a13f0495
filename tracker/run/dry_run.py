"""What a run would do. Working it out changes nothing."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from tracker.errors import command_line
from tracker.graph import frontier, paths
from tracker.ledger.attempt import LEASED
from tracker.run.policy import scheduler
from tracker.sandbox.bubblewrap import why_not as why_no_sandbox
from tracker.settings import CODES, NEVER_EXPECTED, Tier
from tracker.settings.rules import Rules
from tracker.settings.schema import RunSettings, SandboxSettings
from tracker.statuses.reasons import why_not_for_a_worker, why_not_ready
from tracker.statuses.snapshot import Snapshot
from tracker.statuses.tiering import due_steps, tier_of
from tracker.tickets.model import Nature, Ticket
from tracker.work.choosing import has_an_agent

# The tickets that a run would get to, and why it would not get to each of the others.
Startable = tuple[list[Ticket], dict[str, str]]


class DryRunTicket(NamedTuple):
    """`round` is when it would start if all tickets took equally long. A run has no rounds."""

    id: str
    title: str
    round: int
    tier: Tier | None
    tier_reason: str | None
    steps: list[str]
    expect: list[str]
    nature: Nature


class DryRun(NamedTuple):
    """`widest` is the most tickets that the graph lets run at once, whatever `-j` is."""

    branch: str
    order: list[str]
    widest: int
    critical_path: list[str]
    tickets: list[DryRunTicket]
    # For each unfinished ticket that the run would not start, why not.
    left_out: dict[str, str]
    # The keys of `[run]` and `[sandbox]` that would apply, flags included.
    settings: RunSettings
    sandbox: SandboxSettings | None
    # What would keep the run from starting, or leave it unguarded.
    warnings: Sequence[str] = ()
    # For a plan that is one task wide, the command that has a worker find its real order.
    widen: str | None = None


def work_out(rules: Rules, top: Path, snapshot: Snapshot, branch: str, found: Startable) -> DryRun:
    tickets, left_out = found

    def rehearse(slots: int) -> list[list[Ticket]]:
        return scheduler.rehearse(tickets, slots, lambda t: frontier.rank(t, snapshot.heights))

    confines_agents = rules.run.sandbox is None and has_an_agent(rules) and not why_no_sandbox()
    planned = []
    for number, together in enumerate(rehearse(rules.run.jobs), 1):
        for ticket in together:
            chosen, reason = tier_of(rules, top, snapshot, ticket) or (None, None)
            names = [step.name for step in due_steps(rules, chosen, ())]
            meant = [it for it in CODES if it in ticket.expected - NEVER_EXPECTED]
            planned.append(
                DryRunTicket(
                    ticket.id, ticket.title, number, chosen, reason, names, [*meant], ticket.nature
                )
            )
    widest = max(map(len, rehearse(len(tickets))), default=0)
    is_a_chain = (
        widest == 1 and len(tickets) > 1 and any(it.line and it.is_in_order for it in tickets)
    )
    return DryRun(
        branch,
        [ticket.id for ticket in planned],
        widest,
        paths.critical_path({ticket.id: ticket.blocked_by for ticket in tickets}),
        planned,
        left_out,
        structs.replace(rules.run, sandbox=bool(rules.run.sandbox)),
        rules.sandbox if rules.run.sandbox or confines_agents else None,
        widen=command_line("plan", tickets[0].path) if is_a_chain else None,
    )


def startable(
    snapshot: Snapshot, spec: str, specs: Collection[str], retry: bool, in_checkout: bool
) -> Startable:
    """Of one spec, in a run of all `specs`."""
    able: set[str] = set()
    left_out: dict[str, str] = {}
    edges = {id_: blockers for name in specs for id_, blockers in snapshot.edges(name).items()}
    landed = {id_ for id_, name in snapshot.landed_in.items() if name in specs}
    for id_ in paths.depths(edges):
        ticket, attempt = snapshot.catalog.tickets[id_], snapshot.attempt(id_)
        status = snapshot.statuses[id_]
        resumes = attempt and attempt.state in LEASED and attempt.lease.runner
        retries = retry and status == "failed" and ticket.status != "failed"
        free = status == "not-started" or resumes or retries or snapshot.has_lapsed(ticket)
        why_not = why_not_for_a_worker(ticket, in_checkout)
        waits = snapshot.waiting_on(ticket)
        if free and not why_not and all(it in able or it in landed for it in waits):
            able.add(id_)
        elif ticket.spec == spec:
            reason = why_not or why_not_ready(snapshot, ticket)
            left_out[id_] = reason.cause if reason else ""
    tickets = (ticket for ticket in snapshot.catalog.of(spec) if ticket.id in able)
    return [t._replace(blocked_by=snapshot.blockers(t)) for t in tickets], left_out
