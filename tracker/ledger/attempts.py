"""The ledger's transitions, each as one commit. Runs, commands, hooks and the API all use these."""

from collections.abc import Callable, Container, Mapping
from typing import Concatenate, ParamSpec

from tracker.git.names import ticket_branch
from tracker.git.transport import Unreachable
from tracker.ledger import transitions
from tracker.ledger.attempt import (
    Attempt,
    AttemptId,
    AttemptState,
    Ending,
    Result,
    StepRecord,
    Submission,
)
from tracker.ledger.concern import Concern
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.ledger.store import Change, Ledger
from tracker.ledger.usage import Usage, total
from tracker.settings import Tier

_P = ParamSpec("_P")
_Transition = Callable[Concatenate[Record, int, str, _P], Record]


class Attempts:
    """A method that returns a bool says whether it changed anything."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def record(self, id_: str) -> Record:
        return self.ledger.read().record(id_)

    def holder(self, of: AttemptId) -> Attempt:
        return self.record(of.task).holder(of.number)

    def claim(self, seen: Contents, wanted: Mapping[str, Attempt]) -> dict[str, Attempt]:
        """Open attempts, but pass over a task whose record has changed since it was `seen`."""

        def change(contents: Contents) -> Change | None:
            records = [
                transitions.claim(contents.record(id_), attempt)
                for id_, attempt in wanted.items()
                if contents.record(id_) == seen.record(id_)
            ]
            names = ", ".join(f"{it.ticket}, attempt {it.attempts[-1].number}" for it in records)
            return Change(f"dispatch {names}", records) if records else None

        after, claimed = self.ledger.update(change), {}
        for id_, attempt in wanted.items():
            current = after.record(id_).current
            if current and current.lease.token == attempt.lease.token:
                claimed[id_] = current
        return claimed

    def renew(self, of: AttemptId, ttl: float) -> None:
        self._move(of, "renewed", transitions.renew, ttl)

    def escalate(self, of: AttemptId, tier: Tier, reason: str) -> None:
        self._move(of, f"escalated to {tier}: {reason}", transitions.escalate, tier)

    def record_step(self, of: AttemptId, step: StepRecord, tier: Tier) -> None:
        self._move(of, f"completed the step {step.name}", transitions.record_step, step, tier)

    def record_call(
        self, of: AttemptId, worker: str, usage: Usage, session: str | None, denied: tuple[str, ...]
    ) -> None:
        def called(record: Record, now: str) -> Record:
            return transitions.record_call(record, of.number, now, worker, usage, session, denied)

        message = f"{of.task}: attempt {of.number} called its worker"
        self._apply([of.task], message, called, can_wait=True)

    def record_exploration(self, spec: str, usage: Usage) -> None:
        def change(contents: Contents) -> Change | None:
            record = contents.spec(spec)
            if not record or usage == Usage():
                return None
            spent = total([record.usage, usage])
            return Change(f"{spec}: explored", [record._replace(usage=spent)])

        self.ledger.update(change)

    def record_judging(self, of: AttemptId, usage: Usage) -> None:
        if usage != Usage():
            self._note(of, "called its judge", transitions.record_judging, usage)

    def record_talk(self, of: AttemptId) -> None:
        self._note(of, "only talked", transitions.record_talk)

    def declare(self, of: AttemptId, left: tuple[str, ...], is_red: bool) -> None:
        if left or is_red:
            self._note(of, "has declared what it leaves", transitions.declare, left, is_red)

    def waive(self, of: AttemptId) -> None:
        self._note(of, "does not count", transitions.waive)

    def finish(self, of: AttemptId, result: Result, note: str | None) -> bool:
        """Record the worker's own result."""
        return self._move(of, f"finished, {result}", transitions.finish, result, note)

    def settle(self, of: AttemptId, last_message: str) -> bool:
        """Record that the worker's process ended."""
        return self._move(of, "settled", transitions.settle, last_message)

    def submit(self, of: AttemptId, work: Submission, note: str | None, said: str | None) -> None:
        """Finish with work that is ready to land."""

        def submitted(record: Record, now: str) -> Record:
            return transitions.submit(record, of.number, now, work, note, said)

        try:
            message = f"{of.task}: attempt {of.number} is ready to land"
            self._apply([of.task], message, submitted, share=True, can_wait=True)
        except Unreachable:
            # It is noted in this clone alone, so that the work lands later and is not done again.
            Attempts(Ledger(self.ledger.repository)).submit(of, work, note, said)
            raise

    def offer(self, of: AttemptId, checked_under: str) -> None:
        self._note(of, "may be taken along", transitions.offer, checked_under)

    def flag(self, of: AttemptId, concerns: tuple[Concern, ...]) -> None:
        self._note(of, "has concerns", transitions.flag, concerns)

    def hold(
        self,
        of: AttemptId,
        queued_as: AttemptState,
        work: Submission,
        concerns: tuple[Concern, ...],
        is_gated: bool,
        remarks: tuple[Concern, ...] = (),
    ) -> None:
        self._move(of, "is held", transitions.hold, queued_as, work, concerns, is_gated, remarks)

    def accept(self, of: AttemptId) -> None:
        """End an attempt that has nothing to land."""
        self._move(of, "accepted", transitions.accept)

    def accept_concerns(self, id_: str) -> bool:
        return self._apply([id_], f"{id_}: its concerns are accepted", transitions.accept_concerns)

    def conclude_review(self, of: AttemptId, tip: str, findings: str) -> None:
        self._move(of, "reviewed", transitions.conclude_review, tip, findings)

    def make_way(self, id_: str) -> None:
        """End an attempt that waits for a person, where what it was for is no longer due."""
        attempt = self.record(id_).current
        if attempt and attempt.is_stopped:
            self._note(AttemptId(id_, attempt.number), "makes way", transitions.retry)

    def send_back(
        self,
        of: AttemptId,
        why: Ending,
        limit: int,
        red_tip: str | None,
        concerns: tuple[Concern, ...] = (),
    ) -> Attempt:
        """Reject work that cannot land. Gives the attempt, which has failed if it was the last."""
        self._move(
            of, f"sent back ({why.cause})", transitions.reject, why, limit, red_tip, concerns
        )
        return self.record(of.task).attempt(of.number)

    def reclaim(
        self, of: AttemptId, why: Ending, limit: int | None, is_landing: Callable[[], bool]
    ) -> None:
        """Only the clone that did the work shares it: another's copy of the branch may be old."""

        def reclaimed(record: Record, now: str) -> Record:
            return transitions.reclaim(record, of.number, now, why, limit, is_landing=is_landing())

        current = self.record(of.task).current
        is_ours = bool(current and current.lease.clone == self.ledger.clone)
        self._apply([of.task], f"{of.task}: attempt {of.number} reclaimed", reclaimed, is_ours)

    def improve(self, id_: str, why: Ending, concerns: tuple[Concern, ...]) -> None:
        def improved(record: Record, now: str) -> Record:
            return transitions.improve(record, now, why, concerns)

        self._apply([id_], f"{id_}: is to be improved", improved)

    def send_back_accepted(self, of: AttemptId, why: Ending) -> None:
        self._move(of, "accepted, and conflicts", transitions.send_back_accepted, why)

    def release(self, of: AttemptId, why: Ending) -> None:
        self._move(of, "interrupted", transitions.release, why)

    def close(self, id_: str, reason: str, spent: str | None, is_run_live: bool) -> None:
        """A person has closed the ticket. A live run ends its own attempt when it sees that."""

        def closed(record: Record, now: str) -> Record:
            attempt = record.current
            if attempt and record.is_taken:
                may_be_live = is_run_live or attempt.lease.clone != self.ledger.clone
                if not (may_be_live and attempt.is_with_a_run(now)):
                    record = transitions.accept(record, attempt.number, now, Ending(reason=reason))
            return record._replace(spent=spent or record.spent)

        self._apply([id_], f"{id_}: {reason}", closed)

    def reopen(self, id_: str, stopped: Attempt | None, spent: str | None) -> bool:
        """Clear the attempt that has `stopped` a ticket."""

        def reopened(record: Record, now: str) -> Record:
            if stopped and record.current == stopped:
                record = transitions.retry(record, stopped.number, now)
            return record._replace(spent=spent or record.spent)

        return self._apply([id_], f"{id_}: reopened", reopened)

    def settle_file(self, id_: str, landing: str) -> None:
        """From now on the ticket's file is believed, whatever has become of this landing."""
        self._apply([id_], f"{id_}: its file decides", lambda it, _: it._replace(settled=landing))

    def rename(self, old: str, new: str, tip: str, landing: str) -> None:
        """Give a ticket's attempts, and what landed under its old id up to `tip`, to a new id."""

        def change(contents: Contents) -> Change | None:
            record = contents.record(old)
            if record.current and record.current.is_live(self.ledger.now()):
                raise record.leased(record.current)
            moved = record._replace(ticket=new)
            if tip:
                moved = moved._replace(former=(*record.former, (old, tip, landing)))
            if moved == Record(new):
                return None
            return Change(f"{old} is now {new}", [Record(old), moved])

        self.ledger.update(change)

    def retry(self, spec: str) -> None:
        """Give every failed task a new allowance."""
        self._move_all(spec, "retry", lambda _, it: it.state == "failed", transitions.retry)

    def renew_all(self, spec: str, tokens: Container[str], ttl: float) -> None:
        def is_ours(_: str, attempt: Attempt) -> bool:
            return attempt.is_open and attempt.lease.token in tokens

        self._move_all(spec, "renew the run's leases", is_ours, transitions.renew, ttl)

    def release_dead(self, spec: str, runners: Container[str | None]) -> None:
        def is_dead(_: str, attempt: Attempt) -> bool:
            return attempt.is_open and attempt.lease.runner in runners

        why = Ending(reason="the run died")
        self._move_all(spec, "recover from a dead run", is_dead, transitions.release, why)

    def accept_merged(self, spec: str, ending_of: Callable[[str, Attempt], Ending | None]) -> None:
        """End each open attempt whose work is on the branch, which is where there is an ending."""

        def accepted(record: Record, number: int, now: str) -> Record:
            why = ending_of(record.ticket, record.attempt(number))
            return transitions.accept(record, number, now, why or Ending())

        def has_merged(id_: str, attempt: Attempt) -> bool:
            return ending_of(id_, attempt) is not None

        self._move_all(spec, "accept what has merged", has_merged, accepted)

    def _move(
        self, of: AttemptId, what: str, move: _Transition[_P], *args: _P.args, **kw: _P.kwargs
    ) -> bool:
        """A move by the attempt's holder, so other clones get the task's branch with it."""

        def moved(record: Record, now: str) -> Record:
            return move(record, of.number, now, *args, **kw)

        return self._apply([of.task], f"{of.task}: attempt {of.number} {what}", moved, share=True)

    def _note(
        self, of: AttemptId, what: str, move: _Transition[_P], *args: _P.args, **kw: _P.kwargs
    ) -> None:
        """A fact about an attempt that may have lost its task, so no branch is shared."""

        def noted(record: Record, now: str) -> Record:
            return move(record, of.number, now, *args, **kw)

        self._apply([of.task], f"{of.task}: attempt {of.number} {what}", noted)

    def _move_all(
        self,
        spec: str,
        what: str,
        applies: Callable[[str, Attempt], bool],
        move: _Transition[_P],
        *args: _P.args,
        **kw: _P.kwargs,
    ) -> None:
        def moved(record: Record, now: str) -> Record:
            attempt = record.current
            if not attempt or not applies(record.ticket, attempt):
                return record
            return move(record, attempt.number, now, *args, **kw)

        self._apply([*self.ledger.read().of_spec(spec)], f"{spec}: {what}", moved)

    def _apply(
        self,
        ids: list[str],
        message: str,
        move: Callable[[Record, str], Record],
        share: bool = False,
        can_wait: bool = False,
    ) -> bool:
        """Change some tasks' records in one commit."""
        changed: list[Record] = []

        def change(contents: Contents) -> Change | None:
            now = self.ledger.now()
            changed.clear()
            for old in map(contents.record, ids):
                new = move(old, now)
                if new == old:
                    continue
                if share:
                    is_withheld = self.ledger.withholds(contents, ticket_branch(new.ticket))
                    new = transitions.withhold(new, is_withheld)
                changed.append(new)
            branches = [ticket_branch(record.ticket) for record in changed] if share else []
            return Change(message, changed, None, branches, can_wait) if changed else None

        self.ledger.update(change)
        return bool(changed)
