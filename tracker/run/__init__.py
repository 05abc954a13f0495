"""A run: from a spec's tickets to one finished integration branch."""

from tracker.agents import PRESETS
from tracker.run.joint_report import JointReport, joined
from tracker.run.plan import Plan
from tracker.run.report import Report
from tracker.run.run import Run
from tracker.run.spec_run import SpecRun
from tracker.run.stopping import Stopping, stop
from tracker.statuses.journal import Entry, Kind, Listener

__all__ = [
    "PRESETS", "Entry", "JointReport", "Kind", "Listener", "Plan", "Report", "Run", "SpecRun",
    "Stopping", "joined", "stop",
]  # fmt: skip
