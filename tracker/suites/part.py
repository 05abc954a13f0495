"""One project of a repository, and how its tests are run."""

import shlex
from typing import NamedTuple


class Part(NamedTuple):
    """`source` is the file that shows it. Its commands run in `folder`."""

    kind: str
    folder: str
    source: str
    gate: str
    setup: str | None = None
    # Where `setup` runs, if that is a workspace around it.
    workspace: str | None = None
    # What puts a task runner's command in the environment that `setup` has made.
    launcher: str = ""
    # The folders whose tests it runs, if its command names some.
    only: tuple[str, ...] = ()
    # Why its tests cannot be part of a gate, if so.
    left_out: str = ""


def in_folder(folder: str, command: str) -> str:
    if not folder:
        return command
    return f"(cd {as_argument(folder)} && {command})"


def as_argument(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
