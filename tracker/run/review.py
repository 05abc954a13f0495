"""Exploring once before the tickets, and reviewing after them.

The exploration's notes stay on their machine, so each clone does its own.
"""

from pathlib import Path

from tracker import agents, folders, logs
from tracker.errors import TrackerError
from tracker.git import history
from tracker.ledger.attempt import Attempt, AttemptId
from tracker.run.policy.events import Done
from tracker.run.worker import Unserved, Worker
from tracker.status.open_concerns import open_concerns
from tracker.system import disk
from tracker.work import prompts

_FINDINGS_BYTES = 100_000
# How a shell says so.
_NEVER_RAN_OR_KILLED = (126, 127, *range(129, 160))


def explore(worker: Worker) -> None:
    """Leave notes for every worker, unless that has been done. Workers can do without them."""
    lifecycle, task = worker.lifecycle, worker.task
    # A branch that begins afresh from other code is explored afresh.
    record = lifecycle.ledger.read().spec(task.spec)
    done = folders.brief(lifecycle.repository, task.id) / f"done-{record and record.base}"
    notes, log = folders.notes(lifecycle.repository, task.spec), worker.log(1, "explore")
    if done.exists() and notes.exists():
        return
    try:
        reply = _call(worker, None, prompts.EXPLORE, notes / "explore.md", log)
        complaint = reply.complaint
    except Unserved as unserved:
        complaint = f"failed: {unserved.outcome.trouble and unserved.outcome.trouble.words}"
    if complaint:
        worker.journal.add("failed", task.id, f"it {complaint}; going on without its notes", log)
        return
    text = reply.message if worker.agent.is_preset else logs.tail(log, _FINDINGS_BYTES)
    if text and not any(notes.iterdir()):
        disk.replace(notes / "explore.md", f"{text}\n".encode())
    disk.replace(done, b"")
    worker.journal.add("done", task.id, f"its notes are in {notes}")


def perform(worker: Worker, attempt: Attempt) -> Done:
    lifecycle, task, log = worker.lifecycle, worker.task, worker.log(attempt.number, "review")
    instruction, file = prompts.REVIEW.format(base=_since(worker)), None
    if found := open_concerns(lifecycle.project.snapshot(), task.spec):
        listed = "\n".join(f"- {id_}: {it}" for id_, some in found.items() for it in some[:20])
        instruction = prompts.CONCERNS.format(concerns=listed) + instruction
    # An agent exits 0 whatever it finds, so it is asked for a file.
    if worker.agent.is_preset:
        file = folders.brief(lifecycle.repository, task.id) / "findings.md"
        file.unlink(missing_ok=True)
        instruction += prompts.REVIEW_BY_AGENT.format(file=file)
    reply = _call(worker, attempt.number, instruction, file, log)
    of = AttemptId(task.id, attempt.number)
    code = reply.exit.code
    # A command reports findings by failing, so only some of its failures mean that it broke.
    broke = reply.exit.ended_by_us or code in _NEVER_RAN_OR_KILLED or code < 0
    if broke or (file and (reply.complaint or reply.question or not file.exists())):
        message = f"the review {reply.complaint or 'left no answer'}; its output is in {log}"
        raise TrackerError("review-failed", message, "Run again to repeat it.")
    findings = logs.tail(file, _FINDINGS_BYTES) if file else _output(log) if code else ""
    lifecycle.conclude(of, worker.tip, findings)
    return Done("it has findings" if findings else "no findings")


def _since(worker: Worker) -> str:
    """Where the work begins. The base may have been merged in, or may have an earlier round."""
    repository = worker.pool.repository
    record = worker.lifecycle.ledger.read().spec(worker.task.spec)
    base = repository.commit(
        (record and record.base_branch) or repository.default_branch() or "HEAD"
    )
    fork = history.merge_base(repository, base, worker.tip) if base else None
    return (fork if fork != worker.tip else None) or (record and record.base) or worker.tip


def _output(log: Path) -> str:
    is_short = log.stat().st_size <= _FINDINGS_BYTES
    return (is_short and logs.tail(log, _FINDINGS_BYTES)) or logs.excerpt(log)


def _call(
    worker: Worker, number: int | None, instruction: str, answer: Path | None, log: Path
) -> agents.Reply:
    with worker.pool.use(worker.tip) as space:
        worker.pool.set_up(worker.task.id, space, log, worker.cancel)
        briefing = worker.briefing(space, worker.task.kind)
        briefing.answer = answer
        return worker.ask(briefing, instruction, space, log, number)[0]
