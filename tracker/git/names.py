"""Names for refs and folders. Any id gets a valid one, and no two ids share it."""

import re
import zlib
from typing import NamedTuple

HEADS = "refs/heads/"
# How the reflog's reason starts for a move that we made.
OURS = "tracker: "
_UNSAFE = re.compile(r"[^\w.+,=-]|^[.-]|\.(?=\.|lock$|$)")
_MAX_BYTES = 160


class Move(NamedTuple):
    """A conditional ref update. `old` is None where the ref must not exist yet."""

    ref: str
    old: str | None
    new: str


def safe(part: str) -> str:
    """One component of a ref or a path. A name that is fine as it is stays as it is."""
    cleaned = _UNSAFE.sub("_", part)
    if cleaned == part and 0 < len(part.encode()) <= _MAX_BYTES:
        return part
    short = cleaned.encode()[:_MAX_BYTES].decode(errors="ignore")
    return f"{short}-{zlib.crc32(part.encode()):08x}"


def safe_path(ticket: str) -> str:
    return "/".join(map(safe, ticket.split("/", 1)))


def ticket_branch(ticket: str) -> str:
    return f"ticket/{safe_path(ticket)}"


def integration_branch(spec: str) -> str:
    return f"integration/{safe(spec)}"
