"""`go test`, from the output that it gives when it is verbose."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache

from tracker.checks.results.model import Left, Outcome, Runner, TestResult

_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_LINE = re.compile(
    r"(?m)^(?:=== (?:RUN|CONT|NAME) +(?P<running>\S+)"
    r"| *--- (?P<outcome>PASS|FAIL|SKIP): (?P<name>\S+) \(.*"
    r"|(?P<said> +\w+\.go:\d+: .*|panic: .*|\S+\.go:\d+:\d+: .*)"
    r"|(?P<verdict>ok|FAIL) *\t(?P<package>\S+).*)$"
)


@cache
def variables() -> dict[str, str]:
    """The variable hides the flags that `go env -w` has stored, so it repeats them."""
    flags = os.environ.get("GOFLAGS")
    if flags is None and shutil.which("go"):
        asked = subprocess.run(["go", "env", "GOFLAGS"], capture_output=True, text=True, cwd="/")
        flags = asked.stdout
    return {"GOFLAGS": f"{(flags or '').strip()} -test.v".strip()}


def read(left: Left) -> Iterator[TestResult]:
    """A package is named after its tests."""
    tests: dict[str, Outcome] = {}
    said: dict[str, str] = {}
    running = ""
    for line in _LINE.finditer(left.output):
        if line["running"]:
            running = line["running"]
        elif line["name"]:
            tests[line["name"]] = _OUTCOMES[line["outcome"]]
        elif line["said"]:
            said.setdefault(running, line["said"])
        else:
            package = line["package"]
            for name, outcome in tests.items():
                yield TestResult(f"{package} > {name}", outcome, said.get(name, ""))
            if line["verdict"] == "FAIL" and "failed" not in tests.values():
                why = said.get(running, "")
                yield TestResult(package, "failed", why if tests else f"build failed: {why}")
            tests, said, running = {}, {}, ""


RUNNER = Runner(read, ("go.mod",), variables)
