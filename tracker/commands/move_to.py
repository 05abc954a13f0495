"""Giving a ticket a status, as by dragging its card. It gets that status, or nothing changes."""

from tracker import edits
from tracker.commands.accept import accept
from tracker.commands.close import close
from tracker.commands.reopen import reopen
from tracker.errors import Refused, command_line
from tracker.project import Project
from tracker.statuses.reasons import why_not_ready
from tracker.views import Outcome


def move_to(project: Project, id_: str, status: str) -> object:
    """Gives the result of the command that this comes to."""
    snapshot = project.snapshot()
    ticket, attempt = snapshot.catalog.ticket(id_), snapshot.attempt(id_)
    is_taken = attempt and attempt.state != "ended" and id_ not in snapshot.merged
    reclaim = f"{command_line('reclaim', id_)} --reason ..."
    if attempt and is_taken and status == "complete":
        if attempt.state in ("held", "finished"):
            return accept(project, id_, attempt.number)
        message = f"{id_} has work that is not finished, and closing it would leave that out"
        raise Refused("not-ready", message, f"Send it back with `{reclaim}`, or skip it.")
    if status == "complete":
        return close(project, id_)
    # Work that is under way, or waits for a verdict, is sent back only with a reason.
    is_kept = attempt and is_taken and attempt.state not in ("failed", "parked")
    if status == "not-started" and not is_kept:
        reopened = reopen(project, id_)
        return Outcome(id_, "reopened-with-its-code") if id_ in snapshot.merged else reopened
    before = project.store.data(ticket.path)
    edited = edits.set_fields(project, id_, {"status": status})
    written = project.store.data(ticket.path)
    now = project.snapshot().statuses.get(id_)
    if is_kept and status == "not-started" and now != snapshot.statuses[id_]:
        return Outcome(id_, "back-with-its-work")
    if now == status:
        is_stopped = attempt and attempt.is_with_a_run(snapshot.now) and status != "in-progress"
        return Outcome(id_, "interrupted") if is_stopped else edited
    with project.store.locked():
        if project.store.data(ticket.path) == written:
            project.store.write(ticket.path, before)
    why = why_not_ready(snapshot, ticket)
    cause = why.cause if why else "its work has landed"
    hint = f"Send it back with `{reclaim}`."
    raise Refused("not-ready", f"{id_} stays {snapshot.statuses[id_]}: {cause}", hint)
