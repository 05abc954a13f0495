"""Handing in an attempt's work."""

from tracker import folders
from tracker.checks.table import has_work_checks
from tracker.errors import TrackerError, command_line
from tracker.git.names import ticket_branch
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.attempt import Attempt, AttemptId, Submission
from tracker.ledger.attempts import Attempts
from tracker.settings.rules import Rules
from tracker.suites.commands import Commands
from tracker.work import handoffs
from tracker.work.branch import Work


class NoWork(TrackerError):
    """The worker changed nothing, and did not say that nothing needed changing."""


def require_work(files: TicketFiles, id_: str, attempt: Attempt, work: Work) -> None:
    """Calling a ticket done in its file is not doing it. Saying so with `finish` is."""
    # A conflict may be resolved by finding that the other side did it all.
    if not work.commit or attempt.report.result == "complete" or attempt.conflicted:
        return
    if not files.is_change(id_, work.tip, work.commit, work.changed):
        message = f"the worker changed nothing on {ticket_branch(id_)}"
        finish = command_line("finish", id_, "--attempt", str(attempt.number))
        hint = f"If that is right, say so: `{finish} --result complete`."
        if attempt.state != "working":
            flag = "--response" if attempt.state == "parked" else "--reason"
            hint = f"Send it back: `{command_line('reclaim', id_)} {flag} ...`."
        raise NoWork("no-work", message, hint)


def submit(
    attempts: Attempts,
    rules: Rules,
    of: AttemptId,
    work: Work,
    *,
    note: str | None = None,
    said: str | None = None,
    resolved: bool = False,
) -> None:
    """Finish with work that is ready to land, and write its handoff to the dependents."""
    ledger, attempt = attempts.ledger, attempts.holder(of)
    context = folders.context(ledger.repository, of.task)
    gate = Commands(ledger.repository, rules.run).gate(work.commit) if work.commit else None
    handoff = handoffs.of_task(of.task, attempt, context, work, gate, note, said or "")
    submission = Submission(work.commit, handoff, resolved)
    # With nothing to check first, other clones may take it along at once, which saves a push.
    has_checks = rules.run.judge or has_work_checks(rules, work.changed)
    if ledger.is_shared and attempt.lease.runner and not has_checks:
        submission = submission._replace(checked_under=rules.checksum)
    attempts.submit(of, submission, note, said)
