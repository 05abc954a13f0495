"""Slots, each with ten ports, that no two live worktrees on this machine share.

To hold a slot is to hold one more port. So it needs no folder that all users share, and the
kernel frees it the moment that its holder dies.
"""

import errno
import socket
from contextlib import suppress

from tracker.errors import TrackerError

# All lie below the ports that systems hand out by themselves.
_FIRST_PORT = 20_000
_FIRST_HOLD = 31_000
_PORTS = 10
_SLOTS = 1000


class Slot:
    def __init__(self) -> None:
        for number in range(1, _SLOTS):
            first = _FIRST_PORT + number * _PORTS
            self._hold = socket.socket()
            if _binds(self._hold, "127.0.0.1", _FIRST_HOLD + number) and _are_free(first):
                self.env = {"TRACKER_SLOT": str(number), "TRACKER_PORT": str(first)}
                return
            self._hold.close()
        raise TrackerError("no-ports", "no ten ports are free from 20010 to 29999", "Lower --jobs.")

    def close(self) -> None:
        self._hold.close()


def _are_free(first: int) -> bool:
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        for port in range(first, first + _PORTS):
            # There may be no IPv6.
            with suppress(OSError), socket.socket(family) as probe:
                if not _binds(probe, host, port):
                    return False
    return True


def _binds(probe: socket.socket, host: str, port: int) -> bool:
    """Whether a port is free. Where loopback is down or forbidden, nobody else can have it."""
    try:
        probe.bind((host, port))
    except OSError as error:
        return error.errno != errno.EADDRINUSE
    return True
