"""New tickets: beside their neighbours, in their dialect, under a number that was never used."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tracker.edits.edges import find_blocker
from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.project import Project
from tracker.statuses.snapshot import Snapshot
from tracker.system import disk
from tracker.tickets import blockers, drafts, edits, layout, values, words
from tracker.tickets.catalog import Catalog
from tracker.tickets.dialects import DIALECTS, ROOTS
from tracker.tickets.document import Document
from tracker.tickets.links import unsound
from tracker.tickets.model import Problem, Spec, Ticket
from tracker.tickets.source import require_own_files
from tracker.tickets.store import Store, naming

# In a root that has no tickets yet: the folder below a spec's that they go in, and their dialect.
_FIRST_TICKET = {".scratch": ("issues", "markdown"), "backlog": ("tasks", "backlog")}


class Created(NamedTuple):
    id: str
    path: str
    problems: list[Problem]


def new(
    project: Project,
    title: str,
    spec: str | None = None,
    *,
    blocked_by: Sequence[str] = (),
    body: str = "",
    fields: Mapping[str, values.Typed] | None = None,
) -> Created:
    """Write a ticket. A spec that does not exist yet is made."""
    if not values.require_text(title).strip():
        raise TrackerError("bad-text", "the title is empty", "Give the ticket a title.")
    with project.store.locked():
        snapshot = project.snapshot()
        catalog = snapshot.catalog
        if spec is None and blocked_by and len(catalog.specs) > 1:
            spec = project.ticket(catalog, blocked_by[0]).spec
        home = spec_for(project, snapshot, spec)
        waits = [find_blocker(project, catalog, home.name, name) for name in blocked_by]
        model = model_for(catalog, home)
        used = used_names(project, snapshot, home)
        key, file = drafts.name(model.dialect, title, model.key, used)
        path = f"{posixpath.dirname(model.path)}/{file}"
        ticket = model._replace(id=f"{home.name}/{key}", path=path)
        names = list(dict.fromkeys(blockers.name_for(blocker, ticket) for blocker in waits))
        others = _fields(fields or {}, model.dialect)
        bold = _is_bold(project.store, catalog, model)
        status = catalog.word_for(model, "not-started")
        body = values.require_text(body).removeprefix("\ufeff")
        with naming(ticket.path):
            document = drafts.opening(model.dialect, key, title, status, names, bold)
            document = drafts.filled(document, model.dialect, others, body)
        problems = _verify(project.store, catalog, ticket, document)
        project.store.write(ticket.path, document.encode())
        remember_names(project.repository, home, [key])
    return Created(ticket.id, ticket.path, problems)


def spec_for(project: Project, snapshot: Snapshot, name: str | None) -> Spec:
    """The spec to write in: one that exists, or else the place for one of that name."""
    catalog = snapshot.catalog
    root = drafts.root_for(project.store, catalog, name)
    flat = Spec(posixpath.basename(root).lstrip("."), root, None)
    if name is None:
        return _writable(project.spec(snapshot, None)) if catalog.live else flat
    folder, _, last = name.rstrip("/").rpartition("/")
    if last.lstrip(".") in ("", *catalog.specs) or folder not in ("", *project.store.roots):
        return _writable(project.spec(snapshot, name))
    if not re.fullmatch(r"\w[\w .+-]{0,79}(?<![ .])", last) or layout.is_reserved(last):
        hint = "Use letters, digits and dashes, and no name that tickets' own folders have."
        raise TrackerError("bad-spec", f"`{name}` cannot be the name of a spec", hint)
    return flat if last == flat.name else Spec(last, f"{folder or root}/{last}", None)


def _writable(spec: Spec) -> Spec:
    require_own_files(spec, "a new task")
    if spec.is_archived:
        hint = f"Choose another name, or move {spec.folder} back."
        raise TrackerError("bad-spec", f"the spec {spec.name} is archived", hint)
    return spec


def used_names(project: Project, snapshot: Snapshot, spec: Spec) -> list[str]:
    """Every key and file that the spec has had, on any branch or in any worktree."""
    catalog = snapshot.catalog
    paths = [*layout.scan(project.top, [spec.folder])]
    paths += history.paths_ever(project.repository, spec.folder)
    ids = [*catalog.tickets, *snapshot.ledger.records]
    return [
        *(p for p in paths if p.endswith(".md") and catalog.spec_at(p) in (spec.name, None)),
        *(id_ for id_ in ids if id_.startswith(f"{spec.name}/")),
        *_issued(project.repository, spec),
    ]


def remember_names(repository: Repository, spec: Spec, keys: Sequence[str]) -> None:
    """Record that these keys have been given out.

    Git never hears of a ticket that is deleted before it is committed, or that is ignored.
    """
    text = "".join(f"{key}\n" for key in (*_issued(repository, spec), *keys))
    disk.replace(repository.local / "issued" / safe(spec.name), text.encode())


def _issued(repository: Repository, spec: Spec) -> list[str]:
    file = repository.local / "issued" / safe(spec.name)
    return file.read_text("utf-8", errors="replace").split() if file.exists() else []


def model_for(catalog: Catalog, spec: Spec) -> Ticket:
    """The ticket that a new one takes its folder, dialect and prefix from. It may be imaginary."""
    tickets = [ticket for ticket in catalog.of(spec.name) if ticket.shelf != "blocked"]
    tickets = [ticket for ticket in tickets if not ticket.shelf] or tickets
    if not tickets:
        root = spec.folder.partition("/")[0]
        folder, dialect = _FIRST_TICKET.get(root, ("", ROOTS.get(root, "tracker")))
        path = posixpath.join(spec.folder, folder, "")
        return Ticket(f"{spec.name}/", spec.name, path, "", dialect=dialect)
    kinds = Counter((t.dialect, posixpath.dirname(t.path)) for t in reversed(tickets))
    dialect, folder = kinds.most_common(1)[0][0]
    model = next(t for t in reversed(tickets) if t.dialect == dialect)
    while model.shelf and posixpath.basename(folder).casefold() in layout.STATE_FOLDERS:
        folder = posixpath.dirname(folder)
    folder = f"{spec.folder}/tasks" if dialect == "backlog" and model.shelf else folder
    dialect = "tracker" if dialect == "imported" else dialect
    return model._replace(dialect=dialect, path=f"{folder}/{posixpath.basename(model.path)}")


def _fields(typed: Mapping[str, values.Typed], dialect: str) -> dict[str, edits.Value]:
    parsed = {key: values.parse(key, text, dialect) for key, text in typed.items()}
    fields = {key: value for key, value in parsed.items() if value is not None}
    if own := {"title", "blocked_by"}.intersection(map(words.field_name, fields)):
        message = f"`{own.pop()}` is not set as a field of a new ticket"
        raise TrackerError("bad-field", message, "It has an argument of its own.")
    return fields


def _is_bold(store: Store, catalog: Catalog, model: Ticket) -> bool:
    """Whether the model's labels are, as in `**Status:**`."""
    if DIALECTS[model.dialect].foreign or model.path not in catalog.by_path:
        return False
    beside = store.document(model.path)
    label = edits.find(beside, model.dialect, "status")
    return label is not None and beside.text.startswith("**", label.start)


def _verify(store: Store, catalog: Catalog, ticket: Ticket, document: Document) -> list[Problem]:
    """Refuse a text that would not be read as a sound ticket. Gives its lesser problems."""
    reading = store.read(ticket.path, document.encode())
    for problem in reading.problems:
        if problem.severity == "error":
            raise TrackerError(problem.code, problem.message, "Nothing was written.")
    return [*reading.problems, *unsound(ticket, reading, catalog.index)]
