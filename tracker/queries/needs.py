"""What waits for a person, each with its cause, its evidence and its next step."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from tracker import logs
from tracker.errors import command_line
from tracker.git.repository import Repository
from tracker.journal.latest_run import Latest
from tracker.ledger.concern import Concern
from tracker.status import reviews
from tracker.status.open_concerns import open_concerns
from tracker.status.reasons import why_not_for_a_worker, why_taken
from tracker.status.snapshot import Snapshot
from tracker.workflow.task import task_id

Kind = Literal[
    "question", "held", "concerns", "failed", "review", "outage", "gate-red", "dead", "stopped",
    "verdict", "expired", "for-human",
]  # fmt: skip


class Need(NamedTuple):
    """`target` is a ticket, a spec's own task such as its fix, or the spec."""

    kind: Kind
    spec: str
    target: str
    cause: str
    evidence: str
    command: str | None
    concerns: Sequence[Concern] = ()


def needs(repository: Repository, snapshot: Snapshot, spec: str, run: Latest) -> list[Need]:
    found = [
        *_of_the_run(snapshot, spec, run),
        *_of_tasks(snapshot, spec, run.is_live),
        *_of_the_review(repository, snapshot, spec, run),
    ]
    order = get_args(Kind)
    return sorted(found, key=lambda need: order.index(need.kind))


def _of_tasks(snapshot: Snapshot, spec: str, is_running: bool) -> Iterator[Need]:
    concerns, last = open_concerns(snapshot, spec), snapshot.last_run(spec)
    ids = [ticket.id for ticket in snapshot.unfinished(spec)]
    for id_ in (*ids, task_id(spec, "fix"), task_id(spec, "update")):
        attempt, ticket = snapshot.attempt(id_), snapshot.catalog.tickets.get(id_)
        if attempt and attempt.state != "ended":
            cause, command = why_taken(snapshot, id_, attempt)
            kinds: dict[str, Kind] = {"parked": "question", "held": "held", "failed": "failed"}
            awaits = attempt.state == "finished" and not attempt.lease.runner
            kind = kinds.get(attempt.state) or ("verdict" if awaits else "expired")
            cause = (attempt.report.note or cause) if kind == "question" else cause
            evidence = attempt.ending.evidence or ""
            if kind == "failed" and is_running:
                # `run --retry` would be refused while a run is active.
                command = command_line("reclaim", id_)
            if command:
                yield Need(kind, spec, id_, cause, evidence, command, concerns.pop(id_, ()))
        elif ticket and snapshot.is_ready(ticket) and (why := why_not_for_a_worker(ticket, True)):
            yield Need("for-human", spec, id_, why.cause, "", why.remedy)
    for id_, some in concerns.items():
        cause = "it has landed, and nobody has accepted its concerns"
        yield Need("concerns", spec, id_, cause, "", command_line("accept", id_), some)


def _of_the_run(snapshot: Snapshot, spec: str, run: Latest) -> Iterator[Need]:
    if not (snapshot.unfinished(spec) or run.is_dead or run.is_live):
        return
    again, last = snapshot.last_run(spec).command(), {it.ticket: it for it in run.entries}
    halt = next((it for it in reversed(run.entries) if it.kind == "halted"), None)
    paused = [it for it in last.values() if it.kind == "paused"]
    if run.is_dead:
        end = run.entries[-1]
        evidence = f"Its last record, at {end.time}: {end.kind} {end.ticket} {end.detail}"
        yield Need("dead", spec, spec, "the run died; its work is kept", evidence, again)
    elif run.is_live and paused:
        evidence = f"Waiting: {', '.join(it.ticket for it in paused)}"
        yield Need(
            "outage", spec, spec, paused[-1].detail, evidence, f"tracker stop {shlex.quote(spec)}"
        )
    elif halt and not any(it.kind == "landed" for it in run.entries[run.entries.index(halt) :]):
        code, _, reason = halt.detail.partition(": ")
        cause, _, evidence = reason.partition(". ")
        kinds: dict[str, Kind] = {"outage": "outage", "gate-red": "gate-red"}
        command = snapshot.last_run(spec).command("--update") if code == "gate-red" else again
        yield Need(kinds.get(code, "stopped"), spec, spec, cause, evidence, command)
    # An error uses no attempt, so only the journal has it.
    for id_, entry in last.items():
        attempt = snapshot.attempt(id_)
        is_as_left = attempt and attempt.ending.reason == entry.detail
        if entry.kind == "error" and is_as_left and id_ != task_id(spec, "review"):
            yield Need("failed", spec, id_, entry.detail, "", again)


def _of_the_review(
    repository: Repository, snapshot: Snapshot, spec: str, run: Latest
) -> Iterator[Need]:
    review = snapshot.attempt(id_ := task_id(spec, "review"))
    if not review or run.is_live or snapshot.unfinished(spec):
        return
    again, state = snapshot.last_run(spec).command(), reviews.state(repository, snapshot, spec)
    if state == "findings":
        findings = reviews.findings(snapshot, spec)
        yield Need("review", spec, spec, "the review's findings are not fixed", findings, again)
    elif review.ending.verdict not in (None, "accepted"):
        cause = review.ending.reason or "the review did not finish"
        log = next((it.log for it in reversed(run.entries) if it.ticket == id_ and it.log), None)
        yield Need("review", spec, spec, cause, logs.tail(Path(log)) if log else "", again)
