"""The workers: a preset for each coding agent, and the shell command.

A preset may edit and test in its worktree. None is given its bypass-everything flag, though
Codex's own sandbox gives way to ours.
"""

import re
import shutil
from collections.abc import Mapping

from tracker.agents import aider, claude, codex, gemini, opencode
from tracker.agents.agent import ANY_MODEL, Agent, Call
from tracker.agents.calling import Reply, call
from tracker.agents.progress import CallProgress, Trouble
from tracker.errors import TrackerError, suggest
from tracker.settings import FILE
from tracker.settings.schema import Preset, Settings
from tracker.system.command import Access, shell

__all__ = [
    "LOGINS",
    "PRESETS",
    "Agent",
    "Call",
    "CallProgress",
    "Reply",
    "Trouble",
    "call",
    "named",
    "script",
]

PRESETS: Mapping[str, Agent] = {
    "claude": claude.AGENT,
    "codex": codex.AGENT,
    "gemini": gemini.AGENT,
    "opencode": opencode.AGENT,
    "aider": aider.AGENT,
}
LOGINS = tuple(place for it in PRESETS.values() for place in (*it.access.write, *it.access.read))


def named(worker: str, settings: Settings = Settings()) -> Agent:
    """A name under `[agents]`, a preset, or else a shell command."""
    agent = _defined(worker, settings)
    run = settings.run
    # The model is that of the first preset among the run's own workers.
    own = (name for name in (run.worker, run.review, run.explore) if name)
    first = next((name for name in own if _defined(name, settings).is_preset), None)
    return agent._replace(model=run.model) if run.model and worker == first else agent


def script(command: str) -> Agent:
    """A shell command that gets the prompt on stdin. It has the login of a preset that it names."""
    named = [
        it.access for name, it in PRESETS.items() if re.search(rf"(?<![\w.-]){name}\s", command)
    ]
    access = next(iter(named), Access())._replace(variables=ANY_MODEL)
    return Agent(
        command, lambda call: shell(command, call.env)._replace(stdin=call.prompt), access=access
    )


def _defined(worker: str, settings: Settings) -> Agent:
    found = settings.agents.get(worker)
    # A plain string is meant for tickets' `agent` fields, so it hides no program of its name.
    if isinstance(found, str) and worker not in PRESETS and not shutil.which(worker):
        worker = found
        found = settings.agents.get(found)
    if not isinstance(found, Preset):
        return PRESETS.get(worker) or script(worker)
    if found.preset not in PRESETS:
        message = f"{FILE}: `agents.{worker}.preset` must be one of {', '.join(PRESETS)}"
        hint = suggest(found.preset, PRESETS, f"Mend {FILE} in an editor.")
        raise TrackerError("bad-settings", message, hint)
    return PRESETS[found.preset]._replace(model=found.model, args=found.args)
