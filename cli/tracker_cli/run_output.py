"""What a run prints as plain lines: its journal, and how it ended."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tracker.queries import Digest
from tracker.run import (
    Entry,
    EntryKind,
    JointReport,
    Listener,
    Notice,
    Report,
    Run,
    SpecRun,
)
from tracker_cli import output, report

COLOURS: dict[EntryKind, str] = {
    **dict.fromkeys(("landed", "done"), "green"),
    **dict.fromkeys(("sent back", "stopped", "paused"), "yellow"),
    **dict.fromkeys(("failed", "error", "denied"), "red"),
    **dict.fromkeys(("parked", "held"), "magenta"),
}


@contextmanager
def lines(job: Run) -> Iterator[Listener]:
    """One line for each entry."""

    def tell(entry: Entry) -> None:
        if entry.kind not in ("closed", "checking", "checked", "halted", "unchecked") and (
            entry.kind != "working" or entry.detail
        ):
            output.tell(describe(entry), COLOURS.get(entry.kind))

    yield tell


def describe(entry: Entry) -> str:
    about = ": ".join(filter(None, (entry.ticket, " ".join(entry.detail.split()))))
    return f"{entry.kind:<9} {about}"


def summaries(job: Run, whole: JointReport) -> None:
    for name, ended in whole.specs.items():
        if job.is_joint:
            output.say(f"== {name}")
        _summary(job.parts[name], ended, job.digests[name])
    if job.is_joint:
        done = sum(it.done for it in whole.specs.values())
        spent = f"; {whole.view.usage}" if str(whole.view.usage) else ""
        landed = output.counted(len(whole.view.landed), "ticket")
        output.say(f"== {done} of {len(whole.specs)} specs are finished; landed {landed}{spent}")


def _summary(job: SpecRun, ended: Report, found: Digest) -> None:
    """The spec's report, with what only the run has seen."""
    report.needs(found)
    known = {it.target: it.command for it in found.needs} | {it[0]: it[2] for it in found.waiting}
    for id_, reason, remedy, log in ended.unfinished:
        if id_ not in known or (remedy and not remedy.startswith("tracker ")):
            report.waiting(id_, reason, remedy)
            if log and id_ not in known:
                output.say(f"    log: {log}")
    for place in ended.kept:
        output.say(f"Kept: {place}", "yellow")
    output.report(ended.problems)
    report.built(found)
    if page := job.dashboard():
        output.say(f"Dashboard: {page}")
    output.say(f"Next: {found.next}")


def ring(notice: Notice) -> None:
    """The terminal's own notification, and its bell for one that has none."""
    text = " ".join(output.clean(notice.message).split())[:200]
    with suppress(OSError):
        os.write(sys.stderr.fileno(), f"\x1b]9;tracker: {text}\x1b\\\a".encode(errors="replace"))
