"""How each coding agent is started, so that it may edit and test in its worktree and no more.

None is given its bypass-everything flag. For that, or for a model, write the command yourself.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tracker.execution.command import Command, shell


class Call(NamedTuple):
    """What an agent is asked: a prompt, and the folder outside its worktree that this points to."""

    prompt: Path
    folder: Path
    reading: list[Path]
    gate: str | None

    @property
    def text(self) -> str:
        return os.fsdecode(self.prompt.read_bytes())


def _claude(call: Call) -> Command:
    allowed = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash")
    return Command(["claude", "-p", *allowed, "--add-dir", str(call.folder)], stdin=call.prompt)


def _codex(call: Call) -> Command:
    # This sandbox cannot commit in a linked worktree, and need not: we commit what is left.
    allowed = ("--sandbox", "workspace-write", "--add-dir", str(call.folder))
    return Command(["codex", "exec", *allowed, "-"], stdin=call.prompt)


def _gemini(call: Call) -> Command:
    allowed = ("--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command")
    argv = ["gemini", *allowed, "--include-directories", str(call.folder), "-p", call.text]
    # Every worktree is a new folder, and an untrusted one overrides the approval mode.
    return Command(argv, {"GEMINI_CLI_TRUST_WORKSPACE": "true"})


def _opencode(call: Call) -> Command:
    outside = {f"{call.folder}/*": "allow"}
    config = {"permission": {"edit": "allow", "bash": "allow", "external_directory": outside}}
    setting = os.environ.get("OPENCODE_CONFIG_CONTENT") or json.dumps(config)
    return Command(["opencode", "run", call.text], {"OPENCODE_CONFIG_CONTENT": setting})


def _aider(call: Call) -> Command:
    # aider opens no file by itself, and `--yes-always` still declines the model's shell commands.
    argv = ["aider", "--message-file", str(call.prompt), "--yes-always", "--no-pretty"]
    argv += ["--no-auto-commits", "--no-dirty-commits", "--no-gitignore", "--no-detect-urls"]
    argv += ["--no-check-update", "--no-show-release-notes", "--no-analytics"]
    for kind in ("chat", "input"):
        argv += [f"--{kind}-history-file", str(call.prompt.with_name(f"aider-{kind}.md"))]
    argv += [word for file in call.reading for word in ("--read", str(file))]
    return Command(argv + (["--test-cmd", call.gate, "--auto-test"] if call.gate else []))


PRESETS: dict[str, Callable[[Call], Command]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "aider": _aider,
}
# What a preset leaves in a worktree that is no part of its work.
LITTER = {"aider": (".aider.tags.cache.v3", ".aider.tags.cache.v4")}


def command(worker: str, call: Call) -> Command:
    """A worker is a preset's name, or a shell command that gets the prompt on stdin."""
    if worker in PRESETS:
        return PRESETS[worker](call)
    return shell(worker)._replace(stdin=call.prompt)
