"""The workers: five presets, any agent over the Agent Client Protocol, and the shell command.

A preset may edit and test in its worktree. None is given its bypass-everything flag, though
Codex's own sandbox gives way to ours.
"""

import re
import shutil
from collections.abc import Mapping

from tracker.agents import acp, aider, claude, codex, gemini, opencode
from tracker.agents.agent import ANY_MODEL, Agent, Call, Quota
from tracker.agents.calling import Reply, call
from tracker.agents.progress import CallProgress, Trouble
from tracker.errors import TrackerError, suggest
from tracker.settings import FILE
from tracker.settings.schema import AgentSettings, Settings
from tracker.system.command import Access, Command, shell

__all__ = [
    "LOGINS",
    "PRESETS",
    "Agent",
    "Call",
    "CallProgress",
    "Quota",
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
# Where each agent keeps its login and its sessions, by a word of its command.
_ACCESS = {name: it.access for name, it in PRESETS.items()} | acp.ACCESS
LOGINS = tuple(place for it in _ACCESS.values() for place in (*it.write, *it.read))


def named(worker: str, settings: Settings = Settings()) -> Agent:
    """A name under `[agents]`, a preset, or else a shell command."""
    run = settings.run
    # The model is that of the first agent among the run's own workers.
    own = (name for name in (run.worker, run.review, run.explore) if name)
    first = next((name for name in own if _defined(name, settings).is_agent), None)
    return _defined(worker, settings, run.model if worker == first else None)


def script(command: str) -> Agent:
    """A shell command that gets the prompt on stdin."""

    def start(call: Call) -> Command:
        return shell(command, call.env)._replace(stdin=call.prompt)

    return Agent(command, start, access=_access_of(command))


def _access_of(command: str) -> Access:
    """A command has the login of the agent that it names, and the key of any model."""
    words = re.findall(r"(?<![\w.-])([a-z]+)(?:-(?:agent|acp|code|cli))*(?:@\S+)?(?:\s|$)", command)
    found = next((_ACCESS[it] for it in words if it in _ACCESS), Access())
    return found._replace(variables=ANY_MODEL)


def _defined(worker: str, settings: Settings, model: str | None = None) -> Agent:
    found = settings.agents.get(worker)
    # A plain string is meant for tickets' `agent` fields, so it hides no program of its name.
    if isinstance(found, str) and worker not in PRESETS and not shutil.which(worker):
        worker = found
        found = settings.agents.get(found)
    if not isinstance(found, AgentSettings):
        return PRESETS[worker]._replace(model=model) if worker in PRESETS else script(worker)
    if found.acp:
        return acp.agent(found.acp, model or found.model, found.args, _access_of(found.acp))
    if found.preset not in PRESETS:
        message = f"{FILE}: `agents.{worker}` needs `acp`, or a `preset` of {', '.join(PRESETS)}"
        hint = suggest(found.preset, PRESETS, f"Mend {FILE} in an editor.")
        raise TrackerError("bad-settings", message, hint)
    return PRESETS[found.preset]._replace(model=model or found.model, args=found.args)
