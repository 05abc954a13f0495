"""Questions about tickets and specs. None of them changes anything."""

from tracker.graph.paths import spell
from tracker.queries.checks import Findings, check
from tracker.queries.details import Log, SpecDetail, TicketDetail, log, show
from tracker.queries.feed import Feed, Moment
from tracker.queries.following import follow
from tracker.queries.graphing import Graph, graph
from tracker.queries.overview import Overview, TicketHistory
from tracker.queries.searching import search
from tracker.queries.summaries import (
    Next,
    Specs,
    SpecStatus,
    SpecSummary,
    next_command,
    next_ticket,
    specs,
    status,
    status_and_digest,
)
from tracker.statuses.digest import Digest
from tracker.statuses.needs import Need

__all__ = [
    "Digest",
    "Feed",
    "Findings",
    "Graph",
    "Log",
    "Moment",
    "Need", "Next",
    "Overview",
    "SpecDetail",
    "SpecStatus",
    "SpecSummary",
    "Specs",
    "TicketDetail",
    "TicketHistory",
    "check",
    "follow",
    "graph",
    "log",
    "next_command",
    "next_ticket",
    "search",
    "show",
    "specs",
    "spell",
    "status",
    "status_and_digest",
]  # fmt: skip
