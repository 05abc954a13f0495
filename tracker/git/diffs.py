"""The files that differ between two trees, and the size of a blob without reading all of it."""

import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tracker.git.program import git
from tracker.git.repository import Repository

# The kinds of entry in a pack that hold a delta: against an offset, and against an id.
_OFFSET_DELTA, _ID_DELTA = 6, 7
# Enough compressed bytes to hold any header.
_START = 1024


class Difference(NamedTuple):
    """The blob on each side, or None where there is no regular file."""

    path: str
    old: str | None
    new: str | None


def differences(repository: Repository, before: str, after: str) -> Iterator[Difference]:
    database = repository.database
    try:
        paths = [path for path, _ in database.changes(before, after)]
    except RecursionError:
        paths = git(repository.top, "diff-tree", "-r", "-z", "--name-only", before, after).items
    for path in paths:
        yield Difference(path, database.file(before, path), database.file(after, path))


def files_in(repository: Repository, tree: str) -> Iterator[tuple[str, str]]:
    """The path and blob of each regular file, read only as far as the caller goes."""
    database = repository.database
    folders = [("", tree)]
    while folders:
        prefix, folder = folders.pop()
        for name, is_folder, sha in database.children(folder):
            if is_folder:
                folders.append((f"{prefix}{name}/", sha))
            elif database.file(folder, name):
                yield prefix + name, sha


def size(repository: Repository, blob: str) -> int:
    """A blob's size in bytes. Git is started only for one outside the repository's own store."""
    objects = repository.common / "objects"
    with suppress(OSError, ValueError, IndexError, zlib.error):
        loose = objects / blob[:2] / blob[2:]
        if loose.exists():
            with loose.open("rb") as file:
                return int(_inflated(file).partition(b"\0")[0].removeprefix(b"blob "))
        for index in (objects / "pack").glob("*.idx"):
            with suppress(KeyError):
                return _packed_size(index, blob)
    return int(git(repository.top, "cat-file", "-s", blob).text)


def _packed_size(index: Path, blob: str) -> int:
    from dulwich.object_format import SHA1, SHA256
    from dulwich.objects import RawObjectID
    from dulwich.pack import load_pack_index

    raw = RawObjectID(bytes.fromhex(blob))
    with closing(load_pack_index(index, SHA1 if len(raw) == 20 else SHA256)) as loaded:
        offset = loaded.object_offset(raw)
    with index.with_suffix(".pack").open("rb") as pack:
        pack.seek(offset)
        header = _number(pack)
        kind = header >> 4 & 7
        if kind == _OFFSET_DELTA:
            _number(pack)
        elif kind == _ID_DELTA:
            pack.read(len(raw))
        else:
            return header >> 7 << 4 | header & 15
        # A delta begins with the size of its base, then that of its result.
        delta = BytesIO(_inflated(pack))
        _number(delta)
        return _number(delta)


def _inflated(file: BinaryIO) -> bytes:
    return zlib.decompressobj().decompress(file.read(_START), 32)


def _number(file: BinaryIO) -> int:
    """Read a number of seven bits to a byte, lowest first. The top bit says that more follow."""
    value = shift = 0
    while True:
        byte = file.read(1)[0]
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return value
