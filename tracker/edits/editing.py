"""`set`, `note` and `edit`."""

import re
import shlex
from collections.abc import Callable, Mapping
from datetime import datetime
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from tracker.edits.blocking import FileBlockers
from tracker.edits.plan_edits import reword_plan, set_on_task
from tracker.edits.revision import Revision
from tracker.errors import Refused, TrackerError
from tracker.project import Project
from tracker.status.problems import of_file
from tracker.tickets import edits, values, words
from tracker.tickets.catalog import BrokenTicket, Catalog
from tracker.tickets.document import Document
from tracker.tickets.model import FINISHED, STATUSES, Problem, Spec, Ticket
from tracker.tickets.source import not_in_format, text_of
from tracker.tickets.values import Typed
from tracker.tickets.wording import version_of
from tracker.views import Outcome

LEFT_TO_LANDING = "left-to-landing"


class Edited(NamedTuple):
    """`id` is a ticket's id or a spec's name. `problems` are what is wrong in the file now."""

    id: str
    path: str
    result: str
    problems: list[Problem]


def set_fields(project: Project, target: str, fields: Mapping[str, Typed]) -> Edited:
    """Set fields of a ticket or a spec, all or none. An empty value removes its field."""
    with project.store.locked():
        catalog = project.store.load()
        found = project.target(catalog, target)
        if isinstance(found, Spec):
            return _set_on_spec(project, found, fields)
        if found.line:
            changed = set_on_task(project, catalog, found, fields)
            return Edited(found.id, found.path, "set" if changed else "already-set", [])
        if project.repository.is_managed and "status" in map(words.field_name, fields):
            return _set_all_but_status(project, catalog, found, fields)
        return _set_on_ticket(project, catalog, found, fields)


def note(project: Project, ticket: str, text: str) -> Outcome:
    """Add a dated note to a ticket."""
    if not values.require_text(text).strip():
        raise TrackerError("bad-text", "the note is empty", "Give some text.")
    when = f"{datetime.now():%Y-%m-%d %H:%M}"
    with project.store.locked():
        found = project.ticket(project.store.load(), ticket)
        if found.line:
            raise not_in_format(found, "a note")
        revision = Revision.of(project, found)
        revision.apply(lambda document: edits.add_note(document, when, text))
        revision.save()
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
        name, path = _editable(project, project.store.load(), target)
        if found.plan if isinstance(found, Spec) else found.line:
            changed = reword_plan(project, found, old, values.require_text(new))
            return Edited(name, path, "edited" if changed else "unchanged", [])
        dialect = "tracker" if isinstance(found, Spec) else found.dialect
        revision = Revision(project.repository, project.store, path, dialect)
        document, before = revision.document, revision.reading()
        text = values.require_text(new)
        if old is None:
            start, end = 0, len(document.body)
            text = ("\n" if document.header else "") + text.strip("\n") + "\n"
        else:
            start, end = values.only_span(document.body, old.replace("\n", document.newline), path)
        offset = document.body_start
        revision.apply(lambda it: it.splice(offset + start, offset + end, text))
        revision.require_same_ticket(before)
        return Edited(name, path, "edited" if revision.save() else "unchanged", [])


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
        if not ticket.line:
            return _set_on_ticket(project, catalog, ticket, fields, body)
        if fields and body is not None:
            raise not_in_format(ticket, "its text and its fields at once")
        if body is None:
            changed = set_on_task(project, catalog, ticket, fields)
        else:
            changed = reword_plan(project, ticket, None, values.require_text(body))
        return Edited(ticket.id, ticket.path, "set" if changed else "already-set", [])


def _editable(project: Project, catalog: Catalog, target: str) -> tuple[str, str]:
    """A name and a path. The file that most needs an editor is the one that cannot be read."""
    try:
        found = project.target(catalog, target)
    except BrokenTicket as error:
        return target, error.path
    if isinstance(found, Spec):
        return found.name, found.file or f"{found.folder}/spec.md"
    return found.id, found.path


def _set_on_ticket(
    project: Project,
    catalog: Catalog,
    ticket: Ticket,
    fields: Mapping[str, Typed],
    body: str | None = None,
) -> Edited:
    edges = FileBlockers(project, catalog, ticket)
    revision, before = edges.revision, edges.revision.reading()
    if body is not None:
        revision.apply(lambda it: _with_body(it, values.require_text(body)))
    for key, typed in fields.items():
        name = words.field_name(key)
        if name == "blocked_by":
            edges.replace(values.parse(key, typed, ticket.dialect))
        elif name == "status" and (status := next((s for s in STATUSES if s == typed), None)):
            revision.set_status(catalog, ticket, status)
        else:
            _set(revision, key, typed)
    revision.require_same_ticket(before)
    result = "set" if edges.save() else "already-set"
    problems = list(revision.reading().problems)
    if "status" in map(words.field_name, fields):
        problems += _overruled(project, catalog, ticket, revision)
    return Edited(ticket.id, ticket.path, result, problems)


def _with_body(document: Document, body: str) -> Document:
    """A browser gives every line the same end, so lines that read as before keep their bytes."""
    kept = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", document.body)
    old = [re.sub(r"\r\n?", "\n", line) for line in kept]
    new = re.findall(r".*\n|.+", body.replace("\r\n", "\n"))
    pieces = [document.text[: document.body_start]]
    for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        typed = [line.replace("\n", document.newline) for line in new[first:last]]
        pieces += kept[start:end] if tag == "equal" else typed
    return Document("".join(pieces))


def _set_all_but_status(
    project: Project, catalog: Catalog, ticket: Ticket, fields: Mapping[str, Typed]
) -> Edited:
    """For a worker: only a landing closes its ticket, and the file may be the user's own."""
    rest = {key: typed for key, typed in fields.items() if words.field_name(key) != "status"}
    edited = _set_on_ticket(project, catalog, ticket, rest)
    message = "in a worker's worktree the status is left to the landing; use `tracker finish`"
    left = Problem(LEFT_TO_LANDING, "warning", ticket.path, 1, message)
    result = edited.result if rest else LEFT_TO_LANDING
    return edited._replace(result=result, problems=[*edited.problems, left])


def _overruled(
    project: Project, catalog: Catalog, ticket: Ticket, revision: Revision
) -> list[Problem]:
    now, field = revision.reading().ticket, revision.document.field("status")
    if not now or now.status in FINISHED or ticket.id not in project.snapshot(catalog).merged:
        return []
    command = f"tracker reopen {shlex.quote(ticket.id)}"
    message = f"its work has merged, so it stays complete until `{command}`"
    return [Problem("merged", "warning", ticket.path, field.line if field else 1, message)]


def _set_on_spec(project: Project, spec: Spec, fields: Mapping[str, Typed]) -> Edited:
    if spec.plan:
        raise not_in_format(spec, "fields of its own")
    path, first_text = spec.file or f"{spec.folder}/spec.md", f"---\n---\n\n# {spec.name}\n"
    text = None if spec.file else first_text
    revision = Revision(project.repository, project.store, path, "tracker", text)
    for key, typed in fields.items():
        if revision.document.header_end is None and "\n" in str(typed).strip():
            # A labelled line cannot hold several lines.
            revision.apply(lambda doc: doc.splice(doc.body_start, doc.body_start, "---\n---\n\n"))
        _set(revision, key, typed)
    return Edited(spec.name, path, "set" if revision.save() else "already-set", [])


def _set(revision: Revision, key: str, typed: Typed) -> None:
    dialect, name = revision.dialect, words.field_name(key)
    field = edits.find(revision.document, dialect, name)
    value = values.parse(key, typed, dialect, bool(field and field.is_list))

    def change(document: Document) -> Document:
        if value is None:
            return edits.remove_field(document, dialect, key)
        if name == "status" and isinstance(value, str):
            return edits.set_status(document, dialect, value)
        return edits.set_field(document, dialect, key, value)

    revision.change_field(name, change, lambda document: values.meaning(document, dialect, name))
