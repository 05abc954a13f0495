"""The ledger in this repository: one commit per transition, published by compare-and-swap."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from tracker.errors import TrackerError
from tracker.git.names import Move
from tracker.git.repository import Repository
from tracker.ledger.attempt import timestamp
from tracker.ledger.contents import REF, Contents, check, damaged, encode
from tracker.ledger.records import Record, SpecRecord
from tracker.system import disk

# Each transition leaves five loose objects, and each of those takes a block of the disk.
_PACK_EVERY = 500


class BranchUpdate(Protocol):
    """A move of a shared branch, which the lander has asked for and which it carries out."""

    @property
    def move(self) -> Move: ...

    def apply(self) -> bool:
        """Move this clone's branch if it is where the move expects it, and say whether it was."""


class Change(NamedTuple):
    """One transition, and the branch updates that stand or fall with it."""

    message: str
    entries: Sequence[Record | SpecRecord]
    branch: BranchUpdate | None = None
    # Ticket branches that other clones should see, where there are any.
    share: Sequence[str] = ()
    # Whether it decides nothing between clones, so that it can go with a later push.
    can_wait: bool = False


class BranchMoved(Exception):
    """The integration branch is no longer where a change expected it."""


class Ledger:
    is_shared = False
    # Set by whoever will call `catch_up`.
    may_lag = False

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._contents: Contents | None = None
        self._unpacked = repository.local / "unpacked"

    def now(self) -> str:
        return timestamp(time.time())

    @property
    def clone(self) -> str:
        return self.repository.identity.clone

    def read(self) -> Contents:
        return self.at(self.repository.database.ref(REF))

    def at(self, commit: str | None) -> Contents:
        """The contents at a commit, worked out from the last one that we saw."""
        if commit is None:
            return Contents(None, {})
        cache = cache_file(self.repository)
        contents = self._contents or Contents(*(disk.recall(cache) or (None, {})))
        if contents.commit != commit:
            is_from_disk = contents.commit and not self._contents
            if is_from_disk and not self.repository.commit(contents.commit or ""):
                contents = Contents(None, {})
            database = self.repository.database
            with _blaming_damage():
                old = database.tree_of(contents.commit) if contents.commit else None
                changed = database.changes(old, database.tree_of(commit))
                files = {path: database.blob(sha) if sha else None for path, sha in changed}
            contents = contents.then(commit, files)
            for path, data in files.items():
                if data:
                    check(path, data)
            if not self._contents:
                disk.remember(cache, (commit, contents.files))
        self._contents = contents
        return contents

    def update(self, change_of: Callable[[Contents], Change | None]) -> Contents:
        """Apply the change for the latest contents. After a lost race it is asked for again."""
        with disk.locked(self.repository.lock("ledger")):
            while True:
                contents = self.read()
                change = change_of(contents)
                if change is None:
                    return contents
                after = self.write(contents, change)
                if self._publish(contents, after, change):
                    break
        # One byte for each transition. Packing is only thrift, so it may fail.
        with suppress(OSError), self._unpacked.open("ab") as tally:
            tally.write(b".")
        self.pack(at_least=_PACK_EVERY)
        return after

    def pack(self, *, at_least: int = 0) -> None:
        """Pack its loose objects, if there have been so many transitions since the last time."""
        from tracker.git import packing

        with suppress(TrackerError, OSError):
            if not at_least or self._unpacked.stat().st_size >= at_least:
                self._unpacked.unlink(missing_ok=True)
                packing.pack(self.repository, REF)

    def refresh(self) -> None:
        """Learn what other clones have done. Offline there are none."""

    def catch_up(self, *, waited: float = 0) -> None:
        """Give other clones the changes that have waited for so many seconds."""

    def stop_waiting(self) -> None:
        """Give up on a remote that does not answer, and do not try it again."""

    def theirs(self, ref: str) -> str | None:
        """What every clone has for a ref, as far as we know."""
        return self.repository.database.ref(ref)

    def withholds(self, contents: Contents, branch: str) -> bool:
        """Whether a ticket's branch holds what other clones may not be given."""
        return False

    def withdraw(self, refs: Iterable[str]) -> None:
        """Stop showing other clones the branches of tickets that have landed."""

    def write(self, contents: Contents, change: Change, *other_parents: str) -> Contents:
        """The commit for a change, not yet published."""
        from tracker.secrets.known import secrets_of

        database, mask = self.repository.database, secrets_of(self.repository).mask
        files = encode(change.entries, mask)
        with _blaming_damage():
            old = database.tree_of(contents.commit) if contents.commit else None
            tree = database.write(old, files)
        parents = [*filter(None, [contents.commit]), *other_parents]
        return contents.then(database.unsigned_commit(tree, parents, mask(change.message)), files)

    def _publish(self, before: Contents, after: Contents, change: Change) -> bool:
        # The branch goes first. It is the truth, and a lagging ledger is mended from it.
        if change.branch and not change.branch.apply():
            raise BranchMoved
        return self._move_to(before, after)

    def _move_to(self, before: Contents, after: Contents) -> bool:
        assert after.commit
        moved = self.repository.database.swap(Move(REF, before.commit, after.commit), None)
        if moved:
            self._contents = after
        return moved


def cache_file(repository: Repository) -> Path:
    return repository.local / "cache" / "ledger"


@contextmanager
def _blaming_damage() -> Iterator[None]:
    try:
        yield
    except TrackerError as error:
        if error.code == "git-failed":
            raise damaged(f"an object is lost ({error.message})") from error
        raise
