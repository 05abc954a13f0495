"""How a run ended: what landed, and what needs a person."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.errors import TrackerError
from tracker.git import history, merge_tree
from tracker.landing import build
from tracker.project import Project
from tracker.queries import checks
from tracker.run import review
from tracker.run.plan import why_not_for_a_run
from tracker.statuses.reasons import Reason, why_not_ready, why_stuck
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Problem, Ticket


class Unfinished(NamedTuple):
    """`remedy` is what to type or do next, where there is something."""

    ticket: str
    reason: str
    remedy: str | None
    log: Path | None


class Question(NamedTuple):
    ticket: str
    question: str


class Report(NamedTuple):
    """`landed` is what this run landed. `done` says that the whole spec is finished."""

    branch: str
    landed: list[str]
    failed: list[str]
    waiting: list[str]
    questions: list[Question]
    unfinished: list[Unfinished]
    problems: list[Problem]
    review: review.State | None
    done: bool
    interrupted: bool
    pull_request: str | None = None


def report(
    project: Project,
    snapshot: Snapshot,
    spec: str,
    landed: list[str],
    held: Mapping[str, TrackerError],
    *,
    in_checkout: bool,
    interrupted: bool,
) -> Report:
    tickets = snapshot.unfinished(spec)
    last = review.outstanding(snapshot, spec, project.settings.run.review)
    unfinished, questions, failed = [], [], []
    for ticket in [*tickets, *filter(None, [last])]:
        attempt = snapshot.attempt(ticket.id)
        files = logs.of_attempt(project.repository, ticket.id, attempt.number) if attempt else []
        reason = _reason(snapshot, ticket, held.get(ticket.id), in_checkout)
        unfinished.append(Unfinished(ticket.id, *reason, files[-1] if files else None))
        if attempt and attempt.is_parked:
            questions.append(Question(ticket.id, attempt.note or ""))
        if ticket.status == "failed" or (attempt and attempt.has_failed):
            failed.append(ticket.id)
    problems = [p for p in checks.faults(project, snapshot, spec) if p.severity == "error"]
    reviewed = review.state(snapshot, spec)
    return Report(
        snapshot.branches.get(spec, ""),
        landed,
        failed,
        [ticket.id for ticket in tickets if snapshot.statuses[ticket.id] != "failed"],
        questions,
        unfinished,
        problems,
        reviewed if project.settings.run.review or reviewed != "due" else None,
        not (unfinished or problems) and spec in snapshot.catalog.specs,
        interrupted,
    )


def closed_unlanded(before: Snapshot, after: Snapshot, spec: str) -> list[str]:
    """The tickets that were closed by hand during a run, and whose work was sent back."""
    return [
        ticket.id
        for ticket in after.catalog.of(spec)
        if after.statuses[ticket.id] == "complete" and ticket.id not in after.merged
        if (attempt := after.attempt(ticket.id)) and attempt != before.attempt(ticket.id)
        if attempt.runner and attempt.verdict in ("reclaimed", "failed")
    ]


def merge_command(project: Project, branch: str) -> str | None:
    """What brings the integration branch into the checkout. None if it is there already.

    A ticket that was committed after the branch began is new on both sides, so git cannot merge
    its status line. Where nothing else conflicts, the branch's side is right.
    """
    repository = project.repository
    head, tip = repository.commit("HEAD"), repository.tip(branch)
    if not head or not tip or history.is_ancestor(repository, tip, head):
        return None
    conflicts = merge_tree.merge(repository, head, tip).conflicts
    tickets = project.catalog().by_path if conflicts else {}
    only_statuses = bool(conflicts) and all(
        path in tickets and build.only_status_differs(project, tickets[path], head, tip)
        for path in conflicts
    )
    return f"git merge {'-X theirs ' * only_statuses}{shlex.quote(branch)}"


def _reason(
    snapshot: Snapshot, ticket: Ticket, error: TrackerError | None, in_checkout: bool
) -> Reason:
    if error:
        return Reason(error.message, error.hint)
    reason = (
        why_not_ready(snapshot, ticket)
        if ticket.has_file
        else why_stuck(ticket, snapshot.attempt(ticket.id))
    )
    if reason:
        return reason
    again = f"tracker run {shlex.quote(ticket.spec)}"
    if excuse := why_not_for_a_run(ticket, in_checkout):
        by_hand = f"tracker close {shlex.quote(ticket.id)}"
        return Reason(
            excuse, by_hand if why_not_for_a_run(ticket, True) else f"{again} --in-checkout"
        )
    if (attempt := snapshot.attempt(ticket.id)) and attempt.was_cut_short:
        return Reason(f"attempt {attempt.number} was interrupted, and its work is kept")
    return Reason("it is ready for the next run")
