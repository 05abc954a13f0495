"""The ledger's two kinds of entry: a task's attempts, and a spec's branch."""

import shlex
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from tracker.errors import Refused, TrackerError
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.ledger.summaries import admissions
from tracker.ledger.usage import Usage, total
from tracker.settings import Hold


class AlreadyLanded(Refused):
    """Another clone has landed the attempt."""


class Record(NamedTuple):
    """A task's attempts, oldest first."""

    ticket: str
    attempts: tuple[Attempt, ...] = ()
    # Work in this commit's history has closed the ticket once, and does not close it again.
    spent: str | None = None
    # For each id that `mv` took from it: that id, its integration branch's tip then, and the commit
    # that had brought its work in, if any.
    former: tuple[tuple[str, str, str], ...] = ()
    # Each commit that was seen to merge its branch, with the fingerprint of its text then.
    merged_by_hand: tuple[tuple[str, str], ...] = ()
    # The landing that had closed its file wrongly, once that is put right or a person has agreed.
    settled: str | None = None
    unknown: Mapping[str, Any] = {}

    @property
    def current(self) -> Attempt | None:
        """The open attempt, or else the last."""
        last = self.attempts[-1] if self.attempts else None
        return next((attempt for attempt in self.attempts if attempt.is_open), last)

    @property
    def used(self) -> int:
        """How much of the allowance is gone."""
        return sum(attempt.counts for attempt in self.attempts)

    @property
    def usage(self) -> Usage:
        return total(it for one in self.attempts for it in (one.usage, one.judge_usage))

    @property
    def since_accepted(self) -> tuple[Attempt, ...]:
        """The attempts that went into the current one's work, and that one."""
        done = (n for n, a in enumerate(self.attempts[:-1], 1) if a.ending.verdict == "accepted")
        return self.attempts[max(done, default=0) :]

    @property
    def summary(self) -> str:
        """What its worker said of the current work, and what one who resolved it admitted."""
        finished = (
            it
            for it in reversed(self.since_accepted)
            if it.report.result == "complete" or it.is_open
        )
        said = (it for it in finished if not it.is_answer)
        own = next(filter(None, (it.said for it in sorted(said, key=_only_resolved))), "")
        resolvers = (it for it in self.since_accepted if _only_resolved(it) and it.said != own)
        parts = [own, *(text for it in resolvers for text in admissions(it.said)), self.answer]
        now = self.current
        if now and now.report.result not in (None, "complete") and not now.is_answer:
            parts += [f"Its worker did not finish: {now.report.result}.", now.said]
        return "\n\n".join(dict.fromkeys(filter(None, parts)))

    @property
    def improved(self) -> list[Attempt]:
        """The landings that the current work is to improve, oldest first."""
        found: list[Attempt] = []
        for attempt, following in pairwise(self.attempts):
            if attempt.ending.verdict == "accepted":
                found = [*found, attempt] if following.is_only_feedback else []
        return found

    @property
    def rounds(self) -> list["Record"]:
        """As it was at each landing that has been improved since, and as it is."""
        ends = [self.attempts.index(it) + 1 for it in self.improved]
        is_done = self.attempts and (not ends or self.is_landed_or_held)
        return [
            *(self._replace(attempts=self.attempts[:it]) for it in ends),
            *[self] * bool(is_done),
        ]

    @property
    def whole_summary(self) -> str:
        return "\n\n".join(dict.fromkeys(filter(None, (it.summary for it in self.rounds))))

    @property
    def answer(self) -> str:
        """What its worker said when it was told of concerns, if it has been."""
        answers = (it.said for it in reversed(self.since_accepted) if it.is_answer)
        return next(filter(None, answers), "")

    @property
    def left(self) -> tuple[str, ...]:
        """What its workers have left for a person, since a person last had a say."""
        left: tuple[str, ...] = ()
        for attempt in self.since_accepted:
            is_over = attempt.ending.response or attempt.report.result == "blocked"
            left = () if is_over else (*left, *attempt.left)
        return tuple(dict.fromkeys(left))

    @property
    def verdict(self) -> tuple[Concern, ...] | None:
        """If a person accepted this work before it had to be merged anew, what they were shown."""
        for attempt in self.since_accepted[::-1]:
            if attempt.held and attempt.concerns_accepted and attempt.ending.cause == "conflict":
                return attempt.concerns
            # Anything but resolving may have changed what they saw.
            is_back = attempt.ending.verdict in ("reclaimed", "failed")
            if is_back and attempt.ending.cause != "conflict":
                break
        return None

    @property
    def told(self) -> Attempt | None:
        """The attempt that went back for its concerns. Work does so once."""
        return next((it for it in self.since_accepted if it.ending.cause == "concerns"), None)

    @property
    def landed_work(self) -> dict[str, str]:
        """Each commit of a worker's that has landed, with its landing."""
        pairs = ((it.submission.work, it.ending.landing) for it in self.attempts)
        return {work: landing for work, landing in pairs if work and landing}

    @property
    def before_a_conflict(self) -> str | None:
        """The work that conflicted, unless a person has had a say since."""
        earlier = self.since_accepted[:-1]
        if any(it.held or it.ending.response for it in earlier):
            return None
        return next((it.submission.work for it in earlier if it.ending.cause == "conflict"), None)

    def unmended(self, work: str | None) -> Attempt | None:
        """The attempt that went back for its concerns, if this is still that very work."""
        told = self.told
        later = self.since_accepted[self.since_accepted.index(told) + 1 :] if told else ()
        has_only_talked = all(it.only_talked for it in later if it.is_answer) and not any(
            it.held or it.ending.response or it.ending.cause in ("gate-failed", "worker-failed")
            for it in later
        )
        is_answered = any(it.is_answer for it in later) and has_only_talked
        return told if told and (work == told.submission.work or is_answered) else None

    def still_unmet(self, work: str | None, is_judged: bool) -> tuple[Concern, ...]:
        """What a judge has found stands until the work has changed, and has been read again."""
        told = self.unmended(work) if is_judged else self.told
        return tuple(it for it in told.concerns if it[:2] == ("unmet", None)) if told else ()

    @property
    def is_landed_or_held(self) -> bool:
        now = self.current
        is_landed = now and now.ending.verdict == "accepted" and now.ending.landing
        return bool(now and (is_landed or now.state == "held"))

    @property
    def has_been_ahead(self) -> bool:
        return any(attempt.is_ahead for attempt in self.attempts)

    @property
    def is_taken(self) -> bool:
        """Whether an attempt stands in the way of another."""
        return self.current is not None and self.current.state != "ended"

    def attempt(self, number: int) -> Attempt:
        return next(attempt for attempt in self.attempts if attempt.number == number)

    def holder(self, number: int, clone: str = "") -> Attempt:
        """The attempt that a clone calls `number`, unless it has made way for another."""
        attempt, name = self.current, shlex.quote(self.ticket)
        if not attempt:
            hint = f"Open one with `tracker dispatch {name}`."
            raise TrackerError("no-attempt", f"{self.ticket} has no attempts", hint)
        renumbered = {(a.lease.renumbered_from, a.lease.clone): a.number for a in self.attempts}
        taken_back = attempt.state == "ended" and attempt.ending.verdict != "accepted"
        if taken_back or attempt.number != renumbered.get((number, clone), number):
            raise self.stale(number)
        return attempt

    def stale(self, number: int) -> Refused:
        message = f"{self.ticket}, attempt {number} does not hold the ticket"
        hint = f"Stop working on it. See `tracker log {shlex.quote(self.ticket)}`."
        return Refused("stale-attempt", message, hint)

    def leased(self, attempt: Attempt) -> Refused:
        until = f"holds it until {attempt.lease.expires}"
        state = until if attempt.state == "working" else "awaits its verdict"
        message = f"{self.ticket} is leased: attempt {attempt.number} {state}"
        hint = f"Wait, or take it back: `tracker reclaim {shlex.quote(self.ticket)}`."
        return Refused("leased", message, hint)


class SpecRecord(NamedTuple):
    """A spec's integration branch: its name, and the commit and branch that it began from."""

    spec: str
    branch: str
    base: str | None = None
    base_branch: str | None = None
    pull_request: str | None = None
    # What was spent outside any attempt that is still recorded, as by an exploration.
    usage: Usage = Usage()
    # The latest request that every clone's run stop: `soon` or `now`, and a word of its own.
    stop: str | None = None
    # The safeguards of its last run in any clone, for a clone that has had none.
    gated: bool = False
    prove: bool = False
    hold: Hold = "none"
    # Each move by which the branch caught up with its base: from which commit, and to which.
    caught_up: tuple[tuple[str, str], ...] = ()
    unknown: Mapping[str, Any] = {}


def _only_resolved(attempt: Attempt) -> bool:
    return attempt.submission.resolved
