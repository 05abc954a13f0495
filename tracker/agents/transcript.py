"""A structured stream on its way to events, and to a log that reads as a conversation."""

import json
import re
from pathlib import Path

from tracker.agents.agent import AgentEvent, EventParser, parsed
from tracker.agents.progress import CallProgress
from tracker.system import capped_log

COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LABELS = {"tool": "> ", "denied": "Denied: ", "outage": "Outage: "}
_LABELS |= dict.fromkeys(("failure", "broken"), "Failed: ")


class Transcript:
    def __init__(self, parse: EventParser, log: Path, progress: CallProgress) -> None:
        self._parse = parse
        self._log = capped_log.Writer(log)
        self._progress = progress
        self._tools: dict[str, str] = {}
        self._line = bytearray()
        self._in_text = self._in_tool = False

    def feed(self, data: bytes) -> bool:
        """Take more output. Says whether to end the call, because it only waits for its service."""
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._line += end
            self._end_line()
        self._line += rest
        if len(self._line) > capped_log.CAP:
            self._end_line()
        return self._progress.is_stalled

    def close(self) -> None:
        if self._line:
            self._end_line()
        self._log.close()

    def _end_line(self) -> None:
        line = COLOUR.sub("", self._line.decode(errors="replace")).rstrip("\r")
        self._line.clear()
        try:
            events = parsed(self._parse, json.loads(line))
        except (ValueError, RecursionError):
            events = parsed(self._parse, line)
        for event in events:
            self._log.write(self._take(event).encode(errors="replace"))

    def _take(self, event: AgentEvent) -> str:
        """Add an event to the progress, and give what the log shows of it."""
        kind = event.kind
        text = event.text
        progress = self._progress
        if kind in ("summary", "usage", "session", "reset", "quota"):
            progress.add(event)
            return ""
        was_in_text = self._in_text
        self._in_text = kind == "fragment"
        if kind == "fragment":
            progress.add(AgentEvent("text", progress.last["text"] + text if was_in_text else text))
            return text
        if kind == "tool":
            self._tools[event.id] = text
        elif kind == "denied" and event.id:
            text = self._tools.get(event.id, text)
        progress.add(event._replace(text=text))
        self._in_tool = kind == "tool" or (self._in_tool and kind == "output")
        # What a tool was given and what it printed are set off from what the agent says.
        indent = "    " if self._in_tool else ""
        line = _LABELS.get(kind, indent) + text.rstrip().replace("\n", f"\n{indent}") + "\n"
        if was_in_text:
            return f"\n{line}"
        return line if text else ""
