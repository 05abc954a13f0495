"""Questions about history."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tracker.git.names import HEADS
from tracker.git.program import git
from tracker.git.repository import Repository

# More would make git slower, and might not fit on a command line.
_MOST_PATHS = 500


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


def common_ancestor(repository: Repository, commits: Sequence[str]) -> str | None:
    return git(repository.top, "merge-base", "--octopus", *commits, ok=None).text or None


def once_in(repository: Repository, branch: str, tip: str) -> str | None:
    """The latest commit of `tip` that a branch's reflog says it has had."""
    return git(repository.top, "merge-base", "--fork-point", branch, tip, ok=None).text or None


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


def renamed(repository: Repository, branch: str) -> str | None:
    """What a branch is called now, if the reflog of just one says that it had this name."""
    said = f"--grep-reflog=Branch: renamed {HEADS}{branch} to "
    options = ("-g", "-F", "--no-show-signature", "--format=%gD", said, "--branches", "--")
    found = git(repository.top, "log", *options, ok=None).text.split()
    names = {it.rpartition("@{")[0].removeprefix(HEADS) for it in found}
    return names.pop() if len(names) == 1 else None


def moves(repository: Repository, ref: str) -> list[tuple[str, str]]:
    options = ("--no-show-signature", "--format=%H %gs")
    listed = git(repository.top, "reflog", "show", *options, ref, "--", ok=None).text
    return [(line.partition(" ")[0], line.partition(" ")[2]) for line in listed.split("\n") if line]


def paths_ever(repository: Repository, folder: str) -> list[str]:
    """Every path that any branch has ever had under a folder."""
    shape = ("--format=", "--name-only", "--no-renames", "--no-show-signature", "-z")
    options = ("--ignore-missing", "--all", *touching([folder]))
    listed = git(repository.top, "log", *shape, *options, ok=None)
    return [path.strip("\n") for path in listed.items]


def changes(
    repository: Repository, commits: Iterable[Commit], paths: Collection[str] = ()
) -> dict[str, dict[str, tuple[str, str]]]:
    """What each commit changes in its first parent: each path, with its old and its new id.

    Given `paths`, it may leave out the others.
    """
    asked = "".join(f"{' '.join([it.sha, *it.parents[:1]])}\n" for it in commits)
    options = ("--stdin", "-r", "--root", "--raw", "--no-renames", "-z")
    limit = touching(paths) if len(paths) <= _MOST_PATHS else []
    found: dict[str, dict[str, tuple[str, str]]] = {}
    items = iter(
        git(repository.top, "diff-tree", *options, *limit, stdin=asked.encode()).items
        if asked
        else ()
    )
    for item in items:
        if item.startswith(":"):
            _, _, old, new, _ = item.split()
            found[next(reversed(found))][next(items)] = old, new
        else:
            found[item] = {}
    return found


def lines_added(repository: Repository, tip: str, work: str) -> set[bytes]:
    """The lines that `work` added since it parted from `tip`."""
    options = ("--no-ext-diff", "--no-color", "-U0", "--output-indicator-new=>")
    patch = git(repository.top, "diff", *options, f"{tip}...{work}", "--", ok=None).data
    return {line[1:].strip() for line in patch.split(b"\n") if line.startswith(b">")} - {b""}


def lines_added_by(repository: Repository, commit: str) -> set[bytes]:
    return lines_added(repository, f"{commit}^", commit)
