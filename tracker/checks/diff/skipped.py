"""`tests-skipped`: new markers that keep tests from running, or from failing."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tracker.checks.diff.cases import Suite
from tracker.checks.diff.change import counted
from tracker.checks.diff.source import line_start
from tracker.ledger.concern import Concern

_CONDITION = r"\b(?:if|unless|else|elif|except|catch|rescue|case)\b|&&|\|\|"


class _Marker(NamedTuple):
    kind: Literal["only", "always", "sometimes"]
    # The case that it is on, or else the next one. None if no case follows.
    case: str | None
    is_on_case: bool


def tests(old: Sequence[Suite], new: Sequence[Suite]) -> Iterator[Concern]:
    """The markers that a change adds. A new test may be skipped on a condition, but no old one."""
    names = {case.name for suite in old for case in suite.cases}
    earlier = [marker for suite in old for marker in _markers(suite)]
    found = [(suite, list(_markers(suite))) for suite in new]
    had = Counter((marker.kind, marker.case) for marker in earlier)
    unmatched = []
    for suite, markers in found:
        for marker in markers:
            had[marker.kind, marker.case] -= 1
            if had[marker.kind, marker.case] < 0:
                unmatched.append((suite.path, marker))
    # Markers that left their place may have gone with a renamed test.
    spare = Counter(kind for kind, _ in had.elements())
    added: Counter[tuple[str, bool]] = Counter()
    for path, marker in unmatched:
        is_old = marker.case in names
        if spare[marker.kind] and not (is_old and marker.is_on_case):
            spare[marker.kind] -= 1
        elif is_old or marker.kind != "sometimes":
            added[path, marker.kind == "only"] += 1
    for (path, is_only), count in added.items():
        effect = "to run only some tests" if is_only else "to skip tests or expect failure"
        yield Concern("tests-skipped", path, f"adds {counted(count, 'marker')} {effect}")


def never_run(suite: Suite) -> set[str | None]:
    """The names of the cases that are skipped wherever they run."""
    return {m.case for m in _markers(suite) if m.kind == "always" and m.is_on_case}


def _markers(suite: Suite) -> Iterator[_Marker]:
    language = suite.language
    bare = suite.source.bare
    cases = suite.cases
    if cases and re.search(language.directive, suite.text, re.M):
        never = re.search(rf"{language.directive}(?:ignore|never|skip)", suite.text, re.M)
        yield _Marker("always" if never else "sometimes", cases[0].name, False)
    if language.inline and not cases:
        return
    ends = [case.end for case in cases]
    pattern = f"(?P<only>{language.only})|(?P<always>{language.skip})|{language.skip_if}"
    for match in re.finditer(pattern, bare, re.M):
        at = match.end() - 1
        index = bisect_right(ends, at)
        case = cases[index] if index < len(cases) else None
        name = case.name if case else None
        is_on_case = bool(case and case.start <= at)
        if match["only"]:
            yield _Marker("only", name, is_on_case)
        elif match["always"] and not _is_guarded(bare, at):
            yield _Marker("always", name, is_on_case)
        else:
            yield _Marker("sometimes", name, is_on_case)


def _is_guarded(bare: str, at: int) -> bool:
    """Whether a condition stands on this line, or on the line that opens its block."""
    start = line_start(bare, at)
    line = bare[start : at + 200].partition("\n")[0]
    depth = len(line) - len(line.lstrip())
    above = reversed(bare[max(0, start - 600) : start].split("\n"))
    opening = next((text for text in above if text[:depth].strip()), "")
    return bool(re.search(_CONDITION, f"{opening} {line}"))
