"""Every way that a task's record can change. These are pure: each is given the attempt's
number and the time.

A transition that has already happened returns the record unchanged.
"""

import shlex
from typing import Any

from tracker.errors import Refused
from tracker.ledger import allowance
from tracker.ledger.attempt import (
    CUT_SHORT,
    Attempt,
    AttemptState,
    Ending,
    Launch,
    Lease,
    Result,
    StepRecord,
    Submission,
    Verdict,
    WorkerReport,
    later,
    state_after,
)
from tracker.ledger.concern import Concern
from tracker.ledger.records import AlreadyLanded, Record
from tracker.ledger.usage import Usage, total
from tracker.settings import Tier

# The states that an attempt may go on to from each.
NEXT: dict[AttemptState, set[AttemptState]] = {
    "working": {"finished", "held", "parked", "failed", "ended"},
    "finished": {"working", "held", "failed", "ended"},
    "held": {"ended"},
    "parked": {"held", "ended"},
    "failed": {"held", "ended"},
    "ended": set(),
}
_NO_REASON = Ending()


def claim(record: Record, new: Attempt) -> Record:
    """Open an attempt, in place of one whose lease has run out. A run takes over finished work."""
    last = record.current
    if last and last.has_expired(new.started):
        record = _end(record, last, Ending(new.started, "superseded", "the lease expired"))
    elif last and last.state != "ended":
        raise record.leased(last)
    last = record.current
    if last and last.ending.verdict != "accepted":
        new = new._replace(conflicted=last.conflicted)
        if last.conflicted or last.has_work_to_land:
            new = new._replace(wording=last.wording)
        is_unanswered = last.is_answer and last.ending.verdict in CUT_SHORT
        if new.lease.runner and not last.has_work_to_land and (_was_told(last) or is_unanswered):
            new = new._replace(is_answer=True, tier=last.tier, steps=last.steps)
        if new.lease.runner and last.ending.cause == "mend-failed" and record.told:
            last = record.told._replace(ending=Ending())
            new = new._replace(conflicted=False, wording=last.wording)
        if new.lease.runner and last.has_work_to_land:
            work = Submission(last.submission.work, last.submission.handoff)
            new = new._replace(
                tier=last.tier, steps=last.steps, submission=work, is_red=last.is_red
            )
    number = _next_number(record)
    return record._replace(attempts=(*record.attempts, new._replace(number=number)))


def _was_told(attempt: Attempt) -> bool:
    return attempt.ending.cause == "concerns" and not attempt.ending.response


def renew(record: Record, number: int, now: str, ttl: float) -> Record:
    attempt = _open(record, number)
    return _with(record, attempt, lease=attempt.lease._replace(expires=later(now, ttl)))


def record_step(record: Record, number: int, now: str, step: StepRecord, tier: Tier) -> Record:
    attempt = _open(record, number)
    steps = (*(done for done in attempt.steps if done.name != step.name), step)
    # A worker that called the whole attempt complete spoke only for its own step.
    return _with(
        record, attempt, steps=steps, tier=tier, report=WorkerReport(note=attempt.report.note)
    )


def escalate(record: Record, number: int, now: str, tier: Tier) -> Record:
    return _with(record, _open(record, number), tier=tier)


def record_call(
    record: Record,
    number: int,
    now: str,
    worker: str,
    usage: Usage,
    session: str | None,
    denied: tuple[str, ...],
) -> Record:
    """What a call spent is true of its attempt even if that has been taken back."""
    numbered = (attempt for attempt in record.attempts if attempt.number == number)
    attempt = next(numbered, None) or record.holder(number)
    denied = tuple(dict.fromkeys(attempt.denied + denied))
    usage = total([attempt.usage, usage])
    workers, session = (*dict.fromkeys([*attempt.workers, worker]),), session or attempt.session
    return _with(record, attempt, workers=workers, usage=usage, session=session, denied=denied)


def record_judging(record: Record, number: int, now: str, usage: Usage) -> Record:
    attempt = record.attempt(number)
    return _with(record, attempt, judge_usage=total([attempt.judge_usage, usage]))


def record_talk(record: Record, number: int, now: str) -> Record:
    return _with(record, _open(record, number), only_talked=True)


def declare(record: Record, number: int, now: str, left: tuple[str, ...], is_red: bool) -> Record:
    """What a worker says of its work, beside its result."""
    attempt = _open(record, number)
    left = tuple(dict.fromkeys(attempt.left + left))
    return _with(record, attempt, left=left, is_red=is_red or attempt.is_red)


def withhold(record: Record, is_withheld: bool) -> Record:
    attempt = record.current
    if not attempt or attempt.is_withheld == is_withheld:
        return record
    return _with(record, attempt, is_withheld=is_withheld)


def waive(record: Record, number: int, now: str) -> Record:
    """An attempt that was sent back turns out to have failed through no fault of its task."""
    attempt = record.attempt(number)
    if attempt.ending.verdict not in ("reclaimed", "failed"):
        return record
    return _end(record, attempt, Ending(verdict="interrupted"))


def finish(record: Record, number: int, now: str, result: Result, note: str | None) -> Record:
    attempt = record.holder(number)
    if attempt.report.result == result:
        return record
    if attempt.state != "working":
        raise _closed(record, attempt)
    return _with(record, attempt, report=WorkerReport(now, result, note))


def submit(
    record: Record, number: int, now: str, work: Submission, note: str | None, said: str | None
) -> Record:
    """Finish with work that is ready to land, and settle too if the worker's last message is in."""
    record = finish(record, number, now, "complete", note)
    if said is not None:
        record = settle(record, number, now, said)
    return _with(record, _open(record, number), submission=work, conflicted=False)


def offer(record: Record, number: int, now: str, checked_under: str) -> Record:
    """Let another clone that has the same rules land the work."""
    attempt = _open(record, number)
    offered = attempt.submission._replace(checked_under=checked_under)
    return _with(record, attempt, submission=offered)


def settle(record: Record, number: int, now: str, return_text: str) -> Record:
    attempt = record.holder(number)
    launch = attempt.launch if attempt.launch.settled else Launch(now, return_text)
    return _with(record, attempt, launch=launch)


def accept(record: Record, number: int, now: str, why: Ending = _NO_REASON) -> Record:
    attempt = record.holder(number)
    if attempt.state == "ended":
        return record
    return _forgive(_end(record, attempt, why._replace(ended=now, verdict="accepted")))


def flag(record: Record, number: int, now: str, concerns: tuple[Concern, ...]) -> Record:
    attempt = next((it for it in record.attempts if it.number == number), None)
    if not attempt or attempt.ending.landing:
        return record
    return _with(record, attempt, concerns=_all_concerns(attempt, concerns))


def land(
    record: Record,
    queued: Attempt,
    now: str,
    work: str | None,
    landing: str,
    concerns: tuple[Concern, ...],
    shown: tuple[Concern, ...] = (),
    remarks: tuple[Concern, ...] = (),
    **facts: tuple[str, ...],
) -> Record:
    """A person's verdict accepts the concerns that they had been `shown`, and no others."""
    attempt = _still_queued(record, queued.number, queued.state)
    concerns = _all_concerns(attempt, concerns)
    has_seen = concerns and all(it.is_among(shown) for it in concerns)
    record = _with(
        record,
        attempt,
        submission=attempt.submission._replace(work=work),
        concerns=concerns,
        remarks=_all_remarks(record, attempt, concerns, remarks),
        concerns_accepted=now if has_seen else None,
        **facts,
    )
    return accept(record, queued.number, now, Ending(landing=landing))


def land_carried(
    record: Record, work: str, now: str, landing: str, **facts: tuple[str, ...]
) -> Record:
    """Work that has waited as red lands with a later ticket's."""
    attempt = record.current
    if not (attempt and attempt.waits_as_red and attempt.submission.work == work):
        hint = f"See `tracker log {shlex.quote(record.ticket)}`."
        raise Refused("not-ready", f"the work of {record.ticket} no longer waits for it", hint)
    return _forgive(
        _with(record, attempt, ending=Ending(now, "accepted", landing=landing), **facts)
    )


def hold(
    record: Record,
    number: int,
    now: str,
    queued_as: AttemptState,
    work: Submission,
    concerns: tuple[Concern, ...],
    is_gated: bool,
    remarks: tuple[Concern, ...] = (),
) -> Record:
    """Work that a person accepts, even after it failed, is held for what they have not seen."""
    attempt = _still_queued(record, number, queued_as)
    return _with(
        record,
        attempt,
        held="gated" if is_gated else "ungated",
        concerns=_all_concerns(attempt, concerns),
        remarks=_all_remarks(record, attempt, concerns, remarks),
        submission=work,
        ending=Ending(),
    )


def accept_concerns(record: Record, now: str) -> Record:
    def accepted(one: Attempt) -> Attempt:
        return one._replace(concerns_accepted=one.concerns_accepted or now) if one.concerns else one

    return record._replace(attempts=tuple(map(accepted, record.attempts)))


def revert(record: Record, now: str, why: Ending) -> Record:
    """Landed work is sent back after all. Work that was merged by hand may have had no attempt."""
    attempt = record.current
    if not attempt:
        attempt = Attempt(1, now, Lease(now, now))
        record = record._replace(attempts=(attempt,))
    for undone in (*record.improved, attempt):
        record = _end(record, undone, why._replace(ended=now, verdict="reclaimed"))
    return _forgive(record)


def improve(record: Record, now: str, why: Ending, concerns: tuple[Concern, ...]) -> Record:
    """A person wants more of work that stays landed. Its concerns stay with that landing."""
    number = _next_number(record)
    ending = why._replace(ended=now, verdict="reclaimed")
    told = Attempt(number, now, Lease(now), "ended", ending=ending, concerns=concerns)
    return _forgive(record._replace(attempts=(*record.attempts, told)))


def send_back_accepted(record: Record, number: int, now: str, why: Ending) -> Record:
    """Held work that a person has accepted conflicts with the tip. Their verdict goes with it."""
    attempt = _open(record, number)
    record = _with(record, attempt, concerns_accepted=now, conflicted=True)
    ending = why._replace(ended=now, verdict="reclaimed")
    return _forgive(_end(record, record.attempt(number), ending))


def conclude_review(record: Record, number: int, now: str, tip: str, findings: str) -> Record:
    """End the review of a tip, which has findings in place of work."""
    record = finish(record, number, now, "failed" if findings else "complete", None)
    record = _with(record, record.holder(number), submission=Submission(tip))
    return accept(record, number, now, Ending(evidence=findings))


def reject(
    record: Record,
    number: int,
    now: str,
    why: Ending,
    limit: int,
    red_tip: str | None = None,
    concerns: tuple[Concern, ...] = (),
) -> Record:
    """A run sends back work that cannot land."""
    attempt = _open(record, number)
    if _is_last(record, attempt, limit) and _may_fall_back(record, attempt) and not red_tip:
        why = why._replace(cause="mend-failed")
    record = _with(
        record,
        attempt,
        report=attempt.report if attempt.report.result else WorkerReport(now, "failed"),
        ending=Ending(cause=why.cause),
        conflicted=why.cause == "conflict" or attempt.conflicted,
        red_tip=red_tip,
        concerns=_all_concerns(attempt, concerns),
    )
    return _send_back(record, now, why, limit)


def _may_fall_back(record: Record, attempt: Attempt) -> bool:
    """To be told of a concern must not cost a ticket the work that had passed the gate."""
    has_fallen_back = any(it.ending.cause == "mend-failed" for it in record.since_accepted)
    has_had_a_say = any(it.held or it.ending.response for it in record.since_accepted)
    return bool(record.told) and not (has_fallen_back or has_had_a_say or attempt.state == "failed")


def reclaim(
    record: Record,
    number: int,
    now: str,
    why: Ending,
    limit: int | None,
    *,
    is_landing: bool = False,
) -> Record:
    """Work is sent back, and no longer stands. With no `limit`, its task gets a new allowance."""
    if limit is None:
        record, limit = _forgive(record), 1
    last = record.current
    attempt = last if last and last.number == number else record.holder(number)
    if attempt.ending.verdict == "accepted":
        raise _closed(record, attempt)
    # Work that would go on to land is stopped, even if no other attempt may follow.
    would_land = attempt.is_with_a_run(now) or (is_landing and attempt.is_open)
    if attempt.state != "ended" and not would_land and _is_last(record, attempt, limit):
        message = f"{record.ticket} has used {record.used} of {limit} attempts"
        more = f"tracker reclaim {shlex.quote(record.ticket)} --attempts {record.used + 1}"
        raise Refused("attempts-exhausted", message, f"Allow more: `{more}`.")
    if attempt.ending.cause == "mend-failed":
        why = why._replace(cause="worker-failed")
    earlier = attempt.ending.reason if attempt.state == "ended" and not attempt.ending.cause else ""
    if earlier and why.reason:
        why = why._replace(
            reason="\n\n".join(dict.fromkeys(f"{earlier}\n\n{why.reason}".split("\n\n")))
        )
    only_answers = attempt.state == "parked" and not why.reason
    record = _with(record, attempt, conflicted=attempt.conflicted and only_answers)
    # It withdraws a verdict that was waiting for a conflict to be resolved.
    waiting = (it for it in record.since_accepted if it.held and it.ending.cause == "conflict")
    for accepted in waiting:
        record = _with(record, accepted, concerns_accepted=None)
    return _send_back(record, now, why, limit)


def release(record: Record, number: int, now: str, why: Ending) -> Record:
    """Give up a lease, so that the attempt does not count. A question or a verdict stands."""
    attempt = record.holder(number)
    if attempt.state in ("parked", "held") or not attempt.is_open:
        return record
    return _end(record, attempt, why._replace(ended=now, verdict="interrupted"))


def retry(record: Record, number: int, now: str) -> Record:
    """Send a ticket back with a new allowance. Work that met a red tip is gated again first."""
    attempt = record.holder(number)
    verdict: Verdict = "interrupted" if attempt.red_tip else "reclaimed"
    return _forgive(_end(record, attempt, Ending(now, verdict)))


def _send_back(record: Record, now: str, why: Ending, limit: int) -> Record:
    attempt = record.current
    assert attempt
    if attempt.state == "ended":
        # It is back already, but what is said now must still reach the next attempt.
        return _end(record, attempt, why._replace(verdict="reclaimed"))
    verdict: Verdict = "failed" if _is_last(record, attempt, limit) else "reclaimed"
    return _end(record, attempt, why._replace(ended=now, verdict=verdict))


def _is_last(record: Record, attempt: Attempt, limit: int) -> bool:
    return attempt.counts and record.used >= limit


def _end(record: Record, attempt: Attempt, ending: Ending) -> Record:
    """A second verdict keeps what was said with the first, where it says nothing itself."""
    ending = Ending._make(new or old for new, old in zip(ending, attempt.ending, strict=True))
    return _with(record, attempt, ending=ending)


def _next_number(record: Record) -> int:
    return max((attempt.number for attempt in record.attempts), default=0) + 1


def _forgive(record: Record) -> Record:
    """Give the task a new allowance."""
    return record._replace(attempts=tuple(a._replace(counts=False) for a in record.attempts))


def _still_queued(record: Record, number: int, queued_as: AttemptState) -> Attempt:
    """A person may accept an attempt that has failed, but none lands that fails on its way."""
    attempt = record.holder(number)
    if attempt.state == "failed" and queued_as != "failed":
        raise record.stale(number)
    if attempt.ending.landing:
        raise AlreadyLanded("attempt-closed", f"{record.ticket} has landed already")
    return attempt


def _open(record: Record, number: int) -> Attempt:
    attempt = record.holder(number)
    if not attempt.is_open:
        raise _closed(record, attempt)
    return attempt


def _all_concerns(attempt: Attempt, more: tuple[Concern, ...]) -> tuple[Concern, ...]:
    return tuple(dict.fromkeys(attempt.concerns + more))


def _all_remarks(
    record: Record, attempt: Attempt, concerns: tuple[Concern, ...], more: tuple[Concern, ...]
) -> tuple[Concern, ...]:
    """A concern that was raised and has gone away is one."""
    left = {it[:2] for it in (*attempt.concerns, *concerns, *more)}
    gone = (
        it._replace(message=f"{it.message} (in attempt {earlier.number}, and gone since)")
        for earlier in record.since_accepted[:-1]
        for it in earlier.concerns
        if it[:2] not in left and not earlier.is_only_feedback
    )
    return tuple(dict.fromkeys((*attempt.remarks, *more, *gone)))


def _with(record: Record, attempt: Attempt, **changes: Any) -> Record:
    """Every change goes through here, where an attempt's state and its cost follow from it."""
    changed = attempt._replace(**changes)
    earlier = [one for one in record.attempts if one.number < attempt.number]
    changed = changed._replace(
        state=state_after(changed.report, changed.ending, changed.held),
        counts=allowance.counts(changed, earlier[-1] if earlier else None),
    )
    if changed.state not in {attempt.state, *NEXT[attempt.state]}:
        raise _closed(record, attempt)
    return record._replace(attempts=tuple(changed if a is attempt else a for a in record.attempts))


def _closed(record: Record, attempt: Attempt) -> Refused:
    how = attempt.ending.verdict or attempt.report.result
    message = f"{record.ticket}, attempt {attempt.number} has already ended: {how}"
    return Refused("attempt-closed", message, f"See `tracker log {shlex.quote(record.ticket)}`.")
