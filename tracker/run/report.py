"""How a run ended: what landed, and what needs a person."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.errors import command_line
from tracker.git.names import ticket_branch
from tracker.landing.ungated import ungated
from tracker.ledger.concern import Concern
from tracker.ledger.usage import Usage, total
from tracker.on_base import other_base, progress_of
from tracker.project import Project
from tracker.run.landings import LandingSize, landings
from tracker.run.policy.state import RunState, SpecState
from tracker.settings import FILE
from tracker.settings.schema import RunSettings
from tracker.statuses import reviews
from tracker.statuses.base import behind
from tracker.statuses.digest import denied
from tracker.statuses.for_a_person import Chore
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.suites.commands import Commands
from tracker.tickets.model import Problem
from tracker.workflow.task import spec_of, task_id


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
    review: reviews.ReviewState | None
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
    # What their workers said of them, what stops nothing, and what each worker said of its work.
    answers: Mapping[str, str] = {}
    remarks: Mapping[str, list[Concern]] = {}
    summary: Mapping[str, str] = {}
    # The judge's part of `usage`.
    judge_usage: Usage = Usage()
    landings: Sequence[LandingSize] = ()
    # What a person might take for granted, and is not so: that all was tested, and confined.
    unchecked: Sequence[str] = ()
    # The tickets and the boxes that only a person can do. They stop nothing.
    for_a_person: Sequence[Chore] = ()
    # The command that takes the spec further.
    next: str = ""


def report(progress: Progress, state: RunState, options: RunSettings, commands: Commands) -> Report:
    """Whether the spec is done is read from the branch, whatever the run believes it did."""
    snapshot, name = progress.snapshot, progress.spec
    spec = state.specs.get(name, SpecState())
    tip = snapshot.tips.get(name)
    has_gate = bool(tip and commands.gate(tip))
    unfinished = [*_left(progress, state), *_troubles(progress, state, has_gate)]
    attempts = {id_: snapshot.attempt(id_) for id_ in progress.left}
    stopped = {id_: attempt for id_, attempt in attempts.items() if attempt and attempt.is_stopped}
    failed = [
        id_
        for id_ in progress.left
        if snapshot.statuses.get(id_) == "failed"
        or (id_ in stopped and stopped[id_].state == "failed")
    ]
    review, record = _review(progress, state), snapshot.ledger.spec(name)
    spent = {id_: used for id_, used in state.spent.items() if spec_of(id_) == name}
    judging = spent.pop(task_id(name, "judge"), Usage())
    halt = spec.stopped if unfinished else None
    return Report(
        branch=snapshot.branches.get(name, record.branch if record else ""),
        landed=list(spec.landed),
        failed=failed,
        waiting=[ticket.id for ticket in progress.tickets if ticket.id not in failed],
        questions=[
            Question(id_, attempt.report.note or "")
            for id_, attempt in stopped.items()
            if attempt.state == "parked"
        ],
        unfinished=unfinished,
        problems=progress.problems,
        review=review if options.review or review != "due" else None,
        done=progress.is_finished and not unfinished,
        denied=denied(snapshot, name),
        usage=total([*spent.values(), judging]),
        usage_by_ticket={id_: used for id_, used in spent.items() if used != Usage()},
        stopped=halt.code if halt else None,
        stop_reason=str(halt) if halt else None,
        findings=reviews.findings(snapshot, name) if review in ("findings", "fixed") else None,
        behind=behind(snapshot, name),
        held=progress.held,
        concerns=progress.concerns,
        answers=progress.answers,
        remarks=progress.remarks,
        summary=progress.summaries,
        judge_usage=judging,
        landings=landings(snapshot.repository, snapshot, spec.landed),
        unchecked=[*_untested(commands, options, tip)] if tip else [],
        for_a_person=progress.chores,
    )


def _untested(commands: Commands, options: RunSettings, tip: str) -> Iterator[str]:
    if not options.may_gate:
        yield "nothing was tested, since there is no gate"
    elif not commands.gate(tip):
        yield f"nothing was tested, since no tests were found; set `gate` in {FILE}"
    for tests in commands.left_out(tip):
        yield f"the gate leaves out the tests in {tests}"


def _left(progress: Progress, state: RunState) -> Iterator[Unfinished]:
    """An error that this run has met comes with its own hint."""
    snapshot = progress.snapshot
    for id_, reason in progress.left.items():
        attempt, error = snapshot.attempt(id_), state.errors.get(id_)
        files = logs.of_attempt(snapshot.repository, id_, attempt.number) if attempt else []
        cause, remedy = (error.message, error.hint) if error else (reason.cause, reason.remedy)
        yield Unfinished(id_, cause, remedy, files[-1] if files else None)


def _troubles(progress: Progress, state: RunState, has_gate: bool) -> Iterator[Unfinished]:
    """What only the run has seen, and what keeps it from calling a finished spec done."""
    snapshot, name = progress.snapshot, progress.spec
    spec = state.specs.get(name, SpecState())
    for id_, error in state.errors.items():
        if spec_of(id_) == name and id_ not in progress.left and id_ not in snapshot.merged:
            yield Unfinished(id_, error.message, error.hint, None)
    if name not in snapshot.catalog.specs:
        lost = "its files went missing, or could no longer be read, during the run"
        yield Unfinished(name, lost, "tracker check", None)
        return
    tip = ungated(snapshot, name) if has_gate else None
    if not tip:
        return
    id_, branch, why = task_id(name, "tip"), snapshot.branches[name], spec.verdicts.get(tip)
    moved = f"{branch} was moved by hand"
    if why and not spec.stopped:
        remedy = f"Mend or revert that on {branch}."
        yield Unfinished(id_, f"{moved}, and on its tip {why.reason}", remedy, why.log)
    elif tip not in spec.verdicts and not progress.left:
        yield Unfinished(id_, f"{moved}, and its tip has not been gated", None, None)


def _review(progress: Progress, state: RunState) -> reviews.ReviewState:
    id_, halt = (
        task_id(progress.spec, "review"),
        state.specs.get(progress.spec, SpecState()).stopped,
    )
    is_broken = id_ in progress.left and halt and halt.code == "worker-broken"
    if is_broken or id_ in state.errors:
        return "failed"
    return progress.review


def closed_unlanded(before: Snapshot, after: Snapshot, spec: str) -> list[Unfinished]:
    """The tickets that were closed during a run, and whose work was sent back.

    A worker may have closed one. If a person did, the next run takes their word.
    """
    found = []
    for ticket in after.catalog.of(spec):
        attempt = after.attempt(ticket.id)
        is_closed = after.statuses[ticket.id] == "complete" and ticket.id not in after.merged
        if not (is_closed and attempt and attempt != before.attempt(ticket.id)):
            continue
        if attempt.lease.runner and attempt.ending.verdict in ("reclaimed", "failed"):
            reason = f"its file says complete, but its work is only on {ticket_branch(ticket.id)}"
            remedy = f"If it is not done: `{command_line('reopen', ticket.id)}`."
            found.append(Unfinished(ticket.id, reason, remedy, None))
    return found


def left_on_the_base(project: Project, snapshot: Snapshot, spec: str) -> list[Unfinished]:
    """A run does the checkout's tickets, and another branch may lack some that the base has."""
    base = other_base(snapshot, spec)
    if not base:
        return []
    (progress,) = progress_of(project, snapshot, [spec])
    switch = shlex.join(["git", "switch", base])
    return [
        Unfinished(it.id, f"it is unfinished on {base}, which is not checked out", switch, None)
        for it in progress.tickets
    ]
