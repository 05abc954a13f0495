"""Starting the `git` program."""

import os
import re
import subprocess
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.git.limit import LIMIT

MINIMUM = (2, 38)
# A hook inherits these. They would point git at the hook's tree, wherever we start it.
_LOCATORS = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
    | {"GIT_REFLOG_ACTION"}
)
_QUIET = ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false")
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class GitResult(NamedTuple):
    code: int
    data: bytes
    error: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def items(self) -> list[str]:
        """The entries of output that was asked for with `-z`."""
        return [os.fsdecode(item) for item in self.data.split(b"\0") if item]


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATORS}


def without_maintenance(env: Mapping[str, str]) -> dict[str, str]:
    """An environment in which a commit starts no `git maintenance`.

    Killed, that leaves a lock which turns the repository's upkeep off for good, without a word.
    """
    # What `git -c` sets. Agents filter variables, and git dies on half of a GIT_CONFIG_KEY_0 pair.
    name = "GIT_CONFIG_PARAMETERS"
    return {**env, name: f"{env.get(name, '')} 'maintenance.auto=false'".lstrip()}


def git(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    ok: Container[int] | None = (0,),
    env: Mapping[str, str] | None = None,
    hooks: bool = False,
    patience: Callable[[], float] | None = None,
) -> GitResult:
    """Run git, and raise unless its exit code is in `ok`. None accepts any.

    It runs in a session of its own, so a signal meant for us never stops it half-way.
    `patience` gives the seconds that it may take, and is asked again as they pass. Without it, one
    that is ended for taking too long raises, whatever `ok` is.
    """
    fixed = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        process = subprocess.Popen(
            ["git", "-C", folder, *_QUIET, *(() if hooks else _NO_HOOKS), *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**environment(), **fixed, **(env or {})},
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise TrackerError("git-missing", "git is not on PATH", "Install git.") from error
    with process, LIMIT.watching(process.pid, patience) as watched:
        data, said = process.communicate(stdin)
    reply = GitResult(process.returncode, data, said.decode(errors="replace").strip())
    is_cut_short = watched.was_ended and reply.code
    if is_cut_short:
        reply = reply._replace(error=f"no answer in {watched.seconds:.0f} s")
    if (is_cut_short and not patience) or (ok is not None and reply.code not in ok):
        command = next(arg for arg in args if arg[0] != "-" and "=" not in arg)
        raise failure(command, reply)
    return reply


def failure(command: str, reply: GitResult) -> TrackerError:
    return TrackerError("git-failed", f"git {command} failed: {cause(reply)}", "Mend that first.")


def cause(reply: GitResult) -> str:
    """Git's complaint on one line."""
    lines = (line for line in reply.error.splitlines() if not line.startswith("hint:"))
    return " ".join(re.sub(r"^(fatal|error): ", "", line).strip() for line in lines if line)


def version(folder: Path) -> str:
    """Git's version. Raises if it is too old for `merge-tree --write-tree`."""
    found = re.search(r"(\d+)\.(\d+)\S*", git(folder, "--version").text)
    if not found or (int(found[1]), int(found[2])) < MINIMUM:
        needed = ".".join(map(str, MINIMUM))
        message = f"git {found[0] if found else ''} is too old; {needed} or newer is needed"
        raise TrackerError("git-too-old", message, "Upgrade git.")
    return found[0]
