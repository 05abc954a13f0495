"""`plan`: a worker turns a document into tickets, or a plan's sequence into a graph."""

from tracker.planning.planner import Planned, plan

__all__ = ["Planned", "plan"]
