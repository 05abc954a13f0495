"""An attempt and its states. Times are ISO 8601 in UTC, so they compare as text."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, get_args

from tracker.ledger.concern import Concern
from tracker.ledger.usage import Usage
from tracker.settings import Tier

# What `finish` prints, which ends the output of a script that calls it.
_RECEIPT = re.compile(r"(?m)^\S+, attempt \d+: [\w-]+$")

AttemptState = Literal[
    "working",  # Its worker has not given a result.
    "finished",  # Its work is ready to land.
    "held",  # Its work has passed the gate, and waits for a person's `accept`.
    "parked",  # Its worker has asked a question.
    "failed",  # Its worker gave up, or its work was rejected with no attempts left.
    "ended",  # It has landed, or has made way for another attempt.
]
# These last only as long as the lease. A held, parked or failed attempt waits for a person.
LEASED: tuple[AttemptState, ...] = ("working", "finished")

Result = Literal["complete", "failed", "blocked", "needs-input"]
RESULTS: tuple[Result, ...] = get_args(Result)
Verdict = Literal["accepted", "reclaimed", "failed", "interrupted", "superseded"]
# These say nothing against the work: its run stopped, or its lease went to another holder.
CUT_SHORT: tuple[Verdict, ...] = ("interrupted", "superseded")

# Why a run did not land an attempt's work.
Cause = Literal[
    "worker-failed",
    "gate-failed",
    "conflict",
    "unreadable",  # Its ticket's status could not be set.
    "unfit",  # It holds what must never be in history.
    "concerns",  # Its worker may mend them, or say why they are right.
    "mend-failed",  # No attempt is left, so the work that went back for its concerns lands.
    "red",  # It leaves tests failing, and waits for the ticket that makes them pass.
    "red-tip",  # The gate fails without it too, so it waits.
]


class AttemptId(NamedTuple):
    task: str
    number: int


class Lease(NamedTuple):
    expires: str
    # Tells this attempt from one that another clone gave the same number while offline.
    token: str = ""
    clone: str = ""
    # Set when a run holds the lease, and not an outside orchestrator.
    runner: str | None = None
    # The number that its holder knows it by, if `sync` had to give it another.
    renumbered_from: int | None = None
    # How many attempts its run allows, if that is more than the settings do.
    limit: int | None = None


class StepRecord(NamedTuple):
    """A step that met the completion contract."""

    name: str
    completed: str
    handoff: str
    summary: str = ""
    unknown: Mapping[str, Any] = {}


class WorkerReport(NamedTuple):
    """What the worker said with `finish`."""

    finished: str | None = None
    result: Result | None = None
    note: str | None = None


class Submission(NamedTuple):
    """The commit that is ready to land, and what the ticket's dependents are told about it."""

    work: str | None = None
    handoff: str | None = None
    # Whether its worker has just resolved a conflict with the integration branch.
    resolved: bool = False
    # The checksum of the rules under which the checks of this work alone have been made.
    checked_under: str | None = None


class Launch(NamedTuple):
    """When the worker's process ended, and its last message."""

    settled: str | None = None
    return_text: str | None = None


class Ending(NamedTuple):
    """`evidence` is the output that shows the reason, for the next attempt in whichever clone."""

    ended: str | None = None
    verdict: Verdict | None = None
    reason: str | None = None
    evidence: str | None = None
    response: str | None = None
    cause: Cause | None = None
    # The commit that brought its work into the integration branch.
    landing: str | None = None


class Attempt(NamedTuple):
    """One numbered try at a task."""

    number: int
    started: str
    lease: Lease
    state: AttemptState = "working"
    tier: Tier | None = None
    steps: tuple[StepRecord, ...] = ()
    report: WorkerReport = WorkerReport()
    submission: Submission = Submission()
    launch: Launch = Launch()
    ending: Ending = Ending()
    # What the agent's own rules kept it from doing.
    denied: tuple[str, ...] = ()
    # Whom it has called, as flags and settings name them.
    workers: tuple[str, ...] = ()
    # What all of its calls have spent, and the agent's id for the last one's session.
    usage: Usage = Usage()
    session: str | None = None
    judge_usage: Usage = Usage()
    # The work stands, and only needs merging with the integration branch.
    conflicted: bool = False
    concerns: tuple[Concern, ...] = ()
    remarks: tuple[Concern, ...] = ()
    # When a person accepted the concerns.
    concerns_accepted: str | None = None
    # If it has been held: whether a gate had passed on it.
    held: Literal["gated", "ungated"] | None = None
    # The fingerprint of what the ticket asked for when its work began.
    wording: str | None = None
    # For an update: the commit that it merges in, the message of that merge, and whose it is.
    brings: str | None = None
    title: str | None = None
    is_from_base: bool = False
    # It was begun on work that had not landed.
    is_ahead: bool = False
    # Its worker has been told of the concerns of the last attempt's work.
    is_answer: bool = False
    # What its worker has left for a person. Once it has landed, all that was left.
    left: tuple[str, ...] = ()
    # Its worker has said that it leaves tests failing on purpose.
    is_red: bool = False
    # The names of the tests that its landing added.
    tests: tuple[str, ...] = ()
    # Its agent changed nothing, and had something to say.
    only_talked: bool = False
    # Its branch holds what may not be pushed, so no other clone has its work.
    is_withheld: bool = False
    # The tip on which its gate failed, if that tip fails by itself too.
    red_tip: str | None = None
    # Whether it uses up one of its task's allowance. See `allowance.py`.
    counts: bool = True
    # The stored fields that only a later release knows.
    unknown: Mapping[str, Any] = {}

    @property
    def is_open(self) -> bool:
        return self.ending.verdict is None

    @property
    def has_work_to_land(self) -> bool:
        """Whether its work was finished, and nobody has found fault with it or landed it."""
        is_unjudged = not self.held and self.ending.verdict in (None, *CUT_SHORT)
        return bool(self.submission.work) and is_unjudged

    @property
    def waits_as_red(self) -> bool:
        return self.ending.cause == "red" and self.has_work_to_land

    @property
    def said(self) -> str:
        """Its worker's own words."""
        said = (self.report.note, _RECEIPT.sub("", self.launch.return_text or ""))
        return "\n\n".join(dict.fromkeys(it.strip() for it in said if it and it.strip()))

    @property
    def is_only_feedback(self) -> bool:
        """No worker had it. It holds what a person wants of the landing before it."""
        return self.ending.verdict == "reclaimed" and self.ending.ended == self.started

    @property
    def is_stopped(self) -> bool:
        """Whether nothing happens to it until a person acts."""
        return self.state in ("held", "parked", "failed")

    def has_expired(self, now: str) -> bool:
        return self.state in LEASED and self.lease.expires <= now

    def is_live(self, now: str) -> bool:
        return self.state in LEASED and self.lease.expires > now

    def is_with_a_run(self, now: str) -> bool:
        return bool(self.lease.runner) and self.is_live(now)


def state_after(report: WorkerReport, ending: Ending, held: object = None) -> AttemptState:
    """The stored format has no state, since it follows from what was last said."""
    if ending.verdict:
        return "failed" if ending.verdict == "failed" else "ended"
    if held:
        return "held"
    states: dict[str | None, AttemptState] = {
        None: "working",
        "complete": "finished",
        "failed": "failed",
    }
    return states.get(report.result, "parked")


def timestamp(seconds: float) -> str:
    return _text(datetime.fromtimestamp(seconds, UTC))


def later(time: str, seconds: float) -> str:
    return _text(datetime.fromisoformat(time) + timedelta(seconds=seconds))


def _text(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
