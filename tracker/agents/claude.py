"""Claude Code. What `events` and its patterns match was seen on 2.1.358."""

import time
from collections.abc import Mapping

from tracker.agents.agent import (
    Agent,
    AgentEvent,
    Call,
    Quota,
    TroubleKind,
    error,
    parsed,
    retry,
    sum_of,
    tool,
)
from tracker.ledger.usage import Usage
from tracker.system.command import Access, Command

_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"invalid api key|not logged in|run /login|credit balance|the selected model",
    "outage": r"usage limit|rate limit|(hit|reached) your .*limit|limit reached|overloaded"
    r"|API Error: (5\d\d|429|.*(connect|timed out|socket))|^Request timed out",
}
_ERRORS: Mapping[object, TroubleKind] = {
    **dict.fromkeys(("rate_limit", "overloaded", "server_error"), "outage"),
    **dict.fromkeys(
        ("authentication_failed", "oauth_org_not_allowed", "account_on_hold"), "broken"
    ),
    **dict.fromkeys(("verification_required", "cloud_credential_error"), "broken"),
    **dict.fromkeys(("billing_error", "model_not_found"), "broken"),
}
_SETTINGS = "settings.json settings.local.json CLAUDE.md agents commands hooks plugins skills local"
_ACCESS = Access(
    write=("$CLAUDE_CONFIG_DIR",),
    read=("~/.claude.json", *(f"$CLAUDE_CONFIG_DIR/{name}" for name in _SETTINGS.split())),
    variables=r"(ANTHROPIC|CLAUDE_CODE)_\w+",
)


def command(call: Call) -> Command:
    argv = ["claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
    argv += ["--add-dir", str(call.folder), "--output-format", "stream-json", "--verbose"]
    if call.session:
        argv += ["--resume", call.session]
    return Command([*argv, *call.options], call.env, call.prompt)


def events(record: object) -> list[AgentEvent] | None:
    match record:
        case {"subtype": "init", "session_id": str(session)}:
            return [AgentEvent("session", session)]
        case {"type": "assistant", "error": str(name), "message": {"content": list(blocks)}}:
            # If its cause is unknown, the result repeats it.
            said = " ".join(it.text for it in _each(blocks)) or name
            return [AgentEvent(_ERRORS[name], said)] if name in _ERRORS else []
        case {"is_api_error_message": True} | {"message": {"model": "<synthetic>"}}:
            # The result repeats it.
            return []
        case {"type": "assistant" | "user", "message": {"content": list(blocks), **message}}:
            # A call that is cut short has no result, so each message's own figures count too.
            spent = [_usage(message["usage"], str(message.get("id")))] if "usage" in message else []
            return [*_each(blocks), *spent]
        case {"type": "text", "text": str(text)}:
            return [AgentEvent("text", text)]
        case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
            return [tool(name, arguments)]
        case {"type": "tool_result", "content": content}:
            return [AgentEvent("output", content)] if isinstance(content, str) else []
        case {"type": "result", **result}:
            return _result(result)
        case {"subtype": "api_retry", "error_status": status, **rest}:
            words = f"{rest.get('error')} ({status})" if status else "the service cannot be reached"
            delay = sum_of(rest.get("retry_delay_ms"))
            kind = _ERRORS.get(str(rest.get("error")))
            failed = AgentEvent(kind, words) if kind else error(words, _CAUSES, status)
            return [retry(failed, delay and delay / 1000)]
        case {"rate_limit_info": dict(limit)}:
            return limits(limit)
        case {"type": "thinking"}:
            return [AgentEvent("thinking", "")]
        case {"subtype": "init" | "permission_denied" | "vcs_state_changed"}:
            return []
        case {"tool_name": str(name), "tool_input": dict(arguments)}:
            return [AgentEvent("denied", tool(name, arguments).text)]
    return None


def limits(limit: Mapping[object, object]) -> list[AgentEvent]:
    """What a `rate_limit_event` says. With overage, a full window refuses nothing."""
    window, resets, used = map(limit.get, ("rateLimitType", "resetsAt", "utilization"))
    seconds = max(resets - time.time(), 0) if isinstance(resets, int | float) else None
    is_full = limit.get("status") == "rejected"
    percent = 100.0 if is_full else 100 * used if isinstance(used, int | float) else 0
    may_pay = str(limit.get("overageStatus")).startswith("allowed")
    is_overage = bool(limit.get("isUsingOverage") or (percent >= 100 and may_pay))
    if is_full and not is_overage:
        return [AgentEvent("reset", "", seconds=seconds)]
    is_for_a_model = window in ("seven_day_opus", "seven_day_sonnet")
    quota = Quota(str(window or "usage"), percent, seconds, is_overage, is_for_a_model)
    return [AgentEvent("quota", "", quota=quota)]


def _result(result: Mapping[object, object]) -> list[AgentEvent]:
    denials, said, session = map(result.get, ("permission_denials", "result", "session_id"))
    found = [_usage(result.get("usage"), "total"), _of_the_session(result)]
    if isinstance(session, str):
        found.append(AgentEvent("session", session))
    if isinstance(denials, list):
        found += _each(denials)
    if result.get("is_error") is True:
        words = str(said or result.get("errors") or result.get("subtype"))
        return [*found, error(words, _CAUSES, result.get("api_error_status"))]
    return [*found, AgentEvent("summary", said)] if isinstance(said, str) else found


def _of_the_session(result: Mapping[object, object]) -> AgentEvent:
    """`usage` has only the main loop. `modelUsage` has subagents and compaction too."""
    models = result.get("modelUsage")
    each = (
        [it for it in models.values() if isinstance(it, dict)] if isinstance(models, dict) else []
    )
    kinds = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
    inputs = sum_of(*(it.get(kind) for it in each for kind in kinds))
    outputs = sum_of(*(it.get("outputTokens") for it in each))
    return AgentEvent(
        "usage", "", "session", Usage.of(inputs, outputs, result.get("total_cost_usd"))
    )


def _usage(figures: object, id_: str) -> AgentEvent:
    get = figures.get if isinstance(figures, dict) else {}.get
    inputs = map(get, ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"))
    return AgentEvent("usage", "", id_, Usage.of(sum_of(*inputs), get("output_tokens")))


def _each(parts: list[object]) -> list[AgentEvent]:
    return [event for part in parts for event in parsed(events, part)]


AGENT = Agent("claude", command, True, events, resumes="anywhere", access=_ACCESS)
