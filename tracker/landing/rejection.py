"""Why a ticket's work cannot land as it is, and sending it back with the evidence."""

from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.git.names import ticket_branch
from tracker.ledger import transitions
from tracker.ledger.model import Record, Verdict
from tracker.ledger.store import Ledger


class Rejection(NamedTuple):
    reason: str
    evidence: str = ""
    log: Path | None = None
    code: str = "worker-failed"

    @classmethod
    def shown_by(cls, log: Path, reason: str, code: str = "worker-failed") -> "Rejection":
        return cls(reason, excerpt(log), log, code)


def excerpt(log: Path) -> str:
    return f"The end of the output follows. All of it is in {log}\n\n{logs.tail(log)}"


def send_back(
    ledger: Ledger,
    ticket: str,
    number: int,
    rejection: Rejection,
    limit: int,
    *,
    free: bool = False,
) -> bool:
    """End an attempt, and say whether the ticket has another. A `free` one does not count."""

    def transition(record: Record) -> Record:
        now = ledger.now()
        if not transitions.held(record, number).result:
            record = transitions.finish(record, number, now, "failed", None)
        verdict: Verdict = "reclaimed" if free or record.used < limit else "failed"
        return transitions.end(
            record,
            number,
            verdict,
            now,
            rejection.reason,
            evidence=rejection.evidence,
            conflicted=rejection.code == "conflict",
            free=free,
        )

    message = f"{ticket}: attempt {number} sent back ({rejection.code})"
    record, _ = ledger.apply(ticket, message, transition, share=ticket_branch(ticket))
    return record.current is not None and record.current.verdict == "reclaimed"
