"""`hooks install` and `hooks uninstall`: the script, git's hooks, the driver and agents' hooks."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.git import setup
from tracker.git.repository import Repository
from tracker.hooks import claude_settings, git_hooks, hook_managers, merge_driver, squashes
from tracker.hooks.git_hooks import CHECK, CLOSING, REBASE, SCRIPT
from tracker.project import Project


class Installed(NamedTuple):
    """What was installed or removed.

    `lines` are what a person has to add to the configuration of `manager`.
    """

    result: str
    changed: list[str]
    manager: str | None = None
    lines: str | None = None


def install(project: Project, *, claude: bool = False, pre_commit: bool = False) -> Installed:
    repository = project.repository
    top = project.top
    folder = setup.hooks_folder(repository)
    if folder.exists() and not folder.is_dir():
        message = f"core.hooksPath is {folder}, which turns every hook off"
        raise TrackerError("hooks-off", message, "Run `git config --unset core.hooksPath`.")
    wanted = [*CLOSING, CHECK] if pre_commit else [*CLOSING]
    changed = claude_settings.install(top) if claude else []
    owner = hook_managers.owner(folder)
    if not (owner and owner.closes):
        changed += git_hooks.install(folder, [*(CLOSING if owner else wanted), REBASE])
    if git_hooks.write_program(repository.common / SCRIPT, script(sys.executable)):
        changed.append(repository.common / SCRIPT)
    changed += merge_driver.install(project)
    installed = _report(project.top, changed, "installed", "already-installed")
    manager = owner or hook_managers.configured(top)
    if not manager:
        return installed
    lacking = manager.lacks(top, wanted if manager.closes else [CHECK])
    result = "needs-lines" if uncalled(repository, wanted) else installed.result
    lines = manager.lines(lacking) if lacking else None
    return Installed(result, installed.changed, manager.name, lines)


def uninstall(project: Project, *, only_claude: bool = False) -> Installed:
    repository = project.repository
    changed = claude_settings.uninstall(project.top)
    if not only_claude:
        # `core.hooksPath` may have been set since the hooks were installed.
        for folder in dict.fromkeys([setup.hooks_folder(repository), repository.common / "hooks"]):
            changed += git_hooks.uninstall(folder)
        changed += merge_driver.uninstall(repository)
        for file in (repository.common / SCRIPT, repository.git_dir / squashes.NOTE):
            if file.exists():
                file.unlink()
                changed.append(file)
    return _report(project.top, changed, "uninstalled", "already-uninstalled")


def uncalled(repository: Repository, hooks: Sequence[str]) -> list[str]:
    """Those of our hooks that git reaches neither directly nor through a hook manager."""
    folder = setup.hooks_folder(repository)
    lacking = [name for name in hooks if not git_hooks.is_installed(folder, name)]
    owner = hook_managers.owner(folder)
    return owner.lacks(repository.top, lacking) if owner else lacking


def script(python: str) -> str:
    """The repository's script, for the tracker that an interpreter has."""
    template = Path(__file__).with_name("hook.sh").read_text("utf-8")
    return template.replace("@PYTHON@", shlex.quote(python))


def python_of(script: str) -> str:
    found = re.search(r"(?m)^python=(.+)", script)
    return "".join(shlex.split(found[1])) if found else ""


def _report(top: Path, changed: list[Path], done: str, already: str) -> Installed:
    paths = [os.path.relpath(p, top) if p.is_relative_to(top) else str(p) for p in changed]
    return Installed(done if changed else already, paths)
