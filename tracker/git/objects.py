"""Reading objects, and building new ones in memory."""

import os
import stat
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.file import adjust_shared_perm
from dulwich.object_store import DiskObjectStore
from dulwich.objects import (
    Blob,
    Commit,
    ObjectID,
    ShaFile,
    Tree,
    parse_tree,
    serialize_tree,
    sorted_tree_items,
)

from tracker.git.locks import LockFile, patiently, remove_dead_lock
from tracker.git.program import git

_Object = TypeVar("_Object", bound=ShaFile)
# A file's bytes, or the mode and id of an entry.
_Content = bytes | tuple[int, str] | None
_UNREAD = (
    AssertionError, KeyError, OSError, ValueError, zlib.error, ChecksumMismatch, FileFormatException
)  # fmt: skip
# A tree's modes and ids, by name.
_Entries = dict[bytes, tuple[int, ObjectID]]
_TREES_KEPT = 32
_FILE = stat.S_IFREG | 0o644
# Git's own level for loose objects, and three times as fast as dulwich's.
_COMPRESSION = 1


class Objects:
    def __init__(self, store: DiskObjectStore, top: Path) -> None:
        self._store = store
        self._top = top
        # dulwich is not safe for threads.
        self._reading = threading.Lock()
        self._commit = lru_cache(64)(lambda sha: self._load(Commit, sha))
        self._empty = self._parse(Tree, b"", None).get_id(store.object_format)
        # The latest that were read or written: each landing reads what the one before it wrote.
        self._trees: dict[str, _Entries] = {}

    def tree_of(self, commit: str) -> str:
        return bytes(self._commit(commit).tree).decode()

    def parents_and_message(self, commit: str) -> tuple[list[str], str]:
        found = self._commit(commit)
        return [sha.decode() for sha in found.parents], found.message.decode(errors="replace")

    def blob(self, sha: str) -> bytes:
        return self._load(Blob, sha).data

    def entry(self, tree: str, path: str) -> tuple[int, str] | None:
        """The mode and id of what a tree holds at a path."""
        mode = stat.S_IFDIR
        for name in os.fsencode(path).split(b"/"):
            if not stat.S_ISDIR(mode) or name not in self._tree(tree):
                return None
            mode, tree = _entry(self._tree(tree), name)
        return mode, tree

    def file(self, tree: str, path: str) -> str | None:
        """The id of a regular file in a tree."""
        found = self.entry(tree, path)
        return found[1] if found and stat.S_ISREG(found[0]) else None

    def children(self, tree: str) -> Iterator[tuple[str, bool, str]]:
        """Each name in a tree, whether it is a folder, and its id."""
        for name, (mode, sha) in self._tree(tree).items():
            yield os.fsdecode(name), stat.S_ISDIR(mode), sha.decode()

    def changes(self, old: str | None, new: str | None) -> Iterator[tuple[str, str | None]]:
        """Each file that differs between two trees, with its new id or None."""
        before, after = self._tree(old), self._tree(new)
        for name in sorted({name for name, _ in before.items() ^ after.items()}):
            sides = [_entry(side, name) for side in (before, after)]
            files = [sha if mode and not stat.S_ISDIR(mode) else None for mode, sha in sides]
            if any(files):
                yield os.fsdecode(name), files[1]
            for path, sha in self.changes(*(s if stat.S_ISDIR(m) else None for m, s in sides)):
                yield f"{os.fsdecode(name)}/{path}", sha

    def write(self, tree: str | None, files: Mapping[str, _Content]) -> str:
        """A new tree with these files put in, or for None taken out. Bytes keep a file's mode."""
        if tree and not files:
            return tree
        inside: dict[bytes, dict[str, _Content]] = {}
        for path, data in files.items():
            name, _, rest = path.partition("/")
            inside.setdefault(os.fsencode(name), {})[rest] = data
        new = dict(self._tree(tree))
        for key, content in inside.items():
            was, sha = _entry(new, key)
            data = content.get("")
            if "" not in content:
                mode = stat.S_IFDIR
                sha = self.write(sha if stat.S_ISDIR(was) else None, content)
            elif isinstance(data, tuple):
                mode, sha = data
            elif data is not None:
                mode = was if stat.S_ISREG(was) else _FILE
                sha = self.add_blob(data)
            else:
                mode = was
                sha = self._empty.decode()
            new[key] = mode, ObjectID(sha.encode())
            if new[key][1] == self._empty:
                del new[key]
        raw = b"".join(serialize_tree(sorted_tree_items(new, False)))
        written = self.add(self._parse(Tree, raw, None))
        self._keep(written, new)
        return written

    def add_blob(self, data: bytes) -> str:
        return self.add(Blob.from_string(data))

    def add(self, new: ShaFile) -> str:
        sha = new.get_id(self._store.object_format).decode()
        file = Path(self._store.path, sha[:2], sha[2:])
        lock = file.with_suffix(".lock")
        remove_dead_lock(lock)
        patiently(lambda: self._write_loose(new, file), lock)
        return sha

    def _write_loose(self, new: ShaFile, file: Path) -> None:
        with suppress(FileNotFoundError, PermissionError):
            # One that is there already gets a new time, so that `git gc` does not prune it.
            os.utime(file)
            return
        with suppress(FileExistsError):
            file.parent.mkdir()
            adjust_shared_perm(file.parent, self._store.shared_perm)
        with LockFile(file, 0o444) as lock:
            lock.write(new.as_legacy_object(_COMPRESSION), durable=False)
            adjust_shared_perm(lock.path, self._store.shared_perm)
            lock.commit()

    def unlock_objects(self) -> None:
        """Remove the locks that killed writers left, about which git would warn for ever."""
        for lock in Path(self._store.path).glob("??/*.lock"):
            remove_dead_lock(lock)

    def _tree(self, sha: str | None) -> _Entries:
        if not sha:
            return {}
        entries = self._trees.get(sha)
        if entries is None:
            found = parse_tree(self._raw(Tree, sha), self._store.object_format.oid_length)
            entries = {name: (mode, ObjectID(id_)) for name, mode, id_ in found}
        self._keep(sha, entries)
        return entries

    def _keep(self, sha: str, entries: _Entries) -> None:
        with self._reading:
            self._trees.pop(sha, None)
            self._trees[sha] = entries
            if len(self._trees) > _TREES_KEPT:
                del self._trees[next(iter(self._trees))]

    def _load(self, kind: type[_Object], sha: str) -> _Object:
        return self._parse(kind, self._raw(kind, sha), ObjectID(sha.encode()))

    def _raw(self, kind: type[ShaFile], sha: str) -> bytes:
        try:
            with self._reading:
                return self._store.get_raw(ObjectID(sha.encode()))[1]
        except _UNREAD:
            # Git copes with a repack between two looks and with SHA-256 in a borrowed store,
            # fetches what a partial clone lacks, and names what is damaged.
            return git(self._top, "cat-file", kind.type_name.decode(), sha).data

    def _parse(self, kind: type[_Object], raw: bytes, sha: ObjectID | None) -> _Object:
        hashes = self._store.object_format
        return cast(_Object, ShaFile.from_raw_string(kind.type_num, raw, sha, object_format=hashes))


def _entry(tree: _Entries, name: bytes) -> tuple[int, str]:
    return (tree[name][0], tree[name][1].decode()) if name in tree else (0, "")
