"""The ledger that several clones share. Any git remote arbitrates.

A change is one atomic push, which the remote takes only if it moves every ref forward. Local
refs follow only once it has, so they never show a claim or a landing that lost its race.
"""

import random
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeVar

from tracker.errors import InTheWay, TrackerError
from tracker.git import history
from tracker.git.names import HEADS, Move, integration_branch, safe, ticket_branch
from tracker.git.transport import Remote, Unreachable
from tracker.ledger import leaving
from tracker.ledger.contents import REF, Contents
from tracker.ledger.reconcile import join
from tracker.ledger.records import Record, SpecRecord
from tracker.ledger.store import BranchMoved, Change, Ledger
from tracker.system import disk

_T = TypeVar("_T")
# The pauses between tries at a remote that does not answer: half a minute in all.
OUTAGE_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5, 2, 2, 3, 4, 4, 6, 6)
_MAX_LOST_RACES = 200
# The pauses before fetching again, when the remote's branch lacks a landing that its ledger has.
# They end, because a person may have moved the branch back.
_TORN_PAUSES = (0, 0.05, 0.5)


class Followed(NamedTuple):
    """A spec whose branches are fetched with the ledger."""

    spec: str
    # Its integration branch, where that is not the one that the ledger records.
    branch: str | None
    # Brings this clone's integration branch up to the remote's.
    follow: Callable[[Move], object]


class SharedLedger(Ledger):
    is_shared = True

    def __init__(self, remote: Remote, followed: Followed | None = None) -> None:
        super().__init__(remote.repository)
        self.remote = remote
        self._followed = followed
        self._lost_races = 0
        # When each task's first change was made that other clones lack, or lack the branch for.
        self._lagging: dict[str, float] = {}

    def refresh(self) -> None:
        with disk.locked(self.repository.lock("ledger")):
            self._patiently(self._pull)

    def catch_up(self, *, waited: float = 0) -> None:
        due = [*self._lagging.items()]
        if not due or time.monotonic() < due[0][1] + waited:
            return
        # Whatever has ended an attempt was pushed at once, with all before it.
        attempts = {id_: self.read().record(id_).current for id_, _ in due}
        if left := {id_: it for id_, it in attempts.items() if it and it.is_open}:
            finished = [ticket_branch(id_) for id_, it in left.items() if it.has_work_to_land]
            self.update(lambda _: Change("catch up", [], share=finished))
        with disk.locked(self.repository.lock("ledger")):
            for id_ in (it for it in attempts if self.read().record(it).current == attempts[it]):
                del self._lagging[id_]

    def stop_waiting(self) -> None:
        self.remote.stop.set()

    def theirs(self, ref: str) -> str | None:
        """What the remote had for a ref when we last looked."""
        return self.repository.database.ref(self.remote.mirror(ref))

    def withholds(self, contents: Contents, branch: str) -> bool:
        sha = self.repository.database.ref(HEADS + branch)
        if not sha or sha == self.theirs(HEADS + branch):
            return False
        return not leaving.is_fit_to_share(self.remote, contents, sha)

    def sync(self) -> tuple[bool, bool]:
        """Exchange the ledger. Says whether anything was received, and whether sent."""
        database, sent = self.repository.database, False
        with disk.locked(self.repository.lock("ledger")):
            before = database.ref(REF)
            self._patiently(self._pull)
            while database.ref(REF) not in (None, self.theirs(REF)):
                ours, sent = database.ref(REF) or "", True
                self._push([f"{ours}:{REF}"], ours)
                self._patiently(self._pull)
            return database.ref(REF) != before, sent

    def withdraw(self, refs: Iterable[str]) -> None:
        """Delete the remote's copies of ticket branches that have landed."""
        shared = self.repository.refs(self.remote.mirror(f"{HEADS}ticket/"))
        if specs := [f":{ref}" for ref in refs if self.remote.mirror(ref) in shared]:
            self.remote.push(specs)

    def _publish(self, before: Contents, after: Contents, change: Change) -> bool:
        assert after.commit
        database, branch = self.repository.database, change.branch
        if change.can_wait and self.may_lag and not self._has_company(before):
            for entry in (it for it in change.entries if isinstance(it, Record)):
                self._lagging.setdefault(entry.ticket, time.monotonic())
            return self._move_to(before, after)
        specs = [f"{after.commit}:{REF}"]
        if branch:
            if database.ref(branch.move.ref) != branch.move.old:
                raise BranchMoved
            if branch.move.old != self.theirs(branch.move.ref):
                leaving.require_no_secret(
                    self.remote, after, branch.move.ref.removeprefix(HEADS), branch.move.new
                )
            specs.append(f"{branch.move.new}:{branch.move.ref}")
        for name in change.share:
            sha = database.ref(HEADS + name)
            if sha and not self.withholds(after, name):
                specs.append(f"+{sha}:{HEADS}{name}")
        if not self._push(specs, after.commit):
            return False
        try:
            if branch:
                branch.apply()
        except InTheWay as error:
            # The landing has happened, so this is not for the queue to put off.
            raise TrackerError(error.code, error.message, error.hint) from error
        if database.ref(REF) == before.commit:
            self._move_to(before, after)
        return True

    def _has_company(self, contents: Contents) -> bool:
        """Whether another clone is at work, and so may want to take finished work along."""
        attempts, now = (record.current for record in contents.records.values()), self.now()
        return any(it and it.is_live(now) and it.lease.clone != self.clone for it in attempts)

    def _push(self, specs: list[str], commit: str) -> bool:
        """Whether the remote took a push. If not, we have since learnt what it has."""
        for pause in (*OUTAGE_PAUSES, None):
            try:
                if self.remote.push(specs):
                    self._lost_races = 0
                    return True
                self._lost_races += 1
                if self._lost_races > _MAX_LOST_RACES:
                    message = f"the remote `{self.remote.name}` keeps rejecting our pushes"
                    raise TrackerError("remote-refused", message, "Look for a stale lock there.")
                time.sleep(random.uniform(0, 0.01 * 2 ** min(self._lost_races - 1, 6)))
                pause = 0
            except Unreachable:
                if pause is None or self.remote.stop.wait(pause):
                    raise
            # The reply may have been lost after the push was applied.
            self._patiently(self._pull)
            theirs = self.theirs(REF)
            if theirs and history.is_ancestor(self.repository, commit, theirs):
                return True
            if pause == 0:
                break
        return False

    def _patiently(self, action: Callable[[], _T]) -> _T:
        for pause in OUTAGE_PAUSES:
            with suppress(Unreachable):
                return action()
            self.remote.stop.wait(pause)
        return action()

    def _pull(self) -> None:
        if self._followed:
            self._fetch_with_branches(self._followed)
        else:
            self.remote.fetch([REF])
        if theirs := self.theirs(REF):
            self._join(theirs)

    def _fetch_with_branches(self, followed: Followed) -> None:
        """A remote lists its refs one by one, so a fetch can see half of an atomic push."""
        ours = self.read()
        branch = _branch(followed, ours)
        for pause in (*_TORN_PAUSES, 0):
            self.remote.fetch([REF, HEADS + branch, f"{HEADS}ticket/{safe(followed.spec)}/"])
            commit, tip = self.theirs(REF), self.theirs(HEADS + branch)
            theirs = self.at(commit) if commit else ours
            if (named := _branch(followed, theirs)) != branch:
                self._followed = followed._replace(branch=named)
                self._fetch_with_branches(self._followed)
                return
            landings = {*_new_landings(followed.spec, ours, theirs)} - {tip}
            if not (tip and history.missing_from(self.repository, tip, landings)):
                break
            time.sleep(pause)
        if tip:
            self._catch_up(followed, branch, tip)

    def _catch_up(self, followed: Followed, branch: str, theirs: str) -> None:
        ours = self.repository.database.ref(HEADS + branch)
        base = ours if ours in (None, theirs) else history.merge_base(self.repository, ours, theirs)
        if ours and base not in (ours, theirs):
            name = self.remote.name
            message = f"{branch} here and on `{name}` have diverged"
            pull = shlex.join(["git", "pull", "--no-rebase", name, branch])
            hint = f"Join them: `git switch {shlex.quote(branch)} && {pull}`."
            if self._has_begun_again(followed.spec):
                message = f"{branch} was deleted on `{name}`, and has been begun again there"
                aside = shlex.join(["git", "branch", "-m", branch, f"old/{ours[:10]}"])
                hint = f"Set this clone's aside, then try again: `{aside}`."
            raise TrackerError("diverged", message, hint)
        if base != theirs:
            followed.follow(Move(HEADS + branch, ours, theirs))

    def _has_begun_again(self, spec: str) -> bool:
        commit = self.theirs(REF)
        ours, theirs = self.read().spec(spec), self.at(commit).spec(spec)
        return bool(ours and theirs and ours.base != theirs.base)

    def _join(self, theirs: str) -> None:
        ours = self.read()
        if ours.commit == theirs:
            return
        base = ours.commit and history.merge_base(self.repository, ours.commit, theirs)
        if base == theirs:
            return
        joined = self.at(theirs)
        if ours.commit and base != ours.commit:
            change = Change(f"sync with {self.remote.name}", list(self._ours_into(ours, joined)))
            joined = self.write(joined, change, ours.commit)
        self._move_to(ours, joined)

    def _ours_into(self, ours: Contents, theirs: Contents) -> Iterator[Record | SpecRecord]:
        for ticket, record in ours.records.items():
            if record != theirs.record(ticket):
                yield join(record, theirs.record(ticket), self.now())
        yield from (spec for spec in ours.specs if not theirs.spec(spec.spec))


def _branch(followed: Followed, contents: Contents) -> str:
    record = contents.spec(followed.spec)
    return followed.branch or (record.branch if record else integration_branch(followed.spec))


def _new_landings(spec: str, ours: Contents, theirs: Contents) -> Iterator[str]:
    """The spec's landings that only their ledger records."""
    if ours.commit == theirs.commit:
        return
    for id_, record in theirs.records.items():
        attempt = record.current
        if attempt and attempt.ending.landing and id_.startswith(f"{spec}/"):
            known = ours.record(id_).current
            if not known or known.ending.landing != attempt.ending.landing:
                yield attempt.ending.landing
