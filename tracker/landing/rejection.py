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

    @classmethod
    def shown_by(cls, log: Path, reason: str, code: str = "worker-failed") -> "Rejection":
        return cls(reason, logs.excerpt(log), log, code)
