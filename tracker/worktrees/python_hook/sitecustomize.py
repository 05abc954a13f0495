"""Python imports this at start-up in a worktree, and it leads imports from the checkout to there.

An editable install is a path in `sys.path` or a finder in `sys.meta_path`, and both are covered.
It runs in the project's own Python, however old, so it uses only the standard library.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))


class Redirect:
    def __init__(self, worktree: str, checkouts: list[str], pools: str, ignored: list[str]) -> None:
        self._worktree = worktree
        self._checkouts = checkouts
        self._pools = pools
        self._ignored = tuple(os.path.join(path, "") for path in ignored)

    def moved(self, path: str) -> str:
        """Where the worktree has a path of the project's, and any other path as it is."""
        real = os.path.join(os.path.realpath(path), "") if os.path.isabs(path) else ""
        homes = [os.path.join(os.path.realpath(it), "") for it in (sys.prefix, self._worktree)]
        # `pip install -e .` in another worktree has pointed a shared environment there.
        spec, _, rest = real[len(self._pools) + 1 :].partition(os.sep)
        others = [os.path.join(self._pools, spec, rest.partition(os.sep)[0])]
        for top in (os.path.join(it, "") for it in others + self._checkouts):
            if real.startswith(top):
                inner = tuple(home for home in homes if home.startswith(top))
                if real.startswith(inner) or real[len(top) :].startswith(self._ignored):
                    break
                return os.path.normpath(os.path.join(self._worktree, real[len(top) :]))
        return path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """What the other finders find, in the worktree."""
        others = (it for it in sys.meta_path if not isinstance(it, Redirect))
        found = (it.find_spec(name, path, target) for it in others if hasattr(it, "find_spec"))
        spec = next(filter(None, found), None)
        if not spec:
            return self._generated(name, path or ())
        if not spec.has_location or not spec.origin or self.moved(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(self.moved(spec.origin)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec_from_file_location(name, self.moved(spec.origin))

    def _generated(self, name: str, folders: Any) -> ModuleSpec | None:
        """A module that git ignores, such as the `_version.py` that an install writes."""
        for folder in folders:
            file = os.path.relpath(f"{folder}/{name.rpartition('.')[2]}.py", self._worktree)
            if os.path.join(file, "") in self._ignored:
                return spec_from_file_location(name, os.path.join(self._checkouts[0], file))
        return None


def _start() -> None:
    with open(os.environ["TRACKER_REDIRECTS"], encoding="utf-8") as file:
        redirect = Redirect(**json.load(file))
    before = sys.path[:]
    sys.path[:] = [redirect.moved(path) for path in sys.path]
    if before != sys.path or any("editable" in repr(it).lower() for it in sys.meta_path):
        sys.meta_path.insert(0, redirect)


def _start_the_usual_one() -> None:
    spec = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != _HERE])
    if spec and spec.loader and spec.origin and "TRACKER_REDIRECTS" not in _text_of(spec.origin):
        spec.loader.exec_module(module_from_spec(spec))


def _text_of(path: str) -> str:
    with open(path, encoding="latin-1") as file:
        return file.read()


if __name__ == "sitecustomize":
    if os.path.exists(os.environ.get("TRACKER_REDIRECTS", "")):
        _start()
    if os.environ.get("TRACKER_RESULTS"):
        __import__("tracker_results").start()
    _start_the_usual_one()
