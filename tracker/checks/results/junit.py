"""JUnit XML, which Maven and Gradle write unasked, and most other runners on request."""

from collections.abc import Iterator
from pathlib import Path

from tracker.checks.results.model import Left, Runner, TestResult, Unreadable


def read(left: Left) -> Iterator[TestResult]:
    for file in left.reports:
        yield from _of_file(file)


def _of_file(file: Path) -> Iterator[TestResult]:
    from junitparser import JUnitXml, JUnitXmlError, Skipped

    try:
        cases = [case for suite in JUnitXml.fromfile(str(file)) for case in suite]
    except (JUnitXmlError, SyntaxError) as error:
        raise Unreadable(f"the report {file.name} is damaged: {error}") from error
    for case in cases:
        name = " > ".join(filter(None, (case.classname, case.name)))
        failures = [it for it in case.result if not isinstance(it, Skipped)]
        first = next(iter(failures or case.result), None)
        why = "" if first is None else first.message or first.text or ""
        yield TestResult(
            name, "failed" if failures else "skipped" if case.result else "passed", why
        )


MAVEN = Runner(read, ("pom.xml",), reports=("**/target/*-reports/TEST-*.xml",))
GRADLE = Runner(
    read, ("build.gradle", "build.gradle.kts"), reports=("**/build/test-results/**/TEST-*.xml",)
)
