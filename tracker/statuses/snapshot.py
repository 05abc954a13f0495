"""Every ticket's status at one moment: its file, the integration branch and the ledger, joined."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from tracker.graph import frontier, implicit, paths
from tracker.ledger.attempt import Attempt
from tracker.ledger.store import Ledger
from tracker.merges.landed import Landed, Merged
from tracker.merges.landing_cache import LandingCache
from tracker.settings import last_run
from tracker.statuses.red_work import RedWork
from tracker.statuses.refs import read_refs
from tracker.statuses.rule import status_of
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED, Problem, Ticket
from tracker.workflow.task import Carried, Task, spec_of


class Snapshot:
    def __init__(
        self,
        catalog: Catalog,
        content: Callable[[str], bytes],
        ledger: Ledger,
        landed: LandingCache,
        saved: "Snapshot | None" = None,
    ) -> None:
        """`content` gives a ticket's file as the catalog has it.

        For a catalog of unsaved text, what has landed is taken from the snapshot of the `saved`.
        """
        self.catalog = catalog
        self.now = ledger.now()
        self._landed, self.repository = landed, ledger.repository
        self.may_hold_tickets = landed.store.may_hold_tickets
        self.ledger, self.bases = read_refs(ledger, catalog)
        self.branches, self.tips, self.head = self.bases.branches, self.bases.tips, self.bases.head
        self.landed: Landed = (
            saved.landed if saved else landed.landed(catalog, content, self.ledger, self.bases)
        )
        # For each ticket that has merged, the commit that brought it in and that commit's time.
        self.merged = {id_: it[:2] for id_, it in self.landed.merged.items()}
        # The spec whose branch has each, which is its own unless it has been moved since.
        self.landed_in = {id_: it[2] for id_, it in self.landed.merged.items()}
        self.statuses = {id_: ticket.status for id_, ticket in catalog.tickets.items()}
        built, overruled = self.merged.keys() | self.landed.misfiled.keys(), self.landed.overruled
        # The open tickets that no worker will do, and the work that leaves tests failing.
        for_a_person, red = [*catalog.manual], dict[str, str]()
        for id_ in (built | overruled.keys() | self.ledger.records.keys()) & self.statuses.keys():
            in_file = self.statuses[id_]
            if in_file == "complete" and (id_ in overruled or self._is_at_its_gate(id_)):
                in_file = "not-started"
            attempt = self.attempt(id_)
            status = self.statuses[id_] = status_of(in_file, id_ in built, attempt)
            if attempt and attempt.state == "parked" and attempt.left:
                for_a_person.append(id_)
            elif attempt and status == "not-started" and attempt.waits_as_red:
                red[id_] = attempt.ending.ended or ""
        self.for_a_person = {it for it in for_a_person if self.statuses[it] not in FINISHED}
        # The epics that are complete only because their children are finished.
        self.finished_epics: list[Ticket] = []
        # What tickets wait on beside their blockers.
        self._also: dict[str, list[str]] = {}
        if families := [ticket for ticket in catalog.tickets.values() if ticket.ancestors]:
            # A file that cannot be read may be one more child.
            errors = (it for it in catalog.problems if it.severity == "error")
            unsure = {catalog.spec_of(it) for it in errors if not catalog.owners.of(it)}
            self.finished_epics = implicit.finished_epics(
                catalog.tickets, families, self.statuses, unsure
            )
            self.statuses |= {epic.id: "complete" for epic in self.finished_epics}
            self._also = implicit.stopped_ancestors(families, self.statuses)
        for tasks in catalog.sequences():
            self._also |= implicit.earlier_tasks(tasks, self.statuses, self.for_a_person)
        here = (it for it in red if self.repository.commit(self.work_of(it)))
        self.red_work = RedWork(sorted(here, key=red.__getitem__), self._left_for_workers)
        self.statuses |= dict.fromkeys(self.red_work.waiting, "in-progress")

    def _left_for_workers(self) -> dict[str, tuple[str, ...]]:
        tickets = (it for it in self.unfinished(None) if it.id not in self.for_a_person)
        return {
            it.id: self.blockers(it) for it in tickets if it.status != "blocked" and not it.is_epic
        }

    def work_of(self, id_: str) -> str:
        attempt = self.attempt(id_)
        return (attempt and attempt.submission.work) or ""

    def _is_at_its_gate(self, id_: str) -> bool:
        """A gate checks out a landing, whose file says complete before the ticket is."""
        attempt = None if id_ in self.merged else self.attempt(id_)
        is_due = attempt and attempt.ending.verdict != "accepted"
        return bool(is_due and self._landed.detached_at(self.head) == id_)

    @property
    def every_spec(self) -> list[str]:
        """Also those that have had a run, and whose files are not here."""
        return sorted({*self.catalog.specs, *(record.spec for record in self.ledger.specs)})

    def last_run(self, spec: str) -> last_run.LastRun:
        return last_run.recall(self.repository, spec)

    def attempt(self, id_: str) -> Attempt | None:
        """A ticket's open attempt, or else its last."""
        record = self.ledger.records.get(id_)
        return record.current if record else None

    def unfinished(self, spec: str | None) -> list[Ticket]:
        return [t for t in self.catalog.of(spec) if self.statuses[t.id] not in FINISHED]

    def waiting_on(self, ticket: Ticket) -> list[str]:
        if not (ticket.blocked_by or self._also) or self.statuses[ticket.id] in FINISHED:
            return []
        own = frontier.waiting_on(ticket, self.statuses, self.absent_blockers)
        if ticket.is_in_order and self.for_a_person:
            own = [id_ for id_ in own if id_ not in self.for_a_person]
        own += [id_ for id_ in self._also.get(ticket.id, ()) if id_ not in own]
        red = self.red_work.waiting
        return [id_ for id_ in own if id_ not in red or spec_of(id_) != ticket.spec] if red else own

    def blockers(self, ticket: Ticket) -> tuple[str, ...]:
        """With the earlier tasks of its plan that are still open."""
        if not ticket.is_in_order:
            return ticket.blocked_by
        return tuple(dict.fromkeys([*ticket.blocked_by, *self._also.get(ticket.id, ())]))

    def task(self, ticket: Ticket) -> Task:
        """With the red work that it starts on, and lands with."""
        under = self.red_work.under(ticket.id)
        carried = (Carried(self.catalog.tickets[it], self.work_of(it)) for it in under)
        return Task(ticket.id, ticket.title, "ticket", ticket, carries=(*carried,))

    def is_ready(self, ticket: Ticket) -> bool:
        is_open = self.statuses[ticket.id] == "not-started" and not ticket.is_faulty
        return is_open and not self.waiting_on(ticket)

    def has_expired(self, ticket: Ticket) -> bool:
        """Whether an unfinished ticket is held under a lease that has run out."""
        attempt = self.attempt(ticket.id) if self.statuses[ticket.id] == "in-progress" else None
        return attempt is not None and attempt.has_expired(self.now)

    def frontier(self, spec: str | None) -> list[Ticket]:
        """The ready tickets, by priority and then in the order of their files."""
        statuses, absent = self.statuses, self.absent_blockers
        tickets = self.catalog.of(spec)
        if self._also or self.for_a_person or self.red_work.waiting:
            return sorted(filter(self.is_ready, tickets), key=frontier.urgency)
        ready = [t for t in tickets if frontier.is_ready(t, statuses, absent)]
        return sorted(ready, key=frontier.urgency)

    def has_lapsed(self, ticket: Ticket) -> bool:
        """Whether its lease has run out, and its file does not keep the next holder away."""
        return self.has_expired(ticket) and ticket.status in ("not-started", "in-progress")

    def claimable(self, spec: str | None) -> list[Ticket]:
        """The frontier, and the tickets that would be on it but for a lease that has expired."""
        lapsed = filter(self.has_lapsed, self._in_progress(spec))
        return self.frontier(spec) + [t for t in lapsed if not (t.is_faulty or self.waiting_on(t))]

    def under_way(self, spec: str | None) -> list[Ticket]:
        """The tickets that somebody holds a live lease on."""
        attempts = ((ticket, self.attempt(ticket.id)) for ticket in self._in_progress(spec))
        return [ticket for ticket, attempt in attempts if attempt and attempt.is_live(self.now)]

    def _in_progress(self, spec: str | None) -> list[Ticket]:
        found = (self.catalog.tickets[i] for i, s in self.statuses.items() if s == "in-progress")
        return [ticket for ticket in found if spec in (None, ticket.spec)]

    def problems(self, spec: str | None) -> list[Problem]:
        """The problems of files that are not finished tickets."""
        return [p for p in self.catalog.problems_of(spec) if not self.is_in_finished(p)]

    def is_in_finished(self, problem: Problem) -> bool:
        ticket = self.catalog.owners.of(problem)
        return ticket is not None and self.statuses[ticket.id] in FINISHED

    def edges(self, spec: str | None) -> dict[str, tuple[str, ...]]:
        """The graph of what is left to do."""
        return {ticket.id: self.blockers(ticket) for ticket in self.unfinished(spec)}

    def ranked(self, tickets: list[Ticket]) -> list[Ticket]:
        """Best first."""
        if len(tickets) < 2:
            return tickets
        return sorted(tickets, key=lambda ticket: frontier.rank(ticket, self.heights))

    @cached_property
    def heights(self) -> dict[str, int]:
        return paths.heights(self.edges(None))

    @cached_property
    def absent_blockers(self) -> set[tuple[str, str]]:
        """Each (spec, blocker) where the blocker is complete, but not where that spec starts."""
        if not self.tips:
            return set()
        doubtful: dict[str, Merged] = defaultdict(dict)
        statuses, merged = self.statuses, dict(self.landed.merged)
        for epic in (epic for epic in self.finished_epics if epic.id not in merged):
            last = max(merged.keys() & epic.blocked_by, key=lambda id_: merged[id_][1], default="")
            if last:
                merged[epic.id] = merged[last]
        for ticket in self.unfinished(None):
            for id_ in ticket.blocked_by:
                if statuses[id_] != "complete":
                    continue
                if id_ in merged and merged[id_][2] != ticket.spec:
                    doubtful[ticket.spec][id_] = merged[id_]
                elif id_ not in merged and ticket.spec in self.tips:
                    doubtful[ticket.spec][id_] = "", 0, "", ""
        absent = set()
        for spec, blockers in doubtful.items():
            if start := self.tips.get(spec, self.head):
                given = self.catalog, self.ledger, spec, start, self.bases, blockers
                absent |= {(spec, id_) for id_ in self._landed.lacking(*given)}
        return absent
