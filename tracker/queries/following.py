"""A ticket's output as it is written."""

import codecs
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tracker import logs
from tracker.journal import stop_requests
from tracker.project import Project
from tracker.system import capped_log
from tracker.tickets.model import FINISHED
from tracker.workflow.task import spec_of

# In seconds.
_POLL, _LOOK = 0.1, 0.5


def follow(project: Project, ticket: str) -> Iterator[tuple[Path, str]]:
    """Each piece of each log, from its current attempt on, until nothing more will come."""
    repository, snapshot = project.repository, project.snapshot()
    id_ = ticket if ticket in snapshot.ledger.records else project.task_id(ticket)
    attempt = snapshot.attempt(id_)
    first = attempt.number if attempt else 1
    read: dict[Path, tuple[int, codecs.IncrementalDecoder]] = {}
    is_live, looked = True, 0.0
    while is_live:
        if time.monotonic() - looked > _LOOK:
            snapshot, looked = project.snapshot(), time.monotonic()
            attempt, status = snapshot.attempt(id_), snapshot.statuses.get(id_)
            is_due = status not in FINISHED and (not attempt or attempt.state == "ended")
            is_held = attempt and attempt.is_live(snapshot.now) and status not in FINISHED
            is_live = bool(is_due or is_held) and stop_requests.is_running(repository, spec_of(id_))
        numbers = range(first, (attempt.number if attempt else first) + 1)
        for log in (log for number in numbers for log in logs.of_attempt(repository, id_, number)):
            at, decoder = read.get(log) or (0, codecs.getincrementaldecoder("utf-8")("replace"))
            with suppress(FileNotFoundError), log.open("rb") as file:
                # A log gets shorter when it is cut to its cap, or begun again.
                size = file.seek(0, 2)
                file.seek(at if at <= size else size * (size > capped_log.KEPT))
                if text := decoder.decode(file.read()):
                    yield log, text
                read[log] = file.tell(), decoder
        time.sleep(_POLL * is_live)
