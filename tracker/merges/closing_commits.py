"""Whose work has arrived on a branch, by a landing or by any way that git has of merging.

The status rule asks this of an integration branch, and the git hooks of the default branch too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.history import Commit
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.merges import messages
from tracker.merges.commit_range import CommitRange, RangeLog, is_landing
from tracker.merges.merged_branches import MergedBranches
from tracker.merges.renames import Renames
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket
from tracker.tickets.source import says_finished
from tracker.tickets.store import Store
from tracker.workflow.task import spec_of


class ClosingCommit(NamedTuple):
    """The commit of the branch's own line that brought a ticket's work in, and its time."""

    commit: str
    time: int
    # The work came before the range, and only its ticket's branch shows it.
    inherited: bool = False
    # The spec that the ticket was in then.
    spec: str = ""


class ClosingCommits:
    """What has arrived in one range of a branch."""

    def __init__(
        self,
        repository: Repository,
        store: Store,
        catalog: Catalog,
        ledger: Contents,
        span: CommitRange,
    ) -> None:
        self._repository = repository
        self._store = store
        self._catalog = catalog
        self._contents = ledger
        self._span = span
        self._file_at = cache(repository.file_at)
        self._log = RangeLog(repository, span)
        self.by_hand = self._log.by_hand
        self._names = Renames(repository, store, catalog, ledger, self._log)

    def of(self, tickets: Collection[str]) -> dict[str, ClosingCommit]:
        """The tickets whose work came, and that nothing has reverted or reopened since.

        Branches are looked into only for `tickets`. A commit's message may name any other.
        """
        log = self._log
        found = {}
        for id_, signs in self._signs(tickets).items():
            if sign := next((sign for sign in signs if self._stands(id_, sign)), None):
                main = log.commits.get(log.via.get(sign.sha, ""), sign)
                spec = spec_of(self._names.then(id_, sign.sha))
                found[id_] = ClosingCommit(main.sha, main.time, sign.sha not in log.commits, spec)
        return found

    def _signs(self, tickets: Collection[str]) -> dict[str, list[Commit]]:
        """For each ticket, the commits that say its work is in, oldest first."""
        log = self._log
        signs: dict[str, list[Commit]] = defaultdict(list)
        brought = defaultdict(list)
        for id_, sha in MergedBranches(self._repository, self._contents, log, tickets).merged():
            brought[sha].append(id_)
            if sha not in log.commits:
                signs[id_] += history.log(self._repository, sha, None, "-1")
        for commit in map(log.commits.__getitem__, log.via):
            closed = (self._names.now(id_, commit.sha) for id_ in self._closed_by(commit))
            for id_ in (*closed, *brought[commit.sha], *self._names.merged_in(commit.sha)):
                # Skip a hook's follow-up commit, so that reverting the merge reopens the ticket.
                if not (signs[id_] and messages.is_follow_up(commit.message)):
                    signs[id_].append(commit)
            for name in messages.trailers(commit.message, messages.REOPENS):
                id_ = self._names.now(name, commit.sha)
                if commit.sha not in log.undone:
                    signs[id_] = []
        return {id_: self._unreverted(commits) for id_, commits in signs.items()}

    def _unreverted(self, signs: list[Commit]) -> list[Commit]:
        """One merge can show twice, as a commit and as what brought it. A revert undoes both."""
        log = self._log
        undone = {log.via[sign.sha] for sign in signs if sign.sha in log.undone}
        return [sign for sign in signs if log.via.get(sign.sha) not in undone]

    def _closed_by(self, commit: Commit) -> Iterator[str]:
        landed = messages.landed_by(commit.message)
        if landed and "/" in landed:
            yield landed
        for name in messages.closed_names(commit.message, self._catalog.tickets):
            with suppress(TrackerError):
                yield self._catalog.ticket(name).id

    def _stands(self, id_: str, sign: Commit) -> bool:
        """False once the ticket has been closed for this work, and then opened again."""
        ticket = self._catalog.tickets.get(id_)
        if not ticket:
            return True
        return not (self._is_spent(id_, sign) or self._was_reopened(ticket, sign))

    def _is_spent(self, id_: str, sign: Commit) -> bool:
        spent = self._contents.record(id_).spent
        if not spent or history.is_ancestor(self._repository, sign.sha, spent):
            return bool(spent)
        # A rebase or an amendment makes a new commit of the same work.
        rewritten = [] if is_landing(sign) else history.log(self._repository, spent, self._span.tip)
        return any(commit.message == sign.message for commit in rewritten)

    def _was_reopened(self, ticket: Ticket, sign: Commit) -> bool:
        repository = self._repository
        tip = self._span.tip
        path = ticket.path
        if sign.sha in self._log.commits and path not in self._edited:
            return False

        def finished(revision: str) -> bool:
            return says_finished(self._store, self._catalog, ticket, self._file_at(revision, path))

        options = ("--no-merges", "--full-history", *history.touching([path]))
        return not finished(tip) and any(
            finished(f"{edit.sha}^")
            and not finished(edit.sha)
            and (edit.time > sign.time or history.is_ancestor(repository, sign.sha, edit.sha))
            for edit in history.log(repository, tip, sign.sha, *options)
        )

    @cached_property
    def _edited(self) -> set[str]:
        """The ticket files that people's commits, other than merges, changed."""
        span = self._span
        roots = self._store.paths
        if not self._log.by_hand:
            return set()
        return history.paths_edited(self._repository, span.tip, span.since, roots)
