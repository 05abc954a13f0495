"""A run: from a spec's tickets to one finished integration branch."""

from tracker.agents import PRESETS
from tracker.journal.entry import Entry, EntryKind
from tracker.journal.writer import Listener
from tracker.run.dry_run import DryRun
from tracker.run.joint_report import JointReport, joined
from tracker.run.notices import Notice
from tracker.run.report import Report
from tracker.run.run import Run
from tracker.run.spec_run import SpecRun

__all__ = [
    "PRESETS", "DryRun", "Entry", "EntryKind", "JointReport", "Listener", "Notice", "Report",
    "Run", "SpecRun", "joined",
]  # fmt: skip
