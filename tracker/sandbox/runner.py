"""The runner that confines each command to its worktree."""

import re
from collections.abc import Iterable
from pathlib import Path

from tracker import logs
from tracker.errors import TrackerError
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree
from tracker.runner import Runner
from tracker.sandbox import advice, bubblewrap, git_drivers, paths, private_git, secrets, view
from tracker.sandbox.after_command import collect, drop_links
from tracker.sandbox.bubblewrap import Mount
from tracker.settings.schema import SandboxSettings
from tracker.system import disk
from tracker.system.cancel import Cancel
from tracker.system.command import Command, Exit
from tracker.system.output import OutputListener


class SandboxRunner(Runner):
    def __init__(
        self,
        timeout: float | None,
        tools: Path,
        repository: Repository,
        options: SandboxSettings,
        logins: Iterable[str],
    ) -> None:
        """`logins` are the places of every agent's login. A command may bring its own back."""
        bubblewrap.require()
        paths.make_writable(options.write, repository.top)
        super().__init__(timeout, tools)
        self._repository = repository
        self._options = options
        self._logins = tuple(logins)
        self._config = private_git.config_of(repository)
        self._drivers = git_drivers.config_of(repository)

    def prepare(self, tree: Worktree) -> None:
        if self._drivers:
            disk.replace(tree.overrides, self._drivers, durable=False)

    def run(
        self,
        command: Command,
        folder: Path,
        log: Path,
        cancel: Cancel,
        listener: OutputListener | None = None,
    ) -> Exit:
        repository = self._repository
        tree = Worktree(folder, repository.common / "worktrees" / folder.name)
        if folder == repository.top or not tree.is_managed:
            raise not_in_checkout()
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
        mounts = [*files, Mount(tree.path, "write"), *git]
        argv = bubblewrap.arguments(mounts, empty, has_network=not self._switched_off(command))
        # The loader's variables may lead to the worktree, and bubblewrap itself is not confined.
        inside = {name: value for name, value in command.env.items() if name.startswith("LD_")}
        for name, value in {**inside, "TMPDIR": str(view.TMP)}.items():
            argv += ["--setenv", name, value]
        env = {name: value for name, value in command.env.items() if name not in inside}
        env["PATH"] = view.search_path(env.get("PATH", self._environment["PATH"]), hidden)
        return command._replace(
            argv=[*argv, "--chdir", str(tree.path), "--", *command.argv], env=env
        )


def not_in_checkout() -> TrackerError:
    message = "a `worktree: false` ticket works in your checkout, which the sandbox keeps read-only"
    return TrackerError("no-sandbox", message, "Run that ticket without the sandbox.")


def is_withheld(variable: str, options: SandboxSettings) -> bool:
    return bool(secrets.VARIABLE.search(variable)) and variable not in options.allow
