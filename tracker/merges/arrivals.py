"""Whose work has arrived on a branch, by a landing or by any way that git has of merging.

The status rule asks this of an integration branch, and the git hooks of the default branch too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Literal, NamedTuple

from tracker.errors import TrackerError
from tracker.git import history
from tracker.git.history import Commit
from tracker.git.repository import Repository
from tracker.ledger.attempt import Attempt
from tracker.ledger.contents import Contents
from tracker.merges import messages, reversals
from tracker.merges.commit_range import RangeLog, is_landing
from tracker.merges.merged_branches import MergedBranches
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import Ticket
from tracker.tickets.source import says_finished
from tracker.tickets.store import Store
from tracker.workflow.task import spec_of

Fate = Literal[
    "stands",
    "reopened",  # By a command or an edit, which has seen to the ticket's file too.
    "undone",  # By git, which knows nothing of a file that it does not track.
]


class Arrival(NamedTuple):
    """One piece of work for a ticket. Which ticket that is now is for `owners` to say."""

    # The ticket's id, with what `mv` has made of it since, and without.
    name: str
    old_name: str
    # The landing's id, or else the commit's.
    id: str
    # The commit that shows it, the one of the branch's own line that brought that, and its time.
    sign: str
    commit: str
    time: int
    # The fingerprint of the text that it was built from, as far as that is recorded.
    text: str = ""
    # Only for a landing of an earlier release: the title in its subject.
    title: str = ""
    is_landing: bool = False
    fate: Fate = "stands"
    # False for work from before the range, which only its ticket's branch shows.
    is_in_range: bool = True
    # Only the ledger names a lost landing, whose `sign` may be empty. A branch may have a copy.
    is_lost: bool = False
    is_on_branch: bool = True
    # The commits of the base's own line that brought it there and that undid it, if any has.
    in_base: str = ""
    undone_in_base: str = ""
    # A checksum of the paths that each of the base's commits for it changed, if they are watched.
    path_sums: tuple[int, ...] = ()

    @property
    def spec(self) -> str:
        """The one that it arrived in."""
        return spec_of(self.old_name)


def of_landing(commit: Commit, via: Commit | None = None) -> Iterator[Arrival]:
    """The landings whose trailers a commit carries."""
    via = via or commit
    undone = set(messages.taken_back(commit.message)) if 'Revert "' in commit.message else ()
    for it in messages.landings(commit.message):
        if it.ticket:
            where = commit.sha, via.sha, via.time
            fate: Fate = "undone" if it.id in undone else "stands"
            yield Arrival(it.ticket, it.ticket, it.id, *where, it.text, is_landing=True, fate=fate)


class Arrivals:
    """What has arrived in one range of a branch."""

    def __init__(
        self,
        repository: Repository,
        store: Store,
        catalog: Catalog,
        ledger: Contents,
        log: RangeLog,
    ) -> None:
        self._repository, self._store, self._catalog = repository, store, catalog
        self._ledger, self._log = ledger, log
        self._file_at = cache(repository.file_at)
        self._moves = [(r.ticket, *it) for r in ledger.records.values() for it in r.former]
        # The merges by hand that only branches and reflogs show: each ticket, with a commit.
        self.unrecorded: list[tuple[str, str]] = []

    def of(self, tickets: Collection[str]) -> list[Arrival]:
        """Oldest first. Branches are looked into only for `tickets`: a message may name any."""
        log, found = self._log, dict[str, Arrival]()
        merged = self._merged_by_hand(tickets)
        landings = [it.sha for it in log.commits.values() if is_landing(it)] if log.by_hand else []
        reversals.add_reversals(self._repository, log, landings)
        for sha in (sha for sha in merged if sha not in log.commits):
            for earlier in history.log(self._repository, sha, None, "-1"):
                for arrival in self._in(earlier, merged[sha]):
                    found[arrival.id] = arrival._replace(is_in_range=False)
        latest: dict[str, Arrival] = {}
        quoted: set[str] = set()
        shown = {*merged, *(move[-1] for move in self._moves)}
        for commit in map(log.commits.__getitem__, log.via):
            if commit.sha not in shown and not messages.may_land_or_undo(commit.message):
                continue
            for arrival in self._in(commit, merged.get(commit.sha, {})):
                # Each squash quotes every landing again, and only the first has brought it.
                is_quote = arrival.is_landing and not is_landing(commit)
                if commit.sha in log.undone and not (is_quote and arrival.id in quoted):
                    arrival = arrival._replace(fate="undone")
                if is_quote and commit.sha not in log.undone:
                    quoted.add(arrival.id)
                self._add(found, latest, arrival, commit)
            if commit.sha not in log.undone:
                self._reopen(found, commit)
        return [it._replace(fate="reopened") if self._is_spent(it) else it for it in found.values()]

    def _add(
        self, found: dict[str, Arrival], latest: dict[str, Arrival], new: Arrival, commit: Commit
    ) -> None:
        if first := found.get(new.id):
            # This is a copy of a landing. Only one that follows a revert brings the work back.
            revert = self._log.undone.get(first.sign)
            is_back = (
                revert
                and is_landing(commit)
                and history.is_ancestor(self._repository, revert, commit.sha)
            )
            if first.fate != "reopened" and (new.fate == "undone" or is_back):
                found[new.id] = first._replace(fate=new.fate)
            return
        last = found[latest[new.name].id] if new.name in latest else None
        if last and last.fate != "reopened" and not new.is_landing:
            # One merge can show twice, as a commit and as what brought it. A revert undoes both.
            if last.commit == new.commit:
                found[last.id] = last._replace(fate="undone") if new.fate == "undone" else last
                return
            # A hook's commit follows the merge, and reverting that merge must reopen the ticket.
            if messages.is_follow_up(commit.message):
                return
        found[new.id] = latest[new.name] = new

    def _reopen(self, found: dict[str, Arrival], commit: Commit) -> None:
        if messages.REOPENS.lower() not in commit.message.lower():
            return
        ids = messages.trailers(commit.message, messages.REOPENS_LANDING)
        names = {
            self._now(it, commit.sha) for it in messages.trailers(commit.message, messages.REOPENS)
        }
        for id_, arrival in found.items():
            # Another landing of this name may be for the ticket that had the name before.
            is_named_by_id = ids and arrival.is_landing and id_ != arrival.sign
            if id_ in ids or (arrival.name in names and not is_named_by_id):
                found[id_] = arrival._replace(fate="reopened")

    def _in(self, commit: Commit, merged: dict[str, str]) -> Iterator[Arrival]:
        """`merged` has the tickets whose branches it merged, each with any recorded text."""
        via = self._log.commits.get(self._log.via.get(commit.sha, ""), commit)
        where = commit.sha, via.sha, via.time
        landings = [*of_landing(commit, via)]
        for arrival in landings:
            yield arrival._replace(name=self._now(arrival.name, commit.sha))
        landed = messages.landed_by(commit.message)
        if landed and "/" in landed and not landings:
            text, title = self._wording_given(commit), commit.subject.removeprefix(f"{landed}: ")
            name = self._now(landed, commit.sha)
            yield Arrival(name, landed, commit.sha, *where, text, title, True)
        said = {self._now(it, commit.sha): it for it in self._closed_by(commit, landed, landings)}
        if not (landed or landings):
            # A merge by hand may have named only the branch that the ticket had before `mv`.
            said |= {new: old for new, old, _, brought in self._moves if brought == commit.sha}
        for name, then in ({name: name for name in merged} | said).items():
            yield Arrival(name, then, f"{commit.sha}-{name}", *where, merged.get(name, ""))

    def _closed_by(
        self, commit: Commit, landed: str | None, landings: list[Arrival]
    ) -> Iterator[str]:
        """The tickets that a person's message closes."""
        if landed and "/" in landed:
            return
        own = {it.name for it in landings}
        for name in messages.closed_names(commit.message, self._catalog.tickets):
            with suppress(TrackerError):
                if name not in own:
                    yield self._catalog.ticket(name).id

    def _merged_by_hand(self, tickets: Collection[str]) -> dict[str, dict[str, str]]:
        log, merged = self._log, defaultdict[str, dict[str, str]](dict)
        for record in self._ledger.records.values():
            for sha, text in record.merged_by_hand:
                if sha in log.via:
                    merged[sha][record.ticket] = text
        branches = MergedBranches(self._repository, self._catalog, self._ledger, log, tickets)
        for id_, sha in branches.merged():
            commit = log.commits.get(sha)
            if id_ not in merged[sha] and not (commit and messages.landings(commit.message)):
                merged[sha][id_] = ""
                if commit:
                    self.unrecorded.append((id_, sha))
        return merged

    def _now(self, id_: str, commit: str) -> str:
        """The id that `mv` has given a commit's ticket. Later commits may mean another by it."""
        is_before = partial(history.is_ancestor, self._repository, commit)
        moves = [(tip, new) for new, old, tip, _ in self._moves if old == id_ and is_before(tip)]
        if not moves:
            return id_
        return min(moves, key=lambda it: history.count(self._repository, it[0], commit))[1]

    def _wording_given(self, landing: Commit) -> str:
        """An earlier release left this in the ledger. A reworded ticket has a concern instead."""
        known = map(self._attempts.get, (landing.sha, *landing.parents[1:]))
        attempt = next(filter(None, known), None)
        if not attempt or any(it.code == "ticket-changed" for it in attempt.concerns):
            return ""
        return attempt.wording or ""

    @cached_property
    def _attempts(self) -> dict[str, Attempt]:
        """By their landings, and by the work that they handed in."""
        attempts = [it for record in self._ledger.records.values() for it in record.attempts]
        return {
            sha: it for it in attempts for sha in (it.submission.work, it.ending.landing) if sha
        }

    def _is_spent(self, arrival: Arrival) -> bool:
        """Whether the ticket has been closed for this work, and then opened again or removed."""
        if arrival.fate != "stands":
            return False
        ticket, spent = (
            self._catalog.tickets.get(arrival.name),
            self._ledger.record(arrival.name).spent,
        )
        if not (spent or (ticket and self._may_be_reopened(ticket, arrival))):
            return False
        sign = (
            self._log.commits.get(arrival.sign)
            or history.log(self._repository, arrival.sign, None, "-1")[0]
        )
        return bool(
            (spent and self._is_in(spent, sign)) or (ticket and self._was_reopened(ticket, sign))
        )

    def _is_in(self, spent: str, sign: Commit) -> bool:
        if history.is_ancestor(self._repository, sign.sha, spent):
            return True
        # A rebase or an amendment makes a new commit of the same work.
        rewritten = (
            [] if is_landing(sign) else history.log(self._repository, spent, self._log.span.tip)
        )
        return any(commit.message == sign.message for commit in rewritten)

    def _may_be_reopened(self, ticket: Ticket, arrival: Arrival) -> bool:
        return not arrival.is_in_range or ticket.path in self._edited

    def _was_reopened(self, ticket: Ticket, sign: Commit) -> bool:
        repository, tip, path = self._repository, self._log.span.tip, ticket.path

        def finished(revision: str) -> bool:
            return says_finished(self._store, self._catalog, ticket, self._file_at(revision, path))

        options = ("--no-merges", "--full-history", *history.touching([path]))
        return not finished(tip) and any(
            # Our own reopening names its landing, since the file may be another ticket's by now.
            messages.REOPENS_LANDING not in edit.message
            and finished(f"{edit.sha}^")
            and not finished(edit.sha)
            and (edit.time > sign.time or history.is_ancestor(repository, sign.sha, edit.sha))
            for edit in history.log(repository, tip, sign.sha, *options)
        )

    @cached_property
    def _edited(self) -> set[str]:
        """The ticket files that commits other than merges changed, if a person has made any."""
        if not self._log.by_hand:
            return set()
        edits = (it for it in self._log.by_hand if len(it.parents) == 1)
        changes = history.changes(self._repository, edits, self._store.paths)
        return {path for changed in changes.values() for path in changed}
