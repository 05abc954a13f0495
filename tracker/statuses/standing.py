"""Where a spec stands, in one word, and the command that takes it further."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tracker.journal import stop_requests
from tracker.journal.latest_run import LatestRun
from tracker.statuses.base import is_merged
from tracker.statuses.needs import Need
from tracker.statuses.next_command import next_command
from tracker.statuses.progress import Progress

Stage = Literal[
    "new", "running", "waiting", "stopping", "needs-you", "unfinished", "ready-to-merge", "merged"
]


class Standing(NamedTuple):
    """`acceptable` is what `accept --all` would take."""

    stage: Stage
    next: str
    acceptable: list[str]


def standing(progress: Progress, needs: Sequence[Need], run: LatestRun) -> Standing:
    acceptable = [it.target for it in needs if it.is_for_any_verdict]
    return Standing(_stage(progress, needs, run), next_command(progress, needs, run), acceptable)


def _stage(progress: Progress, needs: Sequence[Need], run: LatestRun) -> Stage:
    snapshot, spec = progress.snapshot, progress.spec
    if run.is_live:
        if stop_requests.asked(snapshot.repository, spec):
            return "stopping"
        attempts = filter(None, (it.current for it in snapshot.ledger.of_spec(spec).values()))
        is_busy = any(it.is_with_a_run(snapshot.now) for it in attempts)
        return "waiting" if needs and (run.left_at("paused") or not is_busy) else "running"
    if progress.is_finished and not progress.concerns:
        return "merged" if is_merged(snapshot, spec) else "ready-to-merge"
    return "needs-you" if needs else "unfinished" if spec in snapshot.tips else "new"
