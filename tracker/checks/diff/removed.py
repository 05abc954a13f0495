"""`tests-removed`: cases that ran before a change, and that nothing stands in for after it."""

import re
from collections.abc import Iterator, Sequence

from tracker.checks.diff.cases import Suite, Unit
from tracker.checks.diff.change import counted
from tracker.checks.diff.old_tests import IDLE
from tracker.checks.diff.paths import language_of
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.skipped import never_run
from tracker.errors import some_of
from tracker.ledger.concern import Concern

_OTHER_SUFFIXES = "(?:c|cc|cpp|cs|php|swift|exs|dart|scala|lua|R|sql|zig)"
_OTHER_TESTS = (
    rf"(?:^|/)test_[^/]*\.{_OTHER_SUFFIXES}$|(?:[._-](?:test|spec)|Tests?)\.{_OTHER_SUFFIXES}$"
    r"|\.(?:t|feature)$"
)


def tests(change: Reading) -> Iterator[Concern]:
    old = change.old_tests
    lost = [it for it in old.missing if not (old.lives_on(it) or change.excuses(it, it.tokens))]
    copies = {
        (it.name, it.tokens)
        for suite in change.other_suites({it.name for it in lost})
        for it in suite.cases
        if it.rank == 2
    }
    emptied = [was for was, now in old.edited if is_emptied(change, was, now)]
    for suite in old.old:
        own = [it for it in lost if it.suite is suite and (it.name, it.tokens) not in copies]
        idle = never_run(suite) if own else set()
        yield from _told("removes", suite, [it for it in own if it not in idle])
        yield from _told("empties", suite, [it for it in emptied if it.suite is suite])
        if name := _unlinked_module(change, suite):
            yield Concern("tests-removed", suite.path, f"no longer compiles the tests in `{name}`")
    yield from _of_other_languages(change)


def is_emptied(change: Reading, was: Unit, now: Unit) -> bool:
    """Whether a case now asserts nothing, and calls nothing new that could assert for it."""
    if not was.is_case or any(it.strength for it in now.assertions):
        return False
    checks = {token for it in now.assertions for token in it.tokens}
    has_new_words = any(map(str.isidentifier, {*now.tokens} - {*was.tokens} - IDLE - checks))
    had_more = was.live or (len(was.steps) > 1 and IDLE.issuperset(sum(now.steps[1:], ())))
    return bool(had_more) and not has_new_words and not change.excuses(was, was.tokens)


def _told(verb: str, suite: Suite, cases: Sequence[Unit]) -> Iterator[Concern]:
    if cases:
        named = some_of([f"{it.title} from line {it.node.line}" for it in cases], 3)
        total = counted(len(suite.cases), "test")
        yield Concern("tests-removed", suite.path, f"{verb} {len(cases)} of {total}: {named}")


def _unlinked_module(change: Reading, suite: Suite) -> str | None:
    """Rust compiles `tests.rs` only while a `mod tests;` names it."""
    declared = {it.name for it in suite.parts if it.kind == "mod_item" and "{" not in it.tokens}
    source = change.sources[suite.path]
    if source.is_test:
        return None
    declared -= {it.name for it in source.new.children if it.kind == "mod_item"}
    deleted = "/".join(it.path for it in change.files if not it.new_blob)
    return next((it for it in declared if it not in re.findall(r"\w+", deleted)), None)


def _of_other_languages(change: Reading) -> Iterator[Concern]:
    """Deleted test files in languages whose syntax we do not know."""
    files = [f for f in change.tests if not language_of(f.path) and re.search(_OTHER_TESTS, f.path)]
    added = [file for file in files if not file.old_blob]
    known = {file.new_blob for file in added} | {file.path.rpartition("/")[2] for file in added}
    for file in files:
        is_moved = file.old_blob in known or file.path.rpartition("/")[2] in known
        is_excused = change.may_lose_tests and change.removed_code.had_module_for(file.path)
        if not (file.new_blob or is_moved or is_excused):
            yield Concern("tests-removed", file.path, "deletes a test file")
