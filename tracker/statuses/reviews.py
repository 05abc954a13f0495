"""Where a spec's review stands. Each round of tickets has one review, and one fix.

Both are leased in the ledger, so they happen once across resumes and clones.
"""

from typing import Literal

from tracker.git import history
from tracker.ledger.attempt import Attempt, timestamp
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import Task, task_id

ReviewState = Literal["due", "passed", "findings", "fixed", "failed"]


def state(snapshot: Snapshot, spec: str, is_wanted: bool) -> ReviewState:
    """Findings that nobody has fixed give way only to a new review, if one `is_wanted`."""
    review = snapshot.attempt(task_id(spec, "review"))
    if not review or review.ending.verdict != "accepted":
        return "due"
    found = _outcome(review, snapshot.attempt(task_id(spec, "fix")))
    if found == "findings" and not is_wanted:
        return found
    return "due" if _is_stale(snapshot, spec, review) else found


def _outcome(review: Attempt, fix: Attempt | None) -> ReviewState:
    if review.report.result == "complete":
        return "passed"
    is_fixed = fix and fix.ending.verdict == "accepted" and fix.started >= review.started
    return "fixed" if is_fixed else "findings"


def findings(snapshot: Snapshot, spec: str) -> str:
    review = snapshot.attempt(task_id(spec, "review"))
    return (review and review.ending.evidence) or ""


def outstanding(snapshot: Snapshot, spec: str, is_wanted: bool) -> Task | None:
    """The review or its fix, if that is still to do for a spec whose tickets are finished."""
    if not (is_wanted or snapshot.attempt(task_id(spec, "review"))):
        return None
    if any(problem.severity == "error" for problem in snapshot.problems(spec)):
        return None
    found = state(snapshot, spec, is_wanted)
    if found == "findings":
        return Task.for_spec(spec, "fix", "Fix the review's findings", findings(snapshot, spec))
    return Task.for_spec(spec, "review", "Review") if found == "due" and is_wanted else None


def _is_stale(snapshot: Snapshot, spec: str, review: Attempt) -> bool:
    """Whether a ticket has landed since. Version 0.1.0 did not record which tip was reviewed."""
    tickets = [ticket.id for ticket in snapshot.catalog.of(spec) if ticket.id in snapshot.merged]
    repository, tip = snapshot.repository, review.submission.work
    if tip and repository.commit(tip):
        commits = (snapshot.merged[id_][0] for id_ in tickets)
        return bool(history.missing_from(repository, tip, commits))
    attempts = filter(None, map(snapshot.attempt, tickets))
    times = [timestamp(snapshot.merged[id_][1]) for id_ in tickets] + [a.started for a in attempts]
    return max(times, default="") > review.started
