"""The output of workers and gates, which lies in git's directory."""

import os
import re
from pathlib import Path

from tracker.git.names import safe, safe_path
from tracker.git.repository import Repository
from tracker.system.capped_log import CAP

_FOR_A_TERMINAL = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def oversized(repository: Repository) -> list[Path]:
    """Only version 0.1.0 can have left these."""
    return [log for log in repository.local.glob("logs/*/*/*") if os.path.getsize(log) > 2 * CAP]


def folder(repository: Repository, name: str) -> Path:
    """For a spec, or for one of its tickets."""
    return repository.local / "logs" / safe_path(name)


def file(repository: Repository, ticket: str, attempt: int, stage: str) -> Path:
    return folder(repository, ticket) / f"{attempt}-{safe(stage)}.log"


def of_attempt(repository: Repository, ticket: str, attempt: int) -> list[Path]:
    """In the order that they were last written."""
    found = folder(repository, ticket).glob(f"{attempt}-*.log")
    return sorted(found, key=lambda path: path.stat().st_mtime_ns)


def last_output(repository: Repository, ticket: str, attempt: int) -> str:
    return next(filter(None, map(tail, reversed(of_attempt(repository, ticket, attempt)))), "")


def tail(path: Path, limit: int = 4000) -> str:
    """The end of a log of any size: about `limit` bytes, from the start of a line."""
    try:
        with path.open("rb") as log:
            skipped = log.seek(max(0, log.seek(0, 2) - limit))
            text = log.read(limit).decode(errors="replace")
            text = plain(text).rstrip()
    except OSError:
        return ""
    return (text.partition("\n")[2] or text) if skipped else text


def plain(text: str) -> str:
    """Without what was meant for a terminal: colours, titles, and lines that were written over."""
    if text.replace("\n", "").isprintable():
        return text
    lines = _FOR_A_TERMINAL.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def excerpt(log: Path) -> str:
    return f"The end of the output follows. Its log is {log}\n\n{tail(log)}"
