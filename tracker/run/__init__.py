"""A run: from a spec's tickets to one finished integration branch."""

from tracker.agents import PRESETS
from tracker.run.plan import Plan
from tracker.run.report import Report
from tracker.run.run import Run
from tracker.run.stopping import Stopping, stop
from tracker.statuses.journal import Entry, Kind, Listener

__all__ = ["PRESETS", "Entry", "Kind", "Listener", "Plan", "Report", "Run", "Stopping", "stop"]
