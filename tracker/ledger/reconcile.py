"""Joining two histories of one ticket that diverged offline. No attempt is lost."""

from tracker.ledger import allowance
from tracker.ledger.attempt import Attempt, Ending, state_after
from tracker.ledger.records import Record
from tracker.settings import TIERS


def join(ours: Record, theirs: Record, now: str) -> Record:
    """Where the two disagree, theirs stands: other clones may be relying on it."""
    unseen = {attempt.lease.token: attempt for attempt in ours.attempts}
    attempts = [_join(unseen.pop(a.lease.token, a), a) for a in theirs.attempts]
    for attempt in unseen.values():
        number = max((other.number for other in attempts), default=0) + 1
        if attempt.number != number:
            first = attempt.lease.renumbered_from or attempt.number
            lease = attempt.lease._replace(renumbered_from=first)
            attempt = attempt._replace(number=number, lease=lease)
        if attempt.is_open and any(other.is_open for other in attempts):
            ending = Ending(now, "superseded", "another clone holds the ticket")
            attempt = attempt._replace(state="ended", ending=ending)
            attempt = attempt._replace(counts=allowance.counts(attempt, None))
        attempts.append(attempt)
    return theirs._replace(
        attempts=tuple(attempts),
        spent=theirs.spent or ours.spent,
        former=tuple(dict.fromkeys(theirs.former + ours.former)),
        merged_by_hand=tuple(dict.fromkeys(theirs.merged_by_hand + ours.merged_by_hand)),
        settled=ours.settled or theirs.settled,
        unknown={**ours.unknown, **theirs.unknown},
    )


def _join(ours: Attempt, theirs: Attempt) -> Attempt:
    reopened = theirs.state == "failed" and ours.ending.verdict in ("reclaimed", "accepted")
    ended = ours if theirs.is_open or reopened else theirs
    report = theirs.report if theirs.report.finished else ours.report
    return theirs._replace(
        lease=theirs.lease._replace(expires=max(ours.lease.expires, theirs.lease.expires)),
        state=state_after(report, ended.ending, ours.held or theirs.held),
        held=ours.held or theirs.held,
        concerns=max(theirs.concerns, ours.concerns, key=len),
        remarks=max(theirs.remarks, ours.remarks, key=len),
        concerns_accepted=theirs.concerns_accepted or ours.concerns_accepted,
        tier=max(filter(None, (ours.tier, theirs.tier)), key=TIERS.index, default=None),
        steps=max(theirs.steps, ours.steps, key=len),
        report=report,
        submission=theirs.submission if theirs.submission.work else ours.submission,
        launch=theirs.launch if theirs.launch.settled else ours.launch,
        ending=ended.ending,
        denied=max(theirs.denied, ours.denied, key=len),
        workers=max(theirs.workers, ours.workers, key=len),
        usage=max(theirs.usage, ours.usage, key=lambda it: (it.tokens or 0, it.cost or 0)),
        session=theirs.session or ours.session,
        conflicted=ended.conflicted,
        red_tip=ended.red_tip,
        counts=ours.counts and theirs.counts,
        unknown={**ours.unknown, **theirs.unknown},
    )
