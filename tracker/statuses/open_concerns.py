"""The concerns that wait for a person: those of held work, and of landings that nobody accepted."""

from tracker.ledger.concern import Concern
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import spec_of


def open_concerns(snapshot: Snapshot, spec: str) -> dict[str, list[Concern]]:
    found = {}
    for id_, record in sorted(snapshot.ledger.records.items()):
        # Each round's fix stays on the branch, where a ticket's earlier landing was undone.
        attempts = record.attempts[-1:] if id_ in snapshot.catalog.tickets else record.attempts
        due = (a for a in attempts if a.concerns and not a.concerns_accepted)
        stands = (
            a for a in due if a.state == "held" or (id_ in snapshot.merged and a.state == "ended")
        )
        if spec_of(id_) == spec and (concerns := [it for a in stands for it in a.concerns]):
            found[id_] = concerns
    return found


def held(snapshot: Snapshot, spec: str) -> list[str]:
    attempts = ((t.id, snapshot.attempt(t.id)) for t in snapshot.unfinished(spec))
    return [id_ for id_, attempt in attempts if attempt and attempt.state == "held"]
