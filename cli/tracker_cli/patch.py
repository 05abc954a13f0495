"""A patch for a person: in git's colours and pager, with each concern at its place."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import click

from tracker.commands.diff import Diff, Paging
from tracker.views import Concern
from tracker_cli import output

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_PLACE = re.compile(r"\bline (\d+)")
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass
class _Row:
    text: str
    is_header: bool = False
    notes: list[str] = field(default_factory=list)


def show(found: Diff, paging: Paging | None) -> None:
    """In a pipe, which has no `paging`, concerns stand where `git apply` passes over them."""
    rows = [_Row(""), *(_Row(output.clean(it)) for it in found.patch.split("\n")[:-1])]
    _place(rows, found.concerns, is_exact=bool(paging))
    is_coloured = bool(paging and paging.has_colour and not os.environ.get("NO_COLOR"))
    text = "\n".join(_lines(rows, is_coloured, is_exact=bool(paging)))
    if paging and paging.pager not in ("", "cat"):
        env = {"LESS": "FRX", "LV": "-c", **os.environ}
        with suppress(KeyboardInterrupt):
            page = f"{text}\n".encode(sys.stdout.encoding, "backslashreplace")
            subprocess.run(["sh", "-c", paging.pager], input=page, env=env)
    elif text:
        output.write(text)


def _place(rows: list[_Row], concerns: Sequence[Concern], *, is_exact: bool) -> None:
    """A note follows its row. One for a whole file follows the row before that file."""
    places: dict[tuple[str, bool, int], int] = {}
    paths, old, new, opener, is_header = list[str](), 0, 0, 0, False
    for at, row in enumerate(rows):
        if row.text.startswith("diff --git "):
            is_header, opener = True, at
            paths = [it.path for it in concerns if it.path and f"/{it.path} " in f"{row.text} "]
            places |= {(path, False, 0): at - 1 for path in paths}
        elif hunk := _HUNK.match(row.text):
            is_header, opener, old, new = False, at, int(hunk[1]), int(hunk[2])
        elif not is_header and row.text[:1] in ("+", "-", " "):
            sides = [(True, old)] * (row.text[0] != "+") + [(False, new)] * (row.text[0] != "-")
            places |= {
                (path, *side): at if is_exact else opener for path in paths for side in sides
            }
            old, new = old + (row.text[0] != "+"), new + (row.text[0] != "-")
        row.is_header = is_header
    for concern in concerns:
        path, line = concern.path or "", _PLACE.search(concern.message)
        is_old = concern.message.startswith("removes ")
        at = places.get((path, is_old, int(line[1])), 0) if line else 0
        rows[at or places.get((path, False, 0), 0)].notes.append(" ".join(str(concern).split()))


def _lines(rows: Sequence[_Row], is_coloured: bool, *, is_exact: bool) -> Iterator[str]:
    def painted(text: str, colour: str | None, bold: bool = False) -> str:
        is_due = is_coloured and (colour or bold)
        return click.style(text, fg=colour, bold=bold or None) if is_due else text

    for at, row in enumerate(rows):
        notes = [output.clean(f"Concern: {it}") for it in row.notes]
        if not is_exact and row.text.startswith("@@"):
            yield "  ".join([row.text, *notes])
            continue
        if at:
            colour = None if row.is_header else _COLOURS.get(row.text[:1])
            yield painted(row.text, colour, row.is_header)
        yield from (painted(it, "yellow", True) for it in notes)
