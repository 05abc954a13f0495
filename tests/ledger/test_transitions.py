"""The transitions as a state machine: anybody may say anything, in any order."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import stored
from tracker.errors import TrackerError
from tracker.ledger import allowance, transitions
from tracker.ledger.attempt import (
    RESULTS,
    Attempt,
    Ending,
    Lease,
    StepRecord,
    Submission,
    later,
    timestamp,
)
from tracker.ledger.contents import Contents, encode, is_readable
from tracker.ledger.reconcile import join
from tracker.ledger.records import Record
from tracker.ledger.usage import Usage

VERBS = {
    "renew": lambda r, n, now: transitions.renew(r, n, now, 10),
    "settle": lambda r, n, now: transitions.settle(r, n, now, f"Said at {now}"),
    "step": lambda r, n, now: transitions.record_step(r, n, now, StepRecord("a", now, ""), "full"),
    "submit": lambda r, n, now: transitions.submit(r, n, now, Submission("commit"), None, "Done"),
    "call": lambda r, n, now: transitions.record_call(r, n, now, "w", Usage(1, 2), "s", ("Edit",)),
    "reclaim": lambda r, n, now: transitions.reclaim(r, n, now, Ending(response="Again"), 4),
    "reject": lambda r, n, now: transitions.reject(r, n, now, Ending(cause="conflict"), 2),
    "accept": transitions.accept,
    "release": lambda r, n, now: transitions.release(r, n, now, Ending(reason="Stopped")),
    **{v: lambda r, n, now, v=v: transitions.finish(r, n, now, v, None) for v in RESULTS},
}


def dispatched(record, now, token):
    return transitions.claim(record, Attempt(0, now, Lease(later(now, 10), token)))


class Attempts(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.record, self.now = Record("app/01"), timestamp(0)

    @rule(seconds=st.integers(1, 15))
    def time_passes(self, seconds):
        self.now = later(self.now, seconds)

    @rule()
    def dispatch(self):
        holder = self.record.current
        is_free = not holder or holder.state == "ended" or holder.has_expired(self.now)
        try:
            self.record = dispatched(self.record, self.now, str(len(self.record.attempts)))
        except TrackerError as error:
            assert (error.code, is_free) == ("leased", False)
        else:
            assert is_free

    @rule(verb=st.sampled_from(sorted(VERBS)), age=st.integers(0, 2))
    def speak(self, verb, age):
        before, number = self.record, len(self.record.attempts) - age
        try:
            self.record = VERBS[verb](before, number, self.now)
        except TrackerError as error:
            assert not age or error.code in ("stale-attempt", "no-attempt")
            return
        if age and verb == "call":
            assert self.record.current == before.current and self.record.usage != before.usage
            return
        assert not age, "a superseded attempt was heard"
        if before.current.state in ("parked", "failed", "ended"):
            assert self.record.current.state in (before.current.state, "ended")
        if before.current.launch.settled:
            assert self.record.current.launch.return_text == before.current.launch.return_text
        if before.current.ending.verdict == "accepted":
            assert self.record.current.ending.verdict == "accepted"

    @invariant()
    def only_the_last_attempt_is_ever_open(self):
        attempts = self.record.attempts
        assert not any(attempt.is_open for attempt in attempts[:-1])
        assert [attempt.number for attempt in attempts] == list(range(1, len(attempts) + 1))

    @invariant()
    def the_stored_form_loses_nothing(self):
        files = encode([self.record])
        assert Contents("commit", files).record("app/01") == self.record
        assert all(is_readable(path, data) for path, data in files.items())


TestAttempts = Attempts.TestCase
TestAttempts.settings = settings(max_examples=60, stateful_step_count=40)

histories = st.lists(st.sampled_from(["dispatch"] * 4 + sorted(VERBS)), max_size=8)


def play(record, verbs, clone):
    for index, verb in enumerate(verbs):
        now = timestamp(len(record.attempts) * 100 + index)
        with suppress(TrackerError):
            record = (
                dispatched(record, now, f"{clone}{index}")
                if verb == "dispatch"
                else VERBS[verb](record, len(record.attempts), now)
            )
    return record


@given(histories, histories, histories)
def test_joining_histories_that_diverged_loses_no_attempt_and_leaves_one_open(common, a, b):
    base = play(Record("app/01"), common, "base")
    ours, theirs = play(base, a, "ours"), play(base, b, "theirs")

    joined = join(ours, theirs, timestamp(1e6))

    tokens = {attempt.lease.token for attempt in (*ours.attempts, *theirs.attempts)}
    assert sorted(attempt.lease.token for attempt in joined.attempts) == sorted(tokens)
    assert len({attempt.number for attempt in joined.attempts}) == len(tokens)
    assert sum(attempt.is_open for attempt in joined.attempts) <= 1
    assert join(ours, joined, timestamp(2e6)) == joined


@pytest.mark.parametrize(
    ("fields", "previous", "counts"),
    [
        ({"verdict": "reclaimed", "cause": "gate-failed"}, None, True),
        ({"verdict": "reclaimed", "cause": "conflict"}, None, True),
        ({"verdict": "reclaimed", "cause": "conflict", "resolved": True}, None, False),
        ({"verdict": "reclaimed", "cause": "gate-failed", "resolved": True}, None, True),
        ({"verdict": "interrupted"}, None, False),
        ({"verdict": "superseded"}, None, False),
        ({"result": "needs-input"}, None, False),
        ({"held": "gated"}, None, False),
        ({"held": "gated", "runner": None}, None, True),
        ({"verdict": "reclaimed", "counts": False}, None, False),
        ({"verdict": "reclaimed"}, {"verdict": "interrupted", "red_tip": "t", "work": "w"}, False),
        ({"verdict": "reclaimed"}, {"verdict": "reclaimed", "red_tip": "t", "work": "w"}, True),
        ({"verdict": "reclaimed"}, {"verdict": "interrupted", "work": "w"}, True),
    ],
)
def test_whether_an_attempt_counts_follows_from_why_it_ended(fields, previous, counts):
    attempt = stored.attempt(**{"runner": "run"} | fields)

    assert allowance.counts(attempt, previous and stored.attempt(**previous)) == counts
