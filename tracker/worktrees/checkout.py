"""Borrowing the user's own checkout, for a ticket that says `worktree: false`."""

from collections.abc import Iterator
from contextlib import contextmanager

from tracker import disk, settings
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.git.worktrees import current
from tracker.project import Project
from tracker.worktrees.workspace import Marker, Workspace

_SWITCH = ("checkout", "-q", "--no-overwrite-ignore", "--no-recurse-submodules")


def require_clean(project: Project) -> list[str]:
    """Refuse a checkout that has changes. Gives its untracked tickets, which are no changes."""
    tree = current(project.repository)
    untracked, ours = tree.untracked(), tuple(f"{root}/" for root in project.store.roots)
    changes = tree.modified() + [
        p for p in untracked if not p.startswith(ours) and p != settings.FILE
    ]
    if changes or tree.is_busy:
        what = f"has changes in {changes[0]}" if changes else "has a merge or rebase under way"
        message = f"a `worktree: false` ticket needs a clean checkout, and this one {what}"
        raise TrackerError("dirty-checkout", message, "Commit or stash, then run again.")
    return untracked


@contextmanager
def borrowed(project: Project, commit: str, branch: str | None) -> Iterator[Workspace]:
    repository, tree = project.repository, current(project.repository)
    with disk.locked(repository.lock("checkout")):
        marker = Marker(
            commit, branch, require_clean(project), restore=tree.branch or tree.heads()[0]
        )
        space = Workspace(repository, tree, marker)
        space.mark()
        try:
            tree.git(*_SWITCH, *([branch] if branch else ["--detach", commit]), "--")
        except TrackerError:
            space.unmark()
            raise
        try:
            yield space
        finally:
            _restore(space)


def recover(repository: Repository) -> None:
    """Give the checkout back after a kill, unless its owner has since taken it elsewhere."""
    space = Workspace.found_in(repository, current(repository))
    if not space or not space.marker.restore:
        return
    with disk.locked(repository.lock("checkout")):
        marker, tree = space.marker, space.tree
        as_left = tree.branch == marker.branch and (marker.branch or tree.heads() == [marker.start])
        if space.is_marked and as_left:
            _restore(space)
        space.unmark()


def _restore(space: Workspace) -> None:
    assert space.marker.restore
    if space.marker.branch:
        space.save()
    space.tree.git(*_SWITCH, space.marker.restore, "--")
    space.unmark()
