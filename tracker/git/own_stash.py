"""What a worker's `git stash` runs: `own_stash.py GIT ARG...`.

Git has one stash for all worktrees, so a plain `pop` takes whatever anyone stashed last. Here a
command sees only the entries that were made in its own worktree.

It runs in the worker's environment, so it imports only the standard library.
"""

import fcntl
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# In a worktree's git directory: whose work it holds, and the entries that were made there.
MARKER = "tracker-work"
MADE_HERE = "tracker-stashes"
LIST = ("stash", "list", "--no-show-signature", "--format=%H %gs")
_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_NAME = re.compile(r"(\d{1,4})|(?:refs/)?stash(?:@\{(\d+)\})?")


@contextmanager
def turn(common: Path) -> Iterator[None]:
    """Lock the stash. Entries are numbered from the newest, so nobody may add or drop one."""
    folder = os.open(common, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def main(command: list[str]) -> int:
    at = 1
    while at < len(command) and command[at].startswith("-"):
        at += 2 if command[at] in _WITH_A_VALUE else 1
    git, words = command[:at], command[at + 1 :]
    where = ("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
    folders = _lines(*git, *where) if command[at : at + 1] == ["stash"] else []
    if not folders or not Path(folders[0], MARKER).exists():
        os.execv(command[0], command)
    with turn(Path(folders[1])):
        return _stash(git, words, Path(folders[0], MADE_HERE))


def _stash(git: list[str], words: list[str], record: Path) -> int:
    entries = _lines(*git, *LIST)
    made = record.read_text().split() if record.exists() else []
    own = [n for n, entry in enumerate(entries) if entry.partition(" ")[0] in made]
    action = words[0] if words else "push"
    if words == ["list"]:
        for index, n in enumerate(own):
            sys.stdout.buffer.write(
                os.fsencode(f"stash@{{{index}}}: {entries[n].split(' ', 1)[1]}\n")
            )
        return 0
    if action == "clear":
        drops = [subprocess.call([*git, "stash", "drop", "-q", str(n)]) for n in reversed(own)]
        return max(drops, default=0)
    if action in ("pop", "apply", "drop", "show", "branch"):
        plain = [n for n, word in enumerate(words) if word[:1] != "-"]
        # The entry follows the action, and for `branch` the branch's name too.
        given = plain[2:] if action == "branch" else plain[1:]
        at = given[0] if given else len(words)
        if not given:
            words = [*words, "0"]
        if named := _NAME.fullmatch(words[at]):
            index = int(named[1] or named[2] or 0)
            if index >= len(own):
                print("No such stash entry was made in this worktree.", file=sys.stderr)
                return 1
            words[at] = f"stash@{{{own[index]}}}"
    code = subprocess.call([*git, "stash", *words])
    after = _lines(*git, *LIST)
    if len(after) > len(entries):
        record.write_text(" ".join([*made, after[0].partition(" ")[0]]))
    return code


def _lines(*command: str) -> list[str]:
    return os.fsdecode(subprocess.run(command, capture_output=True).stdout).split("\n")[:-1]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
