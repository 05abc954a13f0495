"""The blockers of one task of a plan."""

import shlex
from collections.abc import Callable, Iterable

from tracker.edits.edges import refuse_cycle
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.tickets.catalog import Catalog
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import Ticket
from tracker.tickets.plans.edges import with_blockers
from tracker.tickets.plans.plan import Plan
from tracker.tickets.references import Reference, references
from tracker.tickets.source import PlanTask
from tracker.tickets.store import naming


class TaskBlockers:
    """One task's blockers on their way through an edit.

    Hold `store.locked()` until `save` has returned.
    """

    def __init__(self, project: Project, catalog: Catalog, ticket: Ticket) -> None:
        self._store = project.store
        self._catalog = catalog
        self.ticket = ticket
        self._task = PlanTask(project.store, catalog, ticket)
        self._lookup = Viewpoint(catalog.index, ticket)
        self._wanted = list(ticket.own_blockers)
        # The references that match no ticket, and are to stay.
        self._broken = {it.text for it in self.written() if len(it.matches) != 1}
        self._is_changed = False

    def written(self, data: bytes | None = None) -> list[Reference]:
        item = self._task.item(data or self._store.data(self.ticket.path))
        needs = (item and item.blockers) or ()
        return [one for need in needs for one in references(need.text, self._lookup)]

    def add(self, wanted: Iterable[Ticket]) -> None:
        for blocker in (blocker for blocker in wanted if blocker.id not in self._wanted):
            refuse_cycle(self._catalog, self.ticket, blocker)
            self._wanted.append(blocker.id)
            self._is_changed = True

    def remove(self, ids: set[str], broken: Callable[[Reference], bool]) -> None:
        """Remove the edges to `ids`, and those unsound references that `broken` picks.

        A task that is in order waits for every earlier one, so any of them can be named.
        """
        mended = {it.text for it in self.written() if broken(it)} & self._broken
        others = (self._catalog.tickets[id_] for id_ in ids if self.ticket.is_in_order)
        is_implied = any(
            it.spec == self.ticket.spec and it.turn < self.ticket.turn for it in others
        )
        self._is_changed |= bool(is_implied or mended or ids.intersection(self._wanted))
        self._wanted = [id_ for id_ in self._wanted if id_ not in ids]
        self._broken -= mended

    def replace(self, wanted: list[Ticket]) -> None:
        self.add(wanted)
        self.remove(set(self._wanted) - {ticket.id for ticket in wanted}, lambda _: True)
        self._is_changed |= self.ticket.is_in_order

    def applied_to(self, data: bytes) -> bytes:
        if not self._is_changed:
            return data
        ticket = self.ticket
        wanted = [self._catalog.tickets[id_] for id_ in self._wanted]
        with naming(ticket.path):
            plan = Plan.decode(ticket.path, data)
            if item := plan.by_key.get(self._task.key_in_plan):
                changed = with_blockers(plan, item, ticket, wanted, self._broken, self._lookup)
                data = changed.encode()
        meant = {one.meaning for one in self.written(data)} - {ticket.id}
        if not self._task.item(data) or meant != {*self._wanted, *self._broken}:
            message = f"that cannot be written in {ticket.path} without changing other blockers"
            raise TrackerError(
                "unwritable", message, f"Use `tracker edit {shlex.quote(ticket.id)}`."
            )
        return data

    def save(self) -> bool:
        old = self._store.data(self.ticket.path)
        new = self.applied_to(old)
        if new != old:
            self._store.write(self.ticket.path, new)
        return new != old
