"""JUnit XML, which Maven and Gradle write unasked, and most other runners on request."""

from collections.abc import Iterator
from pathlib import Path

from tracker.checks.results.model import Left, Outcome, Runner, TestResult, Unreadable

# The elements within a case, and the values of its `status`, that say how it went.
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("failure", "error", "failed", "fail"), "failed"),
    **dict.fromkeys(("skipped", "notrun", "disabled"), "skipped"),
}


def read(left: Left) -> Iterator[TestResult]:
    for file in left.reports:
        yield from _of_file(file)


def _of_file(file: Path) -> Iterator[TestResult]:
    from xml.etree import ElementTree

    try:
        root = ElementTree.parse(file).getroot()
    except ElementTree.ParseError as error:
        raise Unreadable(f"the report {file.name} is damaged: {error}") from error
    for case in root.iter("testcase"):
        name = " > ".join(filter(None, (case.get("classname"), case.get("name"))))
        marks = [
            (_OUTCOMES[it.tag], it.get("message") or it.text or "")
            for it in case
            if it.tag in _OUTCOMES
        ]
        yield TestResult(
            name, *min(marks, default=(_OUTCOMES.get(case.get("status", ""), "passed"), ""))
        )


MAVEN = Runner(read, ("pom.xml",), reports=("**/target/*-reports/TEST-*.xml",))
GRADLE = Runner(
    read, ("build.gradle", "build.gradle.kts"), reports=("**/build/test-results/**/TEST-*.xml",)
)
