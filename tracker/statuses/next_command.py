"""The one command that takes a spec further."""

import shlex
from collections.abc import Sequence

from tracker.errors import command_line
from tracker.journal.latest_run import LatestRun
from tracker.statuses.base import is_merged
from tracker.statuses.needs import Need
from tracker.statuses.progress import Progress
from tracker.statuses.reasons import why_not_for_a_worker
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import spec_of


def next_command(
    progress: Progress, needs: Sequence[Need], run: LatestRun, wants_the_base: bool = False
) -> str:
    snapshot, spec = progress.snapshot, progress.spec
    last, record = snapshot.last_run(spec), snapshot.ledger.spec(spec)
    if len([it for it in needs if it.is_for_any_verdict]) > 1:
        return command_line("accept", "--all", spec)
    for need in needs:
        if any(it.is_unfit for it in need.concerns):
            return command_line("diff", need.target)
        is_first = need.kind in ("question", "held", "concerns", "verdict", "expired")
        if need.command and (is_first or (run.is_live and need.kind != "for-human")):
            return need.command
    chore = next((it.command for it in needs if it.kind == "for-human"), None)
    if run.is_live:
        return chore or command_line("watch", spec)
    if progress.problems:
        return command_line("check", spec)
    if not progress.is_finished or wants_the_base:
        remedy = chore or next(filter(None, (it.remedy for it in progress.left.values())), None)
        if remedy and not (wants_the_base or _has_work(progress, needs)):
            return remedy
        return _carrying_on(progress, run, wants_the_base)
    if is_merged(snapshot, spec):
        log = shlex.join(["git", "log", "--first-parent", "--oneline", snapshot.branches[spec]])
        return chore or (log if spec in snapshot.tips else command_line("specs"))
    if again := next((it.command for it in needs if it.kind == "failed"), None):
        return again
    if record and record.pull_request and "--pr" in last.flags:
        return f"gh pr view {shlex.quote(record.branch)} --web"
    return command_line("merge", spec)


def _has_work(progress: Progress, needs: Sequence[Need]) -> bool:
    """Whether a run would get any further."""
    snapshot, spec = progress.snapshot, progress.spec
    able = (it for it in snapshot.claimable(spec) if not why_not_for_a_worker(it, True))
    is_stopped = any(it.kind != "for-human" for it in needs)
    return bool(is_stopped or progress.task or next(able, None) or _needed(snapshot, spec))


def _carrying_on(progress: Progress, run: LatestRun, wants_the_base: bool) -> str:
    snapshot, spec, flags = progress.snapshot, progress.spec, []
    last, record = snapshot.last_run(spec), snapshot.ledger.spec(spec)
    if progress.calls_for_a_retry:
        flags.append("--retry")
    # A red tip is most often mended on the base, which a branch with no landings just follows.
    has_moved = record and record.base != snapshot.tips.get(spec)
    if wants_the_base or (has_moved and run.halt and run.halt.code == "gate-red"):
        flags.append("--update")
    specs = dict.fromkeys([*_needed(snapshot, spec), *(last.specs or [spec])])
    return last._replace(specs=[*specs]).command(*flags)


def _needed(snapshot: Snapshot, spec: str) -> list[str]:
    """The other specs that must be in a run for this one to get any further."""
    blockers = (id_ for ticket in snapshot.unfinished(spec) for id_ in snapshot.waiting_on(ticket))
    due = (
        id_ for id_ in blockers if id_ in snapshot.merged or snapshot.statuses[id_] != "complete"
    )
    specs = (snapshot.landed_in.get(id_) or spec_of(id_) for id_ in due)
    return [name for name in specs if name != spec]
