"""The status rule. The first match wins."""

from tracker.ledger.attempt import Attempt, AttemptState
from tracker.tickets.model import FINISHED, Status

_BY_STATE: dict[AttemptState, Status] = {
    "working": "in-progress",
    "finished": "in-progress",
    "held": "in-progress",
    "parked": "blocked",
    "failed": "failed",
}


def status_of(in_file: Status, merged: bool, attempt: Attempt | None) -> Status:
    if merged:
        return "complete"
    if in_file in FINISHED or attempt is None:
        return in_file
    return _BY_STATE.get(attempt.state, in_file)
