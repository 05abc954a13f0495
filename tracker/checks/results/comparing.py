"""What a candidate's results show beside its parent's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tracker.checks.diff.reading import Reading
from tracker.checks.results.model import Results
from tracker.errors import quoted, some_of
from tracker.ledger.concern import Concern


def concerns(before: Results, after: Results, change: Reading) -> Iterator[Concern]:
    """Of a gate that has passed. A test that the change took out of its file is not named here."""
    # Some projects always end their tests by force.
    if after.flaw and not (after.flaw == before.flaw and after.outcomes):
        yield Concern("tests-skipped", None, f"it is not known that the tests ran: {after.flaw}")
        return
    failed = [it for it in after.having("failed") if before.outcomes.get(it) != "failed"]
    if failed:
        yield Concern("old-tests-fail", None, f"the gate passes, though {failing(after, failed)}")
    if skipped := _skipped(before, after):
        yield Concern(
            "tests-skipped", None, f"ran before, and now skipped: {listed(after, skipped)}"
        )
    if lost := _lost(before, after, change):
        total = len(before.outcomes)
        message = f"{len(lost)} of {total} tests no longer run: {listed(Results(), lost)}"
        yield Concern("tests-removed", None, message)


def remarks(before: Results, after: Results) -> Iterator[Concern]:
    had = Counter(map(leaf, before.having("skipped")))
    new = [it for it in after.having("skipped") if it not in before.outcomes and not had[leaf(it)]]
    if new and before.outcomes:
        yield Concern("tests-skipped", None, f"new, and skipped here: {listed(after, new)}")


def never_run(before: Results, after: Results, change: Reading) -> Iterator[Concern]:
    """New tests, where the gate ran none that it had not run before."""
    if after.flaw or not after.outcomes or not after.outcomes.keys() <= before.outcomes.keys():
        return
    added = (
        [it for it in change.old_tests.added if it.is_case and it.name] if change.sources else []
    )
    titles = [it.name for it in added]
    if added and not any(is_one_of(name, titles) for name in after.outcomes):
        said = f"the gate runs none of its new tests: {some_of([*map(quoted, titles)], 3)}"
        yield Concern("tests-skipped", added[0].path, said)


def differ(before: Results, after: Results) -> bool:
    """False where every test is as it was or has passed, which needs no closer look."""
    is_as_before = all(
        after.outcomes.get(name) in (it, "passed") for name, it in before.outcomes.items()
    )
    has_news = any(
        it != "passed" and before.outcomes.get(name) != it for name, it in after.outcomes.items()
    )
    return bool(after.flaw) or has_news or not is_as_before


def steady(one: Results, other: Results) -> Results:
    """The tests of which two runs on one tree agree."""
    same = {name: it for name, it in one.outcomes.items() if other.outcomes.get(name) == it}
    return one._replace(outcomes=same)


def failing(results: Results, names: Sequence[str]) -> str:
    return f"{'this fails' if len(names) == 1 else 'these fail'}: {listed(results, names)}"


def listed(results: Results, names: Sequence[str]) -> str:
    """The first has its reason."""
    reason = results.reasons.get(names[0])
    first = quoted(names[0]) + (f" with {quoted(reason)}" if reason else "")
    return some_of([first, *map(quoted, names[1:])], 3)


def is_one_of(name: str, titles: Iterable[str]) -> bool:
    """Whether a result is that of a case with one of these titles, which may have gaps to fill."""
    for title in filter(None, titles):
        parts = re.split(r"%\w|\$\{.*?\}|\$[\w.]+|\"?\+\w+\+?\"?", title)
        if re.search(r"(?<!\w)" + ".*".join(map(re.escape, parts)) + r"(?!\w)", name):
            return True
    return False


def leaf(name: str) -> str:
    """A test's own name, without its file, its group and its row."""
    last = re.split(r"::| > ", re.sub(r"(?s) ?\[.*\]$|(?<=\w)\(.*\)$", "", name))[-1]
    return last.partition("/")[0] if re.match("Test|Fuzz", last) else last


def _skipped(before: Results, after: Results) -> list[str]:
    was = before.outcomes
    ran = Counter(leaf(it) for it in was if was[it] != "skipped")
    ran.subtract(leaf(it) for it, outcome in after.outcomes.items() if outcome != "skipped")
    return [it for it in after.having("skipped") if was.get(it) != "skipped" and ran[leaf(it)] > 0]


def _lost(before: Results, after: Results, change: Reading) -> list[str]:
    gone = [
        it for it, was in before.outcomes.items() if it not in after.outcomes and was != "skipped"
    ]
    # A test keeps its own name when it moves, and when its rows are spelt anew.
    come = Counter(leaf(it) for it in after.outcomes if it not in before.outcomes)
    left = []
    for name in gone:
        come[leaf(name)] -= 1
        # A file that could not be loaded has given way to its tests.
        is_mended = before.outcomes[name] == "failed" and _was_a_file(name, after)
        if come[leaf(name)] < 0 and not is_mended:
            left.append(name)
    return _unexplained(left, after, (+come).total(), change) if left else []


def _was_a_file(name: str, after: Results) -> bool:
    is_unloaded = "_FailedTest" in name or "setUp" in name
    return is_unloaded or any(it.startswith(name) for it in after.outcomes)


def _unexplained(lost: list[str], after: Results, come: int, change: Reading) -> list[str]:
    """The diff has its own verdict on a case that was removed, renamed or edited."""
    old, code = change.old_tests, change.removed_code
    running = {leaf(it) for it in after.outcomes}
    renamed = {was.name for was, now in old.now.items() if was.name != now.name and come}
    edited = {was.name for was, _ in old.edited if was.is_case and was.name in running}
    judged = renamed | edited | {it.name for it in old.missing}
    has_edited_rows = any(not was.is_case and old.dropped_rows(was, now) for was, now in old.edited)
    left = []
    for name in lost:
        is_a_row = leaf(name) in running
        has_gone_with_code = change.may_lose_tests and (
            code.is_in(re.findall(r"\w+", name)) or (is_a_row and bool(change.changed_code))
        )
        if not (is_one_of(name, judged) or has_gone_with_code or (is_a_row and has_edited_rows)):
            left.append(name)
    # Where a title is put together as the tests run, or the language is unknown, count them.
    known = {it.name for suite in old.new for it in suite.cases}
    is_renaming = change.tests and come >= len(left) and known.isdisjoint(map(leaf, left))
    return [] if is_renaming and change.edits_old_tests else left
