"""The heart of a run: start what is ready, queue what is finished, land what passes.

There are no waves. Each turn starts from a fresh snapshot, so the loop keeps no graph of its own,
and an edit, a merge by hand or another clone's landing needs no special case.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tracker import logs
from tracker.attempts import claims
from tracker.attempts.closing import close_in_place
from tracker.errors import Refused, TrackerError
from tracker.execution.cancel import Cancelled
from tracker.execution.job import Job
from tracker.git.names import ticket_branch
from tracker.graph import frontier, scheduler
from tracker.landing.build import Candidate
from tracker.landing.gate import Gate
from tracker.landing.queue import Entry, Queue
from tracker.landing.rejection import Rejection, send_back
from tracker.ledger import transitions
from tracker.ledger.model import Attempt, Record
from tracker.queries import checks
from tracker.run import recovery, review
from tracker.run.events import Event
from tracker.run.lookout import Lookout
from tracker.run.plan import why_not_for_a_run
from tracker.run.review import Reviewed
from tracker.run.worker import Ending, Finished, Parked, Site, Work
from tracker.settings import Tier
from tracker.statuses.messages import REVIEW
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket

DEFAULT_TTL = 300.0
# How long a run with nothing else to do waits for a file that broke under it to be mended.
_GRACE = 10.0


@dataclass
class _Flight:
    """One of our attempts. It has a job until its worker is done, and is then in the queue."""

    ticket: Ticket
    attempt: Attempt
    job: Job[Ending | Reviewed] | None
    resolved: bool = False
    called_off: str | None = None


class Loop:
    def __init__(self, site: Site, lookout: Lookout, tier: Tier | None, in_checkout: bool) -> None:
        self._site, self._project, self._spec = site, site.project, site.spec.name
        self._lookout, self._tier, self._in_checkout = lookout, tier, in_checkout
        self._options = options = site.project.settings.run
        self._ttl = options.ttl or DEFAULT_TTL
        self._runner = recovery.runner_name(site.project)
        gate = Gate(site.project, site.pool) if options.gate else None
        self._queue = Queue(site.project, site.branch, gate, lookout.wake)
        self._flights: dict[str, _Flight] = {}
        self._heights: tuple[Catalog, dict[str, int]] | None = None
        self._renewed = time.monotonic()
        self._stuck_since: float | None = None
        self.landed: list[str] = []
        # Tickets that met an error which is no fault of theirs. This run leaves them alone.
        self.held: dict[str, TrackerError] = {}

    def turn(self) -> bool:
        """Do what can be done now, or wait for a change. False once there is nothing left."""
        borrowed = any(flight.ticket.needs_checkout for flight in self._flights.values())
        self._collect()
        snapshot = self._lookout.look(frozen=borrowed)
        self._call_off_moot(snapshot)
        if self._land(snapshot.catalog) or self._start(snapshot):
            self._stuck_since = None
        elif self._flights:
            self._lookout.wait(self._ttl / 3)
        else:
            # A push can outlive the run that made it, and bring its claim in after our start.
            recovery.free_leases(self._project, self._spec)
            snapshot = self._lookout.look(thorough=True)
            if not self._start(snapshot):
                if not self._has_hope(snapshot):
                    return False
                self._lookout.wait()
        self._renew()
        return True

    def close(self) -> None:
        """End every worker and gate, keep their work, and give up our leases."""
        jobs = [flight.job for flight in self._flights.values() if flight.job]
        for job in jobs:
            job.stop()
        self._queue.close()
        for job in jobs:
            job.join()
        # If the ledger is out of reach, the next run finds these leases dead.
        with suppress(TrackerError, OSError):
            self._collect()
            for flight in list(self._flights.values()):
                self._release(flight, "the run was stopped")

    def _start(self, snapshot: Snapshot) -> bool:
        ours = [flight.ticket for flight in self._flights.values()]
        # One at a time means just that: not even the last ticket's gate is still running.
        busy = (
            len(ours)
            if self._options.jobs == 1
            else sum(bool(f.job) for f in self._flights.values())
        )
        candidates = self._candidates(snapshot) if busy < self._options.jobs else []
        if not candidates:
            return False
        theirs = claims.under_way(snapshot, self._spec)

        def pick(tickets: Iterable[Ticket]) -> list[Ticket]:
            return scheduler.choose(tickets, self._options.jobs - busy, ours, theirs)

        if not pick(candidates):
            return False
        site = self._site._replace(spec=snapshot.catalog.specs.get(self._spec, self._site.spec))
        for ticket, attempt in claims.claim(
            self._project, snapshot, candidates, pick, self._ttl, self._runner, self._tier
        ):
            tier = f", {attempt.tier} tier" if attempt.tier else ""
            site.tell(Event("started", ticket.id, f"attempt {attempt.number}{tier}"))
            task = (
                partial(review.perform, site, attempt)
                if ticket.key == REVIEW
                else Work(site, snapshot.catalog, ticket, attempt).perform
            )
            self._flights[ticket.id] = _Flight(ticket, attempt, Job(task, self._lookout.wake))
        return True

    def _candidates(self, snapshot: Snapshot) -> list[Ticket]:
        """Best first."""
        tickets = claims.claimable(snapshot, self._spec)
        last = (
            None
            if self._flights
            else review.outstanding(snapshot, self._spec, self._options.review)
        )
        if last and _is_free(snapshot.attempt(last.id), snapshot.now):
            tickets = [last]
        tickets = [
            ticket
            for ticket in tickets
            if ticket.id not in self.held and not why_not_for_a_run(ticket, self._in_checkout)
            # A blocker that was closed by hand while we work on it still has work to land.
            if self._flights.keys().isdisjoint((ticket.id, *ticket.blocked_by))
        ]
        if not self._heights or self._heights[0] is not snapshot.catalog:
            self._heights = snapshot.catalog, snapshot.heights
        return sorted(tickets, key=partial(frontier.rank, heights=self._heights[1]))

    def _collect(self) -> None:
        """Deal with each worker that has returned."""
        for flight in list(self._flights.values()):
            if not (job := flight.job) or not job.is_done:
                continue
            flight.job, error = None, job.join()
            if flight.called_off or isinstance(error, Cancelled | Refused):
                self._release(flight, flight.called_off or "it was called off")
            elif isinstance(error, TrackerError | OSError):
                self._hold(flight, error)
            else:
                self._returned(flight, job.result())

    def _returned(self, flight: _Flight, ending: Ending | Reviewed) -> None:
        ticket, number, tell = flight.ticket, flight.attempt.number, self._site.tell
        if isinstance(ending, Finished):
            flight.resolved = ending.resolved
            self._queue.add(Entry(ticket, number, ending.work, ticket.needs_checkout))
            gate_log = logs.file(self._project.repository, ticket.id, number, "gate")
            tell(Event("queued", ticket.id, "", gate_log if self._options.gate else None))
        elif isinstance(ending, Rejection):
            self._send_back(flight, ending)
        else:
            del self._flights[ticket.id]
            if isinstance(ending, Parked):
                tell(Event("parked", ticket.id, ending.question))
            else:
                tell(
                    Event(
                        "done", ticket.id, "it has findings" if ending.findings else "no findings"
                    )
                )

    def _land(self, catalog: Catalog) -> bool:
        moved = False
        for entry, fate in self._queue.advance(catalog):
            flight, moved = self._flights[entry.ticket.id], True
            if isinstance(fate, Candidate):
                del self._flights[entry.ticket.id]
                if entry.ticket.has_file:
                    self.landed.append(entry.ticket.id)
                self._site.tell(Event("landed", entry.ticket.id, fate.commit[:10]))
                # If the file is half-saved just now, the end of the run catches up on it.
                with suppress(TrackerError):
                    close_in_place(self._project, catalog, entry.ticket, self._site.branch)
            elif isinstance(fate, Rejection):
                self._send_back(flight, fate)
            elif isinstance(fate, Refused):
                self._release(flight, fate.message)
            else:
                self._hold(flight, fate)
        return moved

    def _send_back(self, flight: _Flight, rejection: Rejection) -> None:
        id_, limit = flight.ticket.id, self._options.attempts if flight.ticket.has_file else 1
        # Resolving one conflict only to meet the next is the fault of a busy branch.
        free = flight.resolved and rejection.code == "conflict"
        del self._flights[id_]
        with suppress(Refused):
            again = send_back(
                self._project.ledger, id_, flight.attempt.number, rejection, limit, free=free
            )
            self._site.tell(
                Event("sent back" if again else "failed", id_, rejection.reason, rejection.log)
            )

    def _call_off_moot(self, snapshot: Snapshot) -> None:
        """Stop work on tickets that were skipped, merged by hand, or taken from us."""
        for flight in [flight for flight in self._flights.values() if not flight.called_off]:
            id_, now = flight.ticket.id, snapshot.attempt(flight.ticket.id)
            status = snapshot.statuses.get(id_)
            if id_ in snapshot.merged:
                flight.called_off = f"it reached {self._site.branch} without this run's gate"
            elif status in ("skipped", "deferred"):
                flight.called_off = f"it is {status} now"
            elif (
                not now
                or now.token != flight.attempt.token
                or now.verdict not in (None, "accepted")
            ):
                flight.called_off = "its attempt was taken back"
            if flight.called_off and flight.job:
                flight.job.stop()
            elif flight.called_off:
                self._queue.drop(id_)
                self._release(flight, flight.called_off)

    def _hold(self, flight: _Flight, error: TrackerError | OSError) -> None:
        self.held[flight.ticket.id] = held = TrackerError.of(error)
        self._release(flight, held.message)

    def _release(self, flight: _Flight, reason: str) -> None:
        """End an attempt so that it does not count."""
        id_, number, ledger = flight.ticket.id, flight.attempt.number, self._project.ledger
        del self._flights[id_]
        self._site.tell(Event("held" if id_ in self.held else "stopped", id_, reason))

        def transition(record: Record) -> Record:
            if transitions.held(record, number).is_parked:
                return record
            return transitions.end(record, number, "interrupted", ledger.now(), reason)

        with suppress(Refused):
            ledger.apply(
                id_, f"{id_}: attempt {number} interrupted", transition, share=ticket_branch(id_)
            )

    def _renew(self) -> None:
        if time.monotonic() - self._renewed < self._ttl / 3:
            return
        self._renewed, tokens = time.monotonic(), {f.attempt.token for f in self._flights.values()}

        def renewed(record: Record, attempt: Attempt) -> Record | None:
            if attempt.token not in tokens or not attempt.is_open:
                return None
            return transitions.renew(record, attempt.number, self._project.ledger.now(), self._ttl)

        recovery.amend(self._project, self._spec, f"{self._spec}: renew the run's leases", renewed)

    def _has_hope(self, snapshot: Snapshot) -> bool:
        """Whether a run that has nothing to do may yet get something."""
        if self._options.remote:
            last = review.outstanding(snapshot, self._spec, self._options.review)
            attempt = snapshot.attempt(last.id) if last else None
            if claims.under_way(snapshot, self._spec) or (attempt and attempt.is_leased):
                return True
        if all(p.severity != "error" for p in checks.faults(self._project, snapshot, self._spec)):
            return False
        if self._stuck_since is None:
            self._stuck_since = time.monotonic()
            self._site.tell(
                Event(
                    "note",
                    "",
                    f"waiting {_GRACE:g} s for the tickets to be mended; see `tracker check`",
                )
            )
        return time.monotonic() - self._stuck_since < _GRACE


def _is_free(attempt: Attempt | None, now: str) -> bool:
    return not attempt or attempt.has_expired(now) or attempt.verdict not in (None, "failed")
