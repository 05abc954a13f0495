"""The ticket files of one checkout: the one reader, with its cache, and the one writer.

The cache has two levels. While no file's stamp has changed, the linked catalog is loaded whole
and no parser is imported. Otherwise only the changed files are read again.
"""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property, partial
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tracker.errors import TrackerError
from tracker.system import disk
from tracker.tickets import backlog_settings, layout
from tracker.tickets.catalog import Catalog
from tracker.tickets.dialects import ROOTS
from tracker.tickets.layout import Stamp
from tracker.tickets.methods import places as methods
from tracker.tickets.model import (
    ARCHIVE,
    Problem,
    ReadingRules,
    Spec,
    Status,
    Ticket,
    Unreadable,
    limit_for,
)
from tracker.tickets.named_plans import NamedPlans

if TYPE_CHECKING:
    from tracker.tickets.document import Document
    from tracker.tickets.links import Reading
    from tracker.tickets.parser import CatalogParser


# In seconds. Editors and git empty or remove a file before they write it, so one that was just
# there has this long to come back.
_SAVING = 0.2
_PLAN_ENDINGS = (".md", ".MD", ".markdown", ".json")


class Files(NamedTuple):
    """The store's own files, in git's directory."""

    cache: Path
    lock: Path
    named_plans: Path


class Store:
    def __init__(
        self,
        checkouts: tuple[Path, Path],
        roots: tuple[str, ...] | None,
        team_words: Mapping[str, Status],
        files: Files,
        borrow: Callable[[Iterable[str]], Mapping[str, Path]],
        has_run: Callable[[str], object],
    ) -> None:
        """`checkouts` are this one and its home. `borrow` gives the files that only home has."""
        self.top, self._home = checkouts
        self._is_default = not roots
        self.named = NamedPlans(files.named_plans)
        self._team_words = team_words
        # The name that a plan's spec has had a run under, where it would get another today.
        self._earlier_names: dict[str, str] = {}
        self.roots = roots or tuple(ROOTS)
        if not roots and not any(os.path.isdir(self._home / root) for root in ROOTS):
            self.roots += (*layout.tools_folders(self._home), *methods.find(self._home))
        self._add_roots(self.named.paths)
        self._cache = files.cache
        self._lock = files.lock
        self._borrow, self._has_run = borrow, has_run
        self._borrowed: Mapping[str, Path] = {}
        self._plans: dict[str, bool] = {}
        self._unsaved: Mapping[str, bytes | None] = {}

    def _add_roots(self, paths: Iterable[str]) -> None:
        """Those of the paths that are a tool's folder."""
        self.roots = tuple(dict.fromkeys([*self.roots, *filter(methods.method_at, paths)]))
        settings = backlog_settings.texts(self._home, self.roots)
        given = [*self.roots], dict(self._team_words), settings
        self._rules = ReadingRules(*given, _reader_version())
        self._last: tuple[dict[str, Stamp], Catalog] | None = None
        vars(self).pop("_parser", None)

    @cached_property
    def _parser(self) -> "CatalogParser":
        from tracker.tickets.parser import CatalogParser

        return CatalogParser(self._rules, self._cache / "readings", self._earlier_names)

    @property
    def team_words(self) -> Mapping[str, Status]:
        return self._parser.team_words

    @property
    def paths(self) -> tuple[str, ...]:
        """The roots, and the plans that were last read."""
        return *self.roots, *self._plans

    def may_hold_tickets(self, path: str) -> bool:
        is_in_a_root = path.startswith(tuple(f"{root}/" for root in self.roots))
        return path in self._plans or (is_in_a_root and path.endswith(layout.ENDINGS))

    def file(self, path: str) -> Path:
        return self._borrowed.get(path, self.top) / path

    def load(self) -> Catalog:
        """The tickets as the files are now."""
        for _ in _while_saving():
            stamps = self._scan()
            if stamps.keys() >= self._just_read:
                break
        trusted = None not in stamps.values()
        if trusted and self._last and self._last[0] == stamps:
            return self._last[1]
        files = "\0".join(stamps), disk.digest(list(stamps.values()))
        key = [[*self._rules], self._plans, self._earlier_names, *files]
        cached = disk.recall(self._cache / "catalog") if trusted and not self._last else None
        if cached and cached[0] == key:
            tickets = list(map(tuple.__new__, repeat(Ticket), cached[1]))
            parts = tickets, list(map(Spec._make, cached[2])), list(map(Problem._make, cached[3]))
        else:
            parts = self._parser.read_all(stamps, self._bytes, self._plans)
            if trusted and not self._last:
                rest = [(*it,) for it in parts[1]], [(*it,) for it in parts[2]]
                disk.remember(self._cache / "catalog", [key, _shared(parts[0]), *rest])
        self._last = stamps, Catalog(*parts)
        return self._last[1]

    @contextmanager
    def supposing(self, files: Mapping[str, bytes | None]) -> Iterator[Catalog]:
        """The tickets as last loaded, if these files held other bytes, or with None were gone.

        Until this ends, those files read that way. Do not `load` meanwhile.
        """
        assert self._last
        before, self._unsaved = self._unsaved, {**self._unsaved, **files}
        try:
            stamps = self._last[0] | dict.fromkeys(self._unsaved)
            for gone in (path for path, data in self._unsaved.items() if data is None):
                del stamps[gone]
            read = partial(self._parser.read_all, stamps, self._bytes, self._plans)
            yield Catalog(*read()) if self._unsaved else self._last[1]
        finally:
            self._unsaved = before

    @property
    def _just_read(self) -> Set[str]:
        return self._last[1].paths if self._last else frozenset()

    def _scan(self) -> dict[str, Stamp]:
        """Stamp each file that may hold tickets.

        The usual places of plans are searched only where there are no tickets.
        """
        stamps = layout.scan(self.top, self.roots)
        borrowed = self._borrow(self.roots)
        named = (*self.named.paths, *(r for r in self.roots if r.endswith(layout.ENDINGS)))
        plans = {path: True for path in named if not methods.method_at(path)}
        tools = self._tools_roots
        if self._is_default and all(it.startswith(tools) for it in chain(stamps, borrowed)):
            plans = dict.fromkeys(self.usual_plans(), False) | plans
        self._borrowed = {**borrowed, **self._borrow(plans)} if plans else borrowed
        for path in (*self._borrowed, *plans):
            with suppress(OSError):
                if path in plans or path.endswith(layout.ENDINGS):
                    stamps[path] = layout.stamp(self.file(path).stat(), time.time_ns())
        self._plans = {path: is_named for path, is_named in plans.items() if path in stamps}
        for path in (it for it in self._plans if it.endswith("/plan.md") and "conductor/" in it):
            if self._has_run(name := f"{path.split('/')[-2]}-plan"):
                self._earlier_names[path] = name
        return stamps

    def usual_plans(self) -> list[str]:
        from tracker.tickets.plans import places

        return [path for top in dict.fromkeys((self.top, self._home)) for path in places.find(top)]

    def usual_folders(self) -> list[str]:
        return methods.find(self._home)

    def include(self, paths: Mapping[str, str]) -> None:
        """Also read the plans that a person has named. `paths` has each name, read as a path."""
        found = [plan for name, path in paths.items() for plan in self._plans_named(name, path)]
        folders = (it for name, path in paths.items() for it in methods.named(self.top, name, path))
        if new := [folder for folder in folders if folder not in self.roots]:
            found = new
            self._add_roots(new)
        if found:
            self.named.add(found)

    def mark_started(self, tickets: Iterable[Ticket]) -> None:
        """Have later commands read these tickets, even where their files must be named."""
        tickets = list(tickets)
        folders = (root for root in self.roots if methods.method_at(root))
        used = {it for it in folders if any(t.path.startswith(f"{it}/") for t in tickets)}
        if plans := {ticket.path for ticket in tickets if ticket.line} | used:
            self.named.add(plans, is_started=True)

    def patterns_outside_roots(self, catalog: Catalog, escape: Callable[[str], str]) -> list[str]:
        """Globs for the other files that may hold tickets. `escape` makes one from a path."""
        from tracker.tickets.plans.places import PLACES

        paths = [*self.named.known, *sorted(catalog.plans)]
        return list(dict.fromkeys([*PLACES, *map(escape, paths)]))

    def _plans_named(self, name: str, path: str) -> list[str]:
        """The plans that a name means: as a path, as a spec, or as the start of a ticket's id."""
        if f"{path}/".startswith(("../", *(f"{root}/" for root in self.roots))):
            return []
        if name.endswith(_PLAN_ENDINGS) or "/" in name:
            for file in (path, f"{path}/tasks.md"):
                if os.path.isfile(self.top / file):
                    return [file] if file.endswith(_PLAN_ENDINGS) else []
        spec = name.partition("/")[0]
        if any(os.path.isdir(self.top / root / spec) for root in self.roots):
            return []
        plans = [it for it in (*self.named.known, *self.usual_plans()) if it not in self.roots]
        if not plans:
            return []
        from tracker.tickets.plans.reading import spec_names

        return [plan for plan in plans if spec in spec_names(plan, self.data)]

    def read(self, path: str, data: bytes) -> "Reading":
        """What a file would say if it held `data`."""
        tools = self._tools_roots
        known = self._last[0] if self._last and path.startswith(tools) else ()
        return self._parser.read(path, data, (it for it in known if it.startswith(tools)))

    def readings(self, catalog: Catalog, path: str, data: bytes) -> list["Reading"]:
        """The same, for a plan too: one for each of its tasks."""
        if path not in catalog.plans:
            return [self.read(path, data)]
        taken = {spec.name for spec in catalog.specs.values() if spec.folder != path}
        return self._parser.read_plan(path, True, lambda _: data, taken)[1]

    @property
    def _tools_roots(self) -> tuple[str, ...]:
        return tuple(f"{root}/" for root in self.roots if methods.method_at(root))

    def catalog_of(self, paths: Iterable[str], content: Callable[[str], bytes]) -> Catalog:
        """What other versions of the files say, such as those that are staged."""
        from tracker.tickets.parser import CatalogParser

        shown = (p for p in paths if "/." not in p.replace(f"/{ARCHIVE}/", "/") or p in self._plans)
        stamps: dict[str, Stamp] = {p: None for p in shown if p.endswith(layout.ENDINGS)}
        plans = {path: is_named for path, is_named in self._plans.items() if path in stamps}
        parser = CatalogParser(self._rules, None, self._earlier_names)
        return Catalog(*parser.read_all(stamps, content, plans))

    def passed_over(self, catalog: Catalog) -> list[str]:
        """The files that lie where tickets do, but have nothing that marks them as one."""
        places, _ = layout.arrange(self._last[0] if self._last else self._scan(), self.roots)
        accounted = catalog.paths | {problem.path for problem in catalog.problems}
        # These folders hold all sorts of documents.
        mixed = {".scratch", "plan", *filter(methods.method_at, self.roots)}
        mixed |= {r for r in self.roots for plan in catalog.plans if plan.startswith(f"{r}/")}
        return [p for p, place in places.items() if p not in accounted and place.root not in mixed]

    def data(self, path: str, limit: int | None = None) -> bytes:
        """A file's bytes. Of a longer file than `limit`, just enough to show that it is."""
        with naming(path):
            return self._bytes(path, limit)

    def document(self, path: str) -> "Document":
        with naming(path):
            return self._parser.document(self._bytes(path))

    def line_of(self, ticket: Ticket, field: str, data: bytes | None = None) -> int:
        """The line that a ticket's field is on now, or else the line that the ticket begins on."""
        if ticket.line:
            return ticket.line
        # The file may have changed since it was read.
        with suppress(Unreadable):
            if found := self._parser.document(data or self._bytes(ticket.path)).field(field):
                return found.line
        return 1

    def locked(self) -> AbstractContextManager[None]:
        """The lock on the tickets.

        Hold this from reading the tickets until `write` has returned.
        """
        return disk.locked(self._lock)

    def write(self, path: str, data: bytes) -> None:
        disk.replace(self.writable(path), data)

    def write_records(self, ticket: Ticket, status: Status) -> bool:
        """Write a status in the other files of the ticket's tool. Says whether any changed."""
        from tracker.tickets.methods.method import records

        changes = records(ticket, status, "", self._or_nothing)
        for path, data in changes.items():
            self.write(path, data) if data else self.writable(path).unlink()
        return bool(changes)

    def _or_nothing(self, path: str) -> bytes | None:
        return self._bytes(path) if self.file(path).is_file() else None

    def writable(self, path: str) -> Path:
        """The real file behind a path. Raises if a link leads out of the repository."""
        target = self.file(path).resolve()
        if not self._is_inside(path, target):
            message = f"{path} leads outside the repository, so it is not written"
            raise TrackerError("outside-repository", message, "Replace the link with a real file.")
        return target

    def _is_inside(self, path: str, target: Path) -> bool:
        top = self._borrowed.get(path, self.top)
        return target.is_relative_to(top) and ".git" not in target.relative_to(top).parts

    def _bytes(self, path: str, limit: int | None = None) -> bytes:
        if (unsaved := self._unsaved.get(path)) is not None:
            return unsaved
        limit = limit or limit_for(path)
        for _ in _while_saving() if path in self._just_read else ():
            with suppress(Unreadable):
                if data := self._bytes_now(path, limit):
                    return data
        return self._bytes_now(path, limit)

    def _bytes_now(self, path: str, limit: int) -> bytes:
        try:
            handle = self._open(path)
            try:
                about = os.fstat(handle)
                if not stat.S_ISREG(about.st_mode):
                    raise Unreadable("this is not a regular file")
                return os.read(handle, min(about.st_size, limit + 1))
            finally:
                os.close(handle)
        except (OSError, RuntimeError) as error:
            raise Unreadable(f"cannot be read: {getattr(error, 'strerror', error)}") from error

    def _open(self, path: str) -> int:
        file = f"{self._borrowed.get(path, self.top)}/{path}"
        flags = os.O_RDONLY | os.O_NONBLOCK
        try:
            return os.open(file, flags | os.O_NOFOLLOW)
        except OSError:
            if os.path.islink(file) and not self._is_inside(path, Path(file).resolve()):
                message = "the file is a symlink that leads outside the repository"
                raise Unreadable(message) from None
            return os.open(file, flags)


def _while_saving() -> Iterator[None]:
    deadline = time.monotonic() + _SAVING
    yield
    while time.monotonic() < deadline:
        time.sleep(0.005)
        yield


def _reader_version() -> list[int]:
    """A value that changes with any upgrade, since that may read the same file differently."""
    here = os.path.dirname(__file__)
    entries = (
        it
        for part in ("", "methods", "plans", "plans/order")
        for it in os.scandir(f"{here}/{part}")
    )
    return sorted(entry.stat().st_mtime_ns for entry in entries if entry.name.endswith(".py"))


def _shared(tickets: list[Ticket]) -> list[tuple[Any, ...]]:
    """Rows in which equal values are one object, so that the cache holds and loads each once."""
    seen: dict[Any, Any] = {}

    def one(value: Any) -> Any:
        key = tuple(value.items()) if type(value) is dict else (type(value), value)
        return seen.setdefault(key, value)

    return [tuple(map(one, ticket)) for ticket in tickets]


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Turn what is wrong with a text into an error that names its file."""
    try:
        yield
    except Unreadable as error:
        message = f"{path}:{error.line}: {error.message}"
        raise TrackerError(error.code, message, "Change the file in an editor.") from error
