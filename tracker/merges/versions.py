"""What tickets ask for now, and what they asked for and said in commits."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.repository import Repository
from tracker.tickets import fingerprint
from tracker.tickets.catalog import Catalog
from tracker.tickets.file_source import file_source
from tracker.tickets.model import Status, Ticket
from tracker.tickets.source import source_of
from tracker.tickets.store import Store


class Version(NamedTuple):
    """A ticket as one commit has it. `text` is a fingerprint."""

    path: str
    status: Status | None
    title: str
    text: str


class Versions:
    """`known` has the answers of an earlier time. `used` gets those that are still wanted."""

    def __init__(
        self,
        repository: Repository,
        store: Store,
        catalog: Catalog,
        content: Callable[[str], bytes],
        known: dict[Any, Any] | None = None,
    ) -> None:
        self._repository, self._store, self._catalog = repository, store, catalog
        self._content, self._known = content, known or {}
        self.used: dict[Any, Any] = {}

    def now(self, ticket: Ticket) -> str:
        """The fingerprint of a ticket's text. It is empty if the file cannot be read just now."""
        key = ticket.id, ticket.version
        text: str | None = self.used.get(key) or self._known.get(key)
        if text is None:
            try:
                data = self._content(ticket.path)
            except TrackerError:
                return ""
            lines = source_of(self._store, self._catalog, ticket).wording(data)
            text = fingerprint.of(lines) if lines else ""
            if zlib.crc32(data) != ticket.version:
                return text
        self.used[key] = text
        return text

    def at(self, commit: str, path: str) -> dict[str, Version]:
        """The tickets that a file has in a commit, by their ids."""

        def read() -> dict[str, tuple[Any, ...]]:
            data = self._repository.read(self._repository.database.tree_of(commit), path)
            found = file_source(self._store, self._catalog, path).tickets_in(data)
            return {it.id: (path, it.status, it.title, fingerprint.of(it.wording)) for it in found}

        return {id_: Version(*it) for id_, it in self._once((commit, path), read).items()}

    def changed_by(self, commit: str) -> list[tuple[str, Version | None, Version]]:
        """Each ticket in the files that a commit changed: its id, before, and after."""

        def read() -> tuple[str, list[str]]:
            (found,) = history.log(self._repository, commit, None, "-1")
            changes = history.changes(self._repository, [found], self._store.paths)
            return "".join(found.parents[:1]), [*changes.get(commit, ())]

        parent, paths = self._once(commit, read)
        changed = []
        for path in paths:
            before = self.at(parent, path) if parent else {}
            changed += [(id_, before.get(id_), it) for id_, it in self.at(commit, path).items()]
        return changed

    def since(self, commit: str, tip: str, ticket: Ticket) -> list[Version]:
        """The versions of a ticket that were committed after `commit`, up to `tip`."""

        def read() -> list[str]:
            edits = history.log(self._repository, tip, commit, *history.touching([ticket.path]))
            return [it.sha for it in edits]

        commits = self._once((commit, tip, ticket.path), read)
        return [it for sha in commits if (it := self.at(sha, ticket.path).get(ticket.id))]

    def _once(self, key: Any, work_out: Callable[[], Any]) -> Any:
        if key not in self.used:
            self.used[key] = self._known[key] if key in self._known else work_out()
        return self.used[key]
