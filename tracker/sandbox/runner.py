"""The runner that confines each command to its worktree."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tracker import disk, logs
from tracker.errors import TrackerError
from tracker.execution.cancel import Cancel
from tracker.execution.command import Command, Exit
from tracker.execution.output import Listener
from tracker.execution.runner import Runner
from tracker.git.repository import Repository
from tracker.git.worktrees import Worktree
from tracker.sandbox import advice, bubblewrap, drivers, private_git, secrets
from tracker.sandbox.aftermath import collect, drop_links
from tracker.sandbox.bubblewrap import Mount
from tracker.settings import SandboxSettings

_TMP = Path("/tmp")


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
        super().__init__(timeout, tools)
        self._repository, self._options, self._logins = repository, options, tuple(logins)
        self._config, self._drivers = (
            private_git.config_of(repository),
            drivers.config_of(repository),
        )

    def prepare(self, tree: Worktree) -> None:
        if self._drivers:
            disk.replace(tree.overrides, self._drivers, durable=False)

    def run(
        self,
        command: Command,
        folder: Path,
        log: Path,
        cancel: Cancel,
        listener: Listener | None = None,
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
        """Secrets are left out before bubblewrap starts, since /proc shows what it was given."""
        inherited = super()._environment_of(command).items()
        return {
            name: value
            for name, value in inherited
            if not is_withheld(name, self._options) or re.fullmatch(command.access.variables, name)
        }

    def _confined(self, command: Command, tree: Worktree) -> Command:
        git = private_git.make(self._repository, tree, self._config)
        (empty := private_git.folder_of(tree).with_suffix(".empty")).touch()
        mounts = [*self._mounts(command), Mount(tree.path, "write"), *git]
        argv = bubblewrap.arguments(mounts, empty, has_network=not self._switched_off(command))
        # The loader's variables may lead to the worktree, and bubblewrap itself is not confined.
        inside = {name: value for name, value in command.env.items() if name.startswith("LD_")}
        for name, value in {**inside, "TMPDIR": str(_TMP)}.items():
            argv += ["--setenv", name, value]
        env = {name: value for name, value in command.env.items() if name not in inside}
        return command._replace(
            argv=[*argv, "--chdir", str(tree.path), "--", *command.argv], env=env
        )

    def _mounts(self, command: Command) -> Iterator[Mount]:
        repository, options, access = self._repository, self._options, command.access

        def places(*names: str) -> list[Path]:
            return [*secrets.places(names, repository.top)]

        ours = [repository.top, repository.home, repository.state]
        needed = places("~", sys.prefix, sys.base_prefix, __file__, *os.get_exec_path())
        in_tmp = {_TMP / path.parts[2] for path in (*ours, *needed) if _TMP in path.parents}
        yield from (Mount(path, "read") for path in (*in_tmp, *ours))
        hidden = places(*secrets.PLACES, *self._logins)
        # The rest of the host's /tmp is out of sight already.
        seen = (it for it in hidden if _TMP not in it.parents or _TMP / it.parts[2] in in_tmp)
        secret = {path for path in seen if _is_there(path) and path not in needed}
        yield from (Mount(path, "hide") for path in secret if secret.isdisjoint(path.parents))
        allowed = (name for name in options.allow if not name.isidentifier())
        yield from (Mount(path, "read") for path in places(*allowed, *access.read))
        for path in (*places(*options.write, *access.write), *access.folders):
            if not path.exists():
                disk.make_folder(path)
            yield Mount(path, "write")
        yield from (Mount(path, "hide") for path in places(*options.hide) if _is_there(path))


def not_in_checkout() -> TrackerError:
    message = "a `worktree: false` ticket works in your checkout, which the sandbox keeps read-only"
    return TrackerError("no-sandbox", message, "Run that ticket without the sandbox.")


def is_withheld(variable: str, options: SandboxSettings) -> bool:
    return bool(secrets.VARIABLE.search(variable)) and variable not in options.allow


def _is_there(path: Path) -> bool:
    """`DOCKER_CONFIG=/dev/null` and the like name no secret."""
    return os.path.exists(path) and not path.is_char_device()
