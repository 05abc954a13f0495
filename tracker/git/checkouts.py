"""A person's checkout as a hook finds it: what is staged, and committing beside that."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from tracker.errors import TrackerError
from tracker.git.names import OURS
from tracker.git.program import git
from tracker.git.repository import Repository


def staged(
    repository: Repository, paths: Iterable[str], index: str | None = None
) -> dict[str, tuple[str, str]]:
    """The mode and id of each regular file under some paths, in the index or in another one."""
    env = {"GIT_INDEX_FILE": index} if index else {}
    listed = git(repository.top, "--literal-pathspecs", "ls-files", "-sz", "--", *paths, env=env)
    rows = (entry.split(maxsplit=3) for entry in listed.items)
    return {
        path: (mode, sha) for mode, sha, stage, path in rows if (mode[:2], stage) == ("10", "0")
    }


def committed(
    repository: Repository, paths: Iterable[str], commit: str = "HEAD"
) -> dict[str, tuple[str, str]]:
    """The mode and id of each regular file under some paths, in a commit."""
    options = ("--literal-pathspecs", "ls-tree", "-rz", commit, "--")
    listed = git(repository.top, *options, *paths, ok=None)
    rows = (entry.split(maxsplit=3) for entry in listed.items)
    return {path: (mode, sha) for mode, _, sha, path in rows if mode[:2] == "10"}


def has_staged(repository: Repository) -> bool:
    return git(repository.top, "diff", "--cached", "--quiet", ok=(0, 1)).code == 1


def picks_left(repository: Repository) -> int:
    """How many commits a cherry-pick or revert of several has yet to make."""
    with suppress(FileNotFoundError):
        return len((repository.git_dir / "sequencer" / "todo").read_bytes().splitlines()) - 1
    return 0


def moves_of_head(repository: Repository) -> int:
    """A count that goes up with every commit, reset, stash and switch in this checkout."""
    return int(git(repository.top, "rev-list", "-g", "--count", "HEAD", ok=None).text or 0)


def commit_beside(
    repository: Repository,
    ref: str,
    tip: str,
    changes: Mapping[str, Callable[[bytes], bytes]],
    message: str,
) -> str:
    """Commit changes to some files, and nothing that is staged. No file is written.

    The index gets the same changes, so that it differs from the new commit as it did from `tip`.
    """
    database = repository.database
    before = staged(repository, changes)
    tree = database.tree_of(tip)
    files = {path: change(repository.read(tree, path) or b"") for path, change in changes.items()}
    # A hook inherits the author of the commit that it follows, who may be someone else.
    commit = database.commit(
        repository.write(tree, files), [tip], message, author=database.author_now("COMMITTER")
    )
    files = {p: changes[p](repository.content(p, sha)) for p, (_, sha) in before.items()}
    stored = repository.filters.cleaned(files)
    after = {p: (before[p][0], database.add_blob(data or b"")) for p, data in stored.items()}
    _stage(repository, after)
    why = OURS + message.partition("\n")[0]
    try:
        git(repository.top, "update-ref", "-m", why, ref, commit, tip)
    except TrackerError:
        _stage(repository, before)
        raise
    return commit


def refresh(repository: Repository, paths: Iterable[str]) -> None:
    """Let the index see that files match it again, which `git stash` and plumbing do not check."""
    git(repository.top, "--literal-pathspecs", "add", "--refresh", "--", *paths, ok=None)


def _stage(repository: Repository, entries: Mapping[str, tuple[str, str]]) -> None:
    script = "".join(f"{mode} {sha}\t{path}\0" for path, (mode, sha) in entries.items())
    git(repository.top, "update-index", "-z", "--index-info", stdin=os.fsencode(script))
