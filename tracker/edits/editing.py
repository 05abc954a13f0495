"""`set`, `note` and `edit`."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from tracker.edits import left_notes
from tracker.edits.edited import Edited
from tracker.edits.editor import editor_of
from tracker.errors import Refused, TrackerError
from tracker.project import Project
from tracker.statuses.problems import of_file
from tracker.tickets import values
from tracker.tickets.catalog import BrokenTicket, Catalog
from tracker.tickets.model import Spec, Ticket
from tracker.tickets.source import text_of
from tracker.tickets.values import Typed
from tracker.tickets.wording import version_of
from tracker.views import Outcome


def set_fields(project: Project, target: str, fields: Mapping[str, Typed]) -> Edited:
    """Set fields of a ticket or a spec, all or none. An empty value removes its field."""
    with project.store.locked():
        catalog = project.store.load()
        found = project.target(catalog, target)
        if isinstance(found, Spec):
            return editor_of(found).set_on_spec(project, found, fields)
        return editor_of(found).set_on_ticket(project, catalog, found, fields)


def note(project: Project, ticket: str, text: str) -> Outcome:
    """Add a dated note to a ticket."""
    if not values.require_text(text).strip():
        raise TrackerError("bad-text", "the note is empty", "Give some text.")
    when = f"{datetime.now():%Y-%m-%d %H:%M}"
    try:
        with project.store.locked():
            found = project.ticket(project.store.load(), ticket)
            editor_of(found).add_note(project, found, when, text)
    except OSError:
        found = project.ticket(project.store.load(), ticket)
        if not left_notes.leave(project.repository, found, text):
            raise
    return Outcome(found.id, "noted")


def edit(project: Project, target: str, editor: Callable[[Path], None]) -> Edited:
    """Let an editor change a file where it lies, and check the result, which is kept regardless."""
    name, path = _editable(project, project.store.load(), target)
    file = project.store.writable(path)
    before = file.read_bytes() if file.exists() else None
    editor(file)
    after = file.read_bytes() if file.exists() else None
    problems = of_file(project.store, project.settings, project.snapshot(), path)
    return Edited(name, path, "unchanged" if after == before else "edited", problems)


def reword(project: Project, target: str, old: str | None, new: str) -> Edited:
    """Replace the one place in a body that has `old`, or with none, the whole body."""
    with project.store.locked():
        found = project.target(project.store.load(), target)
        name, path = _name_and_path(found)
        changed = editor_of(found).reword(project, found, path, old, new)
        return Edited(name, path, "edited" if changed else "unchanged", [])


def revise(
    project: Project, id_: str, version: str, body: str | None, fields: Mapping[str, Typed]
) -> Edited:
    """Change a ticket's body and fields at once, unless it is no longer the `version` given."""
    with project.store.locked():
        catalog = project.store.load()
        ticket = catalog.ticket(id_)
        if version_of(text_of(project.store, catalog, ticket)[0]) != version:
            message = f"{ticket.path} has changed since you began to edit it"
            raise Refused("changed", message, "Nothing was written. Bring the two together.")
        return editor_of(ticket).revise(project, catalog, ticket, body, fields)


def _editable(project: Project, catalog: Catalog, target: str) -> tuple[str, str]:
    """A name and a path. The file that most needs an editor is the one that cannot be read."""
    try:
        return _name_and_path(project.target(catalog, target))
    except BrokenTicket as error:
        return target, error.path


def _name_and_path(found: Ticket | Spec) -> tuple[str, str]:
    if isinstance(found, Spec):
        return found.name, found.file or f"{found.folder}/spec.md"
    return found.id, found.path
