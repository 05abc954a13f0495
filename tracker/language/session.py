"""One checkout while an editor is open: its files, with the editor's unsaved text over them."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tracker.commands import move
from tracker.edits.creating import remember_names
from tracker.errors import FileError, TrackerError
from tracker.git.repository import Repository
from tracker.language.state import State
from tracker.project import Project
from tracker.settings import FILE
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import Problem, Ticket
from tracker.tickets.plans import places
from tracker.watching.watcher import Watcher


class Rename(NamedTuple):
    old: Ticket
    new: Ticket
    # The text of each file that changes, by its old path.
    texts: dict[str, str]
    before: Snapshot


class Session:
    """`read` is slow, and any thread may use the last `state` meanwhile."""

    def __init__(self, folder: Path) -> None:
        repository = Repository(folder)
        self.top = repository.top
        self.watcher = Watcher(repository, refs=True)
        self.state: State | None = None
        self.open_files: Mapping[str, str] | None = None
        # What is wrong with the settings. The last sound ones are used meanwhile.
        self.fault: Problem | None = None
        self._project: Project | None = None
        self._settings: bytes | None = None
        self._renames: list[Rename] = []
        self._reading = threading.Lock()

    def read(self, open_files: Mapping[str, str]) -> None:
        """Read all files again. `open_files` has the text of each that the editor has open."""
        with self._reading:
            self._open_project()
            if self._project:
                with self._as_edited(self._project, open_files) as snapshot:
                    self.state = State(self._project, snapshot)
            self.open_files = open_files

    def may_read(self, path: str) -> bool:
        """Whether an edit could make a file a ticket or a plan."""
        is_in_a_root = self._project and self._project.store.may_hold_tickets(path)
        return bool(is_in_a_root) or self._is_a_plan(path)

    def rename(self, open_files: Mapping[str, str], id_: str, new_id: str) -> Rename:
        """Work out what `mv` would write. The history moves once the editor has done that."""
        with self._reading:
            project = self._project
            assert project, "there is a state"
            project.require_a_person("move a ticket")
            with self._as_edited(project, open_files) as snapshot:
                old, renaming = move.planned(project, snapshot, id_, new_id)
            new = renaming.ticket
            files = renaming.files.items()
            texts = {old.path if it == new.path else it: data.decode() for it, data in files}
            rename = Rename(old, new, texts, snapshot)
            self._renames = [*(it for it in self._renames if it.old.id != old.id), rename]
            return rename

    def _is_a_plan(self, path: str) -> bool:
        """By its place, its name, or since a command has been given it as one."""
        is_named = self._project is not None and path in self._project.store.named.known
        return is_named or places.is_at_the_top(path) or path.casefold() in ("todo.md", "tasks.md")

    def _open_project(self) -> None:
        file = self.top / FILE
        settings = file.read_bytes() if file.is_file() else b""
        if settings != self._settings:
            self._settings, self.fault = settings, None
            try:
                self._project = Project(self.top)
            except FileError as error:
                self.fault = Problem(error.code, "error", error.path, error.line, error.fault)

    @contextmanager
    def _as_edited(self, project: Project, open_files: Mapping[str, str]) -> Iterator[Snapshot]:
        store = project.store
        # To open a plan is to name it.
        plans = [it for it in open_files if self._is_a_plan(it) and it not in store.paths]
        store.include({it: it for it in plans})
        self._finish_renames(project)
        saved = project.snapshot()
        unsaved = {
            path: data
            for path, text in open_files.items()
            if store.may_hold_tickets(path) and not _is_hidden(path, saved)
            if (data := text.encode(errors="surrogatepass")) != _saved(project, path)
        }
        with store.supposing(unsaved) as catalog:
            yield project.snapshot(catalog, saved) if unsaved else saved

    def _finish_renames(self, project: Project) -> None:
        tickets = project.catalog().tickets if self._renames else {}
        for rename in [it for it in self._renames if it.new.id in tickets]:
            self._renames.remove(rename)
            old, new, _, before = rename
            if old.id not in tickets:
                with move.history_moved(project, before, old.id, new.id):
                    remember_names(project.repository, before.catalog.specs[old.spec], [old.key])


def _saved(project: Project, path: str) -> bytes | None:
    with suppress(TrackerError):
        return project.store.data(path).removeprefix("\ufeff".encode())
    return None


def _is_hidden(path: str, snapshot: Snapshot) -> bool:
    """A scan passes over the files and folders below a root whose names start with a dot."""
    return "/." in path and path not in snapshot.catalog.paths
