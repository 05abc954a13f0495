"""aider. It has no structured mode, so events come from its chat history, as written by 0.86.2."""

import os
import re
from collections.abc import Mapping

from tracker import logs
from tracker.agents.agent import ANY_MODEL, Agent, AgentEvent, Call, TroubleKind, error
from tracker.ledger.usage import Usage
from tracker.system import disk
from tracker.system.command import Access, Command

_LITTER = (".aider.tags.cache.v3", ".aider.tags.cache.v4")
_ASK = "\nYou cannot run commands. To ask a person, reply `NEEDS-INPUT: ` and the question.\n"
_ANSWER = "You cannot write {}. Put its content, even if empty, between <answer> and </answer>.\n"
# aider's own lines start with "> ", and the prompt's with "#### ". Both end in two spaces.
_PATTERNS = {
    "reply": r"(?s)  \n\n(?!#### [^\n]*  \n)(.*?)\n\n> Tokens: ",
    "denied": r"^> (.*(?:\n(?!> ).*)*)\n> Run shell commands?\? .*: n  $"
    r"|^> (Skipping edits .*|.* skipping edits.|.* is not in the subpath|Only \d+ reflect.*).*  $",
    "failure": r"^> (litellm\.\w+: .*|Model .* has hit a token limit!|Traceback .*)",
    "usage": r"^> Tokens: (.* received\.(?:\s+(?:> )?Cost: \S+)?)",
    "question": r"(?s)^[`*]*NEEDS-INPUT:[`*\s]*(\S.*)",
    "answer": r"(?s)<answer>\s*(?:```\w*\n((?:(?!```).)*)```|(.*?))\s*</answer>",
}
_CAUSES: Mapping[TroubleKind, str] = {
    "broken": r"^litellm\.(Authentication|NotFound|PermissionDenied)Error|LLM Provider NOT"
    r"|^litellm\.APIError.*(\b402\b|credit|balance|payment|billing)",
    "outage": r"^litellm\.(RateLimit|InternalServer|ServiceUnav|BadGateway|APIConn|Timeout)",
}
_ACCESS = Access(write=("~/.aider",), read=("~/.aider.conf.yml", "~/.env"), variables=ANY_MODEL)


def command(call: Call) -> Command:
    prompt, history = map(call.prompt.with_name, ("aider-prompt.md", "aider-chat.md"))
    text = call.text + _ASK + (_ANSWER.format(call.answer) if call.answer else "")
    disk.replace(prompt, os.fsencode(text), durable=False)
    history.unlink(missing_ok=True)
    # aider opens no file by itself, and `--yes-always` still declines the model's shell commands.
    argv = ["aider", "--message-file", str(prompt), "--yes-always", "--no-pretty"]
    argv += ["--no-auto-commits", "--no-dirty-commits", "--no-gitignore", "--no-detect-urls"]
    argv += ["--no-check-update", "--no-show-release-notes", "--no-analytics"]
    argv += ["--chat-history-file", str(history), "--input-history-file", f"{history}.input"]
    argv += [word for file in call.reading for word in ("--read", str(file))]
    argv += [word for file in call.files for word in ("--file", file)]
    if call.gate:
        argv += ["--test-cmd", call.gate, "--auto-test"]
    # `--yes-always` would open each link in an error message in the user's browser.
    return Command([*argv, *call.options], {**call.env, "BROWSER": "true"})


def afterwards(call: Call) -> list[AgentEvent]:
    """Read the events from the chat history, and write the answer's file.

    aider cannot write that itself, since it refuses every path outside its worktree.
    """
    history = logs.tail(call.prompt.with_name("aider-chat.md"), 10_000_000) + "  \n"
    replies = _find("reply", history)
    # A reply that names a file is followed by another, so the last may not hold the answer.
    answers = _find("answer", *replies) or [*filter(None, replies)]
    if call.answer and answers:
        disk.replace(call.answer, answers[-1].encode(), durable=False)
    # An error before the last reply was retried, and the retry worked.
    failures = _find("failure", history.rpartition("\n> Tokens: ")[2])
    failure = [error(failures[-1], _CAUSES)] if failures else []
    return [
        *(AgentEvent("text", text) for text in replies),
        *(AgentEvent("denied", text) for text in _find("denied", history)),
        *failure,
        *map(_usage, _find("usage", history)),
        *(AgentEvent("question", text) for text in _find("question", *replies)),
    ]


def _usage(line: str) -> AgentEvent:
    """The usage in a line of aider's, which rounds a count over 1,000, as in `2.9k sent`."""
    counts = {
        way: round(float(n) * (1000 if k else 1))
        for n, k, way in re.findall(r"(\d+\.?\d*)(k?) (\w+)", line)
    }
    cost = re.search(r"\$(\d+\.?\d*)", line)
    usage = Usage.of(counts.get("sent"), counts.get("received"), cost and float(cost[1]))
    return AgentEvent("usage", "", usage=usage)


def _find(name: str, *texts: str) -> list[str]:
    found = (match for text in texts for match in re.finditer(_PATTERNS[name], text, re.M))
    return [match[match.lastindex or 0].strip() for match in found]


AGENT = Agent(
    "aider",
    command,
    True,
    afterwards=afterwards,
    litter=_LITTER,
    is_given_files=True,
    access=_ACCESS,
)
