"""Which files under the ticket roots may be tickets, and the spec that each belongs to."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tracker.tickets import backlog_settings
from tracker.tickets.model import ARCHIVE, Spec, Status

ENDINGS = (".md", ".MD", ".markdown", "prd.json", "tasks.json", "sprint-status.yaml")
SPEC_FILES = ("spec", "prd", "map")
_DOCUMENTS = frozenset(
    {*SPEC_FILES, "readme", "index", "notes", "tickets", "issues", "template", "_template"}
    | {"changelog", "context", "agents", "claude", "license", "todo"}
)
_TICKET_FOLDERS = frozenset({"issues", "tickets", "tasks"})
# Folders that people move a ticket into to say what became of it.
STATE_FOLDERS: dict[str, Status] = {
    "done": "complete",
    "closed": "complete",
    "completed": "complete",
    "resolved": "complete",
    "archive": "skipped",
    "archived": "skipped",
    "drafts": "blocked",
}
_OWN_FOLDERS = _TICKET_FOLDERS | STATE_FOLDERS.keys()
_OTHER_FOLDERS = frozenset({"docs", "decisions", "milestones", "assets", "templates", "research"})

# What tells one version of a file from the next. None says that it is too new to tell.
Stamp = tuple[int, int, int] | None


class Place(NamedTuple):
    """Where a file lies."""

    root: str
    spec: str
    # The status that its folder implies, if any.
    shelf: Status | None = None
    # The tool whose task it is, if that keeps progress in other files.
    method: str | None = None


def scan(top: Path, roots: Iterable[str]) -> dict[str, Stamp]:
    """Every file under the roots that may hold tickets, by its path from `top`."""
    stamps: dict[str, Stamp] = {}
    now = time.time_ns()
    folders = list(roots)
    while folders:
        folder = folders.pop()
        try:
            handle = os.open(top / folder, os.O_RDONLY | os.O_DIRECTORY)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            stamps[folder + "/"] = None
            continue
        try:
            for entry in os.scandir(handle):
                name = entry.name
                if name[0] == "." and name != ARCHIVE:
                    continue
                if name.endswith(ENDINGS) and not entry.is_dir():
                    try:
                        stamps[f"{folder}/{name}"] = stamp(entry.stat(), now)
                    except OSError:
                        stamps[f"{folder}/{name}"] = None
                elif entry.is_dir(follow_symlinks=folder in roots) and name != "node_modules":
                    folders.append(f"{folder}/{name}")
        finally:
            os.close(handle)
    return stamps


def stamp(stat: os.stat_result, now: int) -> Stamp:
    """A file's stamp, or None if it is too new to have one.

    A file changed within the current tick of its clock could change again unseen.
    """
    changed = stat.st_ctime_ns
    tick = 20_000_000 if changed % 10_000_000 else 2_000_000_000
    return (changed, stat.st_size, stat.st_ino) if changed + tick < now else None


def tools_folders(top: Path) -> list[str]:
    """The folders at the top that a tool keeps tickets in, under a name of the user's choosing."""
    found = [*top.glob("*/tasks/* - *.md"), *top.glob("*/completed/* - *.md")]
    folders = {file.parent.parent.name for file in found}
    if (top / ".beans.yml").is_file():
        folders |= {file.parent.name for file in top.glob("*/*--*.md")}
    return sorted(folders) + backlog_settings.folder(top)


def is_reserved(name: str) -> bool:
    """Whether a folder of this name could be taken for a part of a spec."""
    return name.casefold() in _OWN_FOLDERS - {"tickets"} or name == "node_modules"


def stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def arrange(paths: Iterable[str], roots: Iterable[str]) -> tuple[dict[str, Place], list[Spec]]:
    """The files that may be tickets, and the specs that the folders make."""
    places: dict[str, Place] = {}
    specs: list[Spec] = []
    rest = sorted(path for path in paths if not path.endswith((".json", ".yaml")))
    for root in sorted(roots, key=len, reverse=True):
        for folder in (f"{root}/{ARCHIVE}", root):
            inside = [path for path in rest if path.startswith(folder + "/")]
            rest = [path for path in rest if not path.startswith(folder + "/")] if inside else rest
            for spec, files in _specs(folder, inside):
                specs.append(spec)
                places |= _tickets(root, spec, files)
    return places, specs


def _specs(root: str, paths: list[str]) -> Iterable[tuple[Spec, list[str]]]:
    groups: dict[str, list[str]] = {}
    for path in paths:
        first, nested, _ = path[len(root) + 1 :].partition("/")
        groups.setdefault(first if nested else "", []).append(path)
    name = root.rpartition("/")[2].lstrip(".")
    own = {first for first in groups if first.casefold() in _OWN_FOLDERS}
    loose = any(stem(path).casefold() not in _DOCUMENTS for path in groups.get("", ()))
    # Backlog.md names its files so, and lets people add folders of their own.
    is_backlog = name == "backlog" or any(" - " in path for path in groups.get("tasks", ()))
    if own and (loose or groups.keys() <= {"", *own, *_OTHER_FOLDERS} or is_backlog):
        for first in [first for first in groups if first in own or first in _OTHER_FOLDERS]:
            groups.setdefault("", []).extend(groups.pop(first))
    for first, files in groups.items():
        folder = f"{root}/{first}" if first else root
        top = {stem(path).casefold(): path for path in files if path.rpartition("/")[0] == folder}
        described = next((top[word] for word in SPEC_FILES if word in top), None)
        yield Spec(first or name, folder, described), files


def _tickets(root: str, spec: Spec, files: list[str]) -> dict[str, Place]:
    below = {path: path[len(spec.folder) + 1 :].casefold().split("/")[:-1] for path in files}
    # Beside an `issues` folder lie the spec's other documents.
    gathered = any(parts and parts[0] in _TICKET_FOLDERS for parts in below.values())
    return {
        path: Place(root, spec.name, next(filter(None, map(STATE_FOLDERS.get, parts)), None))
        for path, parts in below.items()
        if stem(path).casefold() not in _DOCUMENTS
        and _OTHER_FOLDERS.isdisjoint(parts)
        and (not gathered or (parts and parts[0] in _OWN_FOLDERS))
    }
