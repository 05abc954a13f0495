"""Reading and swapping refs: through dulwich where they are files, and else through git."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from dulwich.objects import ObjectID
from dulwich.reflog import format_reflog_line
from dulwich.refs import DiskRefsContainer, Ref

from tracker.git.locks import PATIENCE, patiently, remove_dead_lock
from tracker.git.names import Move
from tracker.git.program import failure, git
from tracker.system import disk


class Refs:
    """Through git, which can do it in any repository."""

    def __init__(self, top: Path, lock: Path, who: Callable[[], bytes]) -> None:
        self._top, self._lock, self._who = top, lock, who

    def read(self, name: str) -> str | None:
        return git(self._top, "rev-parse", "-q", "--verify", name, ok=(0, 1)).text or None

    def swap(self, move: Move, message: str | None) -> bool:
        logged = ("--create-reflog", "-m", message) if message else ()
        patient = ("-c", f"reftable.lockTimeout={int(PATIENCE * 1000)}")
        with self._turn():
            change = (move.ref, move.new, move.old or "")
            reply = git(self._top, *patient, "update-ref", *logged, *change, ok=None)
            if reply.code and self.read(move.ref) == move.old:
                raise failure("update-ref", reply)
        return not reply.code

    def delete(self, refs: Mapping[str, str]) -> None:
        """Always through git, since dulwich loses races when it packs refs."""
        script = "".join(f"delete {name} {sha}\n" for name, sha in refs.items())
        with self._turn():
            if refs:
                git(self._top, "update-ref", "--stdin", stdin=os.fsencode(script), ok=None)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with disk.locked(self._lock):
            yield


class FileRefs(Refs):
    def __init__(self, top: Path, lock: Path, who: Callable[[], bytes], common: Path) -> None:
        super().__init__(top, lock, who)
        self._common, self._note = common, lock.with_suffix(".pending")
        self._files = DiskRefsContainer(common, logger=self._log)
        # dulwich is not safe for threads.
        self._using = threading.Lock()

    def read(self, name: str) -> str | None:
        with self._using:
            sha = self._files.read_ref(Ref(os.fsencode(name)))
        return sha.decode() if sha else None

    def swap(self, move: Move, message: str | None) -> bool:
        with self._turn():
            self._note.write_bytes(os.fsencode(move.ref))
            return patiently(lambda: self._swap(move, message), self._common / f"{move.ref}.lock")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """A kill in a swap leaves that ref's `.lock` behind, which blocks git too.

        So a swap notes its ref first, and each turn begins by removing the lock that a note names.
        """
        with super()._turn():
            with suppress(FileNotFoundError):
                if ref := os.fsdecode(self._note.read_bytes()):
                    remove_dead_lock(self._common / f"{ref}.lock")
            try:
                yield
            finally:
                self._note.unlink(missing_ok=True)

    def _swap(self, move: Move, message: str | None) -> bool:
        name, new = Ref(os.fsencode(move.ref)), ObjectID(move.new.encode())
        why = message.encode(errors="replace") if message else None
        with self._using:
            if move.old is None:
                return self._files.add_if_new(name, new, message=why)
            return self._files.set_if_equals(name, ObjectID(move.old.encode()), new, message=why)

    def _log(self, ref: bytes, old: bytes, new: bytes, *details: object) -> None:
        # For a new ref dulwich gives 40 zeros, whatever the length of an id.
        old, message = old.ljust(len(new), b"0"), details[-1]
        assert isinstance(message, bytes)
        line = format_reflog_line(old, new, self._who(), int(time.time()), 0, message)
        file = self._common / "logs" / os.fsdecode(ref)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as log:
            log.write(line + b"\n")
