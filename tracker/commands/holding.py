"""What the holder of an open attempt says of it: `renew`, `finish` and `settle`."""

from collections.abc import Sequence
from typing import NamedTuple

from tracker.commands.dispatch import lease_length
from tracker.errors import TrackerError, command_line, quoted, some_of, suggest
from tracker.git.names import ticket_branch
from tracker.git.worktrees import holder
from tracker.landing.sharing import ledger_for
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.attempt import RESULTS, AttemptId, Result
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.tickets import checklists
from tracker.tickets.source import source_of
from tracker.views import Outcome
from tracker.work import result_file
from tracker.work.branch import TicketBranch, Work
from tracker.work.steps import Steps
from tracker.work.submitting import NoWork, require_work, submit
from tracker.workflow.task import spec_of


class Renewed(NamedTuple):
    ticket: str
    attempt: int
    expires: str


class Finish(NamedTuple):
    """`next_step` is what the attempt must do next, where it has steps."""

    ticket: str
    result: str
    attempt: int
    handoff: str | None
    next_step: str | None


def renew(
    project: Project,
    ticket: str,
    attempt: int,
    *,
    ttl: float | None = None,
    remote: str | None = None,
) -> Renewed:
    """Extend a lease to `ttl` seconds from now."""
    attempts, of = _holding(project, ticket, attempt, remote)
    attempts.renew(of, lease_length(project.rules().run, ttl))
    return Renewed(*of, attempts.holder(of).lease.expires)


def finish(
    project: Project,
    ticket: str,
    attempt: int,
    result: Result = "complete",
    *,
    note: str | None = None,
    step: str | None = None,
    remote: str | None = None,
    left: Sequence[str] = (),
    red: bool = False,
) -> Finish:
    """Record the worker's own result, for the whole attempt or for one `step` of it.

    `left` names what only a person can do. `red` says that the tests fail on purpose.
    """
    if result not in RESULTS:
        hint = f"Use one of {', '.join(RESULTS)}."
        raise TrackerError("bad-result", f"unknown result `{result}`", hint)
    attempts, of = _holding(project, ticket, attempt, remote)
    before, left = attempts.holder(of), tuple(filter(None, (" ".join(it.split()) for it in left)))
    left, is_all = _boxes(project, of.task, left) if left else ((), False)
    if is_all:
        result, note = "blocked", note or "only a person can do this"
    elif result != "complete":
        left = ()
    # A run verifies its workers' steps and submits their work itself, once they have exited.
    if result == "complete" and before.state == "working" and not before.lease.runner:
        attempts.declare(of, left, red)
        is_new, due = _submit(project, attempts, of, step, note)
    else:
        is_new, due = _record(attempts, of, result, note, left, red), None
    after = attempts.holder(of)
    handoff = next((it.handoff for it in after.steps if it.name == step), after.submission.handoff)
    return Finish(of.task, result if is_new else "already-finished", of.number, handoff, due)


def settle(project: Project, ticket: str, attempt: int, return_text: str) -> Outcome:
    """Record that the launch ended, with its last message. The first caller wins."""
    id_, attempts = project.task_id(ticket), Attempts(project.ledger)
    number = attempts.record(id_).holder(attempt, project.ledger.clone).number
    is_new = attempts.settle(AttemptId(id_, number), return_text)
    return Outcome(id_, "settled" if is_new else "already-settled", number)


def _holding(
    project: Project, ticket: str, number: int, remote: str | None
) -> tuple[Attempts, AttemptId]:
    """What to act through, and the attempt if it still holds the ticket."""
    id_, ledger = project.task_id(ticket), project.ledger
    current = ledger.read().record(id_).current
    # A run's worker may have no network, and the run shares what it says.
    if remote or not (current and current.lease.runner):
        ledger = ledger_for(ledger, project.rules(remote=remote), spec_of(id_))
    attempt = ledger.read().record(id_).holder(number, ledger.clone)
    return Attempts(ledger), AttemptId(id_, attempt.number)


def _boxes(project: Project, id_: str, said: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
    """The boxes that a worker means, and whether that leaves nothing of the ticket to land."""
    catalog = project.catalog()
    ticket = catalog.tickets.get(id_)
    if not ticket or checklists.is_all(ticket.title, said):
        return said, bool(ticket)
    source, data = source_of(project.store, catalog, ticket), project.store.data(ticket.path)
    parts = source.parts(data)
    found = [checklists.meant(parts, it) for it in said]
    if not parts:
        return said, False
    if not all(found):
        listed = some_of([quoted(it.text) for it in parts if not it.is_done], 20)
        message = f"{quoted(said[found.index([])])} is no box of {id_}. It has {listed}"
        raise TrackerError("unknown-box", message, "Name one of those, or say it with --note.")
    left = tuple(dict.fromkeys(text for some in found for text in some))
    closed = source.leaving(source.with_status(data, "complete"), left)
    return left, source.status(closed) != "complete"


def _record(
    attempts: Attempts,
    of: AttemptId,
    result: Result,
    note: str | None,
    left: tuple[str, ...],
    is_red: bool,
) -> bool:
    try:
        attempts.declare(of, left, is_red)
        return attempts.finish(of, result, note)
    except OSError:
        if not attempts.holder(of).lease.runner:
            raise
    result_file.leave(attempts, of, result, note, left, is_red)
    return True


def _submit(
    project: Project, attempts: Attempts, of: AttemptId, step: str | None, note: str | None
) -> tuple[bool, str | None]:
    """Says whether anything was new, and the step that is due if the attempt is not finished."""
    snapshot, steps = project.snapshot(), Steps(project, attempts, of)
    work = TicketBranch(attempts.ledger, of.task).saved_work(snapshot.tips.get(spec_of(of.task)))
    if step:
        is_new = _finish_step(project, attempts, of, step, work, note or "")
        steps.escalate(work)
        if due := steps.due():
            return is_new, due[0].name
        files = TicketFiles(project, snapshot.catalog)
        try:
            require_work(files, of.task, attempts.holder(of), work)
        except NoWork:
            # To finish the last step is not to say that nothing needed changing.
            return is_new, None
    steps.require_done(work)
    if not work.changed:
        work = work._replace(commit=None)
    submit(attempts, project.rules(spec_of(of.task)), of, work, note=note)
    return True, None


def _finish_step(
    project: Project, attempts: Attempts, of: AttemptId, name: str, work: Work, note: str
) -> bool:
    """False if it was complete already."""
    steps, known = Steps(project, attempts, of), project.settings.steps
    due = steps.due()
    if name not in known:
        hint = suggest(name, known, "See [steps] in tracker.toml.")
        raise TrackerError("unknown-step", f"there is no step `{name}`", hint)
    if any(done.name == name for done in attempts.holder(of).steps) and known[name] not in due:
        return False
    if due[:1] != [known[name]]:
        hint = f"See `{command_line('next', of.task)}`."
        raise TrackerError("step-out-of-order", f"`{name}` is not the next step of {of.task}", hint)
    tree = holder(project.repository, ticket_branch(of.task))
    steps.complete(due[0], tree.path if tree else project.top, work, note)
    return True
