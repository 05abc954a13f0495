"""Reading and swapping refs: directly where they are files, and else through git."""

import errno
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from dulwich.errors import RefFormatError
from dulwich.reflog import format_reflog_line
from dulwich.refs import DiskRefsContainer, Ref, check_ref_format

from tracker.git.locks import PATIENCE, LockFile, patiently, remove_dead_lock
from tracker.git.names import Move
from tracker.git.program import failure, git
from tracker.system import disk


class Refs:
    """Reads and swaps refs through git, which can do it in any repository."""

    def __init__(self, top: Path, lock: Path, who: Callable[[], bytes]) -> None:
        self._top = top
        self._lock = lock
        self._who = who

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
        """Delete refs through git, since dulwich loses races when it packs refs."""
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
        self._common = common
        self._note = lock.with_suffix(".pending")
        self._files = DiskRefsContainer(common)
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
        name = self._writable(move.ref)
        file = self._common / name
        with suppress(FileExistsError):
            file.parent.mkdir(parents=True)
        with LockFile(file) as lock:
            # While we hold the lock, no git changes the ref or drops its file to pack it.
            if self.read(name) != move.old or (move.old is None and file.exists()):
                return False
            if move.new != move.old:
                lock.write(f"{move.new}\n".encode(), durable=True)
                if message:
                    self._log(name, move, message)
                lock.commit()
        return True

    def _writable(self, name: str) -> str:
        """The ref that a write to `name` changes, as it may be symbolic. Raises if none can be."""
        with self._using:
            real = self._files.follow(Ref(os.fsencode(name)))[0][-1]
            packed = self._files.get_packed_refs()
        if not real.startswith(b"refs/") or not check_ref_format(real):
            raise RefFormatError(real)
        path = Path(os.fsdecode(real))
        if any(os.fsencode(folder) in packed for folder in path.parents):
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(self._common / path))
        return str(path)

    def _log(self, name: str, move: Move, message: str) -> None:
        old = move.old or "0" * len(move.new)
        why = message.encode(errors="replace")
        now = int(time.time())
        line = format_reflog_line(old.encode(), move.new.encode(), self._who(), now, 0, why)
        file = self._common / "logs" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as log:
            log.write(line + b"\n")
