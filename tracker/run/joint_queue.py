"""One queue across clones: a run takes the others' finished tickets along with its own.

The clone whose ticket has waited longest starts the gates. That is only thrift. If it is slow or
dead the others start too, and the remote lets one of them land.
"""

import time
from collections.abc import Iterator

from tracker.landing.entry import Entry
from tracker.landing.inspection import wording_of
from tracker.landing.queue import Queue
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.attempt import Attempt
from tracker.status.snapshot import Snapshot
from tracker.workflow.task import Task

# How long to leave the gate to another clone: so many of the longest gates, or so many seconds.
_GATES, _SECONDS = 2, 5.0


class JointQueue:
    def __init__(self, queue: Queue, spec: str, runner: str, terms: str) -> None:
        self._queue, self._spec, self._runner, self._terms = queue, spec, runner, terms
        # By their leases' tokens: those that could not land here, and are left to their clones.
        self.passed_over: set[str] = set()
        self._tip, self._since = "", 0.0

    def update(self, snapshot: Snapshot, files: TicketFiles) -> None:
        queue, offered = self._queue, dict(self._offered(snapshot, files))
        for id_, entry in [*queue.entries.items()]:
            now = offered.get(id_)
            if not (entry.is_own or (now and now.lease.token == entry.attempt.lease.token)):
                queue.drop(id_)
        has_own = any(entry.is_own for entry in queue.entries.values())
        oldest = sorted(offered.items(), key=lambda item: (item[1].report.finished, item[0]))
        for id_, attempt in oldest if has_own else ():
            work = attempt.submission.work or ""
            is_new = id_ not in queue.entries and attempt.lease.runner != self._runner
            if is_new and snapshot.repository.commit(work):
                task = Task.of(snapshot.catalog.tickets[id_])
                queue.add(Entry(task, attempt, work, is_own=False))
        if not has_own or self._tip != snapshot.tips.get(self._spec):
            self._tip, self._since = snapshot.tips.get(self._spec, ""), time.monotonic()
        is_first = not oldest or oldest[0][1].lease.runner == self._runner
        is_late = time.monotonic() - self._since > max(_SECONDS, _GATES * queue.gate.longest)
        queue.leads = has_own and (is_first or is_late or not queue.gate.width)

    def _offered(self, snapshot: Snapshot, files: TicketFiles) -> Iterator[tuple[str, Attempt]]:
        """Finished on the same terms as ours, from the same text, and still wanted here."""
        for ticket in snapshot.under_way(self._spec):
            attempt = snapshot.attempt(ticket.id)
            if not attempt or attempt.state != "finished" or attempt.terms != self._terms:
                continue
            is_wanted = ticket.status != "blocked" and not snapshot.waiting_on(ticket)
            is_free = not (ticket.needs_checkout or attempt.lease.token in self.passed_over)
            if is_wanted and is_free and attempt.wording == wording_of(files, Task.of(ticket)):
                yield ticket.id, attempt
