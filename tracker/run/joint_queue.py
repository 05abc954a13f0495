"""One queue across clones: a run takes the others' finished tickets along with its own."""

import time
from collections.abc import Iterator

from tracker.checks import wording
from tracker.checks.gate import Gate
from tracker.landing.candidates.work import FinishedWork
from tracker.landing.lander import Lander
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.tip import Tip
from tracker.ledger.attempt import Attempt
from tracker.run.policy import clones
from tracker.settings.rules import Rules
from tracker.statuses.reasons import why_unwanted
from tracker.statuses.snapshot import Snapshot
from tracker.tickets import fingerprint


class JointQueue:
    def __init__(self, lander: Lander, gate: Gate, rules: Rules, tip: Tip, runner: str) -> None:
        self._lander, self._gate, self._rules, self._runner = lander, gate, rules, runner
        self._spec, self._branch = tip.spec, tip.branch
        # The lease's token of each attempt that has been taken along. None is tried twice.
        self._taken: dict[str, str] = {}
        # The tip, and since when work of ours has waited on it.
        self._tip, self._since = "", 0.0

    def update(self, snapshot: Snapshot, files: TicketFiles) -> None:
        queue, offered = self._lander.queue, dict(self._offered(snapshot, files))
        for id_ in [id_ for id_, entry in queue.entries.items() if not entry.is_own]:
            if id_ not in offered or offered[id_].lease.token != self._taken[id_]:
                self._lander.drop(id_)
                del self._taken[id_]
        has_own = any(it.is_own and it.has_passed("work") for it in queue.entries.values())
        oldest = sorted(offered.items(), key=lambda item: (item[1].report.finished, item[0]))
        if has_own:
            for id_, attempt in oldest:
                self._take_along(snapshot, id_, attempt)
        tip = snapshot.tips.get(self._spec, "")
        if not has_own or tip != self._tip:
            self._tip, self._since = tip, time.monotonic()
        is_first = not oldest or oldest[0][1].lease.runner == self._runner
        queue.leads = has_own and clones.leads(
            is_first=is_first or not (tip and self._gate.commands.gate(tip)),
            waited=time.monotonic() - self._since,
            longest_gate=self._gate.longest,
        )

    def _take_along(self, snapshot: Snapshot, id_: str, attempt: Attempt) -> None:
        work = attempt.submission.work or ""
        is_new = id_ not in self._lander.queue.entries and attempt.lease.runner != self._runner
        if is_new and snapshot.repository.commit(work):
            task = snapshot.task(snapshot.catalog.tickets[id_])
            self._taken[id_] = attempt.lease.token
            self._lander.add(FinishedWork(id_, self._branch, task, attempt, work), is_own=False)

    def _offered(self, snapshot: Snapshot, files: TicketFiles) -> Iterator[tuple[str, Attempt]]:
        """Finished under the same rules as ours, from the same text, and still wanted here."""
        for ticket in snapshot.under_way(self._spec):
            attempt = snapshot.attempt(ticket.id)
            if not attempt or attempt.state != "finished" or ticket.needs_checkout:
                continue
            has_left = ticket.id not in self._lander.queue.entries
            if has_left and self._taken.get(ticket.id) == attempt.lease.token:
                continue
            if attempt.submission.checked_under != self._rules.checksum:
                continue
            now = wording.fingerprint_of(files.project, files.catalog, ticket)
            if fingerprint.is_same(attempt.wording, now) and not why_unwanted(snapshot, ticket.id):
                yield ticket.id, attempt
