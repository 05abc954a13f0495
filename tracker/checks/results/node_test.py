"""node:test, from its output: TAP up to Node 22, and an outline since. Other TAP is read too."""

import re
from collections.abc import Iterator

from tracker.checks.results.model import Left, Outcome, Runner, TestResult

_TAP = re.compile(
    r"(?m)^(?P<indent> *)(?:# Subtest: (?P<group>.*)"
    r"|(?P<failed>not )?ok \d+(?: -)? (?P<name>.*?)(?: # (?i:(?P<skipped>skip|todo)|time=).*)?)$"
    r"(?P<notes>\n +---\n(?:.*\n)*? +\.\.\.$)?"
)
_OUTLINE = re.compile(
    r"(?m)^(?P<indent> *)(?:▶ (?P<group>.*)|(?:✔|(?P<failed>✖)|(?P<skipped>﹣|⚠)) (?P<name>.*?)"
    r"(?: \([\d.]+ms\))?(?P<todo> # .*)?)$(?P<notes>)"
)


def read(left: Left) -> Iterator[TestResult]:
    if re.search(r"(?m)^(?:TAP version \d+|1\.\.\d+)$", left.output):
        yield from _tests(_TAP, left.output)
    elif re.search(r"(?m)^ℹ tests \d+$", left.output):
        # It lists the failures again at its end, with their reasons.
        outline, _, failures = left.output.partition("✖ failing tests:")
        for test in _tests(_OUTLINE, outline):
            title = re.escape(test.name.rpartition(" > ")[2])
            why = re.search(rf"(?m)^✖ {title}.*\n((?:(?! +at ).*\n){{1,5}})", failures)
            yield test._replace(why=why[1] if why else "")


def _tests(pattern: re.Pattern[str], output: str) -> Iterator[TestResult]:
    groups: dict[int, str] = {}
    last_depth = 0
    for line in pattern.finditer(output):
        depth = len(line["indent"])
        groups = {at: name for at, name in groups.items() if at < depth}
        if line["group"]:
            groups[depth] = line["group"]
        elif depth >= last_depth and "type: 'suite'" not in (line["notes"] or ""):
            is_skipped = line["skipped"] or line.groupdict().get("todo")
            outcome: Outcome = "skipped" if is_skipped else "failed" if line["failed"] else "passed"
            why = re.search(
                r"(?s)error: (?:\|-)?(.*?)\n +(?:code|name|stack):", line["notes"] or ""
            )
            yield TestResult(
                " > ".join([*groups.values(), line["name"]]), outcome, why[1] if why else ""
            )
        # A group's own line follows those of its tests.
        last_depth = depth


RUNNER = Runner(read)
