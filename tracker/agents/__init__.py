"""The workers: a preset for each coding agent, and the shell command.

A preset may edit and test in its worktree. None is given its bypass-everything flag.
"""

from collections.abc import Mapping

from tracker.agents import aider, claude, codex, gemini, opencode
from tracker.agents.agent import Agent, Call
from tracker.agents.calling import Reply, call
from tracker.execution.command import shell

__all__ = ["PRESETS", "Agent", "Call", "Reply", "call", "named"]

PRESETS: Mapping[str, Agent] = {
    "claude": Agent(claude.command, claude.events),
    "codex": Agent(codex.command, codex.events),
    "gemini": Agent(gemini.command, gemini.events),
    "opencode": Agent(opencode.command, opencode.events),
    "aider": Agent(aider.command, afterwards=aider.afterwards, litter=aider.LITTER),
}


def named(worker: str) -> Agent:
    """A preset, or else a shell command that gets the prompt on stdin."""
    plain = Agent(lambda call: shell(worker, call.env)._replace(stdin=call.prompt))
    return PRESETS.get(worker, plain)
