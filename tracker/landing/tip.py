"""The integration branch's tip, less what a worker has put there itself.

Such a move passed no gate. It is undone before anything builds on it, and its commits go back to
the worker's own branch. That is the only time that the integration branch moves backward.
"""

import threading
from collections.abc import Callable, Iterable
from functools import cache

from tracker.git import history
from tracker.git.names import HEADS, OURS, Move
from tracker.git.repository import Repository
from tracker.git.worktrees import holder, worktrees
from tracker.landing.integration import tip_of
from tracker.landing.publish import rewind
from tracker.worktrees.left import is_ours, left_by
from tracker.worktrees.workspace import Workspace


class Tip:
    """`owner` says whose worktrees to look at, if any. `tell` hears of each move that is undone."""

    def __init__(
        self,
        repository: Repository,
        spec: str,
        branch: str,
        owner: str | None = "run",
        tell: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.repository, self.spec, self.branch = repository, spec, branch
        self._owner, self._tell = owner, tell
        self._turn = threading.Lock()
        self._examined: str | None = None

    def read(self, *done: Workspace) -> str:
        """`done` are workspaces whose workers have just ended, and may have removed them."""
        repository = self.repository
        with self._turn:
            while True:
                tip = tip_of(repository, self.branch)
                is_old = all(tip == space.marker.base for space in done)
                by_us = tip == repository.database.advanced.get(HEADS + self.branch)
                if by_us or not self._owner or (tip == self._examined and is_old):
                    return tip
                self._examined, is_undone = None, self._undo(tip, done)
                if not is_undone and tip == tip_of(repository, self.branch):
                    self._examined = tip
                    return tip

    def _undo(self, tip: str, done: Iterable[Workspace]) -> bool:
        repository, moves = self.repository, history.reflog(self.repository, self.branch)
        if not moves or moves[0][0] != tip or moves[0][1].startswith(OURS):
            return False
        trees = left_by(repository, self.spec, self._owner or "")
        spaces = [*done, *filter(None, (Workspace.found_in(repository, tree) for tree in trees))]
        visited = cache(self._visited)
        by_hand = {
            sha
            for tree in worktrees(repository)
            if not is_ours(repository, tree)
            for sha, why in history.moves(repository, tree.head_name)
            if not why.startswith("checkout: ")
        }
        strays: list[tuple[Workspace, str]] = []
        for sha, why in moves:
            makers = (s for s in spaces if sha in visited(s) and self._is_news(sha, s))
            maker = None if why.startswith(OURS) or sha in by_hand else next(makers, None)
            if not maker:
                break
            strays.append((maker, sha))
        if not 0 < len(strays) < len(moves):
            return False
        for maker, commit in strays:
            maker.add_stray(commit)
        tree = holder(repository, self.branch)
        if tree and is_ours(repository, tree) and tree.exists:
            tree.git("update-ref", "--no-deref", "HEAD", tip, tip, check=False)
        back = Move(HEADS + self.branch, tip, moves[len(strays)][0])
        if rewind(repository, back):
            self._tell(f"a worker moved {self.branch} itself, past the gate; that is undone")
        return True

    def _visited(self, space: Workspace) -> set[str]:
        """The commits that a worker has had as its own."""
        moves = history.moves(self.repository, space.tree.head_name)
        # A person may merge a dispatched ticket's branch, so there its HEAD must show the visit.
        if self._owner != "run" and not any(why.endswith(f" to {self.branch}") for _, why in moves):
            return set()
        moves += history.reflog(self.repository, space.marker.branch or "")
        return {sha for sha, _ in moves}

    def _is_news(self, commit: str, space: Workspace) -> bool:
        base = space.marker.base
        return bool(base and not history.is_ancestor(self.repository, commit, base))
