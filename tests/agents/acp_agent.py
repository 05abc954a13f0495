"""An agent on the Agent Client Protocol, with no SDK and no model. Its argument is its turn.

That is Python, in which `say`, `ask`, `update` and `prompt` are defined.
"""

import json
import os
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, **fields):
    update = {"sessionUpdate": kind, **fields}
    send(method="session/update", params={"sessionId": "s1", "update": update})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def request(method, **params):
    send(id="ours", method=method, params={"sessionId": "s1", **params})
    return next(it for it in map(json.loads, sys.stdin) if it.get("id") == "ours")["result"]


def ask(kind, title, **tool):
    """Whether a tool may be used."""
    options = [{"optionId": it, "name": it, "kind": it} for it in ("allow_once", "reject_once")]
    call = {"toolCallId": title, "kind": kind, "title": title, **tool}
    answer = request("session/request_permission", toolCall=call, options=options)
    return answer["outcome"].get("optionId") == "allow_once"


def write(path, text="Work\n"):
    with open(path, "a") as file:
        file.write(text)


def main():
    is_resumed = False
    for message in map(json.loads, sys.stdin):
        result = {}
        match message.get("method"):
            case "initialize":
                result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
            case "session/new":
                result = {"sessionId": "s1"}
            case "session/load":
                is_resumed = True
                say("What an earlier turn said.")
            case "session/prompt":
                names = {"prompt": message["params"]["prompt"][0]["text"], "env": os.environ}
                names |= {"is_resumed": is_resumed, "reply": {"result": {"stopReason": "end_turn"}}}
                exec(sys.argv[1], globals(), names)
                send(id=message["id"], **names["reply"])
                continue
        if "id" in message:
            send(id=message["id"], result=result)


if __name__ == "__main__":
    main()
