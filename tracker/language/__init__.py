"""What an editor asks about tickets. Places are offsets into a text, and no protocol is known."""

from tracker.language.completion import completions
from tracker.language.fixes import fixes
from tracker.language.navigation import dependents, describe, hints, search, target_at
from tracker.language.session import Session
from tracker.language.spans import Span, line_changes, place_of
from tracker.language.state import File, State
from tracker.tickets.model import Problem, Ticket

__all__ = [
    "File", "Problem", "Session", "Span", "State", "Ticket",
    "completions", "dependents", "describe", "fixes", "hints",
    "line_changes", "place_of", "search", "target_at",
]  # fmt: skip
