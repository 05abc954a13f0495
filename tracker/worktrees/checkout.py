"""Using the user's own checkout, for a ticket that says `worktree: false`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tracker import settings
from tracker.errors import TrackerError
from tracker.git.fast_forward import undo_half_moves
from tracker.git.repository import Repository
from tracker.git.worktrees import current
from tracker.system import disk
from tracker.worktrees.workspace import Marker, Workspace

_SWITCH = ("checkout", "-q", "--no-overwrite-ignore", "--no-recurse-submodules")


class Checkout:
    def __init__(self, repository: Repository, roots: Sequence[str]) -> None:
        self.repository = repository
        self._tree = current(repository)
        self.roots = roots

    @property
    def is_sparse(self) -> bool:
        return self._tree.is_sparse

    def require_clean(self) -> list[str]:
        """Refuse a checkout that has changes. Gives its untracked tickets, which are no changes."""
        untracked = self._tree.untracked()
        folders = tuple(f"{root}/" for root in self.roots)
        others = (p for p in untracked if not f"{p}/".startswith(folders) and p != settings.FILE)
        changes = [*self._tree.modified(), *others]
        if changes or self._tree.is_busy:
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

    def recover(self, *, wait: bool = True) -> bool:
        """Give the checkout back after a kill, unless its owner has since taken it elsewhere."""
        was_half_moved = undo_half_moves(self.repository)
        space = Workspace.found_in(self.repository, self._tree)
        lock = self.repository.lock("checkout")
        if not (space and space.marker.restore) or (not wait and disk.is_locked(lock)):
            return was_half_moved
        with disk.locked(lock):
            start = space.marker.start
            branch = space.marker.branch
            as_left = self._tree.branch == branch and (branch or self._tree.heads() == [start])
            if space.is_marked and as_left:
                _restore(space)
            space.unmark()
        return True


def _restore(space: Workspace) -> None:
    """Switch the checkout back to where it was.

    A gate's result does not stand if its tree was changed in a way that we cannot carry back.
    """
    tree = space.tree
    marker = space.marker
    what = None
    assert marker.restore
    back = (*_SWITCH, marker.restore, "--")
    if marker.branch:
        space.save()
        tree.git(*back)
    elif tree.branch:
        what = f"was switched to {tree.branch} during the gate"
    elif tree.heads() != [marker.start] or tree.git(*back, check=False).code:
        what = f"was changed during the gate; the changes are kept as {space.keep_apart()}"
        tree.git(*back)
    space.unmark()
    if what:
        hint = "Try again. Neither you nor the gate may change the checkout meanwhile."
        raise TrackerError("checkout-changed", f"the checkout {what}", hint)
