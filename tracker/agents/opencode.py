"""opencode. What `events` and its pattern match was seen on 1.19.5."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress

from tracker.agents.agent import (
    ANY_MODEL,
    Agent,
    AgentEvent,
    Call,
    TroubleKind,
    error,
    retry,
    sum_of,
    tool,
)
from tracker.ledger.usage import Usage
from tracker.system.command import Access, Command

_REFUSAL = re.compile(r"The user (rejected permission|has specified a rule)")
_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"ProviderAuthError|ModelNotFound|model not found|api key",
    "outage": r"rate limit|usage limit|overloaded|(unable to|cannot) connect",
}
# In its own log. A `small` request, such as the one for a title, may fail without harm.
_RETRY = re.compile(r'timestamp=.* message="stream error" .* small=false .* error\.error="(.*)"')
_NO_MODEL = re.compile(r"timestamp=.*?(ProviderModelNotFoundError[^\\]*)")
_SETTINGS = """
    opencode.json opencode.jsonc config.json AGENTS.md agent agents command commands plugin plugins
    tool tools skills
"""
_ACCESS = Access(
    write=tuple(f"$XDG_{kind}_HOME/opencode" for kind in ("CONFIG", "DATA", "STATE", "CACHE")),
    read=tuple(f"$XDG_CONFIG_HOME/opencode/{name}" for name in _SETTINGS.split()),
    variables=ANY_MODEL,
)


def command(call: Call) -> Command:
    outside = {f"{call.folder}/*": "allow"}
    ours = {
        "permission": {"edit": "allow", "bash": "allow", "external_directory": outside},
        # Without this it exits 0 at the first denial, with its work half done.
        "experimental": {"continue_loop_on_deny": True},
    }
    config = os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}"
    # opencode also takes JSON with comments. That is passed on as it is.
    with suppress(ValueError):
        config = json.dumps(_merged(ours, json.loads(config)))
    env = {**call.env, "OPENCODE_CONFIG_CONTENT": config}
    # It retries for ever, and only its log tells of that.
    argv = ["opencode", "run", "--format", "json", "--print-logs", "--log-level", "ERROR"]
    if call.session:
        argv += ["--session", call.session]
    return Command([*argv, *call.options, call.text], env)


def events(record: object) -> list[AgentEvent] | None:
    found = _events(record)
    session = record.get("sessionID") if isinstance(record, dict) else None
    if found is None or not isinstance(session, str):
        return found
    return [AgentEvent("session", session), *found]


def _events(record: object) -> list[AgentEvent] | None:
    match record:
        case {"type": "text", "part": {"text": str(text)}}:
            return [AgentEvent("text", text)]
        case {"part": {"tool": str(name), "state": {"input": dict(arguments), **state}}}:
            used = tool(name, arguments)
            fault = str(state.get("error", ""))
            denied = [AgentEvent("denied", used.text)] if _REFUSAL.match(fault) else []
            return [used, AgentEvent("output", fault or str(state.get("output", ""))), *denied]
        case {"type": "error", "error": {"data": {"message": str(text), **data}, "name": name}}:
            failed = error(f"{name}: {text}", _CAUSES, data.get("statusCode"))._replace(text=text)
            return [failed._replace(kind="outage") if data.get("isRetryable") is True else failed]
        case {"type": "error", "error": {"data": {"message": str(text)}} | {"name": str(text)}}:
            return [error(text, _CAUSES)]
        case {"type": "step_finish", "part": {"tokens": dict(tokens), **part}}:
            cached = tokens.get("cache")
            cache = cached if isinstance(cached, dict) else {}
            inputs = sum_of(tokens.get("input"), *cache.values())
            outputs = sum_of(tokens.get("output"), tokens.get("reasoning"))
            return [AgentEvent("usage", "", usage=Usage.of(inputs, outputs, part.get("cost")))]
        case str(line) if found := _NO_MODEL.match(line):
            return [AgentEvent("broken", found[1])]
        case str(line) if found := _RETRY.match(line):
            return [retry(error(found[1], _CAUSES))]
        case {"type": "step_start" | "step_finish"}:
            return [AgentEvent("thinking", "")]
    return None


def _merged(ours: object, theirs: object) -> object:
    """Merge two configs. The user's keys go last, in order, because the last matching rule wins."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return theirs
    kept = {key: value for key, value in ours.items() if key not in theirs}
    return kept | {key: _merged(ours.get(key), value) for key, value in theirs.items()}


AGENT = Agent("opencode", command, True, events, resumes="same folder", access=_ACCESS)
