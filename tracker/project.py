"""A checkout, and finding in it what a person has named. Every command starts here."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path

from tracker import settings
from tracker.errors import Refused, TrackerError
from tracker.git.repository import Repository
from tracker.ledger.store import Ledger
from tracker.statuses.landed import Landed
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.catalog import Catalog
from tracker.tickets.dialects import ROOTS
from tracker.tickets.model import FINISHED, Spec, Ticket
from tracker.tickets.store import Store


class Project:
    """The checkout around `path`. Pass it to the API's functions: its attributes are private."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        self.cwd = Path(path).resolve()
        self.repository = repository = Repository(self.cwd)
        self.top = repository.top
        lender = self._borrow([settings.FILE]).get(settings.FILE, self.top)
        self.settings = settings.load(lender / settings.FILE)
        roots = self.settings.roots or tuple(ROOTS)
        cache = repository.git_dir / "tracker" / "cache"
        words, lock = self.settings.statuses, repository.lock("tickets")
        self.store = Store(self.top, roots, words, cache, lock, lambda: self._borrow(roots))
        self.ledger = Ledger(repository)
        self._landed = Landed(repository, self.store, cache)
        self._reading = threading.Lock()

    def catalog(self) -> Catalog:
        """The tickets as their files are now."""
        with self._reading:
            return self.store.load()

    def snapshot(self, catalog: Catalog | None = None) -> Snapshot:
        """The state of every ticket now. With a `catalog`, the files are not looked at again."""
        catalog = catalog or self.catalog()
        with self._reading:
            return Snapshot(catalog, self.ledger, self._landed)

    def ticket(self, catalog: Catalog, name: str) -> Ticket:
        """The ticket with this id, unique shorthand or path."""
        return catalog.ticket(name, self._from_top(name))

    def task_id(self, name: str) -> str:
        """A worker's worktree may lack its ticket's file, and the ledger knows the id even so."""
        known = self.ledger.read().record(name).attempts
        return name if known else self.ticket(self.catalog(), name).id

    def spec(self, snapshot: Snapshot, name: str | None) -> Spec:
        """The spec with this name or path. With none, the only one that could be meant."""
        catalog = snapshot.catalog
        if name is not None:
            return catalog.spec(name, self._from_top(name))
        here = catalog.spec_at(self._from_top("."))
        unfinished = {t.spec for t in catalog.of(None) if snapshot.statuses[t.id] not in FINISHED}
        errors = (problem for problem in catalog.problems if problem.severity == "error")
        unfinished |= {catalog.spec_at(problem.path) or "" for problem in errors}
        names = [name for name in catalog.specs if name == here]
        names = names or [name for name in catalog.specs if name in unfinished] or [*catalog.specs]
        if not names:
            hint = 'Write one: `tracker new "TITLE" --spec NAME`.'
            raise TrackerError("no-tickets", self.no_tickets(None), hint)
        if len(names) > 1:
            message = f"there are several specs: {', '.join(names)}"
            raise TrackerError("ambiguous-spec", message, "Name the one that you mean.")
        return catalog.specs[names[0]]

    def require_a_person(self, what: str) -> None:
        """This keeps an honest worker from passing its own work. It is no sandbox."""
        if self.repository.is_managed or "TRACKER_TICKET" in os.environ:
            hint = f"Run it yourself, in {self.repository.home}."
            raise Refused("needs-a-person", f"a worker may not {what}", hint)

    def no_tickets(self, spec: str | None) -> str:
        where = f"in the spec {spec}" if spec else f"under {', '.join(self.store.roots)}"
        return f"there are no tickets {where}"

    def scope(self, snapshot: Snapshot, name: str | None) -> str | None:
        """The name of the spec to look in, or None for all of them."""
        return None if name is None else self.spec(snapshot, name).name

    def target(self, catalog: Catalog, name: str) -> Ticket | Spec:
        """The spec or the ticket that a name or a path means."""
        path = self._from_top(name)
        for spec in catalog.specs.values():
            if name.strip("./") == spec.name or path in (spec.folder, spec.file):
                return spec
        return catalog.ticket(name, path)

    def _from_top(self, name: str) -> str:
        path = self.cwd / name.replace("\0", "")
        return os.path.relpath(Path(os.path.realpath(path.parent), path.name), self.top)

    def _borrow(self, paths: Iterable[str]) -> dict[str, Path]:
        """A linked worktree lacks what git does not track, and reads that where it lies."""
        home = self.repository.home
        paths = [path for path in paths if home != self.top and (home / path).exists()]
        found = self.repository.untracked(home, paths) if paths else []
        return {path: home for path in found if not (self.top / path).exists()}
