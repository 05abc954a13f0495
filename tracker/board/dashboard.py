"""The page that a run with steps keeps for its spec, outside the checkout."""

import json
import shlex

from tracker import disk, folders
from tracker.errors import TrackerError
from tracker.ledger.model import StepRecord
from tracker.project import Project


def refresh(project: Project, spec: str, shows: tuple[str, StepRecord] | None = None) -> None:
    """Write the dashboard anew. Given a ticket and a step of it, verify that the file shows that.

    A ticket whose file cannot be read just now, as when it is half typed, is on no page. That is
    no fault of the step's.
    """
    if not project.render_dashboard:
        return
    file = folders.dashboard(project.repository, spec)
    with disk.locked(project.repository.lock(f"dashboard-{spec}")):
        snapshot = project.snapshot()
        disk.replace(
            file, project.render_dashboard(project, snapshot, spec).encode(), durable=False
        )
        if not shows or shows[0] not in snapshot.catalog.tickets:
            return
        page = file.read_text("utf-8")
    ticket, step = shows
    # The page's data has each step as `"name": "time"`, which no other step or attempt shares.
    if json.dumps({step.name: step.completed})[1:-1] not in page:
        message = f"the dashboard {file} does not show the step `{step.name}` of {ticket}"
        raise TrackerError("stale-dashboard", message, f"See `tracker log {shlex.quote(ticket)}`.")
