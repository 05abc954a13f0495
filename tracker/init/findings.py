"""What `init` finds, and the careful settings that follow from it."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from tracker.agents import PRESETS
from tracker.errors import TrackerError
from tracker.init import toolchains
from tracker.sandbox import bubblewrap


class Found(NamedTuple):
    """What was found in a project.

    `source` names the files that show the gate. `no_sandbox` says why none works here.
    """

    agents: list[str]
    gate: str | None
    setup: str | None
    source: str | None
    caches: tuple[str, ...]
    no_sandbox: str | None


def find(top: Path) -> Found:
    agents = [name for name in PRESETS if shutil.which(name)]
    no_sandbox = None
    try:
        bubblewrap.require()
    except TrackerError as error:
        no_sandbox = f"{error.message}. {error.hint}"
    tools = toolchains.find(top)
    if not tools:
        return Found(agents, None, None, None, (), no_sandbox)
    return Found(agents, tools.gate, tools.setup, tools.source, tools.caches, no_sandbox)


def settings_text(found: Found) -> bytes:
    """What was not found, or cannot apply, is written as a comment."""
    worker = next(iter(found.agents), None)
    has_gate = bool(found.gate)
    is_confined = bool(worker and not found.no_sandbox)
    lines = [
        "# Every setting is optional, and a flag of the same name overrides it.\n\n[run]",
        _line(
            worker, "worker", worker or "claude", "a preset or any shell command: does one ticket"
        ),
        _line(has_gate, "gate", found.gate or "make test", "must pass before anything lands"),
        _line(found.setup, "setup", found.setup or "npm ci", "prepares each worktree"),
        _line(False, "copy", [".env"], "ignored files that a worktree needs"),
        _line(True, "hold", "concerns", "work that weakens the tests, say, waits for you"),
        _line(has_gate, "prove", True, "new tests must fail without the new code"),
        _line(has_gate, "gate_retries", 1, "a flaky test costs a second gate, not a worker"),
        _line(is_confined, "sandbox", True, "keeps workers from your checkout and your keys"),
        _line(worker, "jobs", 4, "workers at once"),
        _line(worker or has_gate, "timeout", 3600, "seconds, after which a command has hung"),
        _line(False, "budget", 20, "dollars, after which a run starts no worker"),
        "\n[sandbox]",
        _line(found.caches, "write", found.caches or ["~/.cache/uv"], "beside the worktree"),
        "\n[statuses]",
        _line(False, "verified", "complete", "your team's own words"),
    ]
    return "\n".join([*lines, ""]).encode()


def _line(is_set: object, key: str, value: object, about: str) -> str:
    return (
        f"{'' if is_set else '# '}{key} = {json.dumps(value, ensure_ascii=False)}".ljust(22)
        + f"  # {about}"
    )
