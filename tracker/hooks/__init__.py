"""What git and coding agents call, and installing it."""

from tracker.hooks.agent_hooks import StopEvent, has_steps, read_event, stopped, subagent_stopped
from tracker.hooks.closing import Closed, after_git, close_merged
from tracker.hooks.git_hooks import CLOSING
from tracker.hooks.installation import Installed, install, uninstall
from tracker.hooks.merge_driver import merge_files
from tracker.hooks.staged import check_staged

__all__ = [
    "CLOSING", "Closed", "Installed", "StopEvent", "after_git", "check_staged",
    "close_merged", "has_steps", "install", "merge_files", "read_event", "stopped",
    "subagent_stopped", "uninstall",
]  # fmt: skip
