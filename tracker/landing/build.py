"""The landing: one commit that holds a task's code and closes its ticket.

It is built in memory, so that nothing exists until one ref update, and everything does after it.
"""

from typing import NamedTuple

from tracker.checks.rejection import Rejection
from tracker.git.names import HEADS, Move
from tracker.landing.ticket_files import TicketFiles
from tracker.merges import messages
from tracker.tickets.model import Unreadable
from tracker.workflow.task import Task


class Landing(NamedTuple):
    branch: str
    parent: str
    commit: str

    @property
    def move(self) -> Move:
        return Move(HEADS + self.branch, self.parent, self.commit)


def build(
    files: TicketFiles, task: Task, work: str | None, branch: str, parent: str
) -> Landing | Rejection:
    database = files.repository.database
    before = database.tree_of(parent)
    tip = None if task.kind == "update" else parent
    tree, conflicts = files.merge(parent, work, tip=tip) if work else (before, [])
    if conflicts:
        some = ", ".join(conflicts[:5]) + (f" and {len(conflicts) - 5} more" * bool(conflicts[5:]))
        reason = f"it conflicts with the integration branch in {some}"
        return Rejection(reason, "\n".join(conflicts[:200]), code="conflict")
    changed = [path for path, _ in database.changes(before, tree)]
    # What the base says of its tickets is a person's word.
    tree = tree if task.kind == "update" else files.guard(task.id, before, tree, changed)
    if task.ticket:
        try:
            tree = files.close(task.ticket, tree, changed)
        except Unreadable as error:
            reason = f"its status cannot be set in {task.ticket.path}:{error.line}: {error.message}"
            return Rejection(reason, code="unreadable")
    parents = [parent, work] if work and work != parent else [parent]
    return Landing(branch, parent, database.commit(tree, parents, messages.landing(task)))
