"""Jest, and Vitest, which writes the same JSON. `node_hook.cjs` asks them for it."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tracker.checks.results.model import Left, Outcome, Runner, TestResult, Unreadable

_HOOK = Path(__file__).with_name("node_hook.cjs")
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}


def variables() -> dict[str, str]:
    hook = json.dumps(str(_HOOK), ensure_ascii=False)
    return {"NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} --require {hook}".strip()}


def read(left: Left) -> Iterator[TestResult]:
    for began in sorted(left.folder.glob("node-*.began")):
        report = began.with_suffix(".json")
        if not report.exists():
            raise Unreadable("the tests ended early")
        for file in json.loads(report.read_bytes())["testResults"]:
            if file["status"] == "failed" and not file["assertionResults"]:
                yield TestResult(file["name"], "failed", _why(file.get("message") or ""))
            for test in file["assertionResults"]:
                titles = (file["name"], *filter(None, test["ancestorTitles"]), test["title"])
                why = _why("".join((test.get("failureMessages") or [])[:1]))
                yield TestResult(" > ".join(titles), _OUTCOMES.get(test["status"], "skipped"), why)


def _why(message: str) -> str:
    return re.split(r"\n\s+at ", re.sub(r"\x1b\[[\d;]*m", "", message))[0]


RUNNER = Runner(read, ("package.json",), variables)
