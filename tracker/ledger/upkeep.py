"""Finding out whether the ledger is whole, and rebuilding it from what can still be read."""

import re
from contextlib import suppress

from tracker.errors import TrackerError
from tracker.git import history, packing
from tracker.git.names import HEADS, OURS, Move
from tracker.git.repository import Repository
from tracker.ledger.contents import REF, Contents, check, damaged, encode, is_readable
from tracker.ledger.records import SpecRecord
from tracker.ledger.store import cache_file
from tracker.system import disk

# How many transitions back to look for a file whose last version is lost.
_DEPTH = 200


def require_whole(repository: Repository) -> None:
    """Every object of its history counts: without one, `git gc` and `sync` fail."""
    tip = repository.database.ref(REF)
    if not tip:
        return
    if complaint := packing.damage(repository, tip):
        raise damaged(f"an object is lost ({complaint})")
    database = repository.database
    changes = database.changes(None, database.tree_of(tip))
    files = {path: database.blob(sha) for path, sha in changes if sha}
    Contents(tip, files)
    for path, data in files.items():
        check(path, data)


def mend(repository: Repository) -> bool:
    """Give a damaged ledger a new history, and say whether it was damaged. No branch changes."""
    database = repository.database
    with disk.locked(repository.lock("ledger")):
        try:
            require_whole(repository)
            return False
        except TrackerError as error:
            if error.code != "bad-ledger":
                raise
        tip = database.ref(REF)
        assert tip
        cached: dict[str, bytes] = (disk.recall(cache_file(repository)) or (None, {}))[1]
        files = encode(_opened(repository))
        for found in (cached, _salvaged(repository, tip)):
            files |= {path: data for path, data in found.items() if is_readable(path, data)}
        packing.remove_corrupt(repository)
        commit = database.unsigned_commit(database.write(None, files), [], "rebuild the ledger")
        # What we saw of a remote's ledger may share the damage, and is fetched again.
        database.delete(repository.refs("refs/tracker/remotes/*/tracker/ledger"))
        cache_file(repository).unlink(missing_ok=True)
        return database.swap(Move(REF, tip, commit), None)


def _salvaged(repository: Repository, commit: str) -> dict[str, bytes]:
    """The last version of each file that can be read."""
    database, files, seen = repository.database, dict[str, bytes](), set[str]()

    def collect(tree: str, folder: str) -> None:
        for name, is_folder, sha in database.children(tree):
            if sha in seen or folder + name in files:
                continue
            seen.add(sha)
            with suppress(TrackerError):
                if is_folder:
                    collect(sha, f"{folder}{name}/")
                elif is_readable(folder + name, database.blob(sha)):
                    files[folder + name] = database.blob(sha)

    with suppress(TrackerError, IndexError):
        for _ in range(_DEPTH):
            parents = database.parents_and_message(commit)[0]
            with suppress(TrackerError):
                collect(database.tree_of(commit), "")
            commit = parents[0]
    return files


def _opened(repository: Repository) -> list[SpecRecord]:
    """A branch's reflog says which spec it was started for, and so where the landings are.

    Once the ledger is lost, that line is the only record of it.
    """
    found = []
    for ref in repository.refs(HEADS):
        branch = ref.removeprefix(HEADS)
        moves = [] if branch.startswith("ticket/") else history.reflog(repository, branch)
        started = re.fullmatch(rf"{OURS}(.+): start \S+", moves[-1][1]) if moves else None
        if started:
            found.append(SpecRecord(started[1], branch, moves[-1][0]))
    return found
