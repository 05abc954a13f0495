"""The blockers of a ticket that has a file of its own."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from tracker.edits.edges import find_blocker, refuse_cycle
from tracker.edits.revision import DocumentEdit, Revision
from tracker.errors import TrackerError
from tracker.project import Project
from tracker.tickets import blockers, edits
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import Ticket
from tracker.tickets.references import Reference, references
from tracker.tickets.source import source_of


class FileBlockers:
    """The blockers of one ticket, in its own file and in others' `blocking` lists."""

    def __init__(self, project: Project, catalog: Catalog, ticket: Ticket) -> None:
        self._project = project
        self._catalog = catalog
        self.ticket = ticket
        self.revision = Revision.of(project, ticket)
        self._others: list[Revision] = []
        self._lookup = Viewpoint(catalog.index, ticket)

    def written(self, document: Document | None = None) -> list[Reference]:
        mentions = [m for m in self.revision.reading(document).mentions if not m.reverse]
        return [one for m in mentions for one in references(m.text, self._lookup, m.loose)]

    def add(self, wanted: Iterable[Ticket]) -> None:
        dialect = self.ticket.dialect
        for blocker in wanted:
            if blocker.id not in self.ticket.own_blockers and blocker.id not in self._meaning():
                refuse_cycle(self._catalog, self.ticket, blocker)
                name = blockers.name_for(blocker, self.ticket)
                add = partial(blockers.add, dialect=dialect, name=name, lookup=self._lookup)
                self._change(add, self._meaning() | {blocker.id})

    def remove(self, ids: set[str], broken: Callable[[Reference], bool]) -> None:
        """Remove the edges to `ids`, and those unsound references that `broken` picks."""

        def unwanted(one: Reference) -> bool:
            return one.matches[0] in ids if len(one.matches) == 1 else broken(one)

        dialect = self.ticket.dialect
        expected = {one.meaning for one in self.written() if not unwanted(one)}
        self._change(lambda doc: blockers.remove(doc, dialect, unwanted, self._lookup), expected)
        for id_ in ids.intersection(self.ticket.own_blockers):
            self._remove_reverse(self._catalog.tickets[id_])

    def replace(self, names: Sequence[str] | None) -> None:
        """Leave exactly these blockers. None takes the field away too."""
        project = self._project
        dialect = self.ticket.dialect
        wanted = [find_blocker(project, self._catalog, self.ticket.spec, n) for n in names or ()]
        before = self.revision.document
        if names is None:
            self.revision.apply(lambda doc: edits.remove_field(doc, dialect, "blocked_by"))
        self.add(wanted)
        self.remove(set(self.ticket.own_blockers) - {t.id for t in wanted}, lambda _: True)
        self.revision.respell("blocked_by", before, self._meaning)

    def save(self) -> bool:
        saved = [revision.save() for revision in (*self._others, self.revision)]
        return any(saved)

    def _remove_reverse(self, other: Ticket) -> None:
        if not source_of(self._project.store, self._catalog, other).can_name_dependents:
            return
        revision = Revision.of(self._project, other)
        lookup = Viewpoint(self._catalog.index, other)
        revision.apply(
            lambda document: blockers.remove(
                document, other.dialect, lambda r: r.matches == [self.ticket.id], lookup, "blocking"
            )
        )
        self._others.append(revision)

    def _change(self, change: DocumentEdit, expected: set[str]) -> None:
        self.revision.change_field("blocked_by", change, self._meaning)
        if self._meaning() != expected:
            message = (
                f"that cannot be written in {self.ticket.path} without changing other blockers"
            )
            hint = f"Use `tracker edit {shlex.quote(self.ticket.id)}`."
            raise TrackerError("unwritable", message, hint)

    def _meaning(self, document: Document | None = None) -> set[str]:
        return {one.meaning for one in self.written(document)}
