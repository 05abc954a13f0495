"""Git's hooks and config, which all worktrees share, so that an unconfined command can break them.

A person may be changing them too, so only what names one of our worktrees, or what would make the
checkout unusable, is put back. What they were is kept on disk, in case the run is killed.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tracker import folders
from tracker.git.program import git
from tracker.git.repository import Repository
from tracker.system import disk

_OF_THE_CHECKOUT = re.compile(
    r"core\.(bare|worktree|hookspath|sparsecheckout|repositoryformatversion)"
)
# A file's mode and content, or for a link 0 and its target.
_Saved = dict[str, tuple[int, bytes]]


def mend(repository: Repository, *, is_theirs: bool = False) -> list[str]:
    """Gives what was put back. If no command has just run, a change `is_theirs`: a person's."""
    file = repository.local / "shared-files"
    if disk.recall(file) == _read(repository.common):
        return []
    with disk.locked(repository.lock("shared-files")):
        saved: _Saved = disk.recall(file) or {}
        mended = [*_mend_hooks(repository, saved), *_mend_config(repository, saved, is_theirs)]
        # Another command may have written one again since, or be in the middle of that.
        now, ours = _read(repository.common), os.fsencode(folders.worktrees(repository))
        sound = {name: it for name, it in now.items() if it[1] and ours not in it[1]}
        unsure = {name: it for name, it in saved.items() if name in now}
        disk.remember(file, unsure | sound)
    return mended


def _read(common: Path) -> _Saved:
    found: _Saved = {}
    hooks = (it for it in (common / "hooks").glob("*") if it.suffix != ".sample")
    for file in (common / "config", *hooks):
        with suppress(OSError):
            name = str(file.relative_to(common))
            if file.is_symlink():
                found[name] = 0, os.fsencode(file.readlink())
            elif file.is_file():
                found[name] = file.stat().st_mode, file.read_bytes()
    return found


def _mend_hooks(repository: Repository, saved: _Saved) -> Iterator[str]:
    ours = os.fsencode(folders.worktrees(repository))
    for name, (_, content) in _read(repository.common).items():
        if name == "config" or ours not in content:
            continue
        file = repository.common / name
        file.unlink()
        if name in saved and saved[name][0]:
            disk.replace(file, saved[name][1])
            file.chmod(saved[name][0])
        elif name in saved:
            file.symlink_to(os.fsdecode(saved[name][1]))
        yield f"the hook {file.name}"


def _mend_config(repository: Repository, saved: _Saved, is_theirs: bool) -> Iterator[str]:
    file, before = repository.common / "config", saved.get("config", (0, b""))[1]
    now = _entries(file.read_bytes()) if file.exists() else None
    if now is None:
        if before:
            disk.replace(file, before)
            yield "git's config"
        return
    was, ours = _entries(before) or {}, str(folders.worktrees(repository))
    for key in (key for key in {*was, *now} if was.get(key) != now.get(key)):
        breaks = before and not is_theirs and _OF_THE_CHECKOUT.fullmatch(key)
        if breaks or ours in " ".join([key, *now.get(key, ())]):
            git(Path("/"), "config", "--file", str(file), "--unset-all", key, ok=None)
            for value in was.get(key, ()):
                git(Path("/"), "config", "--file", str(file), "--add", key, value, ok=None)
            yield f"`{key}` in git's config"


def _entries(config: bytes) -> dict[str, list[str]] | None:
    listed = git(Path("/"), "config", "--file", "-", "-z", "--list", stdin=config, ok=None)
    found: dict[str, list[str]] = {}
    for entry in listed.items:
        key, has_value, value = entry.partition("\n")
        found.setdefault(key, []).append(value if has_value else "true")
    return None if listed.code else found
