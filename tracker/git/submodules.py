"""Submodules in a worktree: filling them from the checkout, and noticing work inside them."""

import os
import re
import shutil
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from tracker.git.program import git

MODE = 0o160000
_ALTERNATES = ".git/objects/info/alternates"
# Where a copy has its source's branches, so that they do not read as work of its own.
_BORROWED = "refs/remotes/checkout/"


def links_in(index: bytes) -> dict[str, str]:
    """The commit of each submodule in the output of `ls-files -svz`, with a NUL before it."""
    found = re.findall(rb"\0. 160000 (\S+) \d\t([^\0]+)", index)
    return {os.fsdecode(path): sha.decode() for sha, path in found}


def links_of(folder: Path) -> dict[str, str]:
    if not (folder / ".gitmodules").exists() or not _is_filled(folder):
        return {}
    return links_in(b"\0" + git(folder, "ls-files", "-svz", ok=None).data)


def fill(folder: Path, checkouts: Iterable[Path]) -> bool:
    """Check out each submodule that one of the checkouts has, with no network.

    False if one that was there already cannot be brought to its commit.
    """
    checkouts = list(checkouts)
    is_current = True
    for path, commit in links_of(folder).items():
        target = folder / path
        sources = [c / path for c in checkouts if _is_filled(c / path)]
        if not _is_filled(target):
            source = next((s for s in sources if _has(s, commit)), None)
            if not source:
                continue
            _borrow(source, target, commit)
        if _has(target, commit):
            git(target, "checkout", "-fq", "--no-recurse-submodules", "--detach", commit, "--")
            is_current &= fill(target, sources)
        else:
            is_current = False
    return is_current


def reconnect(folder: Path, checkouts: Iterable[Path]) -> None:
    """Before a save: follow a checkout that has moved, and give it each commit that was fetched.

    Gates take their submodules from the checkout, and must see the commit that lands.
    """
    checkouts = list(checkouts)
    for path in (path for path in links_of(folder) if _is_filled(folder / path)):
        target = folder / path
        sources = [c / path for c in checkouts if _is_filled(c / path)]
        if not sources:
            continue
        with suppress(OSError):
            if not os.path.isdir((target / _ALTERNATES).read_bytes().strip()):
                _read_from(sources[0], target)
        head = git(target, "rev-parse", "HEAD", ok=None).text
        if not any(_has(source, head) for source in sources):
            options = ("-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            fetch = ("-c", "protocol.file.allow=always", "fetch", *options, str(target))
            git(sources[0], *fetch, f"HEAD:refs/tracker/fetched/{head}", ok=None)
        reconnect(target, sources)


def work_inside(folder: Path, links: Iterable[str], extras: Container[str] = ()) -> str:
    """What removing the folder would lose, since no commit of the outer repository holds it."""
    links = list(links)
    unfetched = (path for path in unfetched_files(folder, links) if path not in extras)
    if written := _not_ignored(folder, unfetched):
        return f"{min(written)} lies in a submodule that was never fetched"
    for path in (path for path in links if _is_filled(folder / path)):
        inner = folder / path
        found = git(inner, "status", "--porcelain", "-z", "--no-renames", "-uall", ok=None).items
        untracked = (f"{path}/{entry[3:]}" for entry in found if entry[0] == "?")
        is_dirty = any(entry[0] != "?" for entry in found) or _not_ignored(folder, untracked)
        if is_dirty or _has_own_commits(inner):
            return f"{path} is a repository of its own, with changes that are not pushed"
        if deeper := work_inside(inner, links_of(inner)):
            return f"{path}/{deeper}"
    return ""


def _not_ignored(folder: Path, paths: Iterable[str]) -> set[str]:
    """The paths that the outer repository does not ignore. Its builds litter submodules too."""
    asked = set(paths)
    if not asked:
        return asked
    names = os.fsencode("\0".join(asked))
    return asked - {
        *git(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=names, ok=None).items
    }


def _has_own_commits(repository: Path) -> bool:
    """Whether a commit is on no remote. A fetched tag counts as a remote."""
    log = partial(git, repository, "log", "--format=%H", "--no-show-signature", ok=None)
    if log("-1", "--all", "--not", "--remotes", "--tags").data:
        return True
    made_here = log("-g", "--grep-reflog=^commit", "HEAD").text.split()
    return bool(made_here and {*made_here} & {*log("--all", "--not", "--remotes").text.split()})


def unfetched_files(folder: Path, links: Iterable[str]) -> Iterator[str]:
    """The files in submodules that were never fetched, where git does not look."""
    for path in (path for path in links if not _is_filled(folder / path)):
        for parent, _, names in os.walk(folder / path):
            yield from (os.path.relpath(f"{parent}/{name}", folder) for name in names)


def have_other_files(folder: Path, links: Collection[str]) -> bool:
    """Whether any submodule holds a file that it does not track."""
    filled = (folder / path for path in links if _is_filled(folder / path))
    others = (git(it, "ls-files", "-o", "--directory", ok=None).data for it in filled)
    return any(unfetched_files(folder, links)) or any(others)


def _is_filled(folder: Path) -> bool:
    return (folder / ".git").exists()


def _has(repository: Path, commit: str) -> bool:
    return not git(repository, "cat-file", "-e", commit, ok=None).code


def _read_from(source: Path, target: Path) -> None:
    common = git(source, "rev-parse", "--path-format=absolute", "--git-common-dir").text
    (target / _ALTERNATES).write_bytes(os.fsencode(f"{common}/objects\n"))
    with suppress(FileNotFoundError):
        shutil.copy(f"{common}/shallow", target / ".git")
    git(target, "config", "lfs.storage", f"{common}/lfs")


def _borrow(source: Path, target: Path, commit: str) -> None:
    """A repository that reads its objects from the source's, and knows the same remotes."""
    hashes = git(source, "rev-parse", "--show-object-format").text
    target.mkdir(parents=True, exist_ok=True)
    git(target, "init", "-q", "--template=", f"--object-format={hashes}")
    _read_from(source, target)
    for setting in git(
        source, "config", "-z", "--local", "--get-regexp", r"^remote\.", ok=None
    ).items:
        git(target, "config", "--add", *setting.partition("\n")[::2])
    shape = "--format=create %(refname) %(objectname)"
    kinds = ("heads", "tags", "remotes")
    listed = git(source, "for-each-ref", shape, *(f"refs/{kind}" for kind in kinds)).data
    script = listed.replace(b" refs/heads/", f" {_BORROWED}heads/".encode())
    git(
        target,
        "update-ref",
        "--stdin",
        stdin=script + f"create {_BORROWED}HEAD {commit}\n".encode(),
    )
