"""The concerns that wait for a person: those of held work, and of landings that nobody accepted."""

from tracker.git import history
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.status.snapshot import Snapshot
from tracker.tickets.model import FINISHED
from tracker.workflow.task import spec_of


def open_concerns(snapshot: Snapshot, spec: str) -> dict[str, list[Concern]]:
    found = {}
    for id_ in sorted(id_ for id_ in snapshot.ledger.records if spec_of(id_) == spec):
        due = (a for a in snapshot.ledger.record(id_).attempts if not a.concerns_accepted)
        if concerns := [it for a in due for it in a.concerns if _stands(snapshot, id_, a)]:
            found[id_] = concerns
    return found


def _stands(snapshot: Snapshot, id_: str, attempt: Attempt) -> bool:
    """Reopening or deleting a ticket leaves its code on the branch. Only `revert` takes it off."""
    if attempt.state == "held":
        return snapshot.statuses.get(id_, "skipped") not in FINISHED
    work, tip = attempt.submission.work, snapshot.tips.get(spec_of(id_))
    return attempt.ending.verdict == "accepted" and (
        id_ in snapshot.merged
        or bool(work and tip and history.is_ancestor(snapshot.repository, work, tip))
    )


def held(snapshot: Snapshot, spec: str) -> list[str]:
    attempts = ((t.id, snapshot.attempt(t.id)) for t in snapshot.unfinished(spec))
    return [id_ for id_, attempt in attempts if attempt and attempt.state == "held"]
