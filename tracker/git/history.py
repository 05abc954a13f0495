"""Questions about history."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tracker.git.names import HEADS
from tracker.git.program import git
from tracker.git.repository import Repository


class Commit(NamedTuple):
    sha: str
    parents: Sequence[str]
    time: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def log(repository: Repository, tip: str, since: str | None, *options: str) -> list[Commit]:
    """The commits that `tip` has and `since` lacks, each before its parents."""
    span = [tip, f"^{since}"] if since else [tip]
    shape = ("--topo-order", "--ignore-missing", "--no-commit-header", "--format=%x00%H %ct %P%n%B")
    listed = git(repository.top, "rev-list", *shape, *span, *options).data
    commits = []
    for entry in listed.decode(errors="replace").split("\0")[1:]:
        ids, _, message = entry.partition("\n")
        sha, time, *parents = ids.split()
        commits.append(Commit(sha, parents, int(time), message.rstrip()))
    return commits


def touching(paths: Iterable[str]) -> list[str]:
    """The last options of a `log` that keeps only the commits which change these paths."""
    return ["--", *(f":(literal){path}" for path in paths)]


def is_ancestor(repository: Repository, old: str, new: str) -> bool:
    asked = ("merge-base", "--is-ancestor", old, new)
    return old == new or git(repository.top, *asked, ok=None).code == 0


def merge_base(repository: Repository, one: str, other: str) -> str | None:
    return git(repository.top, "merge-base", one, other, ok=(0, 1)).text or None


def missing_from(repository: Repository, tip: str, commits: Iterable[str]) -> set[str]:
    """Those of the commits that `tip` does not contain, which may not be in this clone at all."""
    wanted = set(commits)
    known = set(repository.resolve([*wanted])) if wanted else set()
    if not known:
        return wanted
    asked = "\n".join([f"^{tip}", *known]).encode()
    outside = git(repository.top, "rev-list", "--stdin", stdin=asked).text.split()
    return (wanted - known) | known.intersection(outside)


def on_no_branch(repository: Repository, commits: set[str]) -> set[str]:
    asked = ("rev-list", "--ignore-missing", *commits, "--not", "--branches", "--remotes", "--tags")
    return commits & set(git(repository.top, *asked).text.split())


def count(repository: Repository, tip: str, since: str) -> int:
    return int(
        git(repository.top, "rev-list", "--count", tip, f"^{since}", "--", ok=None).text or 0
    )


def first_parents(repository: Repository, tip: str) -> set[str]:
    return set(git(repository.top, "rev-list", "--first-parent", tip).text.split())


def changed_paths(repository: Repository, tip: str, work: str) -> list[str]:
    """The paths that `work` changed since it parted from `tip`."""
    options = ("--name-only", "--no-renames", "--ignore-submodules=none", "-z")
    return git(repository.top, "diff", *options, f"{tip}...{work}", "--", ok=None).items


def reflog(repository: Repository, branch: str) -> list[tuple[str, str]]:
    """Where a branch has pointed and why, newest first."""
    return moves(repository, HEADS + branch)


def moves(repository: Repository, ref: str) -> list[tuple[str, str]]:
    options = ("--no-show-signature", "--format=%H %gs")
    listed = git(repository.top, "reflog", "show", *options, ref, "--", ok=None).text
    return [(line.partition(" ")[0], line.partition(" ")[2]) for line in listed.split("\n") if line]


def paths_ever(repository: Repository, folder: str) -> list[str]:
    """Every path that any branch has ever had under a folder."""
    return _paths(repository, "--ignore-missing", "--all", *touching([folder]))


def paths_edited(
    repository: Repository, tip: str, since: str | None, folders: Iterable[str]
) -> set[str]:
    """The paths under some folders that commits other than merges changed."""
    span = [tip, f"^{since}"] if since else [tip]
    options = ("--no-merges", "--full-history", "--ignore-missing", "--diff-filter=M", *span)
    return set(_paths(repository, *options, *touching(folders)))


def _paths(repository: Repository, *options: str) -> list[str]:
    shape = ("--format=", "--name-only", "--no-renames", "--no-show-signature", "-z")
    listed = git(repository.top, "log", *shape, *options, ok=None)
    return [path.strip("\n") for path in listed.items]


def lines_added(repository: Repository, tip: str, work: str) -> set[bytes]:
    """The lines that `work` added since it parted from `tip`."""
    options = ("--no-ext-diff", "--no-color", "-U0", "--output-indicator-new=>")
    patch = git(repository.top, "diff", *options, f"{tip}...{work}", "--", ok=None).data
    return {line[1:].strip() for line in patch.split(b"\n") if line.startswith(b">")} - {b""}
