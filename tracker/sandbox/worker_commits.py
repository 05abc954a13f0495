"""Taking a worker's commits, its index and its own branch out of its private git directory.

No git is started in that directory, and each object's id is computed afresh.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from tracker.git import history
from tracker.git.names import HEADS, Move
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.git.worktrees import OPERATIONS, Worktree, erase
from tracker.sandbox import private_git
from tracker.system import disk

# In the real entry, for the next save: the commits that were left elsewhere, and in the stash.
LEFT = "tracker-left"
STASHED = "tracker-stashed"
_ID = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_OUTSIDE = re.compile(r"(?i)^/|(^|/)(\.\.|\.git)(/|$)")


def take_work(repository: Repository, tree: Worktree, branch: str) -> None:
    folder = private_git.folder_of(tree)
    entry = private_git.entry_of(tree)
    _take_objects(repository, folder)
    _take_large_files(repository, folder)
    if not (entry / "HEAD").exists():
        return
    _take_index(repository, tree, entry / "index")
    refs = dict(_refs(folder))
    ref = HEADS + branch
    said = _text(entry / "HEAD").strip()
    old = repository.database.ref(ref)
    head = refs.get(said.removeprefix("ref: "), said)
    tip = refs.get(ref, "")
    stashed = {line.split()[1] for line in _lines(folder / "logs/refs/stash", r"\w+ \w+ ")}
    resets = _lines(entry / "logs/HEAD", r"\w+ .*\t(reset|checkout): ")
    left = {*(line.split()[0] for line in resets), *dict(_loose(folder, "refs/heads")).values()}
    # A worktree that it added may have been in its /tmp, which is gone.
    left |= {_text(file).strip() for file in folder.glob("worktrees/*/HEAD")}
    merging = _ID.findall(_text(entry / "MERGE_HEAD"))
    whole = _whole(repository, {head, tip, *stashed, *left, *merging})
    signed = _signed(repository, whole & {head, tip})
    if tip in whole and tip != old:
        repository.database.swap(Move(ref, old, signed.get(tip, tip)), "take")
    if said == f"ref: {ref}":
        tree.attach(branch)
    elif head in whole:
        tree.detach(signed.get(head, head))
    if whole.issuperset(merging):
        for name in OPERATIONS:
            if (entry / name).exists():
                erase(tree.git_dir / name)
                private_git.copy(entry / name, tree.git_dir / name)
    for name, commits in ((LEFT, left - {head, tip}), (STASHED, stashed)):
        if due := commits & whole:
            with (tree.git_dir / name).open("a") as file:
                file.writelines(f"{commit}\n" for commit in history.on_no_branch(repository, due))


def _take_objects(repository: Repository, folder: Path) -> None:
    erase(folder / "objects/info")
    if not any(folder.glob("objects/*/*")):
        return
    theirs = partial(
        git, repository.top, env={"GIT_OBJECT_DIRECTORY": str(folder / "objects")}, ok=None
    )
    names = theirs("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").data
    pack = theirs("pack-objects", "-q", "--stdout", "--window=0", stdin=names)
    if not pack.code:
        git(repository.top, "unpack-objects", "-q", stdin=pack.data)


def _take_large_files(repository: Repository, folder: Path) -> None:
    for file in filter(Path.is_file, folder.glob("lfs/objects/*/*/*")):
        with file.open("rb") as content:
            name = hashlib.file_digest(content, "sha256").hexdigest()
        place = repository.common / "lfs/objects" / name[:2] / name[2:4]
        disk.make_folder(place)
        shutil.move(file, place / name)


def _take_index(repository: Repository, tree: Worktree, index: Path) -> None:
    """Take the worker's index, unless it names a path outside or an object that is lost.

    The files are saved either way.
    """
    real = tree.git_dir / "index"
    if not index.is_file() or (real.exists() and index.read_bytes() == real.read_bytes()):
        return
    listed = tree.git("ls-files", "-sz", env={"GIT_INDEX_FILE": str(index)}, check=False)
    new = [it.split(maxsplit=3) for it in {*listed.items} - {*tree.git("ls-files", "-sz").items}]
    blobs = [sha for mode, sha, *_ in new if mode != "160000"]
    is_whole = not blobs or len(repository.resolve(blobs)) == len({*blobs})
    if not listed.code and is_whole and not any(_OUTSIDE.search(it[-1]) for it in new):
        draft = real.with_name("tracker-index")
        shutil.copy2(index, draft)
        draft.replace(real)


def _whole(repository: Repository, ids: set[str]) -> set[str]:
    """The ids that are commits, and whose objects are all here."""
    known = {*repository.refs().values()}
    check = partial(git, repository.top, "rev-list", "--quiet", "--objects", ok=None)
    commits = filter(_ID.fullmatch, ids - known)
    return ids & known | {
        it for it in commits if not check(f"{it}^{{commit}}", "--not", "--all").code
    }


def _signed(repository: Repository, tips: Iterable[str]) -> dict[str, str]:
    """Sign the worker's new commits, as the key is hidden in the sandbox. Maps old ids to new."""
    database = repository.database
    if not database.signs:
        return {}
    signed: dict[str, str] = {}
    for tip in tips:
        for it in history.log(
            repository, tip, None, "--reverse", "--not", "--branches", "--remotes"
        ):
            parents = [signed.get(parent, parent) for parent in it.parents]
            if it.sha not in signed:
                signed[it.sha] = database.commit(database.tree_of(it.sha), parents, it.message)
    return signed


def _refs(folder: Path) -> Iterator[tuple[str, str]]:
    for line in _lines(folder / "packed-refs", r"\w+ refs/"):
        sha, _, name = line.partition(" ")
        yield name, sha
    yield from _loose(folder, "refs")


def _loose(folder: Path, prefix: str) -> Iterator[tuple[str, str]]:
    for file in (folder / prefix).rglob("*"):
        yield str(file.relative_to(folder)), _text(file).strip()


def _lines(file: Path, start: str) -> list[str]:
    return [line for line in _text(file).split("\n") if re.match(start, line)]


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""
