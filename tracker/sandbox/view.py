"""What a confined command sees of the machine, beside its worktree and its git directory."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tracker.git.repository import Repository
from tracker.sandbox import caches, paths
from tracker.sandbox.bubblewrap import Mount
from tracker.settings.schema import SandboxSettings
from tracker.system import disk
from tracker.system.command import Access

TMP = Path("/tmp")


def mounts(
    repository: Repository, options: SandboxSettings, access: Access, secrets: Sequence[Path]
) -> Iterator[Mount]:
    def places(*names: str) -> list[Path]:
        return [*paths.resolved(names, repository.top)]

    ours = [repository.top, repository.home, repository.state]
    needed = places("~", sys.prefix, sys.base_prefix, __file__, *os.get_exec_path())
    in_tmp = {TMP / path.parts[2] for path in (*ours, *needed) if TMP in path.parents}
    yield from (Mount(path, "read") for path in (*in_tmp, *ours))
    # The rest of the host's /tmp is out of sight already.
    seen = (it for it in secrets if TMP not in it.parents or TMP / it.parts[2] in in_tmp)
    hidden = {path for path in seen if _is_there(path) and path not in (*needed, TMP)}
    yield from (Mount(path, "hide") for path in hidden if hidden.isdisjoint(path.parents))
    yield from (Mount(path, "read") for path in needed if not hidden.isdisjoint(path.parents))
    # Programs count on writing there, and `write` would bring its sockets back.
    yield from (Mount(path, "empty") for path in places("$XDG_RUNTIME_DIR") if path in hidden)
    allowed = (name for name in options.allow if not name.isidentifier())
    yield from (Mount(path, "read") for path in places(*allowed, *access.read))
    for path in places(*caches.of_installed_tools()):
        with suppress(OSError):
            disk.make_folder(path)
            yield Mount(path, "write")
    for path in (*places(*options.write, *access.write), *access.folders):
        if not path.exists():
            disk.make_folder(path)
        yield Mount(path, "write")
    yield from (Mount(path, "hide") for path in places(*options.hide) if _is_there(path))


def search_path(path: str, secrets: Sequence[Path]) -> str:
    """A PATH that needs no link in a hidden folder, which is where fnm keeps the one to Node."""
    starts = tuple(f"{secret}/" for secret in secrets)
    parts = path.split(os.pathsep)
    return os.pathsep.join(os.path.realpath(it) if it.startswith(starts) else it for it in parts)


def _is_there(path: Path) -> bool:
    """Whether there is something to hide. `DOCKER_CONFIG=/dev/null` names no secret."""
    return os.path.exists(path) and not path.is_char_device()
