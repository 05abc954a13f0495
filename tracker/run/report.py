"""How a run ended: what landed, and what needs a person."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.checks.rejection import Rejection
from tracker.errors import command_line
from tracker.git import history
from tracker.git.names import ticket_branch
from tracker.git.repository import Repository
from tracker.landing.tip import ungated
from tracker.ledger.attempt import CUT_SHORT
from tracker.ledger.concern import Concern
from tracker.ledger.usage import Usage, total
from tracker.run.landings import Landed, landings
from tracker.run.policy.state import State
from tracker.settings.last_run import LastRun
from tracker.settings.schema import RunSettings
from tracker.status import reviews
from tracker.status.base import base_of, behind
from tracker.status.open_concerns import held, open_concerns
from tracker.status.reasons import Reason, why_not_for_a_worker, why_not_ready, why_taken
from tracker.status.snapshot import Snapshot
from tracker.tickets.model import Problem
from tracker.workflow.task import Task, spec_of, task_id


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
    review: reviews.State | None
    done: bool
    # For each task, what its agents' own rules kept them from doing.
    denied: dict[str, list[str]]
    interrupted: bool = False
    pull_request: str | None = None
    # The worktrees and refs that hold work which is on no branch.
    kept: Sequence[str] = ()
    # What this run has spent, in all and on each task of which something is known.
    usage: Usage = Usage()
    usage_by_ticket: Mapping[str, Usage] = {}
    # Why it started no more workers though there was work, as a code and in words.
    stopped: str | None = None
    stop_reason: str | None = None
    # What the review found, if anything.
    findings: str | None = None
    # How many commits of its base the branch lacks.
    behind: int = 0
    held: Sequence[str] = ()
    # Those that nobody has accepted, of held work and of the spec's landings.
    concerns: Mapping[str, list[Concern]] = {}
    landings: Sequence[Landed] = ()


def report(
    repository: Repository,
    snapshot: Snapshot,
    spec: str,
    state: State,
    problems: list[Problem],
    options: RunSettings,
    update: Task | None,
) -> Report:
    """Whether the spec is done is read from the branch, whatever the run believes it did."""
    last = update or reviews.outstanding(repository, snapshot, spec, bool(options.review))
    tickets = snapshot.unfinished(spec)
    unfinished, questions, failed = [], [], []
    for task in filter(None, [*map(Task.of, tickets), last]):
        attempt = snapshot.attempt(task.id)
        files = logs.of_attempt(repository, task.id, attempt.number) if attempt else []
        reason = _reason(snapshot, task, state)
        unfinished.append(Unfinished(task.id, *reason, files[-1] if files else None))
        if attempt and attempt.state == "parked":
            questions.append(Question(task.id, attempt.report.note or ""))
        if snapshot.statuses.get(task.id) == "failed" or (attempt and attempt.state == "failed"):
            failed.append(task.id)
    named = {left.ticket for left in unfinished} | snapshot.merged.keys()
    for id_, error in (item for item in state.errors.items() if item[0] not in named):
        unfinished.append(Unfinished(id_, error.message, error.hint, None))
    record = snapshot.ledger.spec(spec)
    if spec not in snapshot.catalog.specs:
        lost = "its files went missing, or could no longer be read, during the run"
        unfinished.append(Unfinished(spec, lost, "tracker check", None))
    tip = ungated(repository, snapshot, spec) if options.gate else None
    is_red = tip and state.verdicts.get(tip) and not state.stopped
    if tip and (is_red or not (tip in state.verdicts or unfinished)):
        unfinished.append(_unproved(spec, snapshot.branches[spec], state.verdicts.get(tip)))
    reviewed = reviews.state(repository, snapshot, spec)
    is_broken = (
        last and last.kind == "review" and state.stopped and state.stopped.code == "worker-broken"
    )
    if task_id(spec, "review") in state.errors or is_broken:
        reviewed = "failed"
    stopped = state.stopped if unfinished else None
    return Report(
        snapshot.branches.get(spec, record.branch if record else ""),
        list(state.landed),
        failed,
        [ticket.id for ticket in tickets if ticket.id not in failed],
        questions,
        unfinished,
        problems,
        reviewed if options.review or reviewed != "due" else None,
        not (unfinished or problems),
        _denied(snapshot, spec),
        usage=total(state.spent.values()),
        usage_by_ticket={id_: used for id_, used in state.spent.items() if used != Usage()},
        stopped=stopped and stopped.code,
        stop_reason=stopped and stopped.reason,
        findings=reviews.findings(snapshot, spec) if reviewed in ("findings", "fixed") else None,
        behind=behind(repository, snapshot, spec),
        held=held(snapshot, spec),
        concerns=open_concerns(snapshot, spec),
        landings=landings(repository, snapshot, state.landed),
    )


def closed_unlanded(before: Snapshot, after: Snapshot, spec: str) -> list[Unfinished]:
    """The tickets that were closed during a run, and whose work was sent back.

    A worker may have closed one. If a person did, the next run takes their word.
    """
    return [
        Unfinished(
            ticket.id,
            f"its file says complete, but its work is only on {ticket_branch(ticket.id)}",
            f"If it is not done: `tracker reopen {shlex.quote(ticket.id)}`.",
            None,
        )
        for ticket in after.catalog.of(spec)
        if after.statuses[ticket.id] == "complete" and ticket.id not in after.merged
        if (attempt := after.attempt(ticket.id)) and attempt != before.attempt(ticket.id)
        if attempt.lease.runner and attempt.ending.verdict in ("reclaimed", "failed")
    ]


def next_command(
    repository: Repository, snapshot: Snapshot, last: LastRun, ended: Report, due: Task | None
) -> str:
    """`due` is an update that has not landed."""
    if first := next(iter([*ended.held, *ended.concerns]), None):
        return f"tracker diff {shlex.quote(first)}"
    if not ended.done:
        retry = ["--retry"] * any(
            left.remedy == last.command("--retry") for left in ended.unfinished
        )
        update = bool(due and not due.is_from_a_spec)
        # A red tip is most often mended on the base, which a branch with no landings just follows.
        record = snapshot.ledger.spec(last.spec)
        has_moved = record and record.base != snapshot.tips.get(last.spec)
        is_mendable = bool(has_moved and ended.stopped == "gate-red")
        specs = dict.fromkeys([*_needed(snapshot, last.spec), *(last.specs or [last.spec])])
        return last._replace(specs=[*specs]).command(
            *retry, *["--update"] * (update or is_mendable)
        )
    if ended.pull_request:
        return f"gh pr view {shlex.quote(ended.branch)} --web"
    base, tip = base_of(repository, snapshot, last.spec), snapshot.tips.get(last.spec)
    if base and tip and not history.is_ancestor(repository, tip, base):
        return command_line("merge", last.spec)
    return f"git log --first-parent --oneline {shlex.quote(ended.branch)}"


def _needed(snapshot: Snapshot, spec: str) -> list[str]:
    """The other specs that must be in a run for this one to get any further."""
    blockers = (id_ for ticket in snapshot.unfinished(spec) for id_ in snapshot.waiting_on(ticket))
    due = (
        id_ for id_ in blockers if id_ in snapshot.merged or snapshot.statuses[id_] != "complete"
    )
    return [spec_of(id_) for id_ in due if spec_of(id_) != spec]


def _unproved(spec: str, branch: str, why: Rejection | None) -> Unfinished:
    id_, moved = task_id(spec, "tip"), f"{branch} was moved by hand"
    if not why:
        return Unfinished(id_, f"{moved}, and its tip has not been gated", None, None)
    remedy = f"Mend or revert that on {branch}."
    return Unfinished(id_, f"{moved}, and on its tip {why.reason}", remedy, why.log)


def _denied(snapshot: Snapshot, spec: str) -> dict[str, list[str]]:
    """From the ledger, so that what happened before a kill, or in another clone, is named too."""
    found = {
        id_: [*dict.fromkeys(action for one in record.since_accepted for action in one.denied)]
        for id_, record in sorted(snapshot.ledger.records.items())
        if spec_of(id_) == spec
    }
    return {id_: actions for id_, actions in found.items() if actions}


def _reason(snapshot: Snapshot, task: Task, state: State) -> Reason:
    attempt, ticket = snapshot.attempt(task.id), task.ticket
    if error := state.errors.get(task.id):
        return Reason(error.message, error.hint)
    if attempt and attempt.state != "ended":
        return why_taken(snapshot, task.id, attempt)
    in_checkout = state.rules.in_checkout
    reason = ticket and why_not_ready(snapshot, ticket)
    if reason := reason or (
        ticket and why_not_for_a_worker(ticket, in_checkout, snapshot.last_run(task.spec))
    ):
        return reason
    if attempt and task.id in state.waiting:
        return Reason("its work is finished, and waits for a tip that passes the gate")
    if attempt and attempt.ending.verdict in CUT_SHORT:
        return Reason(f"attempt {attempt.number} was interrupted, and its work is kept")
    return Reason("it is ready for the next run")
