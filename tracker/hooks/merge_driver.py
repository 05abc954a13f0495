"""The merge driver for ticket files. It is set up inside `.git`, so no checkout is dirtied."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tracker.edits.merge_file import merge_versions
from tracker.git import setup
from tracker.git.repository import Repository
from tracker.hooks.git_hooks import FIND_SCRIPT, text_of
from tracker.project import Project
from tracker.system import disk
from tracker.tickets.file_source import file_source

_KEY = "merge.tracker.driver"
_COMMAND = (
    f'{FIND_SCRIPT}; if [ -x "$hook" ]; then "$hook" merge-driver %O %A %B %P; '
    "else git merge-file -L ours -L base -L theirs %A %O %B; fi"
)
_ATTRIBUTE = '" merge=tracker\n'
_ENDINGS = ("[mM][dD]", "markdown")


def merge_files(project: Project, path: str, base: Path, ours: Path, theirs: Path) -> bool:
    """Merge into `ours`, as git asks of a driver, and say whether the result is clean."""
    sides = (file.read_bytes() for file in (base, ours, theirs))
    source = file_source(project.store, project.include(path).catalog(), path)
    data, clean = merge_versions(source, *sides)
    disk.replace(ours, data, durable=False)
    return clean


def is_installed(project: Project) -> bool:
    lines = text_of(_attributes(project.repository)).splitlines(keepends=True)
    has_rules = set(_rules(project.store.roots)) <= set(lines)
    return has_rules and project.repository.config(_KEY) == _COMMAND


def install(project: Project) -> list[Path]:
    """Set the driver up. Gives the files that changed."""
    repository = project.repository
    changed = [repository.common / "config"] if setup.configure(repository, _KEY, _COMMAND) else []
    store = project.store
    others = store.patterns_outside_roots(project.catalog(), _pattern)
    rules = [*_rules(store.roots), *(f'"/{pattern}{_ATTRIBUTE}' for pattern in others)]
    return changed + _set_rules(repository, rules)


def uninstall(repository: Repository) -> list[Path]:
    changed = _set_rules(repository, [])
    if setup.remove_section(repository, "merge.tracker"):
        changed.append(repository.common / "config")
    return changed


def _attributes(repository: Repository) -> Path:
    return repository.common / "info" / "attributes"


def _rules(roots: Iterable[str]) -> list[str]:
    return [f'"/{_pattern(root)}/**/*.{end}{_ATTRIBUTE}' for root in roots for end in _ENDINGS]


def _pattern(path: str) -> str:
    """A path as a pattern in an attributes file.

    A name is escaped once as a pattern, and again as a quoted string.
    """
    return re.sub(r'[\\"]', r"\\\g<0>", re.sub(r"[\\*?\[]", r"\\\g<0>", path))


def _set_rules(repository: Repository, rules: list[str]) -> list[Path]:
    """Replace our rules in the attributes file.

    Ours go first, so that a rule of the user's own overrides them.
    """
    file = _attributes(repository)
    old = text_of(file)
    others = [line for line in old.splitlines(keepends=True) if not line.endswith(_ATTRIBUTE)]
    new = "".join(rules + others)
    if new == old:
        return []
    if new:
        disk.replace(file, os.fsencode(new))
    else:
        file.unlink()
    return [file]
