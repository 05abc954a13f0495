"""All that differs between Linux and macOS.

The process guard runs this file as a program, so it imports nothing of ours.
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

IS_MAC = sys.platform == "darwin"


def can_confine() -> bool:
    return sys.platform == "linux" and not IS_MAC


def can_watch_one_folder() -> bool:
    """FSEvents reports all that is below a folder, such as each file in `node_modules`."""
    return not IS_MAC


def state_folder(name: str) -> Path:
    """The same on both systems. The usual place on a Mac has a space, which breaks many builds."""
    home = os.environ.get("XDG_STATE_HOME", "").strip() or Path.home() / ".local/state"
    folder = Path(home, "tracker", name)
    earlier = Path.home() / "Library/Application Support/tracker" / name
    if IS_MAC and earlier.is_dir() and not folder.exists():
        # Up to 0.2.0 it was there. The link keeps the paths of its worktrees good.
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            earlier.rename(folder)
            earlier.symlink_to(folder)
        except OSError:
            return (folder if folder.exists() else earlier).resolve()
    return folder.resolve()


def machine() -> str:
    """A name for this machine that lasts. A Mac takes its host name from the network."""
    return (IS_MAC and _hardware_id()) or os.uname().nodename


@cache
def _hardware_id() -> str | None:
    env = {"PATH": f"{os.environ.get('PATH', os.defpath)}:/usr/sbin"}
    with suppress(OSError):
        asked = ["ioreg", "-rd1", "-c", "IOPlatformExpertDevice"]
        said = subprocess.run(asked, env=env, capture_output=True, check=False).stdout
        if found := re.search(rb'"IOPlatformUUID" = "([\w-]+)"', said):
            return found[1].decode()
    return None


class Awake:
    """Keeps the machine from sleeping, where it allows that. The hold ends when we do."""

    def __init__(self) -> None:
        self._is_held = False
        self._holder: subprocess.Popen[bytes] | None = None

    def hold(self, is_wanted: bool) -> None:
        if is_wanted == self._is_held:
            return
        self._is_held = is_wanted
        if not is_wanted:
            self.close()
            return
        why = ("--what=idle:sleep", "--who=tracker", "--why=A run is at work")
        program = ("caffeinate", "-i", "-s") if IS_MAC else ("systemd-inhibit", *why)
        quiet = subprocess.DEVNULL
        with suppress(OSError):
            self._holder = subprocess.Popen(
                [*program, "cat"],
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
            )

    def close(self) -> None:
        holder, self._holder = self._holder, None
        if holder:
            with holder, suppress(OSError):
                os.killpg(holder.pid, signal.SIGKILL)


class Marks:
    """Finds the processes that carry a mark: a variable that a command's descendants inherit."""

    def __init__(self, *, only_newer: bool = True) -> None:
        self.is_available = IS_MAC or _has_own_proc()
        # None of these can be ours, and reading them all after each command would be slow.
        self._older = self._processes() if only_newer else set()

    def groups(self, marks: Collection[str]) -> set[int]:
        """The process groups in which a process carries one of the marks.

        A group never spans sessions and a command starts one, so these hold no outsider.
        """
        now, found = self._processes(), set()
        # The id of a process that has ended may be given to one of ours.
        self._older = self._older & now
        for pid in now - self._older:
            with suppress(OSError):
                if any(mark.encode() in _environment_of(pid) for mark in marks):
                    found.add(os.getpgid(pid))
        return found

    def _processes(self) -> set[int]:
        if IS_MAC:
            import psutil

            return set(psutil.pids())
        return (
            {int(it) for it in os.listdir("/proc") if it.isdecimal()}
            if self.is_available
            else set()
        )


def _has_own_proc() -> bool:
    """In the /proc of another pid namespace, the same number means another process."""
    with suppress(OSError):
        return os.readlink("/proc/self") == str(os.getpid())
    return False


def _environment_of(pid: int) -> bytes:
    if not IS_MAC:
        return Path(f"/proc/{pid}/environ").read_bytes()
    import psutil

    with suppress(psutil.Error):
        return os.fsencode(" ".join(psutil.Process(pid).environ()))
    return b""


def signal_groups(groups: Iterable[int], number: int) -> bool:
    """Says whether any was there."""
    reached = False
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
            reached = True
    return reached


def _end_marked(marks: Collection[str]) -> None:
    """Git needs the TERM to drop its locks."""
    processes = Marks(only_newer=False)
    found = processes.groups(marks)
    if signal_groups(found, signal.SIGTERM):
        time.sleep(0.1)
        signal_groups(found | processes.groups(marks), signal.SIGKILL)


if __name__ == "__main__":
    _end_marked(sys.argv[1:])
