"""The part of a gate's output that shows why it failed, wherever in the log that is."""

import re
from pathlib import Path

from tracker import logs
from tracker.checks.results.model import Results
from tracker.system import capped_log

_ROOM, _END, _BEFORE, _AFTER, _LONGEST_LINE = 8000, 2000, 5, 20, 400
_NAMED = 20
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# The first pattern that any line matches is used: what test runners and compilers print, and then
# any mention at all.
_SIGNS = (
    r"^\W*(FAIL|FAILED|FAILURES?|ERRORS?|Failures?)\b|\bFAILED\b|^E {2,}|^not ok\b|^\s*[✗✖✕×●] "
    r"|^Traceback|^\s*\w*(Error|Exception)\b.*:|\berror( TS\d+|\[\w+\])?:|^panic:|panicked at",
    r"(?i)\b(errors?|fail(s|ed|ure|ing)?|fatal|assert\w*|expected)\b",
)
_HARMLESS = re.compile(r"\b(PASS|PASSED|ok)\b(?<!not ok)|\b0 (failed|errors?|failures)|[✓✔]")


def of_gate(log: Path, results: Results = Results()) -> str:  # noqa: B008
    failed = [f"- {results.told(it)}" for it in results.having("failed")]
    more = [f"- and {len(failed) - _NAMED} more"] if failed[_NAMED:] else []
    named = "\n".join(["These tests fail:", *failed[:_NAMED], *more, "", ""]) if failed else ""
    return named + _output(log)


def first_failure(log: Path) -> str:
    """The one line that best shows it, if any."""
    lines = _COLOUR.sub("", logs.tail(log, 200_000)).split("\n")
    for sign in (r"^\W*\w*(Error|Exception)\b.*:|\berror( TS\d+|\[\w+\])?:", *_SIGNS):
        for line in (it[:_LONGEST_LINE] for it in lines):
            if re.search(sign, line) and not _HARMLESS.search(line):
                return line
    return ""


def _output(log: Path) -> str:
    if not logs.tail(log):
        return "It printed nothing."
    if log.stat().st_size <= _ROOM:
        return f"The output follows. It is also in {log}\n\n{logs.tail(log, _ROOM)}"
    end = logs.tail(log, _END)
    lines = _COLOUR.sub("", logs.tail(log, capped_log.CAP * 2).removesuffix(end)).split("\n")
    found = (_failing(lines, re.compile(sign)) for sign in _SIGNS)
    failing = next(filter(None, found), "")
    if not failing:
        return logs.excerpt(log)
    lead = f"The failing part of the output follows, and then its end. All of it is in {log}"
    return f"{lead}\n\n{failing}\n[...]\n{end}"


def _failing(lines: list[str], sign: re.Pattern[str]) -> str:
    text, shown = "", 0
    for at, line in enumerate(lines):
        if len(text) >= _ROOM - _END:
            break
        if sign.search(line[:_LONGEST_LINE]) and not _HARMLESS.search(line[:_LONGEST_LINE]):
            start, end = max(shown, at - _BEFORE), at + _AFTER
            if start > shown:
                text += "[...]\n"
            text += "".join(f"{it[:_LONGEST_LINE]}\n" for it in lines[start:end])
            shown = end
    return text[: _ROOM - _END].rstrip()
