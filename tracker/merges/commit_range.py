"""A range of a branch's history, and the commit of its own line that brought each other one."""

from typing import NamedTuple

from tracker.git import history
from tracker.git.history import Commit
from tracker.git.repository import Repository
from tracker.merges import messages


class Squash(NamedTuple):
    """What a hook saw being squashed, and git's words for it: `merge ticket/app/01`."""

    work: str
    said: str


class CommitRange(NamedTuple):
    """The commits that `branch` has at `tip`, and did not have at `since`."""

    branch: str
    since: str | None
    tip: str
    # What `tip` is a squash of, if that is known. It then counts as a merge of that.
    squash: Squash | None = None


class RangeLog:
    """A range's commits, read once."""

    def __init__(self, repository: Repository, span: CommitRange) -> None:
        self.span = span
        self.commits = {c.sha: c for c in history.log(repository, span.tip, span.since)}
        tip = self.commits.get(span.tip)
        if span.squash and tip:
            self.commits[tip.sha] = tip._replace(parents=[*tip.parents, span.squash.work])
            self.commits |= {c.sha: c for c in history.log(repository, span.squash.work, tip.sha)}
        # For each commit that counts, oldest first, the commit of the main line that brought it.
        self.via = _main_line_of(self.commits, span.tip)
        self.by_hand = [c for c in map(self.commits.__getitem__, self.via) if not is_landing(c)]
        self.undone = self._reverted()

    def _reverted(self) -> dict[str, str]:
        """Each commit that a revert still undoes, with that revert."""
        undone: dict[str, str] = {}
        for commit in reversed(self.by_hand):
            if commit.sha in undone:
                continue
            if named := tuple(messages.reverted(commit.message)):
                for sha, via in self.via.items():
                    if sha.startswith(named) or via.startswith(named):
                        undone[sha] = commit.sha
        return undone


def is_landing(commit: Commit) -> bool:
    return messages.landed_by(commit.message) is not None


def _main_line_of(commits: dict[str, Commit], tip: str) -> dict[str, str]:
    """What a worker wrote in its own commits closes nothing, so a landing's side is left out."""
    line = [tip] if tip in commits else []
    while line:
        parents = commits[line[-1]].parents
        if not parents or parents[0] not in commits:
            break
        line.append(parents[0])
    via: dict[str, str] = {}
    age = {sha: -index for index, sha in enumerate(commits)}
    for main in reversed(line):
        brought = set()
        todo = [main]
        while todo:
            sha = todo.pop()
            if sha in commits and sha not in via and sha not in brought:
                brought.add(sha)
                todo += commits[sha].parents[: 1 if is_landing(commits[sha]) else None]
        via |= dict.fromkeys(sorted(brought, key=age.__getitem__), main)
    return via
