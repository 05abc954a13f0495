"""A ticket's branch: finding its latest work, and bringing it to where work starts."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from tracker.errors import TrackerError, some_of
from tracker.git import history, stand_ins
from tracker.git.names import HEADS, OURS, Move, ticket_branch
from tracker.git.worktrees import holder
from tracker.landing import landed_work
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.store import Ledger
from tracker.workflow.task import Ahead, spec_of
from tracker.worktrees.kept import keep
from tracker.worktrees.left import is_ours, left_by
from tracker.worktrees.workspace import Workspace, retire


class Work(NamedTuple):
    """The tip of a ticket's branch, if it has one, and what it changed since it left `tip`."""

    commit: str | None
    tip: str
    changed: list[str]


class TicketBranch:
    def __init__(self, ledger: Ledger, id_: str) -> None:
        self._repository, self._ledger, self._spec = ledger.repository, ledger, spec_of(id_)
        self._id, self.name = id_, ticket_branch(id_)
        self._ref = HEADS + self.name

    def work(self, commit: str | None, tip: str) -> Work:
        if not commit or commit == tip:
            return Work(commit, tip, [])
        start = self._expected(commit, tip) or tip
        return Work(commit, start, history.changed_paths(self._repository, start, commit))

    def to_merge(self, tip: str, ahead: Ahead | None) -> str:
        """What brings it to the tip, or ahead of the tip."""
        last = self._expected(self.take_over(), tip) if self._has_been_ahead else None
        return stand_ins.to_merge(self._repository, last, tip, ahead.commit if ahead else None)

    @property
    def _has_been_ahead(self) -> bool:
        return self._ledger.read().record(self._id).has_been_ahead

    def _expected(self, work: str | None, tip: str) -> str | None:
        may_be_ahead = work and self._has_been_ahead
        return stand_ins.expected_by(self._repository, tip, work or "") if may_be_ahead else None

    def saved_work(self, tip: str | None) -> Work:
        """What an orchestrator outside hands in. `tip` is the integration branch's, if any."""
        return self.work(self.save(), tip or self.base or "HEAD")

    @property
    def base(self) -> str | None:
        """Where an integration branch must begin, if HEAD would give it this work ungated."""
        repository = self._repository
        return repository.default_branch() if repository.branch() == self.name else None

    def require_free(self) -> None:
        """Git lets only one worktree have a branch, and a person's is not ours to take."""
        tree = holder(self._repository, self.name)
        if tree and not is_ours(self._repository, tree):
            message = f"{self.name} is checked out in {tree.path}"
            hint = "Switch to another branch there." if tree.exists else "Run `git worktree prune`."
            raise TrackerError("branch-checked-out", message, hint)

    def save(self) -> str | None:
        """Commit what its dispatched worktree holds, and give its tip."""
        for tree in left_by(self._repository, self._spec, "ticket"):
            space = Workspace.found_in(self._repository, tree)
            if not space or space.marker.branch != self.name:
                continue
            if left := space.unresolved():
                message = f"{tree.path} has unresolved conflicts in {some_of(left)}"
                raise TrackerError("conflict", message, "Resolve them there, then try again.")
            space.save()
            space.mark()
            if space.complaint:
                again = f"Send it back: `tracker reclaim {shlex.quote(self._id)}`."
                hint = "Mend that there, then try again." if space.unsaved else again
                raise TrackerError("unsaved-work", space.complaint, hint)
        return self._latest()

    def take_over(self) -> str | None:
        """Save and remove an earlier attempt's worktree, and give the tip."""
        self.require_free()
        if tree := holder(self._repository, self.name):
            retire(self._repository, tree)
        return self._latest()

    def start(self, files: TicketFiles, tip: str, *, tip_wins: bool) -> tuple[str, bool]:
        """Bring in the integration tip. Gives the branch's, and whether the two conflict.

        If `tip_wins`, its version of a plan stands where the two cannot be merged.
        """
        repository, work, commit = self._repository, self.take_over(), tip
        if work and not history.is_ancestor(repository, work, tip):
            if history.is_ancestor(repository, tip, work):
                return work, False
            tree, conflicts = files.merge(work, tip, tip=tip if tip_wins else None)
            if conflicts:
                return work, True
            message = f"Merge the integration branch into {self.name}"
            commit = repository.database.commit(tree, [work, tip], message)
        if commit != work and not repository.database.swap(Move(self._ref, work, commit), "start"):
            return self.start(files, tip, tip_wins=tip_wins)
        return commit, False

    def begin_with(self, commit: str, start: Callable[[], str], tip: str) -> bool:
        """Make sure that it has a commit, and say whether it had to `start` again for that."""
        repository, work = self._repository, self.take_over()
        if work and history.is_ancestor(repository, commit, work):
            return False
        # A merge that we made, and that no worker added to, is nobody's work.
        moves = history.reflog(repository, self.name)
        is_somebodys = any(why != f"{OURS}start" for _, why in moves)
        if work and is_somebodys and not history.is_ancestor(repository, work, tip):
            keep(repository, self.name, work)
        repository.database.swap(Move(self._ref, work, start()), "start")
        return True

    def go_back_to(self, commit: str, tip: str) -> None:
        """What a worker has done since is kept on a ref of its own."""
        repository, later = self._repository, self.take_over()
        if later and later != commit:
            paths = history.changed_paths(repository, commit, later)
            if {*paths} - {*history.changed_paths(repository, commit, tip)}:
                keep(repository, self.name, later)
            repository.database.swap(Move(self._ref, later, commit), "go back")

    def _latest(self) -> str | None:
        """Its tip, brought up to what another clone pushed. Work that has landed is set aside."""
        repository = self._repository
        ours, theirs = repository.database.ref(self._ref), self._ledger.theirs(self._ref)
        landed = self._ledger.read().record(self._id).landed_work
        if ours and ours in landed and not holder(repository, self.name):
            landed_work.set_aside(repository, {self._id: (ours, landed[ours])})
            ours = None
        if (
            not theirs
            or theirs in landed
            or (ours and history.is_ancestor(repository, theirs, ours))
        ):
            return ours
        if holder(repository, self.name):
            return ours
        if ours and not history.is_ancestor(repository, ours, theirs):
            keep(repository, self.name, ours)
        repository.database.swap(Move(self._ref, ours, theirs), "fetch")
        return theirs
