"""Open work that lies where nothing is read unless it is named."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from tracker.errors import TrackerError, command_line
from tracker.project import Project
from tracker.tickets import checklists
from tracker.tickets.catalog import Catalog
from tracker.tickets.methods import places as methods
from tracker.tickets.model import Problem, Spec
from tracker.tickets.plans import places

_TICKET_FOLDERS = {
    "tickets": "*/[0-9]*.md",
    ".scratch": "*/issues/*.md",
    ".tickets": "*.md",
    ".beans": "*--*.md",
    "backlog": "tasks/*.md",
}
_NOT_WORK = {"node_modules", "vendor", "fixtures", "testdata", "tests", "test", "examples"}


def in_subfolders(project: Project) -> Iterator[Problem]:
    """What would be read at the top, in an app of a monorepo."""
    folders = {**_TICKET_FOLDERS, **dict.fromkeys(methods.FOLDERS, "**/*.md")}
    patterns = [*places.PLACES, *(f"{folder}/{it}" for folder, it in folders.items())]
    known, seen = tuple(f"{it}/" for it in project.store.paths), set()
    for path in project.repository.files_like([f"*/**/{it}" for it in patterns]):
        is_aside = places.is_put_away(path) or not _NOT_WORK.isdisjoint(path.split("/"))
        if is_aside or f"{path}/".startswith(known) or places.is_at_the_top(path):
            continue
        name = next((it for it in folders if f"/{it}/" in path), None)
        root = name and f"{path.partition(f'/{name}/')[0]}/{name}"
        if not root and _has_open_work(project, path):
            yield _unread(path)
        elif root and root not in seen:
            seen.add(root)
            if name in _TICKET_FOLDERS or methods.holds_tasks(project.top, root):
                message = f"the tickets here are not read; add {root} to `roots` in tracker.toml"
                yield Problem("unread-work", "warning", root, 1, message)


def beside(project: Project, catalog: Catalog, spec: Spec) -> Iterator[Problem]:
    """More tasks in the folder of a plan that has one to itself."""
    folder = posixpath.dirname(spec.folder)
    if not (folder and spec.plan and posixpath.basename(spec.folder) in ("tasks.md", "plan.md")):
        return
    for pattern in ("**/*tasks*.md", "tasks/**/*.md", "phase*.md", "phases/**/*.md"):
        for path in sorted(
            glob(f"{escape(folder)}/{pattern}", root_dir=project.top, recursive=True)
        ):
            is_read = path in catalog.paths or places.is_put_away(path) or "checklists/" in path
            if not is_read and _has_open_work(project, path):
                yield _unread(path)


def _has_open_work(project: Project, path: str) -> bool:
    with suppress(TrackerError):
        text = project.store.data(path).decode(errors="replace")
        return path.endswith(".json") or not all(it.is_done for it in checklists.in_markdown(text))
    return False


def _unread(path: str) -> Problem:
    message = f"these tasks are read only once they are named: `{command_line('status', path)}`"
    return Problem("unread-work", "warning", path, 1, message)
