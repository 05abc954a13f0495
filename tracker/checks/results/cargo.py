"""`cargo test`, from its output."""

import re
from collections.abc import Iterator

from tracker.checks.results.model import Left, Outcome, Runner, TestResult, Unreadable

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TEST = re.compile(
    r"(?m)^(?:test (?P<name>.+?) \.\.\.|(?P<quiet>\S+) ---) (?P<outcome>ok|FAILED|ignored)\b"
)


def read(left: Left) -> Iterator[TestResult]:
    for run in re.split(r"(?m)^running \d+ tests?$", left.output)[1:]:
        found = [*_TEST.finditer(run)]
        for test in found:
            name = test["name"] or test["quiet"]
            why = re.search(
                rf"(?m)^---- {re.escape(name)} stdout ----\n(?:.*\n)*?"
                r"thread .*\n?((?:(?!note:|stack ).+\n){0,3})",
                run if test["outcome"] == "FAILED" else "",
            )
            # The name of a doc's test has its line, which any edit above it changes.
            name = re.sub(r" \(line \d+\)| - should panic$", "", name)
            yield TestResult(name, _OUTCOMES[test["outcome"]], why[1] if why else "")
        total = re.search(r"(?m)^test result: \w+\. (\d+) passed; \d+ failed; (\d+) ignored", run)
        if not total:
            raise Unreadable("the tests ended early")
        if not any(it["name"] for it in found):
            # With `--quiet` it only counts them.
            yield from [TestResult("a test", "passed")] * int(total[1])
            yield from [TestResult("an ignored test", "skipped")] * int(total[2])


RUNNER = Runner(read, ("Cargo.toml",))
