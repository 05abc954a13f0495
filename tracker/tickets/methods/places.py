"""Where such tools keep their files. This imports none of them, so that `ready` starts quickly."""

import os
import re
from pathlib import Path

# Each tool's usual folders, and the names of its tasks' files below one.
_FOLDERS = {
    "bmad": ("docs/stories", "docs/sprint-artifacts", "_bmad-output/implementation-artifacts"),
    "gsd": (".planning",),
}
_TASKS = {
    "bmad": re.compile(
        r"(?:stories/)?(?:story-|spec-)?(?P<number>[a-z]?\d{1,3}(?:[.-]\d{1,3})+[a-z]?)"
        r"(?![^/]*(?:[A-Z]{4}|\.context|validation-report|retrospective))(?:[._-][^/]*)?\.md"
        r"|spec-[^/]*\.md"
    ),
    "gsd": re.compile(r"(?:phases/(?!999)|quick/)[^/]+/(?:[^/]*-)?PLAN\.md"),
}
FOLDERS = tuple(folder for some in _FOLDERS.values() for folder in some)
_BY_NAME = {folder.rpartition("/")[2]: name for name, some in _FOLDERS.items() for folder in some}


def method_at(root: str) -> str | None:
    return _BY_NAME.get(root.rpartition("/")[2])


def task_at(root: str, path: str) -> re.Match[str] | None:
    method = method_at(root)
    return _TASKS[method].fullmatch(path, len(root) + 1) if method else None


def holds_tasks(top: Path, root: str) -> bool:
    for folder, _, files in os.walk(top / root) if method_at(root) else ():
        inside = os.path.relpath(folder, top)
        if any(task_at(root, f"{inside}/{name}") for name in files):
            return True
    return False


def find(top: Path) -> list[str]:
    return [folder for folder in FOLDERS if holds_tasks(top, folder)]


def named(top: Path, name: str, path: str) -> list[str]:
    """The folder that a path lies in, or that has a spec of this name."""
    parts, spec = path.split("/"), name.partition("/")[0]
    roots = ["/".join(parts[: at + 1]) for at in range(len(parts))]
    roots += [it for it in FOLDERS if spec and it.endswith(f"/{spec}")]
    roots += [it for it in _FOLDERS["gsd"] if spec and os.path.isdir(top / it / "phases" / spec)]
    return [root for root in roots if not root.startswith("..") and holds_tasks(top, root)][:1]
