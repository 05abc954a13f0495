"""The runner that confines each command to its worktree."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tracker import logs
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree
from tracker.runner import Runner
from tracker.sandbox import (
    advice,
    bubblewrap,
    caches,
    git_drivers,
    paths,
    private_git,
    secrets,
    view,
)
from tracker.sandbox.after_command import collect, drop_links
from tracker.sandbox.bubblewrap import Mount
from tracker.secrets.values import NAME
from tracker.settings.schema import SandboxSettings
from tracker.system import disk
from tracker.system.cancel import Cancel
from tracker.system.command import Command, Exit
from tracker.system.output import Mask, OutputListener


class SandboxRunner(Runner):
    def __init__(
        self,
        timeout: float | None,
        tools: Path,
        mask: Mask,
        repository: Repository,
        options: SandboxSettings,
        logins: Iterable[str],
        *,
        confines_all: bool,
    ) -> None:
        """`logins` are the places of every agent's login. A command may bring its own back.

        Unless it `confines_all`, it confines only agents, and only where that works.
        """
        if confines_all:
            bubblewrap.require()
            paths.make_writable(options.write, repository.top)
        super().__init__(timeout, tools, mask)
        self._repository, self._options = repository, options
        self._logins, self._confines_all = tuple(logins), confines_all

    @cached_property
    def _config(self) -> bytes:
        return private_git.config_of(self._repository)

    @cached_property
    def _drivers(self) -> bytes:
        return git_drivers.config_of(self._repository)

    def prepare(self, tree: Worktree) -> None:
        if self._confines_all:
            self._keep_drivers_outside(tree)

    def why_unconfined(self, folder: Path) -> str | None:
        if self._confines_all:
            return None
        if folder == self._repository.top:
            return "it worked in your checkout"
        return bubblewrap.why_not()

    def _keep_drivers_outside(self, tree: Worktree) -> None:
        if self._drivers:
            disk.replace(tree.overrides, self._drivers, durable=False)

    def _confines(self, command: Command, folder: Path) -> bool:
        return (self._confines_all or command.is_agent) and not self.why_unconfined(folder)

    def run(
        self,
        command: Command,
        folder: Path,
        log: Path,
        cancel: Cancel,
        listener: OutputListener | None = None,
    ) -> Exit:
        if not self._confines(command, folder):
            return super().run(command, folder, log, cancel, listener)
        repository = self._repository
        tree = Worktree(folder, repository.common / "worktrees" / folder.name)
        if folder == repository.top or not tree.is_managed:
            raise not_in_checkout()
        paths.make_writable(self._options.write, repository.top)
        self._keep_drivers_outside(tree)
        try:
            confined = self._confined(command, tree)
            ended = super().run(confined, folder, log, cancel, listener)
        finally:
            for shared in command.access.folders:
                drop_links(shared)
            collect(repository, tree)
        if not ended.code:
            return ended
        return ended._replace(
            remark=advice.about(logs.tail(log, 100_000), self._switched_off(command))
        )

    def _switched_off(self, command: Command) -> str | None:
        """The setting that leaves a command with no network, if one does."""
        if command.is_gate:
            return None if self._options.gate_network else "gate_network"
        return None if self._options.network else "network"

    def _environment_of(self, command: Command) -> dict[str, str]:
        """The environment less its secrets, which /proc would show if bubblewrap had them."""
        if not command.is_confined:
            return super()._environment_of(command)
        inherited = super()._environment_of(command).items()
        return {
            name: value
            for name, value in inherited
            if not is_withheld(name, self._options) or re.fullmatch(command.access.variables, name)
        }

    def _confined(self, command: Command, tree: Worktree) -> Command:
        git = private_git.make(self._repository, tree, self._config)
        empty = private_git.folder_of(tree).with_suffix(".empty")
        empty.touch()
        hidden = [*paths.resolved((*secrets.PLACES, *self._logins), self._repository.top)]
        files = view.mounts(self._repository, self._options, command.access, hidden)
        mounts = [*files, *_npm_settings(empty, self._options), Mount(tree.path, "write"), *git]
        argv = bubblewrap.arguments(mounts, empty, has_network=not self._switched_off(command))
        # The loader's variables may lead to the worktree, and bubblewrap itself is not confined.
        inside = {name: value for name, value in command.env.items() if name.startswith("LD_")}
        for name, value in {**inside, "TMPDIR": str(view.TMP)}.items():
            argv += ["--setenv", name, value]
        env = {name: value for name, value in command.env.items() if name not in inside}
        env |= caches.variables(self._repository.top)
        env["PATH"] = view.search_path(env.get("PATH", self._environment["PATH"]), hidden)
        return command._replace(
            argv=[*argv, "--chdir", str(tree.path), "--", *command.argv], env=env, is_confined=True
        )


def _npm_settings(beside: Path, options: SandboxSettings) -> list[Mount]:
    """The file that has npm's logins also says which registry to use, so that part is shown."""
    file, shown = Path("~/.npmrc").expanduser().resolve(), beside.with_suffix(".npmrc")
    if "~/.npmrc" in (*options.allow, *options.hide) or not file.is_file():
        return []
    lines = file.read_text("utf-8-sig", "replace").splitlines(keepends=True)
    shown.write_text("".join(filter(secrets.NPM_SETTING.match, lines)))
    return [Mount(file, "read", shown)]


def not_in_checkout() -> TrackerError:
    message = "a `worktree: false` ticket works in your checkout, which the sandbox keeps read-only"
    return TrackerError("no-sandbox", message, "Run that ticket without the sandbox.")


def is_withheld(variable: str, options: SandboxSettings) -> bool:
    is_secret = NAME.search(variable) or variable in secrets.SOCKETS
    return bool(is_secret) and variable not in options.allow
