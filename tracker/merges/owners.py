"""Which ticket each arrival is for now: the one whose text it was built from.

A wrong guess would call a ticket done, so work follows a ticket only to the one place that fits.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from tracker.merges.arrivals import Arrival
from tracker.merges.versions import Version, Versions
from tracker.tickets import fingerprint
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket
from tracker.tickets.source import is_in_plan
from tracker.workflow.task import is_for_a_spec

_Test = Callable[[str, str], bool]


class Owners:
    def __init__(self, catalog: Catalog, versions: Versions, arrivals: Sequence[Arrival]) -> None:
        self._catalog, self._versions, self._arrivals = catalog, versions, arrivals
        self._owner = {it.id: it.name for it in arrivals if self._is_unchanged(it)}
        self._taken = set(self._owner.values())
        self._index = cache(self._by_key)
        for arrival in (it for it in arrivals if it.id not in self._owner):
            if found := self._find(arrival):
                self._owner[arrival.id] = found.id

    def of(self, arrival: Arrival) -> str | None:
        return self._owner.get(arrival.id)

    @cached_property
    def by_ticket(self) -> dict[str, list[Arrival]]:
        """Each ticket's arrivals from the last landing that a branch has on, oldest first."""
        found: dict[str, list[Arrival]] = {}
        for arrival in self._arrivals:
            if id_ := self.of(arrival):
                known = found.get(id_, [])
                # One that only the ledger names comes last here, whenever it landed.
                is_last = arrival.is_landing and arrival.is_on_branch
                is_last = is_last and all(
                    it.time <= arrival.time for it in known if arrival.is_lost
                )
                found[id_] = [arrival] if is_last else [*known, arrival]
        return found

    def _is_unchanged(self, arrival: Arrival) -> bool:
        ticket = self._catalog.tickets.get(arrival.name)
        if not ticket:
            return is_for_a_spec(arrival.name)
        now = self._versions.now(ticket)
        return not now or any(fingerprint.is_same(now, it) for it in self._texts(arrival))

    def _find(self, arrival: Arrival) -> Ticket | None:
        named = self._catalog.tickets.get(arrival.name)
        moved = self._elsewhere(arrival, fingerprint.is_same)
        if moved:
            return moved
        if named and self._fits(arrival, named, fingerprint.is_alike):
            return named
        moved = self._elsewhere(arrival, fingerprint.is_alike)
        if moved:
            return moved
        return named if named and self._keeps_by_its_title(arrival, named) else None

    def _elsewhere(self, arrival: Arrival, test: _Test) -> Ticket | None:
        if not any(self._texts(arrival)):
            return None
        # Once the work is in the base, the same words in another spec are a new request.
        index = self._index(arrival.spec if arrival.in_base else None)
        keys = (key for text in self._texts(arrival) for key in fingerprint.keys(text))
        pool = {ticket.id: ticket for key in keys for ticket in index.get(key, ())}.values()
        found = [
            ticket
            for ticket in pool
            if ticket.id != arrival.name
            and (ticket.spec == arrival.spec or not is_in_plan(ticket))
            and self._fits(arrival, ticket, test)
            and self._may_have_moved(arrival, ticket)
        ]
        return found[0] if len(found) == 1 else None

    def _by_key(self, spec: str | None) -> dict[str, list[Ticket]]:
        index = defaultdict(list)
        tickets: Iterable[Ticket] = self._catalog.tickets.values()
        if spec:
            tickets = self._catalog.of(spec) if spec in self._catalog.specs else []
        for ticket in (it for it in tickets if it.id not in self._taken):
            for key in fingerprint.keys(self._versions.now(ticket)):
                index[key].append(ticket)
        return index

    def _fits(self, arrival: Arrival, ticket: Ticket, test: _Test) -> bool:
        now = self._versions.now(ticket)
        return any(test(now, text) for text in self._texts(arrival))

    def _may_have_moved(self, arrival: Arrival, ticket: Ticket) -> bool:
        """False for a twin, which asked for the same while the other was still there."""
        if not arrival.sign:
            return ticket.status == "complete"
        was, now = self._as_it_was(arrival), self._versions.now(ticket)
        then = self._versions.at(arrival.sign, ticket.path)
        twins = {id_ for id_, it in then.items() if fingerprint.is_alike(it.text, now)}
        if not was:
            # A rebase over a rename takes the landing's status to the new name.
            changed = self._versions.changed_by(arrival.sign) if arrival.is_landing else []
            twins -= {id_ for id_, old, new in changed if old and old.status != new.status}
            # Plans often repeat a task. One that git does not track was ticked where it lay.
            return not twins and (ticket.status == "complete" or not is_in_plan(ticket))
        return twins <= {arrival.old_name} or not fingerprint.is_alike(was.text, now)

    def _keeps_by_its_title(self, arrival: Arrival, ticket: Ticket) -> bool:
        """Without a fingerprint, the branch's copy of a ticket may be older than what was built."""
        if fingerprint.is_whole(arrival.text) or (arrival.text and is_in_plan(ticket)):
            return False
        was = self._as_it_was(arrival)
        if not (was or arrival.text):
            return True
        titles = (
            fingerprint.of([it[:100]])
            for it in (ticket.title, arrival.title, was.title if was else "")
        )
        now, *old = titles
        return any(fingerprint.is_alike(now, it) for it in old)

    def _texts(self, arrival: Arrival) -> Iterator[str]:
        yield arrival.text
        if not fingerprint.is_whole(arrival.text) and (was := self._as_it_was(arrival)):
            yield was.text

    def _as_it_was(self, arrival: Arrival) -> Version | None:
        if not arrival.sign:
            return None
        named = self._catalog.tickets.get(arrival.name)
        if named and (was := self._versions.at(arrival.sign, named.path).get(named.id)):
            return was
        changed = self._versions.changed_by(arrival.sign)
        return next((after for id_, _, after in changed if id_ == arrival.old_name), None)
