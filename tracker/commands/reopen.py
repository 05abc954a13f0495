"""`reopen`: make tickets not started, so that every rule of the status agrees."""

from tracker.commands.close import Outcomes, named_tickets, outcomes_of
from tracker.edits.in_place import StatusChange
from tracker.landing.candidates.undoing import Reopening
from tracker.landing.waiting import land
from tracker.ledger.attempt import LEASED
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED, Ticket
from tracker.tickets.source import source_of


def reopen(project: Project, *tickets: str) -> Outcomes:
    """Whatever finished or stopped them is undone. A live attempt is left alone."""
    repository, store = project.repository, project.store
    with store.locked():
        snapshot = project.snapshot()
        found = named_tickets(project, snapshot, tickets)
        changes = [
            StatusChange(repository, store, snapshot.catalog, t, "not-started") for t in found
        ]
        if any(ticket.id in snapshot.merged for ticket in found):
            project.require_a_person("reopen what has landed")
            repository.require_commits()
        changed = {}
        for ticket, change in zip(found, changes, strict=True):
            was_merged = ticket.id in snapshot.merged
            if was_merged:
                _open_on_its_branch(project, snapshot, ticket)
            elif landing := snapshot.landed.misfiled.get(ticket.id):
                Attempts(project.ledger).settle_file(ticket.id, landing)
                was_merged = True
            was_freed = _free(project, snapshot, ticket)
            # The file goes last: while it says finished, running this again carries on.
            changed[ticket.id] = change.save() or was_merged or was_freed
    return outcomes_of(changed, "reopened", "already-open")


def _open_on_its_branch(project: Project, snapshot: Snapshot, ticket: Ticket) -> None:
    commit, _, spec, id_ = snapshot.landed.merged[ticket.id]
    reopening = Reopening(ticket.id, snapshot.branches[spec], ticket, commit, id_)
    land(project, project.ledger, project.rules(spec), spec, lambda _: [reopening])


def _free(project: Project, snapshot: Snapshot, ticket: Ticket) -> bool:
    """Clear what the ledger holds against a ticket, and say whether there was anything."""
    status, attempt = snapshot.statuses[ticket.id], snapshot.attempt(ticket.id)
    is_live = attempt and attempt.state in LEASED and status not in FINISHED
    stopped = attempt if attempt and attempt.state != "ended" and not is_live else None
    # Git has no history of an untracked file to show that the ticket was opened again.
    committed = project.repository.file_at("HEAD", ticket.path)
    is_untracked = not source_of(project.store, snapshot.catalog, ticket).status(committed)
    spent = snapshot.head if status in FINISHED and is_untracked else None
    return Attempts(project.ledger).reopen(ticket.id, stopped, spent)
