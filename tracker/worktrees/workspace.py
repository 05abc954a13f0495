"""A worktree that is in use, and saving whatever a worker left in it. Work is never discarded.

A marker in the worktree's git directory says whose work it holds, so that after a kill the next
process can save it just as this one would have.
"""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tracker import disk
from tracker.git import history, merge_tree
from tracker.git.names import HEADS, Move
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, sweep

# Commits that had to make way on a ticket's branch.
KEPT = "refs/tracker/kept/"
_MARKER = "tracker-work"
_SET_ASIDE = "tracker-set-aside"
_CONFLICT = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)


@dataclass
class Marker:
    """Whose work a worktree holds. With no branch, it holds none."""

    start: str
    branch: str | None = None
    # Untracked files that are no part of the work, such as what `copy` and `setup` put there.
    extras: list[str] = field(default_factory=list)
    # The conflicts that the worker was given, and when each file was last written.
    conflicts: dict[str, int] = field(default_factory=dict)
    # In the user's own checkout: what to check out afterwards.
    restore: str | None = None


class Workspace:
    def __init__(self, repository: Repository, tree: Worktree, marker: Marker) -> None:
        self.repository = repository
        self.tree = tree
        self.marker = marker
        # Why some of the files could not be committed, if so.
        self.unsaved = ""
        self.is_reusable = True
        # Set once an outside orchestrator has it. It then outlives this process.
        self.is_handed_out = False
        self._saved: str | None = None

    @classmethod
    def found_in(cls, repository: Repository, tree: Worktree) -> "Workspace | None":
        file = tree.git_dir / _MARKER
        marker = Marker(**json.loads(file.read_bytes())) if file.exists() else None
        return cls(repository, tree, marker) if marker else None

    @property
    def path(self) -> Path:
        return self.tree.path

    @property
    def complaint(self) -> str:
        return f"not all of the work in {self.path} can be committed: {self.unsaved}"

    @property
    def is_marked(self) -> bool:
        return (self.tree.git_dir / _MARKER).exists()

    def mark(self) -> None:
        """Call this before anything runs here that may change files."""
        self._saved = None
        data = json.dumps(asdict(self.marker)).encode()
        disk.replace(self.tree.git_dir / _MARKER, data, durable=False)

    def unmark(self) -> None:
        (self.tree.git_dir / _MARKER).unlink(missing_ok=True)

    def start_merge(self, commit: str) -> None:
        """Begin a merge that is known to conflict, and note the paths that do."""
        self.tree.start_merge(commit)
        self.marker.conflicts = {path: self._written(path) for path in self.tree.unmerged()}
        self.mark()

    def unresolved(self) -> list[str]:
        """Conflicts that still have markers, or that nobody has so much as touched."""
        given = self.marker.conflicts
        unmerged = self.tree.unmerged() if self.tree.exists and self.tree.is_busy else []
        return [
            path
            for path in dict.fromkeys([*given, *unmerged])
            if self._has_markers(path)
            or (path in unmerged and given.get(path) == self._written(path))
        ]

    def save(self) -> str:
        """Commit what is here to the ticket's branch, and give that branch's tip."""
        assert self.marker.branch
        if self._saved:
            return self._saved
        database, ref = self.repository.database, HEADS + self.marker.branch
        database.unlock(ref)
        old = database.ref(ref)
        tip, here = old or self.marker.start, None
        if self.tree.exists:
            half_merged, on_branch = bool(self.unresolved()), self.tree.branch == self.marker.branch
            here = self._commit_files()
            if not half_merged:
                tip = here if on_branch else self._joined(tip, here)
            elif self.marker.conflicts:
                # The worker may have committed the markers.
                tip = self.marker.start
        for commit in {self.marker.start, old, here} - {tip}:
            if commit and not self._contains(tip, commit):
                keep(self.repository, self.marker.branch, commit)
        if tip != old and not database.swap(Move(ref, old, tip), "save"):
            return self.save()
        if here:
            self._settle_on(tip, here)
        self._saved = tip
        return tip

    def keep_apart(self) -> str:
        """Commit what is here on no branch, and give the ref that holds it."""
        commit = self._commit_files()
        self.tree.detach(commit)
        return keep(self.repository, "checkout", commit)

    def set_aside(self) -> None:
        """Leave this worktree on disk for a person, because not all of it could be committed."""
        (self.tree.git_dir / _SET_ASIDE).write_text(self.unsaved, "utf-8")

    def _commit_files(self) -> str:
        self.tree.unlock()
        parents = self.tree.heads() or [self.marker.start]
        tree, self.unsaved = self.tree.write_tree(self.marker.extras)
        if len(parents) == 1 and tree == self.repository.database.tree_of(parents[0]):
            return parents[0]
        what = "Merge the integration branch into" if len(parents) > 1 else "Save the work on"
        message = f"{what} {self.marker.branch or 'a detached HEAD'}"
        return self.repository.database.commit(tree, parents, message)

    def _joined(self, tip: str, here: str) -> str:
        """The work, when the worker left its branch: what it did there and what it did here."""
        if self._contains(tip, here):
            return tip
        if self._contains(here, tip):
            return here
        merged = merge_tree.merge(self.repository, tip, here)
        message = f"Bring the work back to {self.marker.branch}"
        database = self.repository.database
        return database.commit(merged.tree, [tip, here], message) if merged.clean else tip

    def _settle_on(self, tip: str, here: str) -> None:
        """Leave the worktree on its branch with nothing in progress, ready for another step."""
        assert self.marker.branch
        if self.tree.branch != self.marker.branch or self.tree.is_busy:
            self.tree.attach(self.marker.branch)
        if tip != here:
            self.tree.git("reset", "-q", "--hard", "--no-recurse-submodules")
        self.marker.start, self.marker.conflicts = tip, {}

    def _contains(self, commit: str, other: str) -> bool:
        parents = self.repository.database.parents_and_message(commit)[0]
        return other in parents or history.is_ancestor(self.repository, other, commit)

    def _has_markers(self, path: str) -> bool:
        file = self.path / path
        return file.is_file() and _CONFLICT.search(file.read_bytes()) is not None

    def _written(self, path: str) -> int:
        return os.lstat(self.path / path).st_mtime_ns if os.path.lexists(self.path / path) else 0


def keep(repository: Repository, branch: str, commit: str) -> str:
    repository.database.swap(Move(ref := f"{KEPT}{branch}/{commit[:12]}", None, commit), None)
    return ref


def why_set_aside(tree: Worktree) -> str | None:
    file = tree.git_dir / _SET_ASIDE
    return file.read_text("utf-8") if file.exists() and tree.exists else None


def retire(repository: Repository, tree: Worktree) -> bool:
    """Save what one of our worktrees holds, and remove it. False if it has to stay."""
    space = Workspace.found_in(repository, tree)
    if space and space.marker.branch:
        tip = space.save()
        if space.unsaved:
            space.set_aside()
            tree.detach(tip)
            space.unmark()
    if why_set_aside(tree):
        return False
    # Half-removed files must never be taken for a worker's deletions.
    (tree.git_dir / _MARKER).unlink(missing_ok=True)
    tree.remove()
    return True


def retire_all(repository: Repository, trees: Iterable[Worktree]) -> list[Path]:
    """Retire each, and give the paths of those that are gone."""
    gone = [tree.path for tree in trees if retire(repository, tree)]
    sweep(repository)
    return gone
