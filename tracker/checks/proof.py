"""The proof: the new code must pass the old tests, and the old code must fail the new ones."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator

from tracker.checks import diff
from tracker.checks.built import Built
from tracker.checks.gate import Gate
from tracker.checks.result import Passed, Rejection
from tracker.git.repository import Repository
from tracker.ledger.concern import Concern
from tracker.settings.schema import Settings
from tracker.system.cancel import Cancel


class Proof:
    """Of a worker's part in one candidate. What cannot apply to that change is left out."""

    def __init__(
        self,
        repository: Repository,
        ticket_paths: Container[str],
        settings: Settings,
        gate: Gate,
        built: Built,
        cancel: Cancel,
    ) -> None:
        assert built.without_work
        self._repository, self._database = repository, repository.database
        self._gate, self._built, self._cancel = gate, built, cancel
        self._old, self._new = built.without_work, self._database.tree_of(built.commit)
        changed = [path for path, _ in self._database.changes(self._old, self._new)]
        kinds = {path: diff.kind_of(path, settings) for path in changed if path not in ticket_paths}
        kinds = kinds if gate.commands.gate(built.commit) else {}
        self._code = [path for path in kinds if kinds[path] == "code"]
        # A test that was in conflict has no one old version.
        self._tests = [p for p in kinds if kinds[p] == "test" and p not in built.conflicts]

    def of_old_tests(self) -> Iterator[Concern]:
        if not (self._changes_code and self._tests):
            return
        result = self._run("proof-old-tests", code=self._new, tests=self._old)
        if isinstance(result, Rejection):
            yield Concern("old-tests-fail", None, f"with the tests as they were, {result.reason}")

    def of_new_tests(self) -> Iterator[Concern]:
        if not self._changes_code or self._has_inline_tests:
            return
        if not self._tests:
            yield Concern("tests-prove-nothing", self._code[0], "it changes code and no test")
        if not self._contents(self._new, self._tests):
            return
        result = self._run("proof-old-code", code=self._old, tests=self._new)
        if isinstance(result, Passed):
            yield Concern("tests-prove-nothing", None, "its tests pass without its code")
        elif result.in_setup:
            yield Concern(
                "tests-prove-nothing", None, "its tests could not be run without its code"
            )

    @property
    def _changes_code(self) -> bool:
        """False where only docs or tests have changed, or code has only moved."""
        return self._contents(self._old, self._code) != self._contents(self._new, self._code)

    @property
    def _has_inline_tests(self) -> bool:
        return any(
            diff.has_inline_tests(path, self._repository.read(self._new, path) or b"")
            for path in self._code
        )

    def _contents(self, tree: str, paths: Iterable[str]) -> Counter[str]:
        entries = (self._database.entry(tree, path) for path in paths)
        return Counter(entry[1] for entry in entries if entry)

    def _run(self, name: str, *, code: str, tests: str) -> Passed | Rejection:
        database, built = self._database, self._built
        tree = database.write(code, {path: database.entry(tests, path) for path in self._tests})
        commit = database.unsigned_commit(tree, [built.parent], f"Prove {built.id}")
        return self._gate.check(
            built._replace(commit=commit, tested_as=built.commit),
            self._cancel,
            name,
            activity="proof",
            may_repeat=code == self._new,
        )
