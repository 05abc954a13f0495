"""A command's output on its way from a pipe to its log."""

import os
import re
import select
import subprocess
from collections.abc import Callable
from pathlib import Path

from tracker.system import capped_log
from tracker.system.command import SHELL

# It hears each piece of output, and an empty one when none comes. True ends the command.
OutputListener = Callable[[bytes], bool]
Mask = Callable[[bytes], bytes]
_CHUNK = 1 << 16
_OPEN_KEY = re.compile(rb"-----BEGIN[ A-Z]*PRIVATE KEY(?![\s\S]*-----END)")


class Output:
    def __init__(self, log: Path, listener: OutputListener | None, mask: Mask) -> None:
        self._log = capped_log.Writer(log)
        self._listener, self._mask, self._held = listener, mask, b""
        self._pipe, self.inlet = os.pipe()
        self._ready = select.poll()
        self._ready.register(self._pipe, select.POLLIN)
        self.has_ended = self.is_unwanted = False

    def copy(self, patience: float) -> bool:
        """Copy what comes within so many seconds, and say whether anything did."""
        data = b""
        if not self.has_ended and self._ready.poll(patience * 1000):
            data = os.read(self._pipe, _CHUNK)
            self.has_ended = not data
        self._pass_on(self._whole_lines(data))
        return bool(data)

    def _whole_lines(self, data: bytes) -> bytes:
        """A secret can be masked only in one piece, so a line's start waits while more comes."""
        text, self._held = self._held + data, b""
        if data:
            key = _OPEN_KEY.search(text)
            end = key.start() if key else text.rfind(b"\n") + 1
            if len(text) - end > _CHUNK:
                end = text.rfind(b" ", -_CHUNK) + 1 or len(text)
            text, self._held = text[:end], text[end:]
        return text

    def _pass_on(self, data: bytes) -> None:
        if data:
            data = self._mask(data)
            self._log.write(data)
        self.is_unwanted = bool(self._listener and self._listener(data))

    def close(self) -> None:
        try:
            # Read no more than a full pipe holds, since a daemon could go on writing for ever.
            for _ in range(64):
                if not self.copy(0):
                    break
            self._pass_on(self._whole_lines(b""))
            if not self.has_ended:
                # Without a reader, its next line would kill a server that `setup` left running.
                subprocess.call(
                    [SHELL, "-c", "exec 3<&0; cat <&3 &"],
                    cwd="/",
                    stdin=self._pipe,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
        finally:
            os.close(self._pipe)
            self._log.close()
