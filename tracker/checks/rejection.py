"""Why a task's work cannot land as it is."""

from pathlib import Path
from typing import NamedTuple

from tracker import logs


class Rejection(NamedTuple):
    reason: str
    evidence: str = ""
    log: Path | None = None
    code: str = "worker-failed"
    # The worker's last line, if it failed without changing anything.
    symptom: str = ""
    # For a failed gate: the tip that the work was merged with, and whether that fails by itself.
    tip: str | None = None
    is_tip_red: bool = False

    @classmethod
    def shown_by(cls, log: Path, reason: str, code: str = "worker-failed") -> "Rejection":
        return cls(reason, logs.excerpt(log), log, code)
