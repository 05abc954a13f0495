"""A report, before it is given a format."""

from collections.abc import Iterable
from typing import NamedTuple

from timesheet.durations import format_duration
from timesheet.entries import Entry, minutes_by_project


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[str]]


def hours_table(entries: Iterable[Entry]) -> Table:
    totals = dict(sorted(minutes_by_project(entries).items(), key=lambda item: -item[1]))
    rows = [[project, format_duration(minutes)] for project, minutes in totals.items()]
    return Table(["project", "hours"], [*rows, ["total", format_duration(sum(totals.values()))]])
