"""A board's ports and keys. They come from one secret, so a restart keeps its address."""

import hmac
import os
import secrets
from base64 import urlsafe_b64encode
from typing import NamedTuple

from tracker.project import Project

# Below the ports that systems give to outgoing connections.
_PORTS = range(20_000, 32_000)


class Address(NamedTuple):
    """Whoever has the key to act may read too."""

    ports: list[int]
    reading_key: str
    acting_key: str


def address_of(project: Project, spec: str | None) -> Address:
    project.repository.keep_state_private()
    flags = os.O_RDWR | os.O_CREAT | os.O_APPEND
    with open(os.open(project.repository.state / "board-secret", flags, 0o600), "r+b") as file:
        if not file.read(1):
            file.write(secrets.token_bytes(32))
        file.seek(0)
        secret = file.read(32)

    def derived(purpose: object) -> bytes:
        return hmac.digest(secret, os.fsencode(f"{purpose} {spec} {project.top}"), "sha256")[:24]

    ports = [_PORTS[int.from_bytes(derived(n)) % len(_PORTS)] for n in range(8)]
    return Address(ports, *(urlsafe_b64encode(derived(it)).decode() for it in ("read", "act")))
