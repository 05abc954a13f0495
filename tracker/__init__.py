"""Take a spec's markdown tickets to one finished integration branch.

The names in `__all__` are the public API, and every other name is private. They are imported on
first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracker.attempts.accepting import accept
    from tracker.attempts.dispatching import Claim, dispatch, dispatch_next
    from tracker.attempts.reporting import finish, reclaim, renew, settle
    from tracker.edits.editing import set_fields
    from tracker.errors import Refused, TrackerError
    from tracker.listing import ready
    from tracker.project import Project
    from tracker.queries.details import log, show
    from tracker.queries.progress import next_ticket, specs, status
    from tracker.views import TicketView

__all__ = [
    "Claim",
    "Project",
    "Refused",
    "TicketView",
    "TrackerError",
    "accept",
    "dispatch",
    "dispatch_next",
    "finish",
    "log",
    "next_ticket",
    "ready",
    "reclaim",
    "renew",
    "set_fields",
    "settle",
    "show",
    "specs",
    "status",
]

_MODULES = {
    "errors": "Refused TrackerError",
    "attempts.accepting": "accept",
    "attempts.reporting": "finish reclaim renew settle",
    "attempts.dispatching": "Claim dispatch dispatch_next",
    "project": "Project",
    "queries.details": "log show",
    "edits.editing": "set_fields",
    "listing": "ready",
    "queries.progress": "next_ticket specs status",
    "views": "TicketView",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"tracker.{module}"), name)
    raise AttributeError(f"module 'tracker' has no attribute {name!r}")
