"""Gemini CLI. What `events` and its pattern match was seen on 0.72.0."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from tracker.agents.agent import Agent, AgentEvent, Call, TroubleKind, error, retry, sum_of, tool
from tracker.ledger.usage import Usage
from tracker.system import disk
from tracker.system.command import Access, Command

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
_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"api key (not valid|expired)|API_KEY_INVALID|entity was not found"
    r"|model.* (is not found|does not exist)",
    "outage": r"quota|rate limit|resource.*exhausted|exhausted your|overloaded|fetch failed",
}
# Its exit code is the HTTP status modulo 256. 41 and 52 are its own, for a login and for settings.
_EXITS: Mapping[int, TroubleKind] = {
    **{status % 256: "outage" for status in (75, 429, 500, 502, 503, 504)},
    **{status % 256: "broken" for status in (41, 52, 401, 403, 404)},
}
_RETRY = re.compile(r"Attempt \d+ failed\b.*Retrying")
_SETTINGS = "settings.json .env GEMINI.md commands extensions policies skills"
_ACCESS = Access(
    write=("$GEMINI_CLI_HOME/.gemini",),
    read=tuple(f"$GEMINI_CLI_HOME/.gemini/{name}" for name in _SETTINGS.split()),
    variables=r"(GEMINI|GOOGLE_API)_\w+",
)


def command(call: Call) -> Command:
    policy = call.prompt.with_name("gemini-policy.toml")
    disk.replace(policy, _POLICY, durable=False)
    # `--policy` replaces the user's own policies unless they are named too.
    own = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "policies")
    argv = ["gemini", "--approval-mode", "auto_edit", "--policy", str(policy), "--policy", str(own)]
    argv += ["--include-directories", str(call.folder), "-o", "stream-json", *call.options]
    argv += [*(("--resume", call.session) if call.session else ()), "-p", call.text]
    # Every worktree is a new folder, and an untrusted one overrides the approval mode.
    return Command(argv, {**call.env, "GEMINI_CLI_TRUST_WORKSPACE": "true"})


def events(record: object) -> list[AgentEvent] | None:
    match record:
        case {"type": "message", "role": "assistant", "content": str(text)}:
            return [AgentEvent("fragment", text)]
        case {"tool_name": str(name), "parameters": dict(arguments), "tool_id": str(id_)}:
            return [tool(name, arguments, id_)]
        case {"type": "tool_result", "output": str(text), "tool_id": str(id_)}:
            denied = [AgentEvent("denied", text, id_)] if _REFUSAL.match(text) else []
            return [AgentEvent("output", text), *denied]
        case {"type": "result", "status": "error", "error": {"message": str(text)}, **rest}:
            return [*_usage(rest.get("stats")), error(text, _CAUSES)]
        case {"type": "result", "stats": figures}:
            return _usage(figures)
        case {"type": "init", "session_id": str(session)}:
            return [AgentEvent("session", session)]
        case str(line) if _RETRY.match(line):
            return [retry(error(line, _CAUSES))]
        case {"type": "init"} | {"role": "user"} | {"status": "success"}:
            return []
    return None


def _usage(figures: object) -> list[AgentEvent]:
    """`output_tokens` leaves out thinking, which the total has."""
    if not isinstance(figures, dict):
        return []
    usage = Usage.named(figures)
    rest = (sum_of(figures.get("total_tokens")) or 0) - (usage.input_tokens or 0)
    if rest > (usage.output_tokens or 0):
        usage = usage._replace(output_tokens=rest)
    return [AgentEvent("usage", "", "total", usage)]


AGENT = Agent(
    "gemini",
    command,
    True,
    events,
    exits=_EXITS,
    has_cost=False,
    resumes="same folder",
    access=_ACCESS,
)
