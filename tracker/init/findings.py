"""What `init` finds, and the settings that write that down."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.agents import PRESETS
from tracker.sandbox import bubblewrap, caches
from tracker.suites.commands import in_checkout


class Found(NamedTuple):
    """What was found in a project.

    `source` names the files that show the gate. `caches` are what a confined command may write.
    `no_sandbox` says why none works here. `left_out` has the tests that the gate does not run.
    """

    agents: list[str]
    gate: str | None
    setup: str | None
    source: str | None
    caches: tuple[str, ...]
    no_sandbox: str | None
    left_out: Sequence[str] = ()


def find(top: Path) -> Found:
    agents, suite = [name for name in PRESETS if shutil.which(name)], in_checkout(top)
    machine = caches.of_installed_tools(), bubblewrap.why_not()
    return Found(agents, suite.gate, suite.setup, suite.source, *machine, suite.left_out)


def settings_text(found: Found) -> bytes:
    """What was not found is written as a comment. Nothing here is true of only one machine."""
    worker = next(iter(found.agents), None)
    lines = [
        "# Every setting is optional, and a flag of the same name overrides it.\n\n[run]",
        _line(
            worker, "worker", worker or "claude", "a preset or any shell command: does one ticket"
        ),
        _line(worker, "judge", worker or "claude", "reads each change against its ticket"),
        _line(found.gate, "gate", found.gate or "make test", "must pass before anything lands"),
        *(f"# It leaves out the tests in {' '.join(it.split())}" for it in found.left_out),
        _line(found.setup, "setup", found.setup or "npm ci", "prepares each worktree"),
        _line(False, "copy", [".env"], "ignored files that a worktree needs"),
        _line(False, "jobs", 4, "workers at once"),
        _line(False, "budget", 20, "dollars, after which a run starts no worker"),
    ]
    return "\n".join([*lines, ""]).encode(errors="replace")


def _line(is_set: object, key: str, value: object, about: str) -> str:
    setting = f"{'' if is_set else '# '}{key} = {json.dumps(value, ensure_ascii=False)}"
    return f"{setting:22}  # {about}"
