"""A ticket's branch: finding its latest work, and bringing it to where work starts."""

from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.names import HEADS, Move, ticket_branch
from tracker.git.worktrees import holder
from tracker.landing import build
from tracker.project import Project
from tracker.tickets.catalog import Catalog
from tracker.worktrees.pool import is_ours, left_by
from tracker.worktrees.workspace import Workspace, keep, retire


class Start(NamedTuple):
    """Where a ticket's branch is, and whether that conflicts with the integration tip."""

    commit: str
    conflicts: bool = False


def require_unheld(project: Project, ticket: str) -> None:
    """Git lets only one worktree have a branch, and a person's is not ours to take."""
    branch = ticket_branch(ticket)
    tree = holder(project.repository, branch)
    if tree and not is_ours(project.repository, tree):
        message = f"{branch} is checked out in {tree.path}"
        hint = "Switch to another branch there." if tree.exists else "Run `git worktree prune`."
        raise TrackerError("branch-checked-out", message, hint)


def latest_work(project: Project, ticket: str) -> str | None:
    """The tip of a ticket's branch, brought up to what another clone pushed, if one did."""
    repository, ledger, ref = project.repository, project.ledger, HEADS + ticket_branch(ticket)
    ours = repository.database.ref(ref)
    theirs = ledger.theirs(ref)
    if not theirs or (ours and history.is_ancestor(repository, theirs, ours)):
        return ours
    if holder(repository, ticket_branch(ticket)):
        return ours
    if ours and not history.is_ancestor(repository, ours, theirs):
        keep(repository, ticket_branch(ticket), ours)
    repository.database.swap(Move(ref, ours, theirs), "fetch")
    return theirs


def saved_work(project: Project, ticket: str) -> str | None:
    """The tip of a ticket's branch, once what its dispatched worktree holds is committed."""
    repository, branch = project.repository, ticket_branch(ticket)
    for tree in left_by(repository, ticket.partition("/")[0], "ticket"):
        space = Workspace.found_in(repository, tree)
        if not space or space.marker.branch != branch:
            continue
        if left := space.unresolved():
            message = f"{tree.path} has unresolved conflicts in {', '.join(left[:5])}"
            raise TrackerError("conflict", message, "Resolve them there, then try again.")
        space.save()
        space.mark()
        if space.unsaved:
            message = f"not all of the work in {tree.path} can be committed: {space.unsaved}"
            raise TrackerError("unsaved-work", message, "Mend that there, then try again.")
    return latest_work(project, ticket)


def take_over(project: Project, ticket: str) -> str | None:
    """Save and remove an earlier attempt's worktree. Gives the tip of the ticket's branch."""
    require_unheld(project, ticket)
    if tree := holder(project.repository, ticket_branch(ticket)):
        retire(project.repository, tree)
    return latest_work(project, ticket)


def start(project: Project, catalog: Catalog, ticket: str, tip: str) -> Start:
    """Put a ticket's branch at the integration tip, with any earlier work merged in."""
    repository, branch = project.repository, ticket_branch(ticket)
    work, commit = take_over(project, ticket), tip
    if work and not history.is_ancestor(repository, work, tip):
        if history.is_ancestor(repository, tip, work):
            return Start(work)
        tree, conflicts = build.combine(project, catalog, work, tip)
        if conflicts:
            return Start(work, conflicts=True)
        commit = repository.database.commit(
            tree, [work, tip], f"Merge the integration branch into {branch}"
        )
    if commit != work and not repository.database.swap(Move(HEADS + branch, work, commit), "start"):
        return start(project, catalog, ticket, tip)
    return Start(commit)
