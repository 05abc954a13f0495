"""The candidates that open a landed ticket again: with its code, or without."""

from collections.abc import Sequence
from dataclasses import dataclass

from tracker.checks.built import Built
from tracker.checks.result import Passed, Rejection
from tracker.errors import some_of
from tracker.landing.candidate import Candidate
from tracker.landing.routes import RouteName
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger import transitions
from tracker.ledger.attempt import Ending
from tracker.ledger.concern import Concern
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.merges import messages
from tracker.secrets.known import secrets_of
from tracker.tickets.model import Ticket
from tracker.tickets.store import naming
from tracker.workflow.task import task_id


@dataclass(frozen=True)
class _Undoing(Candidate):
    ticket: Ticket
    # The commit that brought its work in, and the id of that arrival.
    landing: str
    landing_id: str

    def _with_open_status(self, files: TicketFiles, tree: str) -> str:
        """The tree with the status line that the ticket had before it landed."""
        repository, path, source = files.repository, self.ticket.path, files.source(self.ticket)
        data = repository.read(tree, path)
        if not data:
            return tree
        old = repository.file_at(f"{self.landing}^", path)
        with naming(path):
            if old and source.status(old) == "not-started":
                data = source.with_status_of(old, data)
            else:
                data = source.with_status(data, "not-started")
        return files.with_records(self.ticket, repository.write(tree, {path: data}), "not-started")


@dataclass(frozen=True)
class Reopening(_Undoing):
    """The ticket's code stays on the branch."""

    @property
    def route(self) -> RouteName:
        return "reopening"

    @property
    def summary(self) -> str:
        return f"reopen {self.id}"

    def build(self, files: TicketFiles, parent: str) -> Built:
        database = files.repository.database
        tree = database.tree_of(parent)
        # Where the branch is checked out, `reopen` edits the file itself.
        if files.repository.branch() != self.branch:
            tree = self._with_open_status(files, tree)
        return Built(
            self.id,
            parent,
            database.commit(tree, [parent], messages.reopening(self.id, self.landing_id)),
        )


@dataclass(frozen=True)
class Improving(Reopening):
    """With what its next worker is told, so that no run can start one who has not been."""

    feedback: Ending
    concerns: tuple[Concern, ...]

    @property
    def route(self) -> RouteName:
        return "improving"

    def records(self, ledger: Contents, now: str, built: Built, found: Passed) -> Sequence[Record]:
        return [transitions.improve(ledger.record(self.id), now, self.feedback, self.concerns)]


@dataclass(frozen=True)
class Revert(_Undoing):
    """The reverse of the ticket's landing. `feedback` is what its next worker is told."""

    reason: str
    feedback: Ending
    # The landings that this one improved, which go with it.
    improved: Sequence[str]

    @property
    def route(self) -> RouteName:
        return "revert"

    @property
    def summary(self) -> str:
        return f"revert {self.id}"

    def build(self, files: TicketFiles, parent: str) -> Built | Rejection:
        database = files.repository.database
        tree = database.tree_of(parent)
        for landing in dict.fromkeys([self.landing, *self.improved[::-1]]):
            before = database.parents_and_message(landing)[0][0]
            # Both sides descend from the landing, so a merge takes its change out of the tip.
            now = database.unsigned_commit(tree, [landing], parent)
            without = database.unsigned_commit(database.tree_of(before), [landing], before)
            tree, conflicts = files.merge(now, without)
            if conflicts:
                reason = f"{self.id} cannot be undone: later work changed {some_of(conflicts)}"
                return Rejection(reason, cause="conflict")
        tree = self._with_open_status(files, tree)
        reason = secrets_of(files.repository).mask(self.reason)
        commit = database.commit(tree, [parent], messages.revert(self.id, reason, self.landing_id))
        return Built(task_id(self.ticket.spec, "revert"), parent, commit)

    def records(self, ledger: Contents, now: str, built: Built, found: Passed) -> Sequence[Record]:
        return [transitions.revert(ledger.record(self.id), now, self.feedback)]
