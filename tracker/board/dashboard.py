"""The page that a spec with steps keeps, outside the checkout."""

import shlex

from tracker import folders
from tracker.board import data, document
from tracker.errors import TrackerError
from tracker.ledger.attempt import StepRecord
from tracker.project import Project
from tracker.system import disk


def refresh(project: Project, spec: str, shows: tuple[str, StepRecord] | None = None) -> None:
    """Write the dashboard anew. Given a ticket and a step of it, verify that it shows that.

    A ticket whose file cannot be read just now, as when it is half typed, is on no page. That is
    no fault of the step's.
    """
    file = folders.dashboard(project.repository, spec)
    with disk.locked(project.repository.lock(f"dashboard-{spec}")):
        board = data.of_spec(project, project.snapshot(), spec)
        disk.replace(
            file, document.render(board, project.secrets, live=False).encode(), durable=False
        )
    if not shows:
        return
    id_, step = shows
    for card in (card for card in board.tickets if card.view.view.id == id_):
        if all(times.get(step.name) != step.completed for times in card.step_times.values()):
            message = f"the dashboard {file} does not show the step `{step.name}` of {id_}"
            raise TrackerError("stale-dashboard", message, f"See `tracker log {shlex.quote(id_)}`.")
