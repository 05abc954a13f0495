"""Commits and refs, through dulwich: build in memory, then publish with one conditional update."""

import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from dulwich.file import adjust_shared_perm
from dulwich.objects import Commit, ObjectID, parse_timezone
from dulwich.refs import Ref
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from tracker import disk
from tracker.errors import TrackerError
from tracker.git.names import Move
from tracker.git.objects import Objects, patiently, remove_dead_lock
from tracker.git.program import git

_UNSUPPORTED = {
    "objectformat": ("sha256", "SHA-256", "Use a SHA-1 repository."),
    "refstorage": ("reftable", "reftable", "Run `git refs migrate --ref-format=files`."),
}


class Database(Objects):
    def __init__(self, top: Path, common: Path, refs_lock: Path) -> None:
        try:
            self._repo = Repo(common, bare=True)
        except (UnsupportedExtension, UnsupportedVersion) as error:
            message = f"the repository uses a git extension that is not supported: {error}"
            raise TrackerError("unsupported-repository", message, "Use a plain clone.") from error
        weakref.finalize(self, self._repo.close)
        for key, value in self._repo.get_config().items((b"extensions",)):
            refused, name, hint = _UNSUPPORTED.get(key.decode().lower(), ("", "", ""))
            if name and value.decode() == refused:
                message = f"{name} repositories are not supported"
                raise TrackerError("unsupported-repository", message, hint)
        # Git's own level for loose objects, and three times as fast as dulwich's.
        self._repo.object_store.loose_compression_level = 1
        super().__init__(self._repo.object_store, top)
        self._common, self._refs_lock = common, refs_lock
        self._using_refs = threading.Lock()
        if self._store.shared_perm:
            # What is made in these folders later follows them.
            disk.make_folder(locks := refs_lock.parent)
            ours = (*locks.parent.iterdir(), *locks.iterdir())
            self.share(*(str(path.relative_to(common)) for path in ours))

    def identity(self, *, required: bool = False, role: str = "COMMITTER") -> bytes:
        """Who commits. The ledger may be written anonymously; a branch may not."""
        if required and not all(self._identities.values()):
            hint = 'Run `git config user.name "Your Name"` and `git config user.email ADDRESS`.'
            raise TrackerError("no-identity", "git has no identity to commit with", hint)
        return self._identities[role] or b"tracker <tracker@localhost>"

    @cached_property
    def _identities(self) -> dict[str, bytes]:
        roles = ("AUTHOR", "COMMITTER")
        replies = {role: git(self._top, "var", f"GIT_{role}_IDENT", ok=None) for role in roles}
        return {role: b"".join(reply.data.rpartition(b">")[:2]) for role, reply in replies.items()}

    def commit(
        self, tree: str, parents: Sequence[str], message: str, *, author: str = "AUTHOR"
    ) -> str:
        """`author` is the role whose identity is given as the author."""
        commit = Commit()
        commit.tree = ObjectID(tree.encode())
        commit.parents = [ObjectID(parent.encode()) for parent in dict.fromkeys(parents)]
        commit.author, commit.committer = self.identity(role=author), self.identity()
        commit.author_time = commit.commit_time = int(time.time())
        zone = parse_timezone(time.strftime("%z").encode())[0]
        commit.author_timezone = commit.commit_timezone = zone
        commit.message = message.replace("\0", "").rstrip().encode(errors="replace") + b"\n"
        return self.add(commit)

    def ref(self, name: str) -> str | None:
        with self._using_refs:
            sha = self._repo.refs.read_ref(Ref(os.fsencode(name)))
        return sha.decode() if sha else None

    def swap(self, move: Move, why: str | None) -> bool:
        """Move a ref if it is where we think, and say whether it was. `why` goes in the reflog."""
        with self._turn() as note:
            note.write_bytes(os.fsencode(move.ref))
            moved = patiently(lambda: self._swap(move, why), self._common / f"{move.ref}.lock")
        self.share(move.ref, f"logs/{move.ref}")
        return moved

    def share(self, *names: str) -> None:
        """Apply `core.sharedRepository` to paths in git's directory. dulwich does only objects."""
        if permission := self._store.shared_perm:
            for path in {part for name in names for part in (Path(name), *Path(name).parents[:-1])}:
                with suppress(OSError):
                    adjust_shared_perm(self._common / path, permission)

    def unlock(self, ref: str) -> None:
        """Remove the lock on a ref whose holder is known to be dead."""
        if ref:
            remove_dead_lock(self._common / f"{ref}.lock")

    def delete(self, refs: Mapping[str, str]) -> None:
        """Delete refs that still have the given values. dulwich loses races when it packs refs."""
        script = "".join(f"delete {name} {sha}\n" for name, sha in refs.items())
        with self._turn():
            if refs:
                git(self._top, "update-ref", "--stdin", stdin=os.fsencode(script), ok=None)

    @contextmanager
    def _turn(self) -> Iterator[Path]:
        """The sole right to change refs, and a file in which to note one before dulwich locks it.

        A kill would leave that ref's `.lock` behind, which blocks git too. So each turn begins
        by removing the lock that a note names.
        """
        note = self._refs_lock.with_suffix(".pending")
        with disk.locked(self._refs_lock):
            with suppress(FileNotFoundError):
                self.unlock(os.fsdecode(note.read_bytes()))
            try:
                yield note
            finally:
                note.unlink(missing_ok=True)

    def _swap(self, move: Move, why: str | None) -> bool:
        refs, name, new = self._repo.refs, Ref(os.fsencode(move.ref)), ObjectID(move.new.encode())
        who, message = self.identity(), f"tracker: {why}".encode() if why else None
        with self._using_refs:
            if move.old is None:
                return refs.add_if_new(name, new, committer=who, message=message)
            old = ObjectID(move.old.encode())
            return refs.set_if_equals(name, old, new, committer=who, message=message)
