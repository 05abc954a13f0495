"""The `Editor` of tickets that have files of their own, and of specs that are folders."""

import re
import shlex
from collections.abc import Callable, Mapping
from difflib import SequenceMatcher

from tracker.edits.edges import Rename
from tracker.edits.edited import LEFT_TO_LANDING, Edited
from tracker.edits.file_edges import FileBlockers
from tracker.edits.revision import Revision
from tracker.git.repository import Repository
from tracker.project import Project
from tracker.tickets import blockers, edits, values, words
from tracker.tickets.catalog import Catalog
from tracker.tickets.document import Document
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import FINISHED, STATUSES, Problem, Spec, Status, Ticket
from tracker.tickets.references import Lookup, Reference
from tracker.tickets.store import Store
from tracker.tickets.values import Typed


def set_on_ticket(
    project: Project, catalog: Catalog, ticket: Ticket, fields: Mapping[str, Typed]
) -> Edited:
    if project.is_worker and "status" in map(words.field_name, fields):
        return _set_all_but_status(project, catalog, ticket, fields)
    return revise(project, catalog, ticket, None, fields)


def set_on_spec(project: Project, spec: Spec, fields: Mapping[str, Typed]) -> Edited:
    path = spec.file or f"{spec.folder}/spec.md"
    text = None if spec.file else f"---\n---\n\n# {spec.name}\n"
    revision = Revision(project.repository, project.store, path, "tracker", text)
    for key, typed in fields.items():
        if revision.document.header_end is None and "\n" in str(typed).strip():
            # A labelled line cannot hold several lines.
            revision.apply(lambda doc: doc.splice(doc.body_start, doc.body_start, "---\n---\n\n"))
        _set(revision, key, typed)
    return Edited(spec.name, path, "set" if revision.save() else "already-set", [])


def revise(
    project: Project,
    catalog: Catalog,
    ticket: Ticket,
    body: str | None,
    fields: Mapping[str, Typed],
) -> Edited:
    edges = FileBlockers(project, catalog, ticket)
    revision = edges.revision
    before = edges.revision.reading()
    if body is not None:
        revision.apply(lambda it: _with_body(it, values.require_text(body)))
    for key, typed in fields.items():
        name = words.field_name(key)
        if name == "blocked_by":
            edges.replace(values.parse(key, typed, ticket.dialect))
        elif name == "status" and typed in STATUSES:
            revision.set_status(catalog, ticket, typed)
        else:
            _set(revision, key, typed)
    revision.require_same_ticket(before)
    result = "set" if edges.save() else "already-set"
    problems = list(revision.reading().problems)
    if "status" in map(words.field_name, fields):
        problems += _overruled(project, catalog, ticket, revision)
    return Edited(ticket.id, ticket.path, result, problems)


def reword(project: Project, target: Ticket | Spec, path: str, old: str | None, new: str) -> bool:
    dialect = "tracker" if isinstance(target, Spec) else target.dialect
    revision = Revision(project.repository, project.store, path, dialect)
    document = revision.document
    before = revision.reading()
    text = values.require_text(new)
    if old is None:
        start, end = 0, len(document.body)
        text = ("\n" if document.header else "") + text.strip("\n") + "\n"
    else:
        start, end = values.only_span(document.body, old.replace("\n", document.newline), path)
    offset = document.body_start
    revision.apply(lambda it: it.splice(offset + start, offset + end, text))
    revision.require_same_ticket(before)
    return revision.save()


def add_note(project: Project, ticket: Ticket, when: str, text: str) -> None:
    revision = Revision.of(project, ticket)
    revision.apply(lambda document: edits.add_note(document, when, text))
    revision.save()


def blockers_of(project: Project, catalog: Catalog, ticket: Ticket) -> FileBlockers:
    return FileBlockers(project, catalog, ticket)


def prepare_status(
    repository: Repository, store: Store, catalog: Catalog, ticket: Ticket, status: Status
) -> Callable[[], bool]:
    revision = Revision(repository, store, ticket.path, ticket.dialect)
    revision.set_status(catalog, ticket, status)
    return lambda: revision.save() | store.write_records(ticket, status)


def with_names_mended(
    project: Project, rename: Rename, ticket: Ticket, data: bytes, lookup: Lookup
) -> bytes:
    now = rename.now(ticket.id)

    def renamed(was: Reference, is_now: list[str]) -> str | None:
        if len(was.matches) != 1:
            return None
        meant = rename.now(was.matches[0])
        is_parted = meant.spec != now.spec and was.matches[0].startswith(f"{ticket.spec}/")
        is_old_name = meant is rename.new and was.text in (rename.old.key, rename.old.id)
        is_due = is_parted or is_old_name or is_now != [meant.id]
        return blockers.name_for(meant, now) if is_due else None

    lookups = Viewpoint(rename.before.index, ticket), lookup
    revision = Revision(project.repository, project.store, now.path, now.dialect, data.decode())
    revision.apply(lambda it: blockers.respell(it, now.dialect, lookups, renamed))
    return revision.document.encode()


def _with_body(document: Document, body: str) -> Document:
    """The document with a new body.

    A browser gives every line the same end, so lines that read as before keep their bytes.
    """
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
    """Set the other fields, and warn that the status was left.

    For a worker: only a landing closes its ticket, and the file may be the user's own.
    """
    rest = {key: typed for key, typed in fields.items() if words.field_name(key) != "status"}
    edited = revise(project, catalog, ticket, None, rest)
    message = "in a worker's worktree the status is left to the landing; use `tracker finish`"
    left = Problem(LEFT_TO_LANDING, "warning", ticket.path, 1, message)
    result = edited.result if rest else LEFT_TO_LANDING
    return edited._replace(result=result, problems=[*edited.problems, left])


def _overruled(
    project: Project, catalog: Catalog, ticket: Ticket, revision: Revision
) -> list[Problem]:
    now = revision.reading().ticket
    field = revision.document.field("status")
    if not now or now.status in FINISHED or ticket.id not in project.snapshot(catalog).merged:
        return []
    command = f"tracker reopen {shlex.quote(ticket.id)}"
    message = f"its work has merged, so it stays complete until `{command}`"
    return [Problem("merged", "warning", ticket.path, field.line if field else 1, message)]


def _set(revision: Revision, key: str, typed: Typed) -> None:
    dialect = revision.dialect
    name = words.field_name(key)
    field = edits.find(revision.document, dialect, name)
    value = values.parse(key, typed, dialect, bool(field and field.is_list))

    def change(document: Document) -> Document:
        if value is None:
            return edits.remove_field(document, dialect, key)
        if name == "status" and isinstance(value, str):
            return edits.set_status(document, dialect, value)
        return edits.set_field(document, dialect, key, value)

    revision.change_field(name, change, lambda document: values.meaning(document, dialect, name))
