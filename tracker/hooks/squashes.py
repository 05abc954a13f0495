"""Carrying word of `git merge --squash` to the commit that ends it, which git does not link."""

import json
import re

from tracker.git import checkouts, history, merge_tree
from tracker.git.repository import Repository
from tracker.merges.commit_range import Squash
from tracker.system import disk

# In a checkout's git directory. The hook's script starts Python for any commit while it exists.
NOTE = "tracker-squash"


def note(repository: Repository, said: str) -> bool:
    """Remember the squash that is under way, and say whether one is."""
    message = repository.git_dir / "SQUASH_MSG"
    work = message.exists() and re.search(rb"(?m)^commit (\w+)", message.read_bytes())
    if not work or not checkouts.has_staged(repository):
        return False
    noted = [work[1].decode(), said, checkouts.moves_of_head(repository)]
    disk.replace(repository.git_dir / NOTE, json.dumps(noted).encode(), durable=False)
    return True


def ended_by(repository: Repository, commit: str) -> Squash | None:
    """The squash that a new commit holds. One that was abandoned is forgotten."""
    file = repository.git_dir / NOTE
    if not file.exists():
        return None
    noted = file.read_bytes()
    file.unlink()
    work, said, moves = json.loads(noted)
    # A reset, which is how most squashes are given up, is a move too.
    undisturbed = checkouts.moves_of_head(repository) <= moves + 1
    if checkouts.has_staged(repository):
        disk.replace(file, noted, durable=False)
    elif undisturbed and _resembles(repository, commit, work):
        return Squash(work, said)
    before, now = (merge_tree.absorbs(repository, each, work) for each in (f"{commit}^", commit))
    return Squash(work, said) if now and not before else None


def _resembles(repository: Repository, commit: str, work: str) -> bool:
    """Whether a commit has the work in it, allowing for conflicts resolved and last edits."""
    parent = f"{commit}^"
    conflicts = merge_tree.merge(repository, parent, work).conflicts
    if conflicts.keys() & history.changed_paths(repository, parent, commit):
        return True
    wanted = history.lines_added(repository, parent, work)
    return 2 * len(wanted & history.lines_added(repository, parent, commit)) >= len(wanted) > 0
