"""The paths that the names in `[sandbox]`, and in our own lists, stand for."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import glob
from pathlib import Path

from tracker.errors import TrackerError
from tracker.settings import FILE
from tracker.system import disk

_USUALLY = {
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_STATE_HOME": "~/.local/state",
    "XDG_CACHE_HOME": "~/.cache",
    "CARGO_HOME": "~/.cargo",
    "GOPATH": "~/go",
    "CLAUDE_CONFIG_DIR": "~/.claude",
    "CODEX_HOME": "~/.codex",
    "GEMINI_CLI_HOME": "~",
}


def resolved(names: Iterable[str], top: Path) -> Iterator[Path]:
    """Real paths, with `~`, a leading variable and `*` filled in. An unset variable gives none."""
    for name in names:
        is_pattern = "*" in name
        if variable := re.match(r"\$\{?(\w+)\}?", name):
            value = os.environ.get(variable[1]) or _USUALLY.get(variable[1])
            if not value:
                continue
            name = value + name[variable.end() :]
        found = [str(top / os.path.expanduser(name))]
        if is_pattern:
            found = glob(
                re.sub(r"[\[?]", r"[\g<0>]", found[0]), recursive=True, include_hidden=True
            )
        yield from (Path(os.path.realpath(path)) for path in found)


def make_writable(names: Iterable[str], top: Path) -> None:
    """Create the folders that `write` names, since only what exists can be mounted.

    A missing file is refused, because a folder in its place would break that file's owner.
    """
    for name in names:
        for path in (path for path in resolved([name], top) if not os.path.exists(path)):
            message = f"`write` under [sandbox] in {FILE} names {path}, which does not exist"
            if path.suffix and not name.endswith("/"):
                hint = "Create the file first. If it is a folder, end its name with `/`."
                raise TrackerError("bad-settings", message, hint)
            try:
                disk.make_folder(path)
            except OSError as error:
                message += f" and cannot be made: {error.strerror}"
                raise TrackerError("bad-settings", message, "Create it, or take it out.") from error
