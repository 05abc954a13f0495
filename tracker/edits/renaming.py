"""The files' part of `mv`: the ticket under its new name, and every reference to it or from it."""

import posixpath
import re
from collections.abc import Callable

from tracker.edits.creating import model_for, remember_names, spec_for
from tracker.edits.edges import Rename
from tracker.edits.editor import editor_of
from tracker.errors import Refused, TrackerError
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.tickets import edits, layout
from tracker.tickets.catalog import Catalog
from tracker.tickets.dialects import DIALECTS
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import Ticket
from tracker.tickets.source import source_of


class Renaming:
    """The changes to files that give a ticket a new id.

    Nothing is written until the new files are known to give the same graph.
    """

    def __init__(self, project: Project, snapshot: Snapshot, old: Ticket, name: str) -> None:
        self._project = project
        self._store = project.store
        self._catalog = snapshot.catalog
        spec, _, key = name.removesuffix(".md").rpartition("/")
        self._old = old
        self._spec = spec_for(project, snapshot, spec or old.spec)
        if not re.fullmatch(r"\w[\w .+-]{0,119}(?<![ .])", key):
            hint = "Use letters, digits and dashes, as in `app/04-export`."
            raise TrackerError("bad-id", f"`{name}` cannot be a ticket's id", hint)
        beside = old if self._spec.name == old.spec else model_for(self._catalog, self._spec)
        stem = layout.stem(old.path)
        stem = key + stem[len(old.key) :] if stem.casefold().startswith(old.key.casefold()) else key
        path = f"{posixpath.dirname(beside.path)}/{stem}.md"
        self.ticket = old._replace(id=f"{self._spec.name}/{key}", spec=self._spec.name, path=path)
        self._rename = Rename(self._catalog, old, self.ticket)
        # The new content of each file that changes, by its new path.
        self.files: dict[str, bytes] = {}
        if self.ticket.id != old.id:
            if self.ticket.id in self._catalog.tickets or self._store.file(path).exists():
                raise Refused("id-taken", f"{self.ticket.id} exists already", "Choose another.")
            self._work_out()

    def save(self) -> list[str]:
        """Write the changes, and give the other files that changed."""
        store = self._store
        path = self.ticket.path
        for file in (*self.files, self._old.path):
            store.writable(file)
        store.file(path).parent.mkdir(parents=True, exist_ok=True)
        store.file(self._old.path).rename(store.file(path))
        for file, data in self.files.items():
            store.write(file, data)
        repository = self._project.repository
        remember_names(repository, self._catalog.specs[self._old.spec], [self._old.key])
        return [file for file in self.files if file != path]

    def _work_out(self) -> None:
        old, new = self._old, self.ticket
        document = self._store.document(old.path)
        for field in (it for it in document.header if it.label in ("id", "task")):
            if field.text == old.key and DIALECTS[old.dialect].id_keys:
                document = edits.set_field(document, old.dialect, field.label, new.key)
        self.files[new.path] = document.encode()
        # A shorthand that still means the same ticket is left as its author had it.
        after = self._read()
        for ticket in self._catalog.tickets.values():
            is_involved = old.id in (ticket.id, *ticket.own_blockers, *ticket.ancestors)
            if self._differs(ticket, after) or is_involved:
                self._mend(ticket, after)
        after = self._read()
        misread = (t for t in self._catalog.tickets.values() if self._differs(t, after))
        if wrong := next(misread, None):
            message = f"with that name, {wrong.path} would no longer be read as it is now"
            raise TrackerError("unwritable", message, "Choose another. Nothing was changed.")

    def _read(self) -> Catalog:
        with self._store.supposing({self._old.path: None, **self.files}) as catalog:
            return catalog

    def _data(self, path: str) -> bytes:
        return self.files.get(path) or self._store.data(path)

    def _differs(self, ticket: Ticket, after: Catalog) -> bool:
        def family(one: Ticket, named: Callable[[str], str]) -> object:
            return {*map(named, one.own_blockers)}, [*map(named, one.ancestors[:1])], one.is_faulty

        now = after.tickets.get(self._rename.now(ticket.id).id)
        return not now or family(ticket, lambda id_: self._rename.now(id_).id) != family(now, str)

    def _mend(self, ticket: Ticket, after: Catalog) -> None:
        now = self._rename.now(ticket.id)
        seen = after.tickets.get(now.id)
        if not seen:
            return
        self.files[now.path] = editor_of(ticket).with_names_mended(
            self._project, self._rename, ticket, self._data(now.path), Viewpoint(after.index, seen)
        )
        if ticket.id != self._old.id:
            return
        # The edge may be written in the blocker's file, under `blocking`.
        for blocker in map(self._rename.now, ticket.own_blockers):
            source = source_of(self._store, self._catalog, blocker)
            is_lost = blocker.id not in seen.own_blockers
            if is_lost and source.can_name_dependents and b"blocking" in self._data(blocker.path):
                self._mend(self._catalog.tickets[blocker.id], after)
