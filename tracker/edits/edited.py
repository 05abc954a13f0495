"""What an edit reports."""

from typing import NamedTuple

from tracker.tickets.model import Problem

LEFT_TO_LANDING = "left-to-landing"


class Edited(NamedTuple):
    """An edit of the ticket or spec `id`. `problems` are what is wrong in its file now."""

    id: str
    path: str
    result: str
    problems: list[Problem]
