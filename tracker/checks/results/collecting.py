"""Getting the results of a gate, with no change to its command."""

import fnmatch
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tracker import logs
from tracker.checks.results import cargo, go, jest, junit, node_test, python
from tracker.checks.results.model import LARGEST, Left, Results, Runner, TestResult, Unreadable
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree
from tracker.system import capped_log, disk
from tracker.system.command import Access, Command
from tracker.system.globs import covered

RUNNERS = (
    python.RUNNER, jest.RUNNER, node_test.RUNNER, go.RUNNER, cargo.RUNNER, junit.MAVEN, junit.GRADLE
)  # fmt: skip
_COLOUR = re.compile(r"\x1b\[[\d;]*m|\x1b\(B|\r")


class Collector:
    """For one run of a gate. With `globs`, only the reports that they match are read."""

    def __init__(self, tree: Worktree, folder: Path, globs: Sequence[str]) -> None:
        self._tree, self._folder = tree, folder
        self._runners = [Runner(junit.read, reports=(*globs,))] if globs else _likely(tree)
        self._globs = [glob for it in self._runners for glob in it.reports]
        # An earlier tree's report must not pass for this one's.
        self._others: dict[Path, int] = {}
        for file in self._reports():
            with file.open("rb") as opened:
                is_a_report = b"<testsuite" in opened.read(4096)
            if is_a_report:
                file.unlink()
            else:
                self._others[file] = file.stat().st_mtime_ns

    def fitted(self, command: Command) -> Command:
        env = {name: value for it in self._runners for name, value in it.variables().items()}
        env |= {"TRACKER_RESULTS": str(self._folder), **command.env}
        if python.RUNNER in self._runners:
            env["TRACKER_TOP"] = str(self._tree.path)
        return command._replace(env=env, access=Access(folders=(self._folder,)))

    def results(self, log: Path, mask: Callable[[str], str]) -> Results:
        output = _COLOUR.sub("", logs.tail(log, 2 * capped_log.CAP))
        reports = [it for it in self._reports() if self._others.get(it) != it.stat().st_mtime_ns]
        left = Left(f"{output}\n", self._folder, reports)
        tests: list[TestResult] = []
        flaw = ""
        try:
            if sum(map(os.path.getsize, [*left.reports, *self._folder.iterdir()])) > LARGEST:
                raise Unreadable(f"the tests' report is over {LARGEST >> 20} MB")
            for read in dict.fromkeys(it.read for it in self._runners):
                before = len(tests)
                tests.extend(map(self._anywhere, read(left)))
                if read in _FROM_OUTPUT and tests[before:] and capped_log.is_cut(output):
                    raise Unreadable("the tests' output is too long to read")
        except Unreadable as error:
            flaw = str(error)
        except (ValueError, LookupError, TypeError, RecursionError, OSError) as error:
            flaw = f"the tests' report is damaged: {error}"
        # One call for all, since there may be very many.
        names = mask("\n".join(it.name.replace("\n", " ") for it in tests)).split("\n")
        masked = (
            TestResult(name, it.outcome, it.why and mask(it.why))
            for name, it in zip(names, tests, strict=False)
        )
        return Results.of(masked)._replace(flaw=mask(flaw))

    def _anywhere(self, test: TestResult) -> TestResult:
        """As another worktree would have it too."""
        name, why = (it.replace(f"{self._tree.path}/", "") for it in (test.name, test.why))
        return TestResult(name, test.outcome, why)

    def _reports(self) -> list[Path]:
        """A file that git tracks is no run's report."""
        if not self._globs:
            return []
        found = self._tree.git("ls-files", "-zo", "--exclude=node_modules").items
        files = (self._tree.path / it for it in found if covered(it, self._globs))
        return [it for it in files if it.is_file()]


_FROM_OUTPUT = (node_test.read, go.read, cargo.read)


@contextmanager
def collector(repository: Repository, tree: Worktree, globs: Sequence[str]) -> Iterator[Collector]:
    folder = repository.state / "results" / os.urandom(6).hex()
    disk.make_folder(folder)
    try:
        yield Collector(tree, folder, globs)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _likely(tree: Worktree) -> list[Runner]:
    signs = [f":(glob)**/{sign}" for it in RUNNERS for sign in it.signs]
    there = {path.rpartition("/")[2] for path in tree.git("ls-files", "-z", "--", *signs).items}
    return [
        it
        for it in RUNNERS
        if not it.signs or any(fnmatch.filter(there, sign) for sign in it.signs)
    ]
