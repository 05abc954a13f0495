"""Commits and refs: build in memory, then publish with one conditional update."""

import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dulwich.config import ConfigFile
from dulwich.file import adjust_shared_perm
from dulwich.object_format import get_object_format
from dulwich.object_store import DiskObjectStore
from dulwich.objects import Commit, ObjectID, format_timezone, parse_timezone
from dulwich.repo import parse_shared_repository

from tracker.errors import TrackerError
from tracker.git.locks import remove_dead_lock
from tracker.git.names import HEADS, OURS, Move
from tracker.git.objects import Objects
from tracker.git.program import cause, git
from tracker.git.refs import FileRefs, Refs
from tracker.system import disk

# Any other may change how objects must be written.
_KNOWN_EXTENSIONS = frozenset(
    {"noop", "noop-v1", "objectformat", "partialclone", "preciousobjects", "refstorage"}
    | {"relativeworktrees", "submodulepathconfig", "worktreeconfig"}
)
# Seconds for a signer, which may be asking for a passphrase or a touch.
_SIGNING_PATIENCE = 120.0


class Author(NamedTuple):
    name: bytes
    time: int
    zone: int


class Database(Objects):
    def __init__(self, top: Path, common: Path, refs_lock: Path) -> None:
        config = ConfigFile.from_path(common / "config")
        core, extensions = (_section(config, name) for name in (b"core", b"extensions"))
        unknown = sorted(extensions.keys() - _KNOWN_EXTENSIONS)
        if unknown and core.get("repositoryformatversion") == "1":
            message = f"the repository uses a git extension that is not supported: {unknown[0]}"
            raise TrackerError("unsupported-repository", message, "Use a plain clone.")
        store = DiskObjectStore(
            common / "objects",
            shared_perm=parse_shared_repository(core.get("sharedrepository", "false")),
            object_format=get_object_format(extensions.get("objectformat")),
        )
        weakref.finalize(self, store.close)
        super().__init__(store, top)
        self._common = common
        usual = (top, refs_lock, self.identity)
        self.has_ref_files = extensions.get("refstorage", "files") == "files"
        self._refs = FileRefs(*usual, common) if self.has_ref_files else Refs(*usual)
        # Where this process last moved each integration branch.
        self.advanced: dict[str, str] = {}
        if store.shared_perm:
            # What is made in these folders later follows them.
            locks = refs_lock.parent
            disk.make_folder(locks)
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

    @cached_property
    def signs(self) -> bool:
        asked = ("config", "--type=bool", "--get", "commit.gpgSign")
        return git(self._top, *asked, ok=(0, 1)).text == "true"

    def author_of(self, commit: str) -> Author:
        found = self._commit(commit)
        return Author(found.author, found.author_time, found.author_timezone)

    def commit(
        self, tree: str, parents: Sequence[str], message: str, *, author: Author | None = None
    ) -> str:
        """A commit for a branch, signed if git would sign it. Its author is by default ours."""
        make = self._signed_commit if self.signs else self.unsigned_commit
        return make(tree, parents, message, author)

    def author_now(self, role: str = "AUTHOR") -> Author:
        zone = parse_timezone(time.strftime("%z").encode())[0]
        return Author(self.identity(role=role), int(time.time()), zone)

    def _signed_commit(
        self, tree: str, parents: Sequence[str], message: str, author: Author | None
    ) -> str:
        who, seconds, zone = author or self.author_now()
        name, _, email = who.decode(errors="replace").partition(" <")
        env = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email.removesuffix(">")}
        env["GIT_AUTHOR_DATE"] = f"@{seconds} {format_timezone(zone).decode()}"
        command = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-S", tree]
        command += [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
        text = _encoded(message)
        reply = git(
            self._top, *command, stdin=text, env=env, ok=None, patience=lambda: _SIGNING_PATIENCE
        )
        if reply.code:
            complaint = f"`commit.gpgSign` is set, and git cannot sign: {cause(reply)}"
            hint = "Mend or unlock the signer, or run `git config commit.gpgSign false`."
            raise TrackerError("cannot-sign", complaint, hint)
        return reply.text

    def unsigned_commit(
        self, tree: str, parents: Sequence[str], message: str, author: Author | None = None
    ) -> str:
        commit = Commit()
        commit.tree = ObjectID(tree.encode())
        commit.parents = [ObjectID(parent.encode()) for parent in dict.fromkeys(parents)]
        commit.author, commit.author_time, commit.author_timezone = author or self.author_now()
        commit.committer, commit.commit_time, commit.commit_timezone = self.author_now("COMMITTER")
        commit.message = _encoded(message)
        return self.add(commit)

    def ref(self, name: str) -> str | None:
        return self._refs.read(name)

    def swap(self, move: Move, why: str | None, *, is_shared: bool = False) -> bool:
        """Move a ref if it is where we think, and say whether it was. `why` goes in the reflog.

        Any branch but a ticket's is shared, and moves only through `branches.py`.
        """
        is_branch = move.ref.startswith(HEADS)
        assert is_shared or not is_branch or move.ref.startswith(f"{HEADS}ticket/"), move.ref
        moved = self._refs.swap(move, OURS + why if why else None)
        self.share(move.ref, f"logs/{move.ref}")
        return moved

    def delete(self, refs: Mapping[str, str]) -> None:
        """Delete refs that still have the given values."""
        self._refs.delete(refs)

    def share(self, *names: str) -> None:
        """Apply `core.sharedRepository` to paths in git's directory."""
        if permission := self._store.shared_perm:
            for path in {part for name in names for part in (Path(name), *Path(name).parents[:-1])}:
                with suppress(OSError):
                    adjust_shared_perm(self._common / path, permission)

    def unlock(self, ref: str) -> None:
        """Remove the lock on a ref whose holder is known to be dead."""
        remove_dead_lock(self._common / f"{ref}.lock")


def _section(config: ConfigFile, name: bytes) -> dict[str, str]:
    pairs = config.items((name,))
    return {key.decode().lower(): value.decode(errors="replace") for key, value in pairs}


def _encoded(message: str) -> bytes:
    return message.replace("\0", "").rstrip().encode(errors="replace") + b"\n"
