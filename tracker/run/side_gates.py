"""The gates that a run has beside its queue: of a tip by itself, and of a proof."""

from tracker.checks.gate import Gate
from tracker.checks.proof import prove
from tracker.merges import messages
from tracker.run.policy import events as saw
from tracker.run.worker import Worker


def of_tip(commit: str, worker: Worker) -> saw.TipGated:
    """A landing is gated as its own ticket's was, in case the gate asks which that is."""
    worker.journal.add("note", "", f"running the gate on {worker.integration.branch} by itself")
    landed = messages.landed_by(worker.pool.repository.database.parents_and_message(commit)[1])
    attempt = worker.lifecycle.ledger.read().record(landed).current if landed else None
    gate = Gate(worker.pool, worker.lifecycle.settings.run)
    task = worker.task._replace(stands_for=landed)
    # It may have passed before, and fail now for something outside the tree.
    why = gate.check(task, attempt.number if attempt else 1, commit, worker.cancel, afresh=True)
    return saw.TipGated(commit, why)


def of_proof(attempt: int, work: str, worker: Worker) -> saw.Submitted:
    lifecycle, span = worker.lifecycle, (worker.tip, work)
    files, gate = lifecycle.ticket_files(worker.catalog), Gate(worker.pool, lifecycle.settings.run)
    found = prove(files, lifecycle.settings, gate, worker.task, attempt, span, worker.cancel)
    return saw.Submitted(work, proved=tuple(found))
