"""Moving a checkout's branch together with its files, wholly or not at all.

Git writes the files one by one and moves the branch last. If it fails in between, a ticket's file
can say complete while nothing has landed. So a note says what is under way, until it is undone.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracker.errors import TrackerError
from tracker.git.names import OURS, Move
from tracker.git.program import cause
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree, worktrees
from tracker.system import disk

_NOTE = "tracker-moving"
# How long another git may hold the checkout's index.
LOCK_PATIENCE = 3.0


def fast_forward(
    repository: Repository, checkout: Worktree, move: Move, why: str, edited: Sequence[str]
) -> str:
    """Move a checkout's branch and files, and give git's complaint if it has one.

    Uncommitted changes to `edited` paths stay.
    """
    assert move.old
    database = repository.database
    note = checkout.git_dir / _NOTE
    with disk.locked(repository.lock("fast-forward")):
        try:
            _undo(repository, checkout)
        except TrackerError as error:
            return error.message
        changes = database.changes(database.tree_of(move.old), database.tree_of(move.new))
        stamps = {path: _stamp(checkout.path / path) for path, _ in changes}
        disk.replace(note, json.dumps([move.old, move.new, stamps]).encode(), durable=False)
        if complaint := _merge(checkout, move, why, edited):
            with suppress(TrackerError, OSError):
                _undo(repository, checkout)
        else:
            note.unlink()
    return complaint


def half_moved(repository: Repository) -> list[Worktree]:
    return [tree for tree in worktrees(repository) if (tree.git_dir / _NOTE).exists()]


def undo_half_moves(repository: Repository) -> bool:
    """Put back what a move that failed has written, and say whether there was one."""
    found = half_moved(repository)
    for checkout in found:
        with disk.locked(repository.lock("fast-forward")):
            # The git of a run that was killed goes on by itself.
            deadline = time.monotonic() + LOCK_PATIENCE
            while (checkout.git_dir / "index.lock").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            _undo(repository, checkout)
    return bool(found)


def _merge(checkout: Worktree, move: Move, why: str, edited: Sequence[str]) -> str:
    dirty = sorted(set(edited) & set(checkout.modified())) if edited else []
    staged = b""
    if dirty:
        staged = checkout.git("--literal-pathspecs", "ls-files", "-sz", "--", *dirty).data
        # Git leaves a file alone when the index already holds what the merge brings.
        checkout.git("--literal-pathspecs", "reset", "-q", move.new, "--", *dirty, check=False)
    options = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures")
    env = {"GIT_REFLOG_ACTION": OURS + why}
    reply = checkout.git("merge", "-q", *options, move.new, env=env, check=False)
    if reply.code and staged:
        checkout.git("update-index", "-z", "--index-info", stdin=staged, check=False)
    return (cause(reply) or "git merge failed") if reply.code else ""


def _undo(repository: Repository, checkout: Worktree) -> None:
    note = checkout.git_dir / _NOTE
    if not note.exists():
        return
    old, new, stamps = json.loads(note.read_bytes() or b"[0, 0, {}]")
    if checkout.exists and checkout.heads() == [old]:
        touched = (path for path in stamps if _stamp(checkout.path / path) != stamps[path])
        written = [path for path in touched if _is_by_git(checkout, new, path)]
        before = repository.database.tree_of(old)
        added = [path for path in written if not repository.database.entry(before, path)]
        for path in added:
            checkout.git("update-index", "--force-remove", "--", path)
            (checkout.path / path).unlink(missing_ok=True)
        restore = ("--literal-pathspecs", "checkout", "-q", old, "--")
        replies = {p: checkout.git(*restore, p, check=False) for p in written if p not in added}
        for path, reply in (item for item in replies.items() if item[1].code):
            message = f"{checkout.path} was left half-way to a landing, and {path} cannot be put"
            hint = "Mend that, then run `tracker clean`."
            raise TrackerError("half-moved", f"{message} back: {cause(reply)}", hint)
    note.unlink()


def _is_by_git(checkout: Worktree, new: str, path: str) -> bool:
    """Whether a file is gone, or is the start of its new version. Any other is a person's."""
    file = checkout.path / path
    if not os.path.lexists(file):
        return True
    if not (file.is_symlink() or file.is_file()):
        return False
    found = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
    whole = checkout.git("cat-file", "--filters", f"{new}:{path}", check=False).data
    return whole.startswith(found)


def _stamp(file: Path) -> list[int]:
    with suppress(OSError):
        found = file.lstat()
        return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]
    return []
