"""A range of a branch's history, and the commit of its own line that brought each other one."""

from collections.abc import Iterable, Mapping
from itertools import islice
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

    @property
    def line(self) -> list[Commit]:
        """The branch's own line, oldest first."""
        return [self.commits[sha] for sha, via in self.via.items() if sha == via]

    def _reverted(self) -> dict[str, str]:
        """Each commit that a revert still undoes, with that revert."""
        undone: dict[str, str] = {}
        for commit in reversed(self.by_hand):
            if commit.sha not in undone and messages.may_land_or_undo(commit.message):
                # It may name the original of a commit that is here only as a copy.
                undone |= dict.fromkeys(messages.reverted(commit.message), commit.sha)
                for target in self._targets(commit):
                    undone |= dict.fromkeys(self._brought_by(target), commit.sha)
        return undone

    def _targets(self, revert: Commit) -> list[Commit]:
        """The commits that a revert names. After a rebase only its subject still does."""
        named = tuple(messages.reverted(revert.message))
        found = [it for sha, it in self.commits.items() if sha.startswith(named)] if named else []
        subject = messages.reverted_subject(revert.subject)
        before = ancestry(self.commits, revert.parents) if subject else set()
        if not subject or any(it.sha in before for it in found):
            return found
        alike = (it for it in self.commits.values() if it.subject == subject and it.sha in before)
        return [*found, *islice(alike, 1)]

    def _brought_by(self, commit: Commit) -> set[str]:
        if len(commit.parents) < 2:
            return {commit.sha}
        return ancestry(self.commits, [commit.sha]) - ancestry(self.commits, commit.parents[:1])


def is_landing(commit: Commit) -> bool:
    return messages.landed_by(commit.message) is not None


def ancestry(commits: Mapping[str, Commit], heads: Iterable[str]) -> set[str]:
    """Those of the commits that can be reached from the heads without leaving them."""
    found, todo = set(), list(heads)
    while todo:
        sha = todo.pop()
        if sha in commits and sha not in found:
            found.add(sha)
            todo += commits[sha].parents
    return found


def _main_line_of(commits: dict[str, Commit], tip: str) -> dict[str, str]:
    """A landing of an earlier release has its worker's commits on its side. They are left out."""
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
