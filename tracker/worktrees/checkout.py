"""Using the user's own checkout, for a ticket that says `worktree: false`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tracker import disk, settings
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.git.worktrees import current
from tracker.worktrees.workspace import Marker, Workspace

_SWITCH = ("checkout", "-q", "--no-overwrite-ignore", "--no-recurse-submodules")


class Checkout:
    def __init__(self, repository: Repository, roots: Sequence[str]) -> None:
        self.repository, self._tree = repository, current(repository)
        self._roots = tuple(f"{root}/" for root in roots)

    def require_clean(self) -> list[str]:
        """Refuse a checkout that has changes. Gives its untracked tickets, which are no changes."""
        untracked = self._tree.untracked()
        others = (p for p in untracked if not p.startswith(self._roots) and p != settings.FILE)
        if (changes := [*self._tree.modified(), *others]) or self._tree.is_busy:
            what = f"has changes in {changes[0]}" if changes else "has a merge or rebase under way"
            message = f"a `worktree: false` ticket needs a clean checkout, and this one {what}"
            raise TrackerError("dirty-checkout", message, "Commit or stash, then try again.")
        return untracked

    @contextmanager
    def use(self, commit: str, branch: str | None) -> Iterator[Workspace]:
        tree = self._tree
        with disk.locked(self.repository.lock("checkout")):
            restore = tree.branch or tree.heads()[0]
            marker = Marker(commit, branch, self.require_clean(), restore=restore)
            space = Workspace(self.repository, tree, marker)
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

    def recover(self) -> None:
        """Give the checkout back after a kill, unless its owner has since taken it elsewhere."""
        space = Workspace.found_in(self.repository, self._tree)
        if not space or not space.marker.restore:
            return
        with disk.locked(self.repository.lock("checkout")):
            start, branch = space.marker.start, space.marker.branch
            as_left = self._tree.branch == branch and (branch or self._tree.heads() == [start])
            if space.is_marked and as_left:
                _restore(space)
            space.unmark()


def _restore(space: Workspace) -> None:
    assert space.marker.restore
    if space.marker.branch:
        space.save()
    space.tree.git(*_SWITCH, space.marker.restore, "--")
    space.unmark()
