"""Exploring once before the tickets, and reviewing once after them.

The review and its one fix are leased in the ledger like tickets. That is what makes the review
happen once, across resumes and across clones.
"""

from pathlib import Path
from typing import Literal, NamedTuple

from tracker import disk, folders, logs
from tracker.agents import PRESETS
from tracker.attempts import prompts
from tracker.attempts.briefing import Briefing
from tracker.errors import TrackerError
from tracker.execution.cancel import Cancel
from tracker.execution.command import Exit
from tracker.landing import integration
from tracker.landing.rejection import excerpt
from tracker.ledger import transitions
from tracker.ledger.model import Attempt, Record
from tracker.run.events import Event
from tracker.run.worker import Site
from tracker.statuses.messages import FIX, REVIEW
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket

State = Literal["due", "passed", "findings", "fixed"]
EXPLORE = ".explore"
_FINDINGS_BYTES = 100_000


class Reviewed(NamedTuple):
    findings: bool


def explore(site: Site, cancel: Cancel) -> None:
    """Leave notes for every worker, unless that has been done. Workers can do without them."""
    repository, name = site.project.repository, f"{site.spec.name}/{EXPLORE}"
    command = site.project.settings.run.explore
    # A branch that begins afresh from other code is explored afresh.
    record = site.project.ledger.read().spec(site.spec.name)
    done = folders.brief(repository, name) / f"done-{record and record.base}"
    notes = folders.notes(repository, site.spec.name)
    if not command or (done.exists() and notes.exists()):
        return
    log = logs.file(repository, name, 1, "explore")
    if complaint := _call(site, name, command, prompts.EXPLORE, log, cancel).complaint:
        site.tell(Event("failed", name, f"it {complaint}; going on without its notes", log))
        return
    if not any(notes.iterdir()) and (text := logs.tail(log, _FINDINGS_BYTES)):
        disk.replace(notes / "explore.md", f"{text}\n".encode())
    disk.replace(done, b"")
    site.tell(Event("done", name, f"its notes are in {notes}"))


def state(snapshot: Snapshot, spec: str) -> State:
    review = snapshot.attempt(f"{spec}/{REVIEW}")
    if not review or review.verdict != "accepted":
        return "due"
    if review.result == "complete":
        return "passed"
    fix = snapshot.attempt(f"{spec}/{FIX}")
    return (
        "fixed"
        if f"{spec}/{FIX}" in snapshot.merged or (fix and fix.verdict == "accepted")
        else "findings"
    )


def outstanding(snapshot: Snapshot, spec: str, command: str | None) -> Ticket | None:
    """The review or its fix, as a ticket, if every real one is finished and that is still to do."""
    if not command and not snapshot.attempt(f"{spec}/{REVIEW}"):
        return None
    if snapshot.unfinished(spec) or any(
        p.severity == "error" and p.path not in snapshot.catalog.by_path
        for p in snapshot.catalog.problems_of(spec)
    ):
        return None
    found = state(snapshot, spec)
    if found == "findings":
        return Ticket(f"{spec}/{FIX}", spec, "", "Fix the review's findings")
    return Ticket(f"{spec}/{REVIEW}", spec, "", "Review") if found == "due" and command else None


def perform(site: Site, attempt: Attempt, cancel: Cancel) -> Reviewed:
    project, name = site.project, f"{site.spec.name}/{REVIEW}"
    command, record = project.settings.run.review or "", project.ledger.read().spec(site.spec.name)
    base = (record and (record.base or record.base_branch)) or project.repository.default_branch()
    log = logs.file(project.repository, name, attempt.number, "review")
    instruction = prompts.REVIEW.format(base=base or "main")
    # An agent exits 0 whatever it finds, so it is asked for a file.
    file = folders.brief(project.repository, name) / "findings.md" if command in PRESETS else None
    if file:
        file.unlink(missing_ok=True)
        instruction += prompts.REVIEW_BY_AGENT.format(file=file)
    ended = _call(site, name, command, instruction, log, cancel)
    if ended.complaint and (
        file or ended.timed_out_after or ended.code in (126, 127) or ended.code < 0
    ):
        message = f"the review {ended.complaint}; its output is in {log}"
        raise TrackerError("review-failed", message, "Run again to repeat it.")
    found = _findings(file, log, ended)

    def transition(record: Record) -> Record:
        now, number = project.ledger.now(), attempt.number
        record = transitions.finish(record, number, now, "failed" if found else "complete", None)
        return transitions.end(record, number, "accepted", now, evidence=found)

    project.ledger.apply(
        name, f"{site.spec.name}: reviewed, {'with' if found else 'no'} findings", transition
    )
    return Reviewed(bool(found))


def _findings(file: Path | None, log: Path, ended: Exit) -> str:
    if file:
        return logs.tail(file, _FINDINGS_BYTES)
    if not ended.code:
        return ""
    is_short = log.stat().st_size <= _FINDINGS_BYTES
    return (is_short and logs.tail(log, _FINDINGS_BYTES)) or excerpt(log)


def _call(site: Site, name: str, command: str, instruction: str, log: Path, cancel: Cancel) -> Exit:
    stage = name.rpartition(".")[2]
    site.tell(Event("working", name, stage, log))
    with site.pool.lend(integration.tip_of(site.project, site.branch)) as space:
        site.pool.prepare(space, log, cancel)
        briefing = Briefing(site.project, site.spec, name, space.path)
        briefing.env["TRACKER_STEP"] = stage
        return site.pool.run(space, briefing.command(command, instruction, None), log, cancel)
