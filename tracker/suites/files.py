"""A project's files, from a commit or from the checkout."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

# What lies in these is somebody else's, or a test's input.
_NOT_OURS = re.compile(
    r"(?i)(^|/)(\.[^/]+|_*fixtures?_*|test_?data|vendor(ed)?|node_modules|third[_-]?party"
    r"|site-packages|(?<!tests/)(?<!test/)(extern(al)?|templates?)|[^/]*\{\{[^/]*)/"
)
# A project in one of these shows or measures the real one, so its tests are only named.
_ASIDE = re.compile(
    r"(?i)(^|/)_?(examples?|samples?|demos?|docs?|bench(es|marks?)?|fuzz|playground|e2e)(/|$)"
)


class Files:
    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes | None]) -> None:
        self.paths = {path for path in paths if not _NOT_OURS.search(path)}
        self._read = read

    def has(self, folder: str, *names: str) -> str | None:
        """The first of these names that a folder has."""
        return next((it for it in names if posixpath.join(folder, it) in self.paths), None)

    def folders_with(self, *names: str) -> list[str]:
        """Those that may hold a project, each after the ones around it."""
        found = {folder for name in names for folder in self._folders.get(name, ())}
        return sorted(folder for folder in found if not is_aside(folder))

    def matching(self, pattern: str, folder: str = "") -> list[str]:
        search = re.compile(pattern).search
        return sorted(it for it in self.paths if is_inside(it, folder) and search(it))

    def text(self, folder: str, name: str = "") -> str:
        path = posixpath.join(folder, name) if name else folder
        data = self._read(path) if path in self.paths else None
        return (data or b"").decode("utf-8-sig", "replace")

    def toml(self, folder: str, name: str) -> dict[str, Any]:
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return tomllib.loads(self.text(folder, name))
        return {}

    def json(self, folder: str, name: str) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            return table(json.loads(self.text(folder, name)))
        return {}

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.paths:
            folder, _, name = path.rpartition("/")
            found.setdefault(name, []).append(folder)
        return found


def table(value: Any, *keys: str) -> dict[str, Any]:
    """What lies under some keys, or nothing if that is no table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def is_inside(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def is_aside(folder: str) -> bool:
    return bool(_ASIDE.search(folder))


def outermost(folders: Iterable[str]) -> list[str]:
    found: list[str] = []
    for folder in sorted(folders):
        if not any(is_inside(folder, other) for other in found):
            found.append(folder)
    return found
