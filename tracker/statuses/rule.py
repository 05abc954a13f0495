"""The status rule. The first match wins."""

from tracker.ledger.model import Attempt
from tracker.tickets.model import FINISHED, Status


def status_of(in_file: Status, merged: bool, attempt: Attempt | None) -> Status:
    if merged:
        return "complete"
    if in_file in FINISHED or attempt is None:
        return in_file
    if attempt.is_parked:
        return "blocked"
    if attempt.has_failed:
        return "failed"
    return "in-progress" if attempt.is_open else in_file
