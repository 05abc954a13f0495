"""A checkout, and finding in it what a person has named. Every command starts here."""

import os
import shlex
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracker.errors import Refused, TrackerError
from tracker.git.repository import Repository
from tracker.ledger.store import Ledger
from tracker.merges.landing_cache import LandingCache
from tracker.settings import FILE, last_run
from tracker.settings.file import CheckedFile
from tracker.settings.last_run import LastRun
from tracker.statuses.snapshot import Snapshot
from tracker.system.cancel import Cancel
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED, Spec, Ticket
from tracker.tickets.store import Files, Store

if TYPE_CHECKING:
    from tracker.secrets.known import Secrets
    from tracker.settings.rules import Rules
    from tracker.settings.schema import Settings
    from tracker.statuses.progress import Progress


class Project:
    """The checkout around `path`. Pass it to the API's functions: its attributes are private."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        self.cwd = Path(path).resolve()
        self.repository = repository = Repository(self.cwd)
        self.top = repository.top
        lender = self._borrow([FILE]).get(FILE, self.top)
        cache = repository.git_dir / "tracker" / "cache"
        self._settings_file = CheckedFile(lender / FILE, cache / "settings")
        files = Files(cache, repository.lock("tickets"), repository.local / "plans")
        roots = self._settings_file.roots
        words = self._settings_file.statuses
        self.ledger = ledger = Ledger(repository)
        given = (self.top, repository.home), roots, words, files, self._borrow
        self.store = Store(*given, has_run=lambda spec: ledger.read().spec(spec))
        self._landed = LandingCache(self.ledger, self.store, cache)
        self._reading = threading.Lock()
        # Ends the gate or the `setup` that a command on this project is waiting for.
        self.cancel = Cancel()

    @property
    def settings(self) -> "Settings":
        """What the file says. Anything that runs a command takes `rules` instead."""
        return self._settings_file.settings

    @property
    def secrets(self) -> "Secrets":
        from tracker.secrets.known import secrets_of

        return secrets_of(self.repository)

    def rules(self, after: str | None = None, /, **flags: Any) -> "Rules":
        """What applies to a command that starts work, or to one that comes `after` a spec's run."""
        from tracker.settings.rules import resolve

        if not after:
            return resolve(self.settings, **flags)
        last, record = last_run.recall(self.repository, after), self.ledger.read().spec(after)
        if record and last == LastRun(after):
            last = last_run.in_another_clone(after, record.gated, record.prove, record.hold)
        return resolve(self.settings, last, **flags)

    def progress(self, snapshot: Snapshot, spec: str) -> "Progress":
        """How far a spec has come, under the rules of its last run."""
        from tracker.statuses.progress import Progress

        return Progress(self.store, self.rules(spec), snapshot, spec)

    def include(self, *names: str) -> "Project":
        """Also read the plans that these name: by their paths, or as specs or in tickets' ids."""
        self.store.include({name: self._from_top(name) for name in names})
        return self

    def catalog(self) -> Catalog:
        """The tickets as their files are now."""
        with self._reading:
            return self.store.load()

    def text_at(self, path: str) -> bytes:
        """The file of a ticket, as the catalog has read it."""
        return self.store.data(path)

    def snapshot(self, catalog: Catalog | None = None, saved: Snapshot | None = None) -> Snapshot:
        """The state of every ticket now. With a `catalog`, the files are not looked at again."""
        catalog = catalog or self.catalog()
        with self._reading:
            return Snapshot(catalog, self.text_at, self.ledger, self._landed, saved)

    def ticket(self, catalog: Catalog, name: str) -> Ticket:
        """The ticket with this id, unique shorthand or path."""
        return catalog.ticket(name, self._from_top(name))

    def task_id(self, name: str) -> str:
        """The id of the task that a name means.

        A worker's worktree may lack its ticket's file, and the ledger knows the id even so.
        """
        known = self.ledger.read().record(name).attempts
        return name if known else self.catalog().ticket(name, self._from_top(name), is_open=True).id

    def spec(self, snapshot: Snapshot, name: str | None) -> Spec:
        """The spec with this name or path. With none, the only one that could be meant."""
        catalog = snapshot.catalog
        if name is not None:
            return catalog.spec(name, self._from_top(name))
        here = catalog.spec_at(self._from_top("."))
        unfinished = {t.spec for t in catalog.of(None) if snapshot.statuses[t.id] not in FINISHED}
        errors = (problem for problem in catalog.problems if problem.severity == "error")
        unfinished |= {catalog.spec_of(problem) or "" for problem in errors}
        names = [name for name in catalog.specs if name == here]
        for among in (catalog.unasked, catalog.live):
            names = names or [name for name in among if name in unfinished]
        names = names or _unmerged(snapshot) or [*catalog.live]
        if not names:
            hint = 'Write one: `tracker new "TITLE" --spec NAME`.'
            raise TrackerError("no-tickets", self.no_tickets(None), hint)
        if len(names) > 1:
            message = f"there are several specs: {', '.join(names)}"
            raise TrackerError("ambiguous-spec", message, "Name the one that you mean.")
        return catalog.specs[names[0]]

    def spec_to_start(self, snapshot: Snapshot, name: str | None) -> Spec:
        spec = self.spec(snapshot, name)
        is_current = spec.name in snapshot.catalog.unasked or spec.name in snapshot.tips
        if name is None and not (is_current or spec.is_archived):
            message = f"{spec.folder} may be an old plan, since superpowers ticks none"
            hint = f"To start it, name it: `tracker run {shlex.quote(spec.folder)}`."
            raise Refused("unnamed-plan", message, hint)
        return spec

    @property
    def is_worker(self) -> bool:
        """Whether a worker of any kind has started us, as its worktree or its variables show."""
        is_briefed = "TRACKER_TICKET" in os.environ or "TRACKER_STEP" in os.environ
        if is_briefed or self.repository.is_managed:
            return True
        # It may have named the checkout with `-C`.
        with suppress(TrackerError, OSError):
            started_in = Repository(Path.cwd())
            return started_in.is_managed and started_in.common == self.repository.common
        return False

    def require_a_person(self, what: str) -> None:
        """This keeps an honest worker from passing its own work. It is no sandbox."""
        if self.is_worker:
            hint = f"Run it yourself, in {self.repository.home}."
            raise Refused("needs-a-person", f"a worker may not {what}", hint)

    def no_tickets(self, spec: str | None) -> str:
        where = f"in the spec {spec}" if spec else f"under {', '.join(self.store.roots)}"
        return f"there are no tickets {where}"

    def scope(self, snapshot: Snapshot, name: str | None) -> str | None:
        """The name of the spec to look in, or None for all of them."""
        return None if name is None else self.spec(snapshot, name).name

    def target(self, catalog: Catalog, name: str, *, is_open: bool = False) -> Ticket | Spec:
        """The spec or the ticket that a name or a path means."""
        return catalog.target(name, self._from_top(name), is_open=is_open)

    def _from_top(self, name: str) -> str:
        path = self.cwd / name.replace("\0", "")
        return os.path.relpath(Path(os.path.realpath(path.parent), path.name), self.top)

    def _borrow(self, paths: Iterable[str]) -> dict[str, Path]:
        """The files to read from the main checkout.

        A linked worktree lacks what git does not track, and reads that where it lies.
        """
        home = self.repository.home
        paths = [path for path in paths if home != self.top and (home / path).exists()]
        found = self.repository.untracked(home, paths) if paths else []
        return {path: home for path in found if not (self.top / path).exists()}


def _unmerged(snapshot: Snapshot) -> list[str]:
    from tracker.statuses.base import is_merged

    return [it for it in snapshot.catalog.live if not is_merged(snapshot, it)]
