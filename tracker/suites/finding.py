"""Every part of a repository that has tests, joined into one gate and one `setup`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracker.suites import node, others, python
from tracker.suites.files import Files, is_aside, is_inside, outermost
from tracker.suites.part import Part, in_folder
from tracker.suites.task_runners import with_task_runners

_FINDERS = (
    *(node.parts, python.parts, others.rust, others.go, others.java, others.ruby),
    *(others.elixir, others.php, others.dotnet, others.cmake),
)
# What a test's file looks like, by the kind of part that would run it.
_TESTS = {
    "python": r"(^|/)(test_[^/]*|[^/]*_test)\.py$",
    "node": r"\.(test|spec)\.[cm]?[jt]sx?$",
    "rust": r"(^|/)tests/[^/]*\.rs$",
    "go": r"_test\.go$",
    "java": r"Tests?\.(java|kt|scala)$",
    "ruby": r"_(spec|test)\.rb$",
    "elixir": r"_test\.exs$",
    "php": r"Test\.php$",
    "dotnet": r"Tests?\.[cf]s$",
    "cmake": r"(^|/)(test_[^/]*|[^/]*[_-]tests?)\.(c|cc|cpp|cxx)$",
    "other": r"Tests\.swift$|_test\.dart$|\.bats$|Spec\.hs$|_spec\.lua$",
}
# A change to no such path changes nothing that is found.
MAY_MATTER = re.compile(
    r"(?i)test|spec|requirements|[mM]akefile|justfile|lock|gemfile|gradle|mvnw|CMakeLists|go\.mod"
    r"|(__init__|setup|manage)\.py$|\.(toml|json|ini|cfg|ya?ml|xml|dist|exs|slnx?|\wsproj|vbproj)$"
)


class Suite(NamedTuple):
    parts: Sequence[Part] = ()
    # Each folder of tests that no part runs, with the reason.
    left_out: Sequence[str] = ()

    @property
    def gate(self) -> str | None:
        return _joined(in_folder(it.folder, it.gate) for it in self.parts if it.gate)

    @property
    def setup(self) -> str | None:
        places = (
            (it.folder if it.workspace is None else it.workspace, it.setup) for it in self.parts
        )
        return _joined(in_folder(folder, setup) for folder, setup in places if setup)

    @property
    def source(self) -> str | None:
        """The files that show it."""
        paths = (posixpath.join(it.folder, it.source) for it in self.parts if it.gate)
        return ", ".join(dict.fromkeys(paths)) or None


def find(files: Files) -> Suite:
    found = with_task_runners(files, [part for finder in _FINDERS for part in finder(files)])
    left_out = [f"{it.folder or '.'} ({it.left_out})" for it in found if it.left_out]
    return Suite([it for it in found if not it.left_out], [*left_out, *_unclaimed(files, found)])


def _unclaimed(files: Files, parts: Sequence[Part]) -> Iterator[str]:
    folders = set()
    for kind, pattern in _TESTS.items():
        own = [home for it in parts if it.kind == kind for home in it.only or [it.folder]]
        # Unlike pytest, these run only the folders that they are given.
        is_told = any(it.kind == kind and re.search("unittest|manage.py", it.gate) for it in parts)
        homes = own or [
            it.folder for it in parts if it.kind == "task" and kind in ("cmake", "other")
        ]
        for folder in {posixpath.dirname(path) for path in files.matching(pattern)}:
            # A package's own tool does not go into the examples that are projects of their own.
            is_apart = kind in ("go", "rust", "node", "php", "ruby") and _is_a_project(
                files, folder
            )
            is_covered = any(is_inside(folder, it) for it in homes)
            if not is_covered or is_apart or (is_told and is_aside(folder)):
                folders.add("/".join(folder.split("/")[:2]))
    if "" in folders:
        yield ". (no known command runs them)"
    yield from (f"{it} (no known command runs them)" for it in outermost(folders - {""}))


def _is_a_project(files: Files, folder: str) -> bool:
    while is_aside(folder):
        if files.has(folder, "go.mod", "Cargo.toml", "package.json", "composer.json", "Gemfile"):
            return True
        folder = posixpath.dirname(folder)
    return False


def _joined(commands: Iterator[str]) -> str | None:
    return " && ".join(dict.fromkeys(commands)) or None
