"""The `bwrap` program: whether it works here, and its command line for a view of the files."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from tracker.errors import TrackerError
from tracker.system import host

_ALWAYS = "--ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --cap-drop ALL"
_NAMESPACES = "--unshare-user --unshare-pid --unshare-ipc"
_GET_IT = "Install bubblewrap: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`."
_PROFILE = "bwrap-userns-restrict"
_ALLOW_IT = (
    "It needs user namespaces. On Ubuntu 24.04: `sudo apt install apparmor-profiles"
    f" && sudo ln -sf /usr/share/apparmor/extra-profiles/{_PROFILE} /etc/apparmor.d/"
    f" && sudo apparmor_parser -r /etc/apparmor.d/{_PROFILE}`."
    " In a container, allow them and the mounting of /proc."
)


class Mount(NamedTuple):
    """How one path appears in the sandbox.

    `source` is what appears at `path`, if that is not the path itself.

    `hide` and `empty` both show nothing, but an `empty` folder can be written.
    """

    path: Path
    mode: Literal["read", "write", "hide", "empty"]
    source: Path | None = None


@cache
def require() -> str:
    """The program, once it has been seen to confine a command."""
    if not host.can_confine():
        message = f"the sandbox needs Linux, and this is {os.uname().sysname}"
        raise TrackerError("no-sandbox", message, "Run in a Linux machine, or with `--no-sandbox`.")
    program = shutil.which("bwrap")
    if not program:
        raise TrackerError("no-sandbox", "the sandbox needs `bwrap`, which is not on PATH", _GET_IT)
    argv = [os.path.abspath(program), *_ALWAYS.split(), *_NAMESPACES.split(), "--unshare-net"]
    tried = subprocess.run([*argv, "/bin/sh", "-c", ":"], cwd="/", capture_output=True, check=False)
    if tried.returncode:
        said = tried.stderr.decode(errors="replace").strip()
        raise TrackerError("no-sandbox", f"bubblewrap is not allowed here: {said}", _ALLOW_IT)
    return argv[0]


@cache
def why_not() -> str | None:
    """Why no command can be confined here, and what would mend that."""
    try:
        require()
    except TrackerError as error:
        return f"{error.message}. {error.hint}"
    return None


def arguments(mounts: Iterable[Mount], empty_file: Path, *, has_network: bool) -> list[str]:
    """The command line of `bwrap`.

    All is read-only but for `mounts`. A deeper path wins, and at one path the last mount.
    """
    argv = [require(), *_ALWAYS.split(), *_NAMESPACES.split()]
    if not has_network:
        argv.append("--unshare-net")
    last = {mount.path: mount for mount in mounts}
    sealed = []
    for path, mode, source in sorted(last.values(), key=lambda mount: len(mount.path.parts)):
        if mode == "empty":
            argv += ["--tmpfs", str(path)]
        elif mode == "hide" and path.is_dir():
            argv += ["--tmpfs", str(path)]
            sealed += ["--remount-ro", str(path)]
        else:
            shown = empty_file if mode == "hide" else source or path
            argv += ["--bind-try" if mode == "write" else "--ro-bind-try", str(shown), str(path)]
    return argv + sealed
