"""What differs between two commits or trees, for a person to read."""

from collections.abc import Iterable
from typing import NamedTuple

from tracker.git.program import git
from tracker.git.repository import Repository

_PLAIN = ("-r", "-M", "--no-color", "--no-ext-diff", "--no-textconv")
# To compare a file takes git twenty times its size in memory, so a larger one counts as binary.
_DIFF = ("-c", "core.bigFileThreshold=2m", "-c", "core.quotePath=false", "diff-tree")


class FileChange(NamedTuple):
    """How many lines a file gained and lost. The counts are None for a binary or large one."""

    path: str
    added: int | None
    removed: int | None


def patch(repository: Repository, old: str, new: str) -> str:
    asked = (*_DIFF, "-p", *_PLAIN, old, new)
    return git(repository.top, *asked).data.decode(errors="replace")


def tree_of(repository: Repository, name: str) -> str:
    """Of a commit, or of a tree."""
    return git(repository.top, "rev-parse", f"{name}^{{tree}}").text


def paging(repository: Repository) -> tuple[str, bool]:
    """The pager of `git diff`, and whether that has colour on a terminal."""
    own = repository.config("pager.diff") or "true"
    usual = git(repository.top, "var", "GIT_PAGER", ok=None).text
    colour = git(repository.top, "config", "--get-colorbool", "color.diff", "true", ok=None).text
    return {"true": usual, "false": ""}.get(own, own), colour == "true"


def files(repository: Repository, old: str, new: str) -> list[FileChange]:
    listed = git(repository.top, *_DIFF, "--numstat", "-z", *_PLAIN, old, new)
    return _parsed(listed.items)[""]


def of_commits(repository: Repository, commits: Iterable[str]) -> dict[str, list[FileChange]]:
    """What each changes in its first parent."""
    pairs = ""
    for sha in commits:
        if parents := repository.database.parents_and_message(sha)[0]:
            pairs += f"{sha} {parents[0]}\n"
    asked = (*_DIFF, "--stdin", "--numstat", "-z", *_PLAIN)
    return _parsed(git(repository.top, *asked, stdin=pairs.encode()).items)


def _parsed(items: list[str]) -> dict[str, list[FileChange]]:
    found: dict[str, list[FileChange]] = {"": []}
    current = found[""]
    rest = iter(items)
    for item in rest:
        if "\t" not in item:
            current = found.setdefault(item, [])
            continue
        added, removed, path = item.split("\t", 2)
        if not path:
            # A rename gives its old and its new path as items of their own.
            next(rest)
            path = next(rest)
        current.append(
            FileChange(path, *(int(n) if n.isdigit() else None for n in (added, removed)))
        )
    return found
