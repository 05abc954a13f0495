"""Results go to stdout and commentary to stderr. Users' text reaches a terminal only as text."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TextIO, TypeVar

import click

from tracker.errors import TrackerError
from tracker.views import Problem, TicketView, plain

_T = TypeVar("_T")
# The key in click's `meta` that says whether `--json` was given.
JSON = "tracker.json"
# Control characters other than tab and newline, and the marks that reorder text.
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# Chinese and Japanese have no spaces, and a line may end at any of their characters.
_WORD = "(\\s*)([\u3040-\u9fff][\u3001\u3002\uff0c\uff09]*|[^\\s\u3040-\u9fff]+)"
# Wrapping into fewer cells than this is harder to read than a long line.
_NARROWEST = 16

# The colour of each status, of `ready`, and of what `check` and `doctor` find.
COLOURS = {
    "ready": "cyan",
    "not-started": None,
    "in-progress": "yellow",
    "complete": "green",
    "blocked": "magenta",
    "deferred": "bright_black",
    "skipped": "bright_black",
    "failed": "red",
    "ok": "green",
    "warning": "yellow",
    "error": "red",
}


_ANSWER_LINES = 12


def prepare() -> None:
    """A character that the terminal lacks must not end a command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def clean(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(_CONTROL, "\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "", colour: str | None = None) -> None:
    """Print a result."""
    _write(sys.stdout, paint(clean(text), colour, sys.stdout))


def write(text: str) -> None:
    """Print a result that is clean already, and may have its own colours."""
    _write(sys.stdout, text)


def tell(text: str, colour: str | None = None) -> None:
    """Print commentary."""
    _write(sys.stderr, paint(clean(text), colour, sys.stderr))


def json(value: Any) -> None:
    from json import dumps

    _write(sys.stdout, dumps(plain(value)))


def failure(error: TrackerError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": error.message, "hint": error.hint}}


def wants_json() -> bool:
    return bool(click.get_current_context().meta[JSON])


def emit(result: _T, render: Callable[[_T], object]) -> None:
    """Print a command's result, as one JSON object or for a person."""
    (json if wants_json() else render)(result)


def report(problems: Iterable[Problem]) -> None:
    for problem in problems:
        tell(str(problem), COLOURS[problem.severity])


def table(rows: Sequence[Sequence[str]], *, statuses: bool = False) -> None:
    """Print aligned columns. With `statuses`, each row's second cell is one, and has its colour.

    On a terminal the last cell wraps within its column. In a pipe a row is always one line.
    """
    if not rows:
        return
    terminal = sys.stdout.isatty()
    measure = _width if terminal else len
    *columns, last = (list(map(clean, column)) for column in zip(*rows, strict=True))
    widths = [max(map(measure, column)) for column in columns]
    columns = [
        [cell + " " * (width - measure(cell)) for cell in column]
        for column, width in zip(columns, widths, strict=True)
    ]
    indent = sum(widths) + 2 * len(widths)
    room = os.get_terminal_size(sys.stdout.fileno()).columns - indent if terminal else 0
    if room >= _NARROWEST:
        gap = "\n" + " " * indent
        last = [gap.join(_wrapped(cell, room)) if measure(cell) > room else cell for cell in last]
    columns.append(last)
    if statuses and has_colour(sys.stdout):
        columns[1] = [paint(cell, COLOURS.get(cell.rstrip()), sys.stdout) for cell in columns[1]]
    _write(sys.stdout, "\n".join(map(str.rstrip, map("  ".join, zip(*columns, strict=True)))))


def state(ticket: TicketView) -> str:
    return "ready" if ticket.ready else ticket.status


def priority(number: int | None) -> str:
    return "" if number is None else f"P{number}"


def keys(ids: Iterable[str], spec: str) -> str:
    """A list of tickets, in which those of `spec` go by their keys."""
    return ", ".join(id_.removeprefix(f"{spec}/") for id_ in ids)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def concerns(found: Mapping[str, Sequence[object]], answers: Mapping[str, str] = {}) -> None:
    for id_, some in found.items():
        for concern in some:
            say(f"Concern: {id_}: {concern}", "yellow")
        answer(answers.get(id_) if some else None)


def answer(text: str | None) -> None:
    if text:
        lines = text.splitlines()
        shown = [*lines[:_ANSWER_LINES], *(["..."] if lines[_ANSWER_LINES:] else [])]
        say("    Its worker says: " + "\n        ".join(shown))


def remarks(found: Mapping[str, Sequence[object]]) -> None:
    for id_, some in found.items():
        for remark in some:
            say(f"Remark: {id_}: {remark}")


def lag(behind: int) -> str:
    return f", {counted(behind, 'commit')} behind its base" if behind else ""


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


def paint(text: str, colour: str | None, stream: TextIO) -> str:
    return click.style(text, fg=colour) if colour and has_colour(stream) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _wrapped(text: str, room: int) -> list[str]:
    """Two spaces set a remark off from a title, and so it starts a line."""
    from rich.cells import chop_cells

    lines = [""]
    for space, word in re.findall(_WORD, text):
        if lines[-1] and (len(space) > 1 or _width(lines[-1] + space + word) > room):
            lines.append("")
        lines[-1:] = chop_cells(lines[-1] + space + word if lines[-1] else word, room)
    return lines


def _write(stream: TextIO, text: str) -> None:
    """A reader that has gone away, as `head` does, stops neither a command nor a run."""
    try:
        stream.write(text + "\n")
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
