"""A spec's progress as a list of what waits for a person, each with its evidence and command."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from tracker import logs
from tracker.errors import command_line
from tracker.journal.entry import HaltCode
from tracker.journal.latest_run import LatestRun
from tracker.ledger.concern import Concern
from tracker.statuses import reviews
from tracker.statuses.progress import Progress
from tracker.statuses.reasons import NeedKind
from tracker.workflow.task import task_id

_OF_A_HALT: dict[HaltCode, NeedKind] = {"outage": "outage", "gate-red": "gate-red"}

_GRAVE = re.compile(r"(?i)\b(?:critical|blocker|blocking|severe|high|p[01]|security|data loss)\b")
_FAILING = re.compile(r"\bFAIL(?:ED)?\b|^not ok|[✗✕×●] |panicked|Error\b|\berror(?:\[|:| TS)|^E  ")


class Need(NamedTuple):
    """`target` is a ticket, a spec's own task such as its fix, or the spec."""

    kind: NeedKind
    spec: str
    target: str
    cause: str
    evidence: str
    command: str | None
    concerns: Sequence[Concern] = ()

    def telling(self, count: int) -> list[str]:
        """The lines of its evidence that say most: the gravest findings, or the failing tests."""
        lines = [it for it in self.evidence.splitlines() if it.strip() and "Its log is" not in it]
        places = range(len(lines))
        sign, rest = (_GRAVE, places) if self.kind == "review" else (_FAILING, places[::-1])
        first = {lines[at]: at for at in reversed(places) if sign.search(lines[at])}
        chosen = [*dict.fromkeys([*sorted(first.values()), *rest])][:count]
        return [lines[at] for at in sorted(chosen)]

    @property
    def is_for_a_verdict(self) -> bool:
        return self.command == command_line("accept", self.target)

    @property
    def is_for_any_verdict(self) -> bool:
        """What must never be in history is accepted only by its name."""
        return self.is_for_a_verdict and not any(it.is_unfit for it in self.concerns)


def needs(progress: Progress, run: LatestRun) -> list[Need]:
    sources = (_of_the_run, _of_errors, _of_tasks, _of_the_review)
    found = [need for source in sources for need in source(progress, run)]
    order = get_args(NeedKind)
    return sorted(found, key=lambda need: order.index(need.kind))


def _of_tasks(progress: Progress, run: LatestRun) -> Iterator[Need]:
    spec, concerns = progress.spec, dict(progress.concerns)
    for id_, (cause, command, kind) in progress.left.items():
        if not kind:
            continue
        attempt = progress.snapshot.attempt(id_)
        if attempt and kind == "question":
            cause = attempt.report.note or cause
        # `run --retry` would be refused while a run is active.
        if attempt and attempt.state == "failed" and run.is_live:
            command = command_line("reclaim", id_)
        evidence = attempt.ending.evidence if attempt and attempt.is_stopped else None
        yield Need(kind, spec, id_, cause, evidence or "", command, concerns.pop(id_, ()))
    for id_, text, command in progress.chores:
        yield Need("for-human", spec, id_, text, "", command)
    for id_, some in concerns.items():
        attempt = progress.snapshot.attempt(id_) if id_ in progress.left else None
        if attempt and attempt.ending.verdict != "accepted":
            # It is being improved, and the verdict can wait for that.
            continue
        cause = "it has landed, and nobody has accepted its concerns"
        yield Need("concerns", spec, id_, cause, "", command_line("accept", id_), some)


def _of_the_run(progress: Progress, run: LatestRun) -> Iterator[Need]:
    spec, last_run = progress.spec, progress.snapshot.last_run
    paused = run.left_at("paused")
    if run.is_dead:
        end = run.entries[-1]
        evidence = f"Its last record, at {end.time}: {end.kind} {end.ticket} {end.detail}"
        cause = "the run died; its work is kept"
        yield Need("dead", spec, spec, cause, evidence, last_run(spec).command())
    elif run.is_live and paused:
        evidence = f"Waiting: {', '.join(entry.ticket for entry in paused)}"
        cause = paused[-1].detail
        yield Need("outage", spec, spec, cause, evidence, command_line("stop", spec))
    elif progress.red_tip:
        halt = progress.red_tip
        yield Need("gate-red", spec, spec, halt.reason, halt.evidence, _again(progress, run))
    elif run.halt and not run.halt.tip and (progress.tickets or run.is_live):
        # A red tip is most often mended on the base.
        mending = ["--retry"] * progress.calls_for_a_retry + ["--update"]
        flags = mending if run.halt.code == "gate-red" else []
        kind, command = _OF_A_HALT.get(run.halt.code, "stopped"), _again(progress, run, *flags)
        yield Need(kind, spec, spec, run.halt.reason, run.halt.evidence, command)


def _again(progress: Progress, run: LatestRun, *flags: str) -> str:
    """A spec has one run at a time."""
    stop = f"{command_line('stop', progress.spec, '--now')} && " if run.is_live else ""
    return stop + progress.snapshot.last_run(progress.spec).command(*flags)


def _of_errors(progress: Progress, run: LatestRun) -> Iterator[Need]:
    """An error uses no attempt, so only the journal has it."""
    snapshot, spec = progress.snapshot, progress.spec
    for entry in run.left_at("error"):
        attempt = snapshot.attempt(entry.ticket)
        is_as_left = attempt and attempt.started <= entry.time and entry.ticket in progress.left
        is_unpushed = entry.ticket == task_id(spec, "pull-request")
        if is_unpushed or (is_as_left and entry.ticket != task_id(spec, "review")):
            yield Need("failed", spec, entry.ticket, entry.detail, "", _again(progress, run))


def _of_the_review(progress: Progress, run: LatestRun) -> Iterator[Need]:
    snapshot, spec, id_ = progress.snapshot, progress.spec, task_id(progress.spec, "review")
    review = snapshot.attempt(id_)
    if not review or run.is_live or not progress.is_built or progress.held:
        return
    again = snapshot.last_run(spec).command()
    if progress.review == "findings":
        fix = progress.left.get(task_id(spec, "fix"))
        again = (fix and fix.remedy) or again
        findings = reviews.findings(snapshot, spec)
        yield Need("review", spec, spec, "the review's findings are not fixed", findings, again)
    elif id_ in progress.left and review.ending.verdict not in (None, "accepted"):
        cause = review.ending.reason or "the review did not finish"
        log = next((it.log for it in reversed(run.entries) if it.ticket == id_ and it.log), None)
        yield Need("review", spec, spec, cause, logs.tail(Path(log)) if log else "", again)
