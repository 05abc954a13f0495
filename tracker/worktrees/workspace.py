"""A worktree that is in use, and saving whatever a worker left in it. Work is never discarded.

A marker in the worktree's git directory says whose work it holds, so that after a kill the next
process can save it just as this one would have.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial, reduce
from pathlib import Path

from tracker.git import history, merge_tree, rewriting, stand_ins, stash, submodules
from tracker.git.names import HEADS, Move
from tracker.git.own_stash import MARKER
from tracker.git.repository import Repository
from tracker.git.staging import stage
from tracker.git.worktrees import Worktree, sweep
from tracker.sandbox.after_command import collect
from tracker.sandbox.worker_commits import LEFT, STASHED
from tracker.system import disk
from tracker.worktrees.kept import keep

_STRAYS = "tracker-strays"
_SET_ASIDE = "tracker-set-aside"
_CONFLICT = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)
_DELETED = "its worktree was deleted under the worker"
_TO_REPLAY = re.compile(rb"^(p|pick|r|reword|e|edit|s|squash|f|fixup|m|merge) ", re.MULTILINE)
_TOOK_A_STASH = "the worker took a stash that was not its own"


@dataclass
class Marker:
    """Whose work a worktree holds. With no branch, it holds none."""

    start: str
    branch: str | None = None
    # Untracked files that are no part of the work, such as what `copy` and `setup` put there.
    extras: list[str] = field(default_factory=list)
    # What `copy` brought, and what `setup` left ignored. A worker may overwrite `.gitignore`.
    copied: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # The conflicts that the worker was given, and when each file was last written.
    conflicts: dict[str, int] = field(default_factory=dict)
    # In the user's own checkout: what to check out afterwards.
    restore: str | None = None
    # The integration branch's tip when the work began, and what a commit of the work should say.
    base: str | None = None
    subject: str = "Work in progress"
    # Whether somebody else's changes are among the files.
    is_tainted: bool = False
    # For work that is begun ahead: the commit that must stay in its history.
    stand_in: str | None = None


class Workspace:
    def __init__(self, repository: Repository, tree: Worktree, marker: Marker) -> None:
        self.repository = repository
        self.tree = tree
        self.marker = marker
        # Why some of the files could not be committed, if so.
        self.unsaved = ""
        # Why what was saved is not the worker's whole and own result, if so.
        self.fault = ""
        self.is_reusable = True
        # Set if an agent's session would like this folder back.
        self.is_wanted_again = False
        # Set once an outside orchestrator has it. It then outlives this process.
        self.is_handed_out = False
        self._saved: str | None = None
        self._rewritten: dict[str, str] = {}

    @classmethod
    def found_in(cls, repository: Repository, tree: Worktree) -> "Workspace | None":
        with suppress(FileNotFoundError):
            return cls(repository, tree, Marker(**json.loads((tree.git_dir / MARKER).read_bytes())))
        return None

    @property
    def path(self) -> Path:
        return self.tree.path

    @property
    def complaint(self) -> str:
        """Why the last save is no result, if it is none."""
        unsaved = f"not all of the work in {self.path} can be committed: {self.unsaved}"
        return unsaved if self.unsaved else self.fault

    @property
    def is_marked(self) -> bool:
        return (self.tree.git_dir / MARKER).exists()

    def mark(self) -> None:
        """Record whose work this holds. Call it before anything runs here that may change files."""
        self._saved = None
        data = json.dumps(asdict(self.marker)).encode()
        disk.replace(self.tree.git_dir / MARKER, data, durable=False)

    def unmark(self) -> None:
        (self.tree.git_dir / MARKER).unlink(missing_ok=True)

    def start_merge(self, commit: str) -> None:
        """Begin a merge that is known to conflict, and note the paths that do."""
        self.tree.start_merge(commit)
        self.fill_submodules()
        self.marker.conflicts = {path: self._written(path) for path in self.tree.unmerged()}
        self.mark()

    def fill_submodules(self) -> bool:
        return not self.tree.is_managed or submodules.fill(self.path, self._checkouts)

    @property
    def _checkouts(self) -> list[Path]:
        return [*dict.fromkeys((self.repository.top, self.repository.home))]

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
        collect(self.repository, self.tree)
        database = self.repository.database
        ref = HEADS + self.marker.branch
        database.unlock(ref)
        self._uncommit_copies(ref)
        old = database.ref(ref)
        tip = old or self.marker.start
        here = None
        strays = [*map(self._without_copies, self._noted(_STRAYS))]
        if not self.tree.exists:
            self.fault = self.fault or ("" if self.tree.seal.exists() else _DELETED)
        elif not self.tree.is_whole:
            self.fault = (
                f"{_DELETED}; what was written afterwards is kept as {self._keep_remains()}"
            )
        elif self.marker.is_tainted:
            self.fault = f"{_TOOK_A_STASH}; its own work is kept as {self.keep_apart()}"
            tip = self.marker.start
            strays = []
        else:
            half_merged = bool(self.unresolved())
            on_branch = self.tree.branch == self.marker.branch
            here = self._commit_files()
            if not (self.path / ".git").exists():
                # It was there as the commit began, so that may have missed files.
                remains = self._keep(here)
                here = None
                self.fault = f"{_DELETED}; what was left is kept as {remains}"
            elif self._has_commits_to_replay():
                self._undo("rebase", here)
            elif not half_merged:
                tip = here if on_branch else self._joined(tip, here)
            elif self.marker.conflicts:
                # The worker may have committed the markers.
                tip = self.marker.start
            else:
                self._undo("merge", here)
        tip = reduce(self._joined, strays, tip)
        stand_in = self.marker.stand_in
        if stand_in and tip != self.marker.start and not self._contains(tip, stand_in):
            tip = stand_ins.rejoined(self.repository, tip, stand_in)
        for commit in {
            self.marker.start,
            old,
            here,
            *map(self._without_copies, self._noted(_STRAYS)),
        } - {tip}:
            if commit and not self._contains(tip, commit):
                self._keep(commit)
        if tip != old and not database.swap(Move(ref, old, tip), "save"):
            return self.save()
        for commit in {*self.tree.abandoned(self.repository), *self._noted(LEFT)}:
            if not merge_tree.absorbs(self.repository, tip, self._without_copies(commit)):
                self._keep(commit)
        for entry in self._noted(STASHED):
            self._keep_stashed(tip, entry)
        for name in (_STRAYS, LEFT, STASHED):
            (self.tree.git_dir / name).unlink(missing_ok=True)
        stash.take_own(
            self.repository, self.tree, self.marker.branch, partial(self._keep_stashed, tip)
        )
        if here:
            self._settle_on(tip, here)
        self._saved = tip
        return tip

    def add_stray(self, commit: str) -> None:
        """Note a commit that the worker put on the integration branch. Any thread may."""
        if self.marker.branch and self.tree.git_dir.exists():
            with (self.tree.git_dir / _STRAYS).open("a") as file:
                file.write(f"{commit}\n")
        else:
            keep(self.repository, self.marker.branch or "strays", commit)

    def keep_apart(self) -> str:
        """Commit what is here on no branch, and give the ref that holds it."""
        commit = self._commit_files()
        self.tree.detach(commit)
        return keep(self.repository, self.marker.branch or "checkout", commit)

    def set_aside(self) -> None:
        """Leave this worktree on disk for a person, because not all of it could be committed."""
        disk.replace(self.tree.git_dir / _SET_ASIDE, os.fsencode(self.unsaved))

    def _commit_files(self, *, deletions: bool = True) -> str:
        self.tree.unlock()
        if self.tree.is_managed and deletions:
            self.tree.link(self.repository)
            submodules.reconnect(self.path, self._checkouts)
        repository = self.repository
        parents = self.tree.heads() or [self.marker.start]
        last = repository.database.tree_of(parents[0])
        extras = [*self.marker.extras, *self.marker.copied, *self._no_longer_ignored()]
        tree, self.unsaved = stage(repository, self.tree, last, extras, deletions=deletions)
        if len(parents) == 1 and tree == last:
            return parents[0]
        merging = f"Merge the integration branch into {self.marker.branch}"
        message = merging if len(parents) > 1 else self.marker.subject
        return repository.database.commit(tree, parents, message)

    def _no_longer_ignored(self) -> list[str]:
        """What `setup` made, and only a change to `.gitignore` would now commit."""
        made = tuple(self.marker.ignored)
        shown = self.tree.untracked() if made else []
        return [it for it in made if any(path.startswith(it) for path in shown)]

    def _uncommit_copies(self, ref: str) -> None:
        """Take what `copy` brought out of the worker's own commits. The files stay."""
        if not self.marker.copied:
            return
        old = self.repository.database.ref(ref)
        if old and self._without_copies(old) != old:
            self.repository.database.swap(Move(ref, old, self._without_copies(old)), "save")
        if self.tree.exists and self.tree.branch != self.marker.branch:
            for head in self.tree.heads()[:1]:
                self.tree.git("update-ref", "HEAD", self._without_copies(head), check=False)

    def _without_copies(self, commit: str) -> str:
        if not self.marker.copied:
            return commit
        if commit not in self._rewritten:
            since = [self.marker.start, *filter(None, [self.marker.base])]
            self._rewritten[commit] = rewriting.without(
                self.repository, commit, since, self.marker.copied
            )
        return self._rewritten[commit]

    def _keep(self, commit: str, name: str | None = None) -> str:
        assert self.marker.branch
        return keep(self.repository, self.marker.branch, self._without_copies(commit), name)

    def _undo(self, operation: str, here: str) -> None:
        """Keep the files of a half-done merge or rebase on a ref. The branch stays where it was."""
        ref = self._keep(here)
        self.fault = f"the worker's half-done {operation} is undone; its files are kept as {ref}"

    def _keep_remains(self) -> str:
        """Keep on a ref what was written into a deleted folder, which may be incomplete."""
        commit = self._commit_files(deletions=False)
        name = self.repository.database.tree_of(commit)
        return self._keep(commit, name)

    def _keep_stashed(self, tip: str, entry: str) -> None:
        repository = self.repository
        if not all(merge_tree.absorbs(repository, tip, p) for p in stash.parts(repository, entry)):
            ref = self._keep(entry)
            self.fault = f"the worker left changes in the stash; `git stash apply {ref}` has them"

    def _noted(self, name: str) -> list[str]:
        file = self.tree.git_dir / name
        return file.read_text().split() if file.exists() else []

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
        self.marker.start = tip
        self.marker.conflicts = {}

    def _contains(self, commit: str, other: str) -> bool:
        parents = self.repository.database.parents_and_message(commit)[0]
        return other in parents or history.is_ancestor(self.repository, other, commit)

    def _has_commits_to_replay(self) -> bool:
        """Whether a rebase stopped before its last commit, with only part of the work."""
        git_dir = self.tree.git_dir
        with suppress(FileNotFoundError):
            return bool(_TO_REPLAY.search((git_dir / "rebase-merge/git-rebase-todo").read_bytes()))
        with suppress(FileNotFoundError):
            at, last = ((git_dir / "rebase-apply" / it).read_bytes() for it in ("next", "last"))
            return at != last
        return False

    def _has_markers(self, path: str) -> bool:
        file = self.path / path
        return file.is_file() and _CONFLICT.search(file.read_bytes()) is not None

    def _written(self, path: str) -> int:
        return os.lstat(self.path / path).st_mtime_ns if os.path.lexists(self.path / path) else 0


def why_set_aside(tree: Worktree) -> str | None:
    file = tree.git_dir / _SET_ASIDE
    return os.fsdecode(file.read_bytes()) if file.exists() and tree.exists else None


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
    (tree.git_dir / MARKER).unlink(missing_ok=True)
    tree.remove()
    return True


def retire_all(repository: Repository, trees: Iterable[Worktree]) -> list[Path]:
    """Retire each, and give the paths of those that are gone."""
    gone = [tree.path for tree in trees if retire(repository, tree)]
    sweep(repository)
    return gone
