"""`agents.call`, on look-alike output. The programs themselves are run in real/."""

import json
import os
from itertools import pairwise

import pytest

from sandbox import TOUCH, Repo
from tracker import agents
from tracker.ledger.usage import Usage
from tracker.system.cancel import Cancelled
from tracker.system.command import Exit

OK = Exit(0, None, False)
STREAMING = [name for name, agent in agents.PRESETS.items() if agent.events]


@pytest.fixture
def call(tmp_path):
    prompt = Repo(tmp_path).write("spec/brief/prompt.md", "Build it.\n")
    return agents.Call(prompt, tmp_path / "spec", [], None, {"TRACKER_TICKET": "app/01"})


@pytest.fixture
def log(tmp_path):
    return tmp_path / "1-worker.log"


def stream(*records):
    return "".join(f"{it if isinstance(it, str) else json.dumps(it)}\n" for it in records)


def play(name, call, log, output, ended=OK):
    def run(command, file, listener):
        file.write_bytes(data := output if isinstance(output, bytes) else output.encode())
        for start in range(0, len(data) if listener else 0, 7):
            listener(data[start : start + 7])
        return ended

    return agents.call(agents.named(name), call, run, log)


def claude(*blocks):
    return {"type": "assistant", "message": {"content": list(blocks)}}


def codex(when, **item):
    return {"type": f"item.{when}", "item": item}


def gemini(text):
    return {"type": "message", "role": "assistant", "content": text, "delta": True}


def opencode(**state):
    return {"type": "tool_use", "part": {"tool": "bash", "state": state}}


MAKE = {"command": "make"}
REFUSED_MAKE = {
    "claude": [
        {"type": "system", "subtype": "init"},
        claude({"type": "text", "text": "First."}),
        claude({"type": "tool_use", "name": "Bash", "input": MAKE}),
        claude({"type": "text", "text": "All done."}),
        {"type": "result", "permission_denials": [{"tool_name": "Bash", "tool_input": MAKE}]},
    ],
    "codex": [
        {"type": "turn.started"},
        codex("completed", type="agent_message", text="First."),
        codex("started", command="make"),
        codex(
            "completed",
            command="make",
            aggregated_output="x: Read-only file system",
            status="failed",
        ),
        codex("completed", type="agent_message", text="All done."),
    ],
    "gemini": [
        {"type": "message", "role": "user", "content": "Build it."},
        gemini("First."),
        {"type": "tool_use", "tool_name": "shell", "tool_id": "1", "parameters": MAKE},
        {"type": "tool_use", "tool_name": "shell", "tool_id": "2", "parameters": {"command": "ls"}},
        {"type": "tool_result", "tool_id": "1", "output": "Tool execution denied by policy."},
        {"type": "tool_result", "tool_id": "2", "status": "error", "output": "No such file"},
        gemini("All"),
        gemini(" done."),
    ],
    "opencode": [
        {"type": "step_start"},
        {"type": "text", "part": {"text": "First."}},
        opencode(input=MAKE, error="The user rejected permission to use this tool call."),
        opencode(input={"command": "ls"}, error="No such file"),
        {"type": "text", "part": {"text": "All done."}},
    ],
}
FAILURES = {
    "claude": {"type": "result", "subtype": "success", "is_error": True, "result": "Bad key"},
    "codex": {"type": "turn.failed", "error": {"message": "Bad key"}},
    "gemini": {"type": "result", "status": "error", "error": {"message": "Bad key"}},
    "opencode": {"type": "error", "error": {"name": "APIError", "data": {"message": "Bad key"}}},
}


@pytest.mark.parametrize("name", STREAMING)
def test_a_stream_becomes_a_conversation_a_message_and_denials(call, log, name):
    output = stream(*REFUSED_MAKE[name])

    reply = play(name, call, log, output)

    assert (reply.complaint, reply.message, reply.question) == (None, "All done.", None)
    assert [line.split()[-1] for line in reply.denied] == ["make"]
    lines = log.read_text().splitlines()
    assert lines[0] == "First." and lines[1].endswith("make") and "All done." in lines
    assert "{" not in log.read_text() and log.with_suffix(".jsonl").read_text() == output


@pytest.mark.parametrize("name", STREAMING)
def test_a_failure_is_a_complaint_even_after_exit_0(call, log, name):
    assert play(name, call, log, stream(FAILURES[name])).complaint == "failed: Bad key"

    exited = play(name, call, log, stream(FAILURES[name]), Exit(1, None, False))

    assert exited.complaint == "exited with 1: Bad key" and "Bad key" in log.read_text()


def test_claudes_denials_are_named_even_if_it_then_fails(call, log):
    reply = play("claude", call, log, stream(REFUSED_MAKE["claude"][-1] | FAILURES["claude"]))

    assert (reply.complaint, reply.denied) == ("failed: Bad key", ("Bash make",))


def test_an_explorers_answer_is_its_notes_and_its_denials_are_reported(repo, tmp_path):
    script = f"#!/bin/sh\ncat <<'END'\n{stream(*REFUSED_MAKE['claude'])}END"
    Repo(tmp_path).write("bin/claude", script).chmod(0o755)
    repo.spec({"01": []})
    run = ("run", "--explore", "claude", "--worker", 'cp "$TRACKER_NOTES/explore.md" read')

    report = repo.json(*run, env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})

    assert repo.git("show", "integration/app:read") == "All done."
    assert report["denied"] == {"app/.explore": ["Bash make"]}


def damaged(value):
    """Every copy of a JSON value that has one part replaced by something of another shape."""
    yield from (None, 7, "text", [], [None], {})
    if isinstance(value, dict):
        yield from (value | {key: it} for key in value for it in damaged(value[key]))
    if isinstance(value, list):
        yield from ([it] for part in value for it in damaged(part))


@pytest.mark.parametrize("name", STREAMING)
def test_an_unknown_or_odd_line_is_kept_and_fails_nothing(call, log, name):
    odd = [it for record in REFUSED_MAKE[name] for it in damaged(record)]
    output = stream(*odd, {"type": "novel"}, "[" * 100_000, "plain words").encode()

    reply = play(name, call, log, output + b'\xff\n{"cut": "sho')

    assert reply.complaint is None
    assert all(it in log.read_text() for it in ("novel", "plain words", '{"cut": "sho'))


def test_half_a_surrogate_pair_does_not_reach_the_message(call, log):
    assert play("gemini", call, log, stream(gemini("a\ud83d"))).message == "a?"


def test_the_log_grows_during_the_call_and_is_whole_after_a_cancel(call, log):
    def run(command, file, listener):
        second = stream(gemini(" Two.")).encode()
        listener(stream(gemini("One.")).encode() + second[:20])
        assert log.read_text() == "One."
        listener(second[20:-1])
        raise Cancelled(strays=False)

    with pytest.raises(Cancelled):
        agents.call(agents.named("gemini"), call, run, log)

    assert log.read_text() == "One. Two."


def test_a_shell_command_writes_straight_to_the_log(call, log):
    def run(command, file, listener):
        assert file == log
        assert command.stdin == call.prompt and command.env.items() > call.env.items()
        file.write_text("early\n" * 1000 + "last\n")
        return OK

    message = agents.call(agents.named("make it"), call, run, log).message

    assert message.endswith("early\nlast") and 1900 < len(message) <= 2000


@pytest.mark.parametrize("name", agents.PRESETS)
@pytest.mark.parametrize("output", ["echo Plain words", "true"])
def test_a_stand_in_with_no_events_still_lands_its_ticket(repo, tmp_path, name, output):
    Repo(tmp_path).write(f"bin/{name}", f"#!/bin/sh\n{TOUCH}; {output}").chmod(0o755)
    repo.spec({"01": []})

    repo.tracker("run", "--worker", name, env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})

    assert repo.git("show", "integration/app:01.txt") == "app/01"


@pytest.mark.parametrize("name", agents.PRESETS)
def test_no_preset_bypasses_its_agents_rules(call, name):
    flags = " ".join(word for word in agents.named(name).command(call).argv if "/" not in word)

    assert not any(word in flags for word in ("danger", "bypass", "yolo"))


def opencode_config(call, monkeypatch, theirs):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", theirs)
    return agents.named("opencode").command(call).env["OPENCODE_CONFIG_CONTENT"]


def test_the_users_opencode_rules_come_last_and_in_their_order(call, monkeypatch):
    rules = {"*": "deny", "bash": "ask"}

    config = json.loads(opencode_config(call, monkeypatch, json.dumps({"permission": rules})))

    assert list(config["permission"].items())[-2:] == list(rules.items())
    assert config["experimental"]["continue_loop_on_deny"]


def test_an_opencode_config_with_comments_is_passed_on(call, monkeypatch):
    assert opencode_config(call, monkeypatch, "{} // mine") == "{} // mine"


def own(*lines):
    return "".join(f"> {line}  \n" for line in lines)


def said(text):
    return f"\n{text}\n\n{own('Tokens: 1k sent, 9 received.')}"


def play_aider(call, log, *history):
    def run(command, file, listener):
        path = command.argv[command.argv.index("--chat-history-file") + 1]
        with open(path, "a") as chat:
            chat.write(own("Aider") + "\n#### Build it.  \n#### NEEDS-INPUT: no  \n")
            chat.writelines(history)
        return OK

    return agents.call(agents.named("aider"), call, run, log)


def test_aider_has_failed_only_if_no_reply_follows_the_error(call, log):
    error = own("litellm.RateLimitError: Slow down", "Retrying in 0.2 seconds...")

    assert play_aider(call, log, error, said("Done.")).complaint is None
    assert "Slow down" in play_aider(call, log, said("Done."), error).complaint
    assert play_aider(call, log, said("litellm.APIError: is what I fixed")).complaint is None


def test_aiders_question_is_not_carried_into_its_next_call(call, log):
    asked = play_aider(call, log, said("Hm.\n**NEEDS-INPUT:** UTC,\nor local?"))

    assert asked.question == "UTC,\nor local?"
    assert play_aider(call, log, said("Done.")).question is None


def test_only_aiders_own_lines_are_denials(call, log):
    declined = own("make test", "Run shell command? (Y)es/(N)o [Yes]: n")
    quoted = said("It says:\n> Skipping edits to this\n> is a quote")

    assert play_aider(call, log, quoted, own("a.txt"), declined).denied == ("make test",)


@pytest.mark.parametrize(
    ("reply", "written"),
    [
        ("#### Findings\n> a.py:1 is wrong", "#### Findings\n> a.py:1 is wrong"),
        ('Done.\n<answer>\n```json\n{"summary": "x"}\n```\n</answer>', '{"summary": "x"}'),
        ("<answer>Use:\n```\nx\n```</answer>", "Use:\n```\nx\n```"),
        ("All is well. <answer></answer>", ""),
    ],
)
def test_aiders_answer_is_written_for_it(call, log, reply, written):
    call = call._replace(answer=call.folder / "answer")

    play_aider(call, log, said(reply))

    assert call.answer.read_text() == written


def test_aider_leaves_no_answer_if_it_never_replied(call, log):
    call = call._replace(answer=call.folder / "answer")

    play_aider(call, log)

    assert not call.answer.exists()


def usage_after(name, *records, before=None):
    progress = agents.CallProgress(before=before)
    for record in records:
        for event in agents.named(name).events(record):
            progress.add(event)
    return progress.usage


def test_claudes_subagents_count_and_a_resumed_session_counts_once():
    models = {
        "big": {"inputTokens": 900, "outputTokens": 100},
        "small": {"inputTokens": 1000, "cacheReadInputTokens": 498_000, "outputTokens": 1000},
    }
    own = {"input_tokens": 900, "output_tokens": 100}
    result = {"type": "result", "usage": own, "modelUsage": models, "total_cost_usd": 3}

    assert usage_after("claude", result).tokens == 501_000
    assert usage_after("claude", result, before=Usage(499_000, 1000, 2)) == Usage(900, 100, 1)


def test_geminis_thinking_counts():
    stats = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 115}

    assert usage_after("gemini", {"type": "result", "status": "success", "stats": stats})[1] == 105


@pytest.mark.parametrize(
    ("name", "words", "kind"),
    [
        ("rate_limit", "Nothing is left this week", "outage"),
        ("billing_error", "Ask your admin", "broken"),
        ("authentication_failed", "Who are you?", "broken"),
    ],
)
def test_claudes_typed_errors_need_no_known_wording(call, log, name, words, kind):
    failed = claude({"type": "text", "text": words}) | {"error": name}
    result = {"type": "result", "is_error": True, "result": words}

    reply = play("claude", call, log, stream(failed, result), Exit(1, None, False))

    assert reply.trouble[:2] == (kind, words)


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("Your workspace is out of credits.", "broken"),
        ("You hit your spend cap set in your workspace.", "broken"),
        ("To use Codex with your plan, upgrade to Plus.", "broken"),
        ("Selected model is at capacity.", "outage"),
        ("Not logged in", "broken"),
    ],
)
def test_codexs_refusals_are_no_fault_of_the_ticket(call, log, words, kind):
    failed = {"type": "turn.failed", "error": {"message": words}}

    assert play("codex", call, log, stream(failed), Exit(1, None, False)).trouble.kind == kind


def test_aider_out_of_credit_is_broken(call, log):
    refused = own("litellm.APIError: APIError: OpenrouterException - 402 Insufficient credits")

    assert play_aider(call, log, refused).trouble.kind == "broken"


def test_aider_is_given_the_tickets_files(repo, tmp_path):
    Repo(tmp_path).write("bin/aider", '#!/bin/sh\necho "$@" > src/args').chmod(0o755)
    repo.write("src/a.py", "")
    repo.ticket("app/01", files="[src, new.py]")
    repo.commit()

    repo.tracker("run", "--worker", "aider", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})

    words = repo.git("show", "integration/app:src/args").split()
    assert [after for word, after in pairwise(words) if word == "--file"] == ["src/a.py"]
