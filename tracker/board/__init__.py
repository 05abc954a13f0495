"""The web board as one page, to be served live or written to a file."""

from tracker.board.changes import by_file
from tracker.board.data import Board, of_overview, of_spec
from tracker.board.document import render
from tracker.board.output import LogFile, logs_of, page
from tracker.board.review import Review
from tracker.workflow.task import is_for_a_spec

__all__ = [
    "Board",
    "LogFile",
    "Review",
    "by_file",
    "is_for_a_spec",
    "logs_of",
    "of_overview",
    "of_spec",
    "page",
    "render",
]
