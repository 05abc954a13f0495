"""What a snapshot shows of one spec, as the events that `decide` is told."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial

from tracker.graph import frontier
from tracker.journal import stop_requests
from tracker.landing.entry import QueueEntry
from tracker.landing.ungated import ungated
from tracker.run.policy.ahead import start as start_ahead
from tracker.run.policy.events import Idle, Looked
from tracker.run.policy.state import RunState
from tracker.statuses.progress import Progress
from tracker.statuses.reasons import why_unwanted
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Ticket
from tracker.workflow.task import Task


def looked(
    snapshot: Snapshot,
    spec: str,
    time: float,
    active: Collection[Task],
    *,
    has_gate: bool,
    old_request: str | None,
) -> Looked:
    record = snapshot.ledger.spec(spec)
    request = record.stop if record and record.stop != old_request else None
    reasons = {it.id: why_unwanted(snapshot, it.id, it.ahead_of) for it in active}
    return Looked(
        spec,
        time,
        {id_: snapshot.attempt(id_) for it in active for id_ in (it.id, *it.ahead_of)},
        {id_: reason.cause for id_, reason in reasons.items() if reason},
        # An earlier round's fix is among what has merged, and says nothing of this one's.
        {id_ for id_ in reasons if id_ in snapshot.merged and id_ in snapshot.catalog.tickets},
        ungated(snapshot, spec) if has_gate else None,
        snapshot.tips.get(spec, ""),
        stop_requests.asked(snapshot.repository, spec, request or ""),
    )


def idle(
    progress: Progress, heights: Mapping[str, int], attempts: int, is_thorough: bool, has_gate: bool
) -> Idle:
    snapshot, spec = progress.snapshot, progress.spec
    ready = sorted(snapshot.claimable(spec), key=partial(frontier.rank, heights=heights))
    free = [_task(snapshot, ticket, has_gate) for ticket in ready]
    taken = [*map(snapshot.task, snapshot.under_way(spec))]
    if epic := next((it for it in snapshot.finished_epics if it.spec == spec), None):
        free.append(Task.of(epic)._replace(kind="epic"))
    needs_a_person = not progress.is_built
    if task := progress.task:
        attempt = snapshot.attempt(task.id)
        if not attempt or attempt.state == "ended" or attempt.has_expired(snapshot.now):
            free.insert(0, task)
        elif attempt.is_live(snapshot.now):
            taken.append(task)
        elif attempt.state in ("held", "parked"):
            needs_a_person = True
    last = {task.id: snapshot.attempt(task.id) for task in free}
    return Idle(
        spec,
        [_counted(snapshot, task, attempts) for task in free],
        taken,
        is_thorough,
        has_errors=is_thorough and bool(progress.problems),
        is_built=progress.is_built,
        last={id_: attempt for id_, attempt in last.items() if attempt},
        needs_a_person=needs_a_person,
    )


def _task(snapshot: Snapshot, ticket: Ticket, has_gate: bool) -> Task:
    """A checkpoint gets a worker only where the gate fails, or there is none."""
    task = snapshot.task(ticket)
    if ticket.nature != "checkpoint" or task.carries or not has_gate:
        return task
    earlier = snapshot.ledger.record(ticket.id).since_accepted
    has_come_back = any(it.ending.verdict in ("reclaimed", "failed") for it in earlier)
    return task if has_come_back else task._replace(kind="checkpoint")


def _counted(snapshot: Snapshot, task: Task, attempts: int) -> Task:
    """An attempt that is still open has been cut short, and will not count."""
    used = sum(it.counts and not it.is_open for it in snapshot.ledger.record(task.id).attempts)
    is_last = task.kind == "ticket" and used + 1 >= attempts
    return task._replace(is_last_attempt=True) if is_last else task


def ahead(
    snapshot: Snapshot, spec: str, state: RunState, built: Mapping[str, Sequence[QueueEntry]]
) -> Iterator[Task]:
    """The tickets that could start on a commit that the queue has `built`."""
    queued = {entry.id for entries in built.values() for entry in entries}
    for ticket in snapshot.unfinished(spec) if queued else ():
        is_open = snapshot.statuses[ticket.id] == "not-started" and not ticket.is_faulty
        if not is_open or ticket.is_epic or ticket.nature == "checkpoint":
            continue
        blockers = snapshot.waiting_on(ticket)
        if blockers and queued.issuperset(blockers):
            task = _counted(snapshot, snapshot.task(ticket), state.limits.attempts)
            yield from filter(None, [start_ahead(state, task, blockers, built)])


def upcoming(snapshot: Snapshot, spec: str, active: Set[str]) -> int:
    """How many tickets wait only for those that are under way."""
    tickets = (ticket for ticket in snapshot.unfinished(spec) if ticket.id not in active)
    return sum(bool(waits) and active >= {*waits} for waits in map(snapshot.waiting_on, tickets))


def coming(snapshot: Snapshot, spec: str) -> Iterable[str]:
    """The tickets that are under way or could start, and so may soon join a batch."""
    return (ticket.id for ticket in (*snapshot.under_way(spec), *snapshot.frontier(spec)))
