"""Names that a Mac takes for one: they differ only in case, or in how an accent is encoded."""

import posixpath
import shlex
import unicodedata
from collections.abc import Iterator

from tracker.checks.built import Built
from tracker.checks.result import Passed, Rejection
from tracker.git.database import Database
from tracker.git.repository import Repository


def check(repository: Repository, built: Built) -> Passed | Rejection:
    """A change that adds both names itself is taken to mean it."""
    database = repository.database
    if not built.without_work:
        return Passed()
    clash = next(_clashes(database, built.without_work, database.tree_of(built.commit), ""), None)
    if not clash:
        return Passed()
    new, old = map(shlex.quote, clash)
    advice = (
        f"Use {old}, or choose another name. Where the two are one file on disk, "
        f"`git show HEAD:{new}` has yours: run `git rm -r --cached {new}` and "
        f"`git checkout HEAD -- {old}`."
    )
    return Rejection(f"it adds {clash[0]}, which a Mac cannot tell from {clash[1]}", advice)


def _clashes(database: Database, before: str, after: str, folder: str) -> Iterator[tuple[str, str]]:
    old, new = _listing(database, before), _listing(database, after)
    added = new.keys() - old.keys()
    kept = {_folded(name): name for name in old if name in new} if added else {}
    for name in sorted(it for it in added if _folded(it) in kept):
        yield posixpath.join(folder, name), posixpath.join(folder, kept[_folded(name)])
    for name, tree in new.items():
        if tree and old.get(name) not in (None, tree):
            yield from _clashes(database, old[name] or "", tree, posixpath.join(folder, name))


def _listing(database: Database, tree: str) -> dict[str, str | None]:
    """Each name, with its tree if it is a folder."""
    return {name: id_ if is_folder else None for name, is_folder, id_ in database.children(tree)}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
