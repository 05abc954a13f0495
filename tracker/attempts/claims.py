"""Opening attempts, for a run and for `dispatch` alike."""

import os
from collections.abc import Callable, Iterable

from tracker import folders
from tracker.ledger import transitions
from tracker.ledger.contents import Contents
from tracker.ledger.model import Attempt, Record, later
from tracker.ledger.store import Change
from tracker.project import Project
from tracker.settings import Tier
from tracker.statuses.snapshot import Snapshot
from tracker.statuses.tiering import tier_of
from tracker.tickets.model import Ticket
from tracker.workflow import contract, steps

Claimed = list[tuple[Ticket, Attempt]]


def claimable(snapshot: Snapshot, spec: str | None) -> list[Ticket]:
    """The frontier, and the tickets that would be on it but for a lease that has expired."""
    lapsed = [
        ticket
        for id_ in snapshot.ledger.records
        if (ticket := snapshot.catalog.tickets.get(id_)) and spec in (None, ticket.spec)
        if has_lapsed(snapshot, ticket) and not ticket.is_faulty and not snapshot.waiting_on(ticket)
    ]
    return snapshot.frontier(spec) + lapsed


def has_lapsed(snapshot: Snapshot, ticket: Ticket) -> bool:
    """Whether its lease has run out, and its file does not tell the next holder to stay away."""
    return snapshot.has_expired(ticket) and ticket.status in ("not-started", "in-progress")


def under_way(snapshot: Snapshot, spec: str | None) -> list[Ticket]:
    """The tickets that somebody holds a live lease on."""
    return [
        ticket
        for id_, status in snapshot.statuses.items()
        if status == "in-progress" and (attempt := snapshot.attempt(id_))
        if attempt.is_leased and not attempt.has_expired(snapshot.now)
        if spec in (None, (ticket := snapshot.catalog.tickets[id_]).spec)
    ]


def claim(
    project: Project,
    snapshot: Snapshot,
    candidates: Iterable[Ticket],
    pick: Callable[[Iterable[Ticket]], list[Ticket]],
    ttl: float,
    runner: str | None = None,
    tier: Tier | None = None,
) -> Claimed:
    """Open an attempt on each candidate that `pick` chooses, in one transition.

    A ticket whose record has changed since the snapshot is passed over: it may have been
    taken, or even landed, meanwhile.
    """
    claimed: Claimed = []

    def decide(contents: Contents) -> Change | None:
        unchanged = (t for t in candidates if contents.record(t.id) == snapshot.ledger.record(t.id))
        now, records = project.ledger.now(), []
        claimed.clear()
        for ticket in pick(unchanged):
            new = Attempt(
                0, now, later(now, ttl), os.urandom(6).hex(), project.ledger.clone, runner
            )
            record = contents.record(ticket.id)
            record = transitions.dispatch(
                record, _continuing(project, snapshot, ticket, record, new, tier)
            )
            records.append(record)
            claimed.append((ticket, record.attempts[-1]))
        names = ", ".join(f"{ticket.id}, attempt {attempt.number}" for ticket, attempt in claimed)
        return Change(f"dispatch {names}", records) if records else None

    project.ledger.update(decide)
    return claimed


def _continuing(
    project: Project,
    snapshot: Snapshot,
    ticket: Ticket,
    record: Record,
    new: Attempt,
    tier: Tier | None,
) -> Attempt:
    """A new attempt, with all that it need not do again."""
    last = record.current
    if last and last.verdict != "accepted":
        new = new._replace(conflicted=last.conflicted)
    if last and last.work and new.runner and (last.is_open or last.was_cut_short):
        return new._replace(tier=last.tier, steps=last.steps, work=last.work, handoff=last.handoff)
    choice = tier_of(project, snapshot, ticket, tier) if ticket.has_file else None
    if not choice:
        return new
    # Another clone's context files are not here, so its steps are done again.
    context = folders.context(project.repository, ticket.id)
    done = steps.carried_over(project.settings, last)
    kept = tuple(step for step in done if contract.file_of(step.name, context).exists())
    return new._replace(tier=choice.tier, steps=kept)
