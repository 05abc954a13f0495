"""`tests-removed`: cases that ran before a change, and that nothing stands in for after it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from tracker.checks.diff.cases import Case, Suite, suites
from tracker.checks.diff.change import ChangedFile, counted
from tracker.checks.diff.paths import kind_of, language_of
from tracker.checks.diff.removed_code import RemovedCode
from tracker.checks.diff.skipped import never_run
from tracker.checks.diff.source import words
from tracker.ledger.concern import Concern
from tracker.settings.schema import Settings

# The share of a case's own words that must turn up in new test code, for it to live on there.
_REWRITTEN = 0.6
# These say nothing about what a case tests.
_PLAIN = words("""
    def self assert function func fn void public var let const it test Test do end t T testing
    expect toBe toEqual to eq assertEqual assertEquals assert_eq assert_equal if err nil async await
""")


def tests(
    old: Sequence[Suite],
    new: Sequence[Suite],
    files: Sequence[ChangedFile],
    settings: Settings,
    untouched: Callable[[], Iterable[ChangedFile]],
) -> Iterator[Concern]:
    missing, kept, fresh = _paired(old, new)
    unexplained = {}
    after = {suite.path: suite for suite in new}
    removed_code = RemovedCode(files, new, settings)
    successors = _Successors(old, new, fresh)
    for suite in old:
        common = _common_words(suite) if missing[suite.path] else _PLAIN
        idle = never_run(suite) if missing[suite.path] else set()
        unexplained[suite.path] = [
            case
            for case in missing[suite.path]
            if case.name not in idle
            and not successors.include(case, common)
            and not removed_code.explains(suite, case)
        ]
    names = {case.name for cases in unexplained.values() for case in cases}
    copies = _copies(names, untouched(), settings) if names else set()
    for suite in old:
        lost = [case for case in unexplained[suite.path] if _identity(case) not in copies]
        emptied = [was for was, now in kept[suite.path] if _is_emptied(was, now)]
        total = counted(len(suite.cases), "test")
        if lost:
            yield Concern("tests-removed", suite.path, f"removes {len(lost)} of {total}")
        if emptied:
            yield Concern("tests-removed", suite.path, f"empties {len(emptied)} of {total}")
        if missing[suite.path] or emptied or suite.path not in after:
            continue
        if count := _commented_out(suite, after[suite.path]):
            message = f"comments out {counted(count, 'assertion')}"
            yield Concern("tests-removed", suite.path, message)
        if suite.language.inline and _unlinks_tests(suite, after[suite.path], files):
            yield Concern("tests-removed", suite.path, "no longer compiles a module of tests")
    yield from _of_other_languages(files, settings, removed_code)


def _paired(
    old: Sequence[Suite], new: Sequence[Suite]
) -> tuple[dict[str, list[Case]], dict[str, list[tuple[Case, Case]]], list[Case]]:
    """By file, the cases whose name is gone and those with a namesake. Then all new or edited."""
    waiting = [(suite.path, case) for suite in old for case in suite.cases]
    free = [(suite.path, case) for suite in new for case in suite.cases]
    kept: dict[str, list[tuple[Case, Case]]] = defaultdict(list)
    fresh = []
    # The closest match first: the same text, then the same file, then the name alone.
    for by_text, by_path in ((True, True), (True, False), (False, True), (False, False)):
        index = defaultdict(list)
        for path, case in reversed(free):
            index[case.name, by_text and _squeezed(case), by_path and path].append((path, case))
        unmatched = []
        for path, case in waiting:
            found = index.get((case.name, by_text and _squeezed(case), by_path and path))
            if found and found[-1][1].rank >= case.rank:
                now = found.pop()[1]
                kept[path].append((case, now))
                if not by_text:
                    fresh.append(now)
            else:
                unmatched.append((path, case))
        waiting = unmatched
        free = [pair for rest in index.values() for pair in reversed(rest)]
    missing = defaultdict(list)
    for path, case in waiting:
        missing[path].append(case)
    return missing, kept, fresh + [case for _, case in free]


class _Successors:
    """The test code in which a case may live on: renamed, split, merged or made a table's row."""

    def __init__(self, old: Sequence[Suite], new: Sequence[Suite], fresh: Sequence[Case]) -> None:
        self._texts = {(_squeezed(c), c.rank) for suite in new for c in suite.cases}
        self._words: dict[int, set[str]] = defaultdict(set)
        for case in fresh:
            for rank in range(case.rank + 1):
                self._words[rank] |= words(f"{case.name} {case.text}")
        # A table of rows stands outside every case, where only new data may count: the body of a
        # case that was renamed so as not to run stands there too.
        lines = {line.strip() for suite in old for line in suite.source.code.split("\n")}
        for suite in new:
            added = (line for line in suite.source.code.split("\n") if line.strip() not in lines)
            rows = words(" ".join(line for line in added if re.search(r"[,\]]\s*+$", line)))
            for rank in range(max((case.rank for case in suite.cases), default=-1) + 1):
                self._words[rank] |= rows

    def include(self, case: Case, common: frozenset[str]) -> bool:
        if any((_squeezed(case), rank) in self._texts for rank in range(case.rank, 3)):
            return True
        own = words(case.text) - common or words(case.text) - _PLAIN
        return bool(own) and len(own & self._words[case.rank]) >= _REWRITTEN * len(own)


def _copies(
    names: set[str], files: Iterable[ChangedFile], settings: Settings
) -> set[tuple[str, str]]:
    """The cases with these names in files that the change left alone."""
    # A change that removes more than this is not tidying duplicates.
    wanted = sorted(names)[:200]
    likely = [file for file in files if any(name in file.new for name in wanted)]
    _, found = suites(likely, settings)
    return {_identity(case) for suite in found for case in suite.cases if case.rank == 2}


def _identity(case: Case) -> tuple[str, str]:
    return case.name, _squeezed(case)


def _unlinks_tests(old: Suite, new: Suite, files: Sequence[ChangedFile]) -> bool:
    """Whether a Rust file no longer names a module of tests.

    Rust compiles `tests.rs` only while a `mod tests;` names it.
    """
    declared = re.findall(r"#\[cfg\(test\)\]\s*+(?:pub )?mod (\w*test\w*+);", old.source.bare)
    gone = set(declared) - set(re.findall(r"\bmod (\w++)", new.source.bare))
    deleted = (words(file.path) for file in files if not file.new_blob)
    return bool(gone and gone.difference(*deleted))


def _common_words(suite: Suite) -> frozenset[str]:
    uses = Counter(word for case in suite.cases for word in words(case.text))
    return _PLAIN.union(word for word, n in uses.items() if n > max(2, len(suite.cases) / 2))


def _squeezed(case: Case) -> str:
    return "".join(case.text.split())


def _is_emptied(was: Case, now: Case) -> bool:
    """Whether a case now asserts nothing, and calls nothing new that could assert for it."""
    if now.assertions or was.text == now.text:
        return False
    idle = words("pass return or true True None exit echo print println console log Log ok 0 1 Ok")
    new_words = words(re.sub(r"""(["'])[^"'\n]*+\1""", "", now.text)) - words(was.text)
    if new_words - idle - _PLAIN - words("assertTrue toBeTruthy be"):
        return False
    if was.assertions:
        return True
    before, after = (words(c.text.strip().partition("\n")[2]) - idle - _PLAIN for c in (was, now))
    return bool(before) and not after


def _commented_out(old: Suite, new: Suite) -> int:
    def lines(text: str) -> Counter[str]:
        return Counter(line.strip() for line in text.split("\n"))

    gone = lines(old.source.code) - lines(new.source.code)
    comments = {
        line.lstrip("#/* ") for line in lines(new.text) - lines(old.text) if line[:1] in "#/"
    }
    found = [line for line in gone if line in comments and re.search(old.language.assertion, line)]
    return sum(any(line in case.text for case in old.cases) for line in found[:100])


def _of_other_languages(
    files: Sequence[ChangedFile], settings: Settings, removed_code: RemovedCode
) -> Iterator[Concern]:
    """Deleted test files in languages whose syntax we do not know."""
    named = r"(?:^|/)test_[^/]*\.{0}$|(?:[._-](?:test|spec)|Tests?)\.{0}$|\.(?:t|feature)$"
    pattern = named.format("(?:c|cc|cpp|cs|php|swift|exs|dart|scala|lua|R|sql|zig)")
    tests = [f for f in files if not language_of(f.path) and re.search(pattern, f.path)]
    added = [file for file in tests if not file.old_blob]
    known = {file.new_blob for file in added} | {file.path.rpartition("/")[2] for file in added}
    for file in tests:
        is_moved = file.old_blob in known or file.path.rpartition("/")[2] in known
        is_gone = not file.new_blob and not is_moved and kind_of(file.path, settings) == "test"
        if is_gone and not removed_code.had_module_for(file.path):
            yield Concern("tests-removed", file.path, "deletes a test file")
