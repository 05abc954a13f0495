"""A tip that no landing made, and gating a tip by itself."""

from tracker.checks.built import Built
from tracker.checks.gate import Gate
from tracker.checks.result import Rejection
from tracker.ledger.attempts import Attempts
from tracker.merges import messages
from tracker.statuses.snapshot import Snapshot
from tracker.system.cancel import Cancel
from tracker.workflow.task import task_id


def ungated(snapshot: Snapshot, spec: str) -> str | None:
    """The tip, if a person has moved it: it is neither a landing nor where the branch began."""
    record, tip = snapshot.ledger.spec(spec), snapshot.tips.get(spec)
    if not tip or (record and record.base == tip):
        return None
    message = snapshot.repository.database.parents_and_message(tip)[1]
    # A rebase or an amendment keeps a landing's message, so the ledger must have this very commit.
    attempt = snapshot.attempt(messages.landed_by(message) or task_id(spec, "update"))
    return None if attempt and attempt.ending.landing == tip else tip


def gate_by_itself(
    gate: Gate, attempts: Attempts, spec: str, tip: str, cancel: Cancel
) -> Rejection | None:
    """A landing is gated as its own ticket's was, in case the gate asks which that is."""
    landed = messages.landed_by(attempts.ledger.repository.database.parents_and_message(tip)[1])
    attempt = attempts.record(landed).current if landed else None
    built = Built(
        task_id(spec, "tip"), tip, tip, attempt.number if attempt else 1, stands_for=landed
    )
    # It may have passed before, and fail now for something outside the tree.
    result = gate.check(built, cancel, afresh=True)
    return result if isinstance(result, Rejection) else None
