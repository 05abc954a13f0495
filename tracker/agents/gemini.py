"""Gemini CLI. What `events` and its pattern match was seen on 0.72.0."""

import os
import re
from pathlib import Path

from tracker import disk
from tracker.agents.agent import Call, Event, tool
from tracker.execution.command import Command

# It has the lowest priority, so each of the user's own rules wins over it.
_POLICY = b"""[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 0
allowRedirection = true
allowCommandSubstitution = true
"""
_REFUSAL = re.compile(
    r"Tool execution (denied by policy|for .* (denied by policy|requires user confirmation))"
    r"|Path not in workspace|Blocked: command substitution"
)


def command(call: Call) -> Command:
    disk.replace(policy := call.prompt.with_name("gemini-policy.toml"), _POLICY, durable=False)
    # `--policy` replaces the user's own policies unless they are named too.
    own = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "policies")
    argv = ["gemini", "--approval-mode", "auto_edit", "--policy", str(policy), "--policy", str(own)]
    argv += ["--include-directories", str(call.folder), "-o", "stream-json", "-p", call.text]
    # Every worktree is a new folder, and an untrusted one overrides the approval mode.
    return Command(argv, {**call.env, "GEMINI_CLI_TRUST_WORKSPACE": "true"})


def events(record: object) -> list[Event] | None:
    match record:
        case {"type": "message", "role": "assistant", "content": str(text)}:
            return [Event("fragment", text)]
        case {"tool_name": str(name), "parameters": dict(arguments), "tool_id": str(id_)}:
            return [tool(name, arguments, id_)]
        case {"type": "tool_result", "output": str(text), "tool_id": str(id_)}:
            denied = [Event("denied", text, id_)] if _REFUSAL.match(text) else []
            return [Event("output", text), *denied]
        case {"type": "result", "status": "error", "error": {"message": str(text)}}:
            return [Event("failure", text)]
        case {"type": "init"} | {"role": "user"} | {"status": "success"}:
            return []
    return None
