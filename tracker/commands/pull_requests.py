"""What commands do about the pull request of a spec whose last run had `--pr`."""

from contextlib import suppress

from tracker.commands.after_run import after_run
from tracker.errors import Refused, TrackerError, command_line
from tracker.forge import pull_request
from tracker.git.transport import Remote
from tracker.journal.latest_run import latest
from tracker.project import Project
from tracker.settings import last_run
from tracker.statuses.base import is_merged
from tracker.statuses.digest import digest


def refresh(project: Project, spec: str) -> None:
    """Have it show what a person has just done."""
    if not (remote := _remote(project, spec)):
        return
    base_view, _, ledger = after_run(project, spec)
    snapshot = base_view.snapshot()
    if spec in snapshot.catalog.specs and not is_merged(snapshot, spec):
        progress = base_view.progress(snapshot, spec)
        found = digest(progress, latest(project.repository, spec))
        pull_request.publish(ledger, remote, snapshot, found, is_finished=progress.is_finished)


def require_nothing_pushed(project: Project, spec: str) -> None:
    """A merge needs no network, so a remote that is out of reach stops nothing."""
    pushed = None
    with suppress(TrackerError):
        if remote := _remote(project, spec):
            pushed = pull_request.pushed_by_others(remote, project.ledger.read().spec(spec))
    if pushed:
        run, forced = (
            last_run.recall(project.repository, spec),
            command_line("merge", spec, "--force"),
        )
        message = f"somebody has pushed to the pull request of {spec}, up to {pushed[:10]}"
        hint = f"Take that in with `{run.command()}`, or merge without it: `{forced}`."
        raise Refused("unfinished", message, hint)


def _remote(project: Project, spec: str) -> Remote | None:
    if "--pr" not in last_run.recall(project.repository, spec).flags:
        return None
    return Remote(project.repository, project.rules(spec).run.remote or "origin")
