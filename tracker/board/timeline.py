"""Where the time went: each run, and what each task was doing in it. Times are ISO 8601."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from tracker.journal.entry import Entry
from tracker.ledger.attempt import Attempt
from tracker.ledger.contents import Contents
from tracker.workflow.task import spec_of, task_id

SpanKind = Literal["setup", "work", "gate", "proof", "queue", "outage", "person"]


class Span(NamedTuple):
    """`end` is None while it lasts. `outcome` is the entry of the journal that ended it."""

    task: str
    kind: SpanKind
    name: str
    start: str
    end: str | None = None
    outcome: str = ""


class Timeline(NamedTuple):
    """Each run is its start and its end, which is None while it lasts."""

    runs: list[tuple[str, str | None]]
    spans: list[Span]


def of_journal(entries: Sequence[Entry], *, is_live: bool) -> Timeline:
    found, going = Timeline([], []), dict[str, Span]()

    def end(task: str, time: str, outcome: str = "") -> Span | None:
        if span := going.pop(task, None):
            found.spans.append(span._replace(end=time, outcome=outcome))
        return span

    def close(time: str) -> None:
        for task in [*going]:
            end(task, time)
        if found.runs and found.runs[-1][1] is None:
            found.runs[-1] = found.runs[-1][0], time

    previous, interrupted = "", dict[str, Span]()
    for entry in entries:
        task = entry.ticket
        if entry.kind in ("opened", "closed"):
            # A run that died ends with its last entry.
            close(previous if entry.kind == "opened" else entry.time)
            if entry.kind == "opened":
                found.runs.append((entry.time, None))
        elif entry.kind == "checking":
            span = end(task, entry.time)
            if span and task not in interrupted:
                interrupted[task] = span
            going[task] = Span(task, entry.activity or "gate", entry.detail, entry.time)
        elif entry.kind == "checked":
            # A gate that was cancelled may end after its task has gone on to something else.
            if task in going and going[task].name == entry.detail:
                end(task, entry.time)
                if span := interrupted.pop(task, None):
                    going[task] = span._replace(start=entry.time)
        elif task and entry.kind not in ("note", "denied"):
            end(task, entry.time, entry.kind)
            interrupted.pop(task, None)
            if begun := _begun_by(entry):
                going[task] = Span(task, *begun, entry.time)
        previous = entry.time
    if not is_live:
        close(previous)
    found.spans.extend(going.values())
    return found


def as_named_now(entries: Sequence[Entry], spec: str, ledger: Contents) -> Iterator[Entry]:
    """`mv` moves a ticket's attempts, and leaves its entries as they were."""
    names = {old: id_ for id_, it in ledger.records.items() for old, *_ in it.former}
    for entry in entries:
        attempts = ledger.record(entry.ticket).attempts if entry.ticket in names else None
        if attempts is None or (attempts and attempts[0].started <= entry.time):
            yield entry
        elif spec_of(names[entry.ticket]) == spec:
            yield replace(entry, ticket=names[entry.ticket])


def of_attempt(task: str, attempt: Attempt, now: str) -> Iterator[Span]:
    """For one that no journal here has: it was dispatched, or ran on another machine."""
    end = attempt.ending.ended or (None if attempt.is_live(now) else attempt.lease.expires)
    finished, outcome = attempt.report.finished, attempt.ending.verdict or ""
    yield Span(task, "work", "", attempt.started, finished or end, "" if finished else outcome)
    if finished and attempt.state in ("finished", "ended") and attempt.report.result == "complete":
        yield Span(task, "queue" if attempt.lease.runner else "person", "", finished, end, outcome)


def until_judged(span: Span, attempts: Sequence[Attempt]) -> Span:
    """A person's verdict is in the ledger and not in the journal, and it ends the wait for one."""
    ends = (it.ending.ended for it in attempts if span.kind == "person")
    later = [end for end in ends if end and end > span.start]
    return span._replace(end=min([*later, span.end or later[0]])) if later else span


def _begun_by(entry: Entry) -> tuple[SpanKind, str] | None:
    if entry.kind == "working":
        return ("proof", "") if entry.activity == "proof" else ("work", entry.detail)
    begun: dict[str, tuple[SpanKind, str]] = {
        "started": ("setup", "worktree"),
        "queued": ("queue", ""),
        "paused": ("outage", ""),
        "held": ("person", "held"),
        "parked": ("person", "question"),
        "failed": ("person", "failed"),
    }
    # The run goes on without an exploration, so nobody is waited for.
    is_optional = (
        entry.ticket == task_id(spec_of(entry.ticket), "explore") and entry.kind == "failed"
    )
    return None if is_optional else begun.get(entry.kind)
