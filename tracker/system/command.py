"""A command to run, and how it ended."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

SHELL = "/bin/sh"


class Access(NamedTuple):
    """What a command needs beside its worktree, should it be confined.

    `write` and `read` may begin with `~` or a variable. `variables` matches its secrets' names.
    """

    folders: tuple[Path, ...] = ()
    write: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    variables: str = ""


class Command(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str] = {}
    stdin: Path = Path(os.devnull)
    # Whether it may leave a daemon running, as `setup` may start a database.
    may_detach: bool = False
    # The seconds for which it may print nothing.
    idle: float | None = None
    # The seconds that it may take, in place of the limit for all commands.
    timeout: float | None = None
    is_gate: bool = False
    is_agent: bool = False
    # Whether `argv` starts the sandbox.
    is_confined: bool = False
    access: Access = Access()


class Exit(NamedTuple):
    code: int
    timed_out_after: float | None
    # Something that it started could not be ended, and is still running.
    strays: bool
    silent_for: float | None = None
    # What may be why it failed.
    remark: str = ""

    @property
    def ended_by_us(self) -> bool:
        return bool(self.timed_out_after or self.silent_for)

    @property
    def has_broken(self) -> bool:
        """Whether it never ran or was killed, as a shell says so. Its code then means nothing."""
        return self.ended_by_us or self.code < 0 or self.code in (126, 127, *range(129, 160))

    @property
    def complaint(self) -> str | None:
        if self.timed_out_after:
            return f"timed out after {self.timed_out_after:g} s"
        if self.silent_for:
            return f"was idle: it printed nothing for {self.silent_for:g} s"
        if self.code < 0:
            return f"was killed by signal {-self.code}"
        remark = f" ({self.remark})" if self.remark else ""
        return f"exited with {self.code}{remark}" if self.code else None


def shell(script: str, env: Mapping[str, str] | None = None) -> Command:
    return Command([SHELL, "-c", script], env or {})
