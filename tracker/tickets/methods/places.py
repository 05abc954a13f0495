"""Where such tools keep their files. This imports none of them, so that `ready` starts quickly."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

# Each tool's usual folders, and the names of its tasks' files below one.
_FOLDERS = {
    "bmad": ("docs/stories", "docs/sprint-artifacts", "_bmad-output/implementation-artifacts"),
    "gsd": (".planning",),
}
_TASKS = {
    "bmad": re.compile(
        r"(?:stories/)?(?:story-|spec-)?(?P<number>[a-z]?\d{1,3}(?:[.-]\d{1,3})+[a-z]?)"
        r"(?![^/]*(?:-(?:PLAN|REVISED|COMPLETED|SUMMARY|REPORT)\.|\.context|validation-report"
        r"|retrospective))(?:[._-][^/]*)?\.md"
        r"|spec-[^/]*\.md"
    ),
    "gsd": re.compile(r"(?:phases/(?!999)|quick/)[^/]+/(?:[^/]*-)?PLAN\.md"),
}
FOLDERS = tuple(folder for some in _FOLDERS.values() for folder in some)
_BY_NAME = {folder.rpartition("/")[2]: name for name, some in _FOLDERS.items() for folder in some}


def method_at(root: str) -> str | None:
    return _BY_NAME.get(root.rpartition("/")[2])


def tasks_among(root: str, paths: Iterable[str]) -> list[str]:
    """A folder of ordinary numbered tickets may be called `stories` too."""
    method = method_at(root)
    inside = [it[len(root) + 1 :] for it in paths if it.startswith(f"{root}/")] if method else []
    found = [it for it in inside if method and _TASKS[method].fullmatch(it)]
    if method == "bmad" and "sprint-status.yaml" not in inside:
        is_plain = any(re.match(r"\d+[-_ ]?[^\d.]", it) for it in inside if it not in found)
        if is_plain or not any(re.search(r"\d\.\d", it) for it in found):
            return []
    return [f"{root}/{it}" for it in found]


def holds_tasks(top: Path, root: str) -> bool:
    walked = os.walk(top / root) if method_at(root) else ()
    paths = (f"{os.path.relpath(at, top)}/{name}" for at, _, files in walked for name in files)
    return bool(tasks_among(root, paths))


def find(top: Path) -> list[str]:
    return [folder for folder in FOLDERS if holds_tasks(top, folder)]


def named(top: Path, name: str, path: str) -> list[str]:
    """The folder that a path lies in, or that has a spec of this name."""
    parts, spec = path.split("/"), name.partition("/")[0]
    roots = ["/".join(parts[: at + 1]) for at in range(len(parts))]
    roots += [it for it in FOLDERS if spec and it.endswith(f"/{spec}")]
    roots += [it for it in _FOLDERS["gsd"] if spec and os.path.isdir(top / it / "phases" / spec)]
    return [root for root in roots if not root.startswith("..") and holds_tasks(top, root)][:1]
