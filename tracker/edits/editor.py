"""The edits, with one module for each place that a ticket can lie. `editor_of` chooses."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from tracker.edits import file_edits, plan_edits
from tracker.edits.edges import Rename
from tracker.edits.edited import Edited
from tracker.git.repository import Repository
from tracker.project import Project
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Spec, Status, Ticket
from tracker.tickets.references import Lookup, Reference
from tracker.tickets.source import is_in_plan
from tracker.tickets.store import Store
from tracker.tickets.values import Typed


class Blockers(Protocol):
    """One ticket's blockers on their way through an edit."""

    def written(self) -> list[Reference]: ...

    def add(self, wanted: Iterable[Ticket]) -> None: ...

    def remove(self, ids: set[str], broken: Callable[[Reference], bool]) -> None:
        """Remove the edges to `ids`, and those unsound references that `broken` picks."""

    def save(self) -> bool:
        """Write what has changed, and say whether anything has."""


class Editor(Protocol):
    """The edits. Hold `store.locked()` from reading the catalog until one has been written."""

    def set_on_ticket(
        self, project: Project, catalog: Catalog, ticket: Ticket, fields: Mapping[str, Typed]
    ) -> Edited:
        """Set a ticket's fields, all or none."""

    def set_on_spec(self, project: Project, spec: Spec, fields: Mapping[str, Typed]) -> Edited:
        """Set a spec's fields, all or none."""

    def revise(
        self,
        project: Project,
        catalog: Catalog,
        ticket: Ticket,
        body: str | None,
        fields: Mapping[str, Typed],
    ) -> Edited:
        """Set a ticket's fields, and its body if one is given."""

    def reword(
        self, project: Project, target: Ticket | Spec, path: str, old: str | None, new: str
    ) -> bool:
        """Replace `old` in a body, or else all of it, and say whether anything changed."""

    def add_note(self, project: Project, ticket: Ticket, when: str, text: str) -> None: ...

    def blockers_of(self, project: Project, catalog: Catalog, ticket: Ticket) -> Blockers: ...

    def prepare_status(
        self, repository: Repository, store: Store, catalog: Catalog, ticket: Ticket, status: Status
    ) -> Callable[[], bool]:
        """Check that a status can be set. Gives what sets it and says whether that changed it."""

    def with_names_mended(
        self, project: Project, rename: Rename, ticket: Ticket, data: bytes, lookup: Lookup
    ) -> bytes:
        """A ticket's file, naming the same tickets after a rename. `lookup` reads new names."""


def editor_of(target: Ticket | Spec) -> Editor:
    if is_in_plan(target):
        return plan_edits
    return file_edits
