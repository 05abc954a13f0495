"""Codex. What `events` and its patterns match was seen on 0.177.3."""

import os
import re
from collections.abc import Mapping

from tracker.agents.agent import ANY_MODEL, Agent, AgentEvent, Call, TroubleKind, error, retry
from tracker.ledger.usage import Usage
from tracker.system import disk
from tracker.system.command import Access, Command

_NO_COMMITS = "\nGit's own files are read-only, so do not stage or commit: your edits are saved.\n"
_REFUSAL = re.compile(r"(?: recorded |router: error=)(sandbox violation.*|.*rejected: .*)")
_READ_ONLY = re.compile(r"[:\]] Read-only file system")
_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"status:? 40[1-4]\b|missing environment variable|(sign|log) ?in again"
    r"|model.* (does not exist|is not supported)|model_not_found|not logged in"
    r"|out of credits|credit limit|spend cap|plan, upgrade to",
    "outage": r"status:? (408|429|5\d\d)\b|usage limit|rate limit|quota exceeded|high demand"
    r"|at capacity|capacity is unavailable|stream disconnected|connection failed"
    r"|error sending request|request timed out",
}
_SETTINGS = "config.toml hooks.json AGENTS.md rules prompts"
_ACCESS = Access(
    write=("$CODEX_HOME",),
    read=tuple(f"$CODEX_HOME/{name}" for name in _SETTINGS.split()),
    variables=ANY_MODEL,
)


def command(call: Call) -> Command:
    prompt = call.prompt.with_name("codex-prompt.md")
    # Its own sandbox cannot start inside ours, which keeps it to the same folders.
    mode = "danger-full-access" if call.is_confined else "workspace-write"
    rule = "" if call.is_confined else _NO_COMMITS
    disk.replace(prompt, os.fsencode(call.text + rule), durable=False)
    argv = ["codex", "exec", "--json", "--sandbox", mode]
    # A login shell resets PATH and loses `tracker`. With no network, a test cannot bind loopback.
    argv += ["-c", "allow_login_shell=false", "-c", "sandbox_workspace_write.network_access=true"]
    # The stream leaves out a command that the sandbox stops at once. Only this log tells of it.
    levels = f"{os.environ.get('RUST_LOG') or 'error'},codex_sandboxing::violation=warn"
    env = {**call.env, "RUST_LOG": levels}
    argv += ["--add-dir", str(call.folder), *call.options]
    return Command([*argv, *(("resume", call.session) if call.session else ()), "-"], env, prompt)


def events(record: object) -> list[AgentEvent] | None:
    match record:
        case {"type": "item.started", "item": {"command": str(line)}}:
            return [AgentEvent("tool", line, "last command")]
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            return [AgentEvent("text", text)]
        case {"item": {"command": str(line), "aggregated_output": str(output), "status": status}}:
            denied = status == "declined" or _READ_ONLY.search(output)
            return [AgentEvent("output", output), *([AgentEvent("denied", line)] if denied else [])]
        case {"type": "item.completed", "item": {"changes": list(changes), "status": status}}:
            paths = (f"edit {it.get('path')}" for it in changes if isinstance(it, dict))
            return [
                AgentEvent("tool" if status == "completed" else "denied", path) for path in paths
            ]
        case {"type": "turn.failed", "error": {"message": str(text)}}:
            return [error(text, _CAUSES)]
        case {"type": "error", "message": str(text)} if text.startswith("Reconnecting"):
            return [retry(error(text, _CAUSES))]
        case {"type": "thread.started", "thread_id": str(session)}:
            return [AgentEvent("session", session)]
        case {"type": "turn.completed", "usage": dict(figures)}:
            return [AgentEvent("usage", "", "session", Usage.named(figures))]
        case {"item": {"text": str(text)}}:
            return [AgentEvent("thinking", text)]
        case {"type": "error", "message": str(text)}:
            return [AgentEvent("output", text)]
        case {"type": "thread.started" | "turn.started" | "turn.completed" | "item.started"}:
            return []
        case str(line) if line.startswith("Not logged in"):
            return [AgentEvent("broken", line)]
        case str(line) if 'Rejected(\\"approval request failed' in line:
            return [AgentEvent("denied", line, "last command")]
        case str(line) if refusal := _REFUSAL.search(line):
            return [AgentEvent("denied", refusal[1])]
    return None


AGENT = Agent("codex", command, True, events, has_cost=False, resumes="anywhere", access=_ACCESS)
