"""A spec's report: what needs a person, what was built, what was not checked, and what is next.

A run, `status` and the pull request all show this.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker import logs
from tracker.git.history import Commit
from tracker.journal.latest_run import LatestRun
from tracker.ledger.concern import Concern
from tracker.ledger.summaries import gist
from tracker.ledger.usage import Usage, total
from tracker.merges import messages
from tracker.statuses import reviews
from tracker.statuses.base import behind
from tracker.statuses.carried import landing_of, unmerged_commits
from tracker.statuses.needs import Need, needs
from tracker.statuses.next_command import next_command
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.workflow.task import spec_of, task_id


class BuiltTicket(NamedTuple):
    """`gist` is the part of its worker's summary that a report has room for."""

    ticket: str
    title: str
    gist: str
    # The names of the tests that it added.
    tests: Sequence[str]


class Waiting(NamedTuple):
    ticket: str
    reason: str
    remedy: str | None


class Digest(NamedTuple):
    spec: str
    branch: str
    behind: int
    needs: list[Need]
    # Beside those: the code of why the run stopped, what workers answered, and the failures' logs.
    stopped: str | None
    answers: Mapping[str, str]
    logs: Mapping[str, Path]
    waiting: list[Waiting]
    # What a merge would bring, or has brought.
    built: list[BuiltTicket]
    remarks: Mapping[str, list[Concern]]
    review: reviews.ReviewState
    findings: str
    denied: Mapping[str, list[str]]
    unchecked: Sequence[str]
    usage: Usage
    judge_usage: Usage
    pull_request: str | None
    next: str


def digest(progress: Progress, run: LatestRun, *, wants_the_base: bool = False) -> Digest:
    """`wants_the_base` if an update from the base has not landed."""
    snapshot, spec = progress.snapshot, progress.spec
    found, record = needs(progress, run), snapshot.ledger.spec(spec)
    targets, built = {it.target for it in found}, _built(snapshot, spec)
    shown = targets | {it.ticket for it in built}
    attempts = (it for one in snapshot.ledger.of_spec(spec).values() for it in one.attempts)
    return Digest(
        spec,
        snapshot.branches[spec],
        behind(snapshot, spec),
        found,
        run.halt.code if run.halt else None,
        {**{it: progress.summaries.get(it, "") for it in progress.held}, **progress.answers},
        {it.target: log for it in found if (log := _last_log(snapshot, it))},
        [Waiting(id_, *why[:2]) for id_, why in progress.left.items() if id_ not in targets],
        built,
        {id_: some for id_, some in progress.remarks.items() if id_ in shown},
        progress.review,
        reviews.findings(snapshot, spec),
        denied(snapshot, spec),
        [it.detail for it in run.entries if it.kind == "unchecked"],
        snapshot.ledger.usage(spec),
        total(it.judge_usage for it in attempts),
        record.pull_request if record else None,
        next_command(progress, found, run, wants_the_base),
    )


def denied(snapshot: Snapshot, spec: str) -> dict[str, list[str]]:
    """From the ledger, so that what happened before a kill, or in another clone, is named too."""
    found = {
        id_: [*dict.fromkeys(action for one in record.since_accepted for action in one.denied)]
        for id_, record in sorted(snapshot.ledger.of_spec(spec).items())
    }
    return {id_: actions for id_, actions in found.items() if actions}


def _built(snapshot: Snapshot, spec: str) -> list[BuiltTicket]:
    titles = {it.id: it.title for it in snapshot.catalog.of(spec)}
    titles[task_id(spec, "fix")] = "Fix the review's findings"
    landings = {id_: commit for id_, (commit, _) in snapshot.merged.items() if id_ in titles}
    commits = unmerged_commits(snapshot, spec) if spec in snapshot.tips else []
    landings = {it: sha for it, sha in _reopened(snapshot, commits) if it in titles} | landings
    landed, unmerged = [id_ for id_ in titles if id_ in landings], {it.sha for it in commits}
    found = []
    for id_ in [it for it in landed if landings[it] in unmerged] or landed:
        record = snapshot.ledger.record(id_)
        said = gist(logs.plain(record.whole_summary))
        said = (
            said if id_ in snapshot.merged else f"Opened again, and its code stays. {said}".strip()
        )
        tests = [name for it in record.rounds for name in it.attempts[-1].tests]
        found.append(BuiltTicket(id_, titles[id_], said, tests))
    return found


def _reopened(snapshot: Snapshot, commits: Sequence[Commit]) -> Iterator[tuple[str, str]]:
    """Each ticket that one of the commits opens again, with a landing of it whose code stays."""
    undone = {sha for it in commits for sha in messages.reverted(it.message)}
    for id_ in (id_ for it in commits for id_ in messages.trailers(it.message, messages.REOPENS)):
        for attempt in snapshot.ledger.record(id_).attempts:
            is_accepted = attempt.ending.verdict == "accepted"
            landing = landing_of(snapshot, spec_of(id_), attempt) if is_accepted else None
            if landing and landing not in undone:
                yield id_, landing


def _last_log(snapshot: Snapshot, need: Need) -> Path | None:
    attempt = snapshot.attempt(need.target) if need.kind == "failed" else None
    files = logs.of_attempt(snapshot.repository, need.target, attempt.number) if attempt else []
    return files[-1] if files else None
