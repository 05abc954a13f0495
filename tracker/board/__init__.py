"""The web board as one page, to be served live or written to a file."""

from tracker.board.data import of_overview, of_spec
from tracker.board.page import render

__all__ = ["of_overview", "of_spec", "render"]
