"""Which attempts use up a task's allowance. Only the task's own fault does."""

from tracker.ledger.attempt import CUT_SHORT, Attempt


def counts(attempt: Attempt, previous: Attempt | None) -> bool:
    """An attempt that has stopped counting, as by a new allowance, never counts again."""
    if not attempt.counts or attempt.ending.verdict in CUT_SHORT:
        return False
    # The attempt that lands the earlier work counts in its place.
    if attempt.ending.cause == "mend-failed":
        return False
    if attempt.report.result in ("blocked", "needs-input"):
        return False
    # Whoever sends back what a run has held is a person. An orchestrator's loop needs its limit.
    if attempt.held and attempt.lease.runner:
        return False
    # The tip moved again while its worker resolved the last conflict.
    if attempt.ending.cause == "conflict" and attempt.submission.resolved:
        return False
    # Doubt must not cost finished work the attempt that it needs for a conflict.
    if attempt.ending.cause == "conflict" and attempt.is_answer:
        return False
    # What it was begun on has been replaced under it.
    is_carried = previous and previous.is_ahead and previous.has_work_to_land
    if is_carried and attempt.ending.cause in ("conflict", "gate-failed"):
        return False
    # Work that has been charged for on a red tip is not charged again for a second gate.
    is_second_gate = previous and previous.red_tip and previous.has_work_to_land
    return not (is_second_gate and attempt.lease.runner)
