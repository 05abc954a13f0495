"""Asking a live run to stop. It looks for the request at each turn, in a file and in the ledger."""

from pathlib import Path
from typing import Literal

from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.system import disk

Request = Literal["soon", "now"]


def is_running(repository: Repository, spec: str) -> bool:
    return disk.is_locked(repository.lock(f"run-{spec}"))


def ask(repository: Repository, spec: str, when: Request) -> None:
    disk.replace(_file(repository, spec, when), b"", durable=False)


def asked(repository: Repository, spec: str, shared: str = "") -> Request | None:
    """`shared` is a request in the ledger."""
    if _file(repository, spec, "now").exists() or shared.startswith("now"):
        return "now"
    return "soon" if shared or _file(repository, spec, "soon").exists() else None


def forget(repository: Repository, spec: str) -> None:
    _file(repository, spec, "now").unlink(missing_ok=True)
    _file(repository, spec, "soon").unlink(missing_ok=True)


def _file(repository: Repository, spec: str, when: Request) -> Path:
    return repository.local / "runs" / f"{safe(spec)}.stop-{when}"
