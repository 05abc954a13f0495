"""What a repository's state and leases go by. A move keeps these names, and a copy gets its own."""

import json
import os
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.git import links
from tracker.git.names import safe
from tracker.system import disk
from tracker.system.host import machine, state_folder

FORMAT = 1
# In a state folder whose repository has moved: where that is now.
_OWNER = "owner"


class Identity(NamedTuple):
    """A repository's names. `host` and `path` say where git's directory was last seen."""

    host: str
    path: str
    folder: str
    # Names this clone in the ledger, without giving away its path.
    clone: str
    # The clones that this is a copy of. Their runs are not running here.
    originals: list[str]
    format: int = FORMAT

    @property
    def state(self) -> Path:
        return state_folder(self.folder)


def identify(common: Path, file: Path) -> Identity:
    """The repository's identity. This writes only to note a move or a copy."""
    known = _stored(file) or _new(_linked_to(common))
    now = known._replace(host=machine(), path=str(common))
    if _is_another(_owner(known), common):
        now = _new(common)._replace(originals=sorted({*known.originals, known.clone}))
    elif known.host != now.host:
        # Machines that were made from one image differ in nothing else.
        originals = sorted({*known.originals, known.clone})
        now = now._replace(clone=_checksum(now.host, now.path), originals=originals)
    with suppress(OSError):
        if now.folder == known.folder and now.path != known.path:
            disk.replace(now.state / _OWNER, os.fsencode(common), durable=False)
        if now != known:
            record(now, file)
    return now


def record(identity: Identity, file: Path) -> None:
    disk.replace(file, json.dumps(identity._asdict()).encode(), durable=False)


def _stored(file: Path) -> Identity | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        fields = json.loads(file.read_bytes())
        if fields["format"] > FORMAT:
            message = f"{file} has format version {fields['format']}, newer than version {FORMAT}"
            raise TrackerError("newer-format", message, "Upgrade tracker.")
        return Identity._make(fields[name] for name in Identity._fields)
    return None


def _new(common: Path) -> Identity:
    """The names that follow from a path, unless a repository that was there took them along."""
    host = machine()
    path = str(common)
    name = safe(common.parent.name if common.name == ".git" else common.name)
    seeds = (f"{path} {n}" if n else path for n in count())
    named = (Identity(host, path, f"{name}-{_checksum(s)}", _checksum(host, s), []) for s in seeds)
    return next(one for one in named if not _is_another(_owner(one), common))


def _linked_to(common: Path) -> Path:
    """Where the repository was when it made its worktrees. Version 0.1.0 left no other record."""
    for marked in common.glob(f"worktrees/*/{links.HOME_FILE}"):
        folder = links.folder_of(marked.parent)
        entry = links.entry_of(folder) if folder else None
        if entry:
            return entry.parent.parent
    return common


def _owner(identity: Identity) -> Path:
    with suppress(OSError):
        return Path(os.fsdecode((identity.state / _OWNER).read_bytes()))
    return Path(identity.path)


def _is_another(path: Path, common: Path) -> bool:
    return os.path.exists(path / "HEAD") and not path.samefile(common)


def _checksum(*words: str) -> str:
    return f"{zlib.crc32(os.fsencode(' '.join(words))):08x}"
