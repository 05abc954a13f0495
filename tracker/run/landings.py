"""What each of a run's landings took: its size, its time and its cost."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from tracker.git import patches
from tracker.git.repository import Repository
from tracker.ledger.usage import Usage, total
from tracker.statuses.snapshot import Snapshot


class LandingSize(NamedTuple):
    """`added` and `removed` are lines. Time and usage are of all the attempts that went into it."""

    ticket: str
    commit: str
    files: int
    added: int
    removed: int
    seconds: float
    usage: Usage


def landings(repository: Repository, snapshot: Snapshot, ids: Sequence[str]) -> list[LandingSize]:
    commits = {id_: snapshot.merged[id_][0] for id_ in ids if id_ in snapshot.merged}
    changes, found = patches.of_commits(repository, commits.values()) if commits else {}, []
    for id_, commit in commits.items():
        files = [it for it in changes.get(commit, ()) if it.path not in snapshot.catalog.paths]
        attempts = snapshot.ledger.record(id_).since_accepted
        spans = ((one.started, one.ending.ended or one.started) for one in attempts)
        seconds = sum(_seconds(end) - _seconds(start) for start, end in spans)
        lines = sum(it.added or 0 for it in files), sum(it.removed or 0 for it in files)
        usage = total(one.usage for one in attempts)
        found.append(LandingSize(id_, commit, len(files), *lines, round(seconds, 3), usage))
    return found


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
