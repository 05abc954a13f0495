"""A run: from a spec's tickets to one finished integration branch."""

from tracker.agents import PRESETS
from tracker.journal.journal import Entry, Kind, Listener
from tracker.run.dry_run import Plan
from tracker.run.joint_report import JointReport, joined
from tracker.run.report import Report
from tracker.run.run import Run
from tracker.run.spec_run import SpecRun
from tracker.run.stopping import Stopping, stop

__all__ = [
    "PRESETS", "Entry", "JointReport", "Kind", "Listener", "Plan", "Report", "Run", "SpecRun",
    "Stopping", "joined", "stop",
]  # fmt: skip
