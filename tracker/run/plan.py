"""What a run would do. Working it out changes nothing."""

from typing import NamedTuple

from tracker.attempts.claims import has_lapsed
from tracker.graph import frontier, paths, scheduler
from tracker.project import Project
from tracker.run import preflight
from tracker.settings import Tier
from tracker.statuses.reasons import why_not_ready
from tracker.statuses.snapshot import Snapshot
from tracker.statuses.tiering import tier_of
from tracker.tickets.model import Ticket
from tracker.tickets.words import is_for_human
from tracker.workflow import steps


class Planned(NamedTuple):
    """`round` is when it would start if all tickets took equally long. A run has no rounds."""

    id: str
    title: str
    round: int
    tier: Tier | None
    tier_reason: str | None
    steps: list[str]


class Plan(NamedTuple):
    """`widest` is the most tickets that the graph lets run at once, whatever `-j` is."""

    branch: str
    order: list[str]
    widest: int
    critical_path: list[str]
    tickets: list[Planned]
    # For each unfinished ticket that the run would not start, why not.
    left_out: dict[str, str]


def why_not_for_a_run(ticket: Ticket, in_checkout: bool) -> str | None:
    if is_for_human(ticket.raw_status, *ticket.values("triage"), *ticket.values("labels")):
        return "it is ready-for-human, so no worker is given it"
    if ticket.needs_checkout and not in_checkout:
        return "it says `worktree: false`, and runs in this checkout only with --in-checkout"
    return None


def plan(
    project: Project,
    snapshot: Snapshot,
    spec: str,
    *,
    branch: str | None,
    tier: Tier | None,
    retry: bool,
    in_checkout: bool,
) -> Plan:
    preflight.require_sound(project, snapshot, spec)
    tickets, left_out = startable(snapshot, spec, retry=retry, in_checkout=in_checkout)

    def rehearse(slots: int) -> list[list[Ticket]]:
        return scheduler.rehearse(tickets, slots, lambda t: frontier.rank(t, snapshot.heights))

    planned = []
    for number, together in enumerate(rehearse(project.settings.run.jobs), 1):
        for ticket in together:
            chosen, reason = tier_of(project, snapshot, ticket, tier) or (None, None)
            names = (
                [step.name for step in steps.of_tier(project.settings, chosen)] if chosen else []
            )
            planned.append(Planned(ticket.id, ticket.title, number, chosen, reason, names))
    return Plan(
        branch or snapshot.branches[spec],
        [ticket.id for ticket in planned],
        max(map(len, rehearse(len(tickets))), default=0),
        paths.critical_path({ticket.id: ticket.blocked_by for ticket in tickets}),
        planned,
        left_out,
    )


def startable(
    snapshot: Snapshot, spec: str, *, retry: bool, in_checkout: bool
) -> tuple[list[Ticket], dict[str, str]]:
    """The tickets that a run would get to, and why it would not get to each of the others."""
    able: dict[str, Ticket] = {}
    left_out: dict[str, str] = {}
    for id_ in paths.depths(snapshot.edges(spec)):
        ticket, attempt = snapshot.catalog.tickets[id_], snapshot.attempt(id_)
        status = snapshot.statuses[id_]
        resumes = attempt and attempt.is_leased and attempt.runner
        retries = retry and status == "failed" and ticket.status != "failed"
        free = status == "not-started" or resumes or retries or has_lapsed(snapshot, ticket)
        excuse = why_not_for_a_run(ticket, in_checkout)
        if free and not excuse and all(blocker in able for blocker in snapshot.waiting_on(ticket)):
            able[id_] = ticket
        else:
            reason = why_not_ready(snapshot, ticket)
            left_out[id_] = excuse or (reason.cause if reason else "")
    return [t for t in snapshot.catalog.of(spec) if t.id in able], left_out
