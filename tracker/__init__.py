"""Take a spec's markdown tickets to one finished integration branch.

The names in `__all__` are the public API, and every other name is private. They are imported on
first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracker.commands.accept import accept
    from tracker.commands.dispatch import Claim, dispatch, dispatch_next
    from tracker.commands.holding import finish, renew, settle
    from tracker.commands.reclaim import reclaim
    from tracker.edits import set_fields
    from tracker.errors import Refused, TrackerError
    from tracker.listing import ready
    from tracker.project import Project
    from tracker.queries import log, next_ticket, show, specs, status
    from tracker.views import TicketView

__all__ = [
    "Claim", "Project", "Refused", "TicketView", "TrackerError", "accept", "dispatch",
    "dispatch_next", "finish", "log", "next_ticket", "ready", "reclaim", "renew", "set_fields",
    "settle", "show", "specs", "status",
]  # fmt: skip

_MODULES = {
    "errors": "Refused TrackerError",
    "commands.accept": "accept",
    "commands.dispatch": "Claim dispatch dispatch_next",
    "commands.holding": "finish renew settle",
    "commands.reclaim": "reclaim",
    "edits": "set_fields",
    "listing": "ready",
    "project": "Project",
    "queries": "log next_ticket show specs status",
    "views": "TicketView",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"tracker.{module}"), name)
    raise AttributeError(f"module 'tracker' has no attribute {name!r}")
