"""One change between two trees. Each part of it is worked out when a check first asks."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import cached_property

from tracker.checks.diff.cases import Suite, Unit
from tracker.checks.diff.change import ChangedFile, Reader
from tracker.checks.diff.intent import Intent
from tracker.checks.diff.old_tests import OldTests
from tracker.checks.diff.paths import is_collected, is_sample, kind_of, language_of
from tracker.checks.diff.removed_code import RemovedCode
from tracker.checks.diff.sources import Source
from tracker.checks.diff.syntax import Node
from tracker.git.diffs import Difference, differences
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.settings.schema import Settings

# How many names, and how many bytes, a search of the tests that a change left alone may take.
_NAMES = 200
_SEARCH = 8_000_000


class Reading:
    """Files in `skip` are in `everything` alone."""

    def __init__(
        self,
        repository: Repository,
        before: str,
        after: str,
        settings: Settings,
        intent: Intent = Intent(),  # noqa: B008
        skip: Container[str] = (),
    ) -> None:
        self.repository, self.before, self.after = repository, before, after
        self.settings, self.intent, self.reader = settings, intent, Reader(repository)
        found = differences(repository, before, after)
        self.everything = [ChangedFile(it, self.reader) for it in found]
        self.files = [it for it in self.everything if it.path not in skip]
        self.tests = [it for it in self.files if kind_of(it.path, settings) == "test"]
        self.code = [it for it in self.files if kind_of(it.path, settings) == "code"]

    def earlier(self, path: str) -> str:
        return self.reader.text(path, self.repository.database.file(self.before, path))

    @cached_property
    def sources(self) -> dict[str, Source]:
        """The files whose syntax we know."""
        found = (
            Source(file, language, is_test=is_test)
            for files, is_test in ((self.tests, True), (self.code, False))
            for file in files
            if (language := language_of(file.path)) and not is_sample(file.path)
        )
        return {it.path: it for it in found if it.is_read}

    @property
    def code_sources(self) -> list[Source]:
        return [it for it in self.sources.values() if not it.is_test]

    @cached_property
    def changed_code(self) -> list[ChangedFile]:
        """Less the files that have only moved, or whose comments, layout or tests alone differ."""
        was, now = {it.old_blob for it in self.code}, {it.new_blob for it in self.code}
        return [
            it
            for it in self.code
            if not (it.old_blob in now and it.new_blob in was and not (it.old_blob and it.new_blob))
            and (self.sources[it.path].changes_code if it.path in self.sources else _differs(it))
        ]

    @cached_property
    def removed_code(self) -> RemovedCode:
        return RemovedCode(self.code, self.code_sources)

    @cached_property
    def old_tests(self) -> OldTests:
        sources = self.sources.values()
        old = [_suite(it, tree) for it in sources for tree in it.olds]
        new = [_suite(it, it.new) for it in sources]
        return OldTests([*filter(None, old)], [*filter(None, new)], self.removed_code)

    @cached_property
    def new_tests(self) -> tuple[str, ...]:
        """By their names, or by their files where the syntax shows none."""
        cases = [it for it in self.old_tests.added if it.is_case] if self.sources else []
        named = {it.path for it in cases}
        files = (it.path for it in self.tests if not it.old_blob and is_collected(it.path))
        names = [*(it.name for it in cases if it.name), *(it for it in files if it not in named)]
        return tuple(name[:100] for name in names[:_NAMES])

    @property
    def edits_old_tests(self) -> bool:
        """Whether a test that was there may now check something else."""
        mocks = (it for it in self.tests if "__mocks__/" in it.path)
        return self.old_tests.may_check_otherwise or self.edits_data or any(mocks)

    @property
    def edits_data(self) -> bool:
        """Whether a fixture, a snapshot or a test in an unknown language has changed or gone."""
        there = {None, *(it.new_blob for it in self.tests)}
        return any(it.old_blob not in there for it in self.tests if it.path not in self.sources)

    @property
    def may_lose_tests(self) -> bool:
        """Whether tests may go with the code that they test. Deleting both hides a failure too."""
        return self.intent.takes_code_away

    def excuses(self, unit: Unit, tokens: Iterable[str]) -> bool:
        """Whether this part of an old test has gone with the code that it tested."""
        code = self.removed_code
        if self.intent.removes(unit.name) and unit not in self.old_tests.now:
            return True
        left = {*tokens} - self.old_tests.renamed
        return self.may_lose_tests and (code.had_module_for(unit.path) or code.is_in(left))

    def other_suites(self, names: Collection[str]) -> Iterator[Suite]:
        """The files of tests that the change left alone, and that have one of these names."""
        changed, reader = {it.path for it in self.everything}, Reader(self.repository, _SEARCH)
        for path in self.paths_with(sorted(filter(None, names))[:_NAMES]):
            language = language_of(path)
            if language and path not in changed:
                blob = self.repository.database.file(self.after, path)
                file = ChangedFile(Difference(path, None, blob), reader)
                source = Source(file, language, is_test=kind_of(path, self.settings) == "test")
                if (source.is_test or language.is_inline) and source.is_read:
                    yield from filter(None, [_suite(source, source.new)])

    def paths_with(self, words: Sequence[str]) -> list[str]:
        if not words:
            return []
        wanted = "\n".join(words).encode(errors="replace")
        found = git(self.repository.top, "grep", "-lzIF", "-f-", self.after, stdin=wanted, ok=None)
        return [it.partition(":")[2] for it in found.items]


def _suite(source: Source, tree: Node) -> Suite | None:
    parts = tree.children if source.is_test else source.inline_tests(tree)
    return Suite(source.path, source.language, tree, parts) if parts else None


def _differs(file: ChangedFile) -> bool:
    """Of a file whose syntax we do not know. `#` and `//` start a comment in nearly all."""
    old, new = (
        [it.rstrip() for it in text.split("\n") if it.strip() and not _is_comment(it)]
        for text in (file.old, file.new)
    )
    return old != new or not (file.old and file.new)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("# ", "// "))
