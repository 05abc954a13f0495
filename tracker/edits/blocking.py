"""Adding and removing edges. A change that would close a cycle is refused."""

from tracker.edits.edges import find_blocker
from tracker.edits.editor import editor_of
from tracker.project import Project
from tracker.views import Outcome


def block(project: Project, ticket: str, *by: str) -> Outcome:
    """Make a ticket wait for others."""
    with project.store.locked():
        catalog = project.store.load()
        found = project.ticket(catalog, ticket)
        edges = editor_of(found).blockers_of(project, catalog, found)
        edges.add([find_blocker(project, catalog, found.spec, name) for name in by])
        return Outcome(found.id, "blocked" if edges.save() else "already-blocked")


def unblock(project: Project, ticket: str, *by: str) -> Outcome:
    """Stop a ticket waiting for others. A name may also be a blocker that matches no ticket."""
    with project.store.locked():
        catalog = project.store.load()
        found = project.ticket(catalog, ticket)
        edges = editor_of(found).blockers_of(project, catalog, found)
        spec = found.spec
        broken = [reference.text for reference in edges.written() if len(reference.matches) != 1]
        sound = [name for name in by if not any(_names(name, spec, text) for text in broken)]
        ids = {find_blocker(project, catalog, spec, name).id for name in sound}
        edges.remove(ids, lambda one: any(_names(name, spec, one.text) for name in by))
        return Outcome(found.id, "unblocked" if edges.save() else "already-unblocked")


def _names(name: str, spec: str, written: str) -> bool:
    """Whether a name means a blocker that has no ticket to look it up by."""
    key = name.removeprefix(f"{spec}/")
    text = written.rpartition("/")[2].removesuffix(".md")
    bare = text.lstrip("#0")
    return name == written or key.lstrip("#0") in (bare, bare.split("-")[0])
