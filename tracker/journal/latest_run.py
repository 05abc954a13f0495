"""What a spec's journal says of its latest run on this machine."""

from typing import NamedTuple

from tracker.git.repository import Repository
from tracker.journal import journal, stop_requests
from tracker.journal.journal import Entry


class Latest(NamedTuple):
    """`entries` are that run's. A run is dead if it never closed, and no process has its lock."""

    entries: list[Entry]
    is_live: bool
    is_dead: bool


def latest(repository: Repository, spec: str) -> Latest:
    file = journal.file_of(repository, spec)
    if not (entries := journal.entries(file)) or entries[-1].kind == "closed":
        return Latest(_of_last(entries), False, False)
    is_live = stop_requests.is_running(repository, spec)
    # It may have closed between the two looks.
    entries = entries if is_live else journal.entries(file)
    is_open = bool(entries) and entries[-1].kind != "closed"
    return Latest(_of_last(entries), is_live, is_open and not is_live)


def _of_last(entries: list[Entry]) -> list[Entry]:
    return entries[max((at for at, it in enumerate(entries) if it.kind == "opened"), default=0) :]
