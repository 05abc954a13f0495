"""The concerns that wait for a person: those of held tickets, and of unaccepted landings."""

from tracker.git import history
from tracker.ledger.attempt import Attempt
from tracker.ledger.concern import Concern
from tracker.ledger.records import Record
from tracker.merges import messages
from tracker.statuses.carried import landing_of, lands, unmerged_commits
from tracker.statuses.snapshot import Snapshot
from tracker.tickets.model import FINISHED
from tracker.workflow.task import is_for_a_spec, spec_of


def open_concerns(snapshot: Snapshot, spec: str) -> dict[str, list[Concern]]:
    """Concerns go with the code, so another spec's count if this one's branch has that code."""
    found: dict[str, list[Concern]] = {}
    for record, attempt in snapshot.ledger.flagged:
        if spec_of(record.ticket) == spec:
            stands = _stands(snapshot, record.ticket, attempt)
        else:
            stands = _is_carried(snapshot, spec, record, attempt)
        if stands:
            found.setdefault(record.ticket, []).extend(attempt.concerns)
    return found


def _stands(snapshot: Snapshot, id_: str, attempt: Attempt) -> bool:
    """Reopening or deleting a ticket leaves its code on the branch. Only `revert` takes it off.

    After a kill, the attempt of work that has landed may still be open.
    """
    if attempt.state == "held" and snapshot.statuses.get(id_, "skipped") not in FINISHED:
        return True
    if attempt.state == "ended" and attempt.ending.verdict != "accepted":
        return False
    if id_ in snapshot.merged and (attempt.state == "ended" or not is_for_a_spec(id_)):
        return True
    spec, work = spec_of(id_), attempt.submission.work
    if landing_of(snapshot, spec, attempt):
        return True
    # A person may have merged its branch.
    return bool(
        work
        and spec in snapshot.tips
        and history.is_ancestor(snapshot.repository, work, snapshot.tips[spec])
    )


def _is_carried(snapshot: Snapshot, spec: str, record: Record, attempt: Attempt) -> bool:
    """Whether a merge of the spec would bring its landing. `mv` may have renamed it since."""
    if attempt.ending.verdict not in (None, "accepted"):
        return False
    names = {record.ticket, *(former[0] for former in record.former)}
    return any(
        commit.sha == attempt.submission.work
        or lands(commit, attempt)
        or messages.landed_by(commit.message) in names
        for commit in unmerged_commits(snapshot, spec)
    )
