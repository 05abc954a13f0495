"""The notes that a confined worker cannot write itself. Its run writes them after the call."""

import json
import os
from contextlib import suppress
from pathlib import Path

from tracker import folders
from tracker.git.repository import Repository
from tracker.tickets.model import Ticket
from tracker.tickets.source import require_own_files


def leave(repository: Repository, ticket: Ticket, text: str) -> bool:
    """False unless a run's worker is asking."""
    task = os.environ.get("TRACKER_TICKET")
    if not (task and repository.is_managed):
        return False
    require_own_files(ticket, "a note")
    with _file(repository, task).open("a") as file:
        file.write(json.dumps([ticket.id, text]) + "\n")
    return True


def take(repository: Repository, task: str) -> list[tuple[str, str]]:
    """Each ticket's id, with a note for it."""
    file, found = _file(repository, task), []
    with suppress(FileNotFoundError, ValueError, TypeError):
        lines = file.read_bytes().splitlines()
        file.unlink()
        for id_, text in map(json.loads, lines):
            found.append((str(id_), str(text)))
    return found


def _file(repository: Repository, task: str) -> Path:
    return folders.brief(repository, task) / "notes.jsonl"
