"""The user's filters and merge drivers, which our own git runs outside the sandbox.

Git starts them in the worktree, where a script such as `./clean.sh` may be the worker's. So they
are started in the user's checkout instead.
"""

import re
import shlex

from tracker.git import config
from tracker.git.repository import Repository

_KEYS = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"
# It reads the worktree's files by their names, and runs nothing from there.
_LFS = re.compile(r"git[- ]lfs ")


def config_of(repository: Repository) -> bytes:
    move = f"cd {shlex.quote(str(repository.home))} && "
    commands = dict(config.listed(repository.top, "--get-regexp", _KEYS))
    return config.encoded(
        (key, move + re.sub("%[OAB]", r'"$OLDPWD"/\g<0>', command))
        for key, command in commands.items()
        if command and not _LFS.match(command)
    )
