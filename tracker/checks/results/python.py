"""pytest and unittest. The hooks in `worktrees/python_hook` write a line as each test ends."""

import json
from collections.abc import Iterator

from tracker.checks.results.model import Left, Runner, TestResult, Unreadable


def read(left: Left) -> Iterator[TestResult]:
    # A gate may run a test again, and then the last word counts.
    found: dict[str, TestResult] = {}
    cut_short = None
    for file in sorted(left.folder.glob("python-*.jsonl")):
        running, has_ended = "", False
        for line in file.read_text("utf-8").splitlines():
            match json.loads(line):
                case ["began", str(name)]:
                    running = name
                case ["passed" | "failed" | "skipped" as outcome, str(name), str(why)]:
                    found[name] = TestResult(name, outcome, why)
                case ["ended"]:
                    has_ended = True
        cut_short = cut_short if has_ended else running
    yield from found.values()
    if cut_short is not None:
        raise Unreadable("the tests ended early" + (f", in {cut_short}" if cut_short else ""))


RUNNER = Runner(read, ("*.py",))
