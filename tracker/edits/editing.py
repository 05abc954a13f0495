"""`set`, `note` and `edit`."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tracker.edits import left_notes
from tracker.edits.edited import Edited
from tracker.edits.editor import editor_of
from tracker.edits.line_merge import MARKER, merge_lines
from tracker.errors import Refused, TrackerError
from tracker.project import Project
from tracker.statuses.problems import of_file
from tracker.tickets import values, words
from tracker.tickets.catalog import BrokenTicket, Catalog
from tracker.tickets.document import Document
from tracker.tickets.model import Spec, Ticket
from tracker.tickets.source import text_of
from tracker.tickets.values import Typed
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


class Clash(NamedTuple):
    """Nothing was written. `body` has both versions between markers, if they clash there."""

    result: str
    body: str | None
    # Those that were given, and that somebody else has changed too.
    fields: list[str]
    # The header and the body that the next try begins from.
    began: tuple[str, str]


def revise(
    project: Project,
    id_: str,
    began: tuple[str, str],
    body: str | None,
    fields: Mapping[str, Typed],
) -> Edited | Clash:
    """Change a ticket's body and fields, keeping what others changed since its text was `began`."""
    if "blocked_by" in map(words.field_name, fields):
        raise TrackerError("bad-field", "blockers are no field here", "Use Block and Unblock.")
    with project.store.locked():
        catalog = project.store.load()
        ticket = catalog.ticket(id_)
        text, theirs = text_of(project.store, catalog, ticket)
        was, now = (Document(it) for it in ("".join(began), text))
        clashing = [it for it in fields if _values(was, it) != _values(now, it)]
        is_clean = True
        if body is not None and MARKER.search(body) and not MARKER.search(theirs):
            raise Refused("changed", "the text still has both versions", "Remove the markers.")
        if body is not None and theirs != began[1]:
            body, is_clean = merge_lines(began[1], body, theirs)
        if clashing or not is_clean:
            return Clash("clash", body, clashing, (text.removesuffix(theirs), theirs))
        return editor_of(ticket).revise(project, catalog, ticket, body, fields)


def _values(document: Document, key: str) -> tuple[str, ...] | None:
    field = document.field(words.field_name(key))
    return field.values if field else None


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
