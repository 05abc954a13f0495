"""A candidate as checks see it."""

from collections.abc import Container
from typing import NamedTuple

from tracker.ledger.concern import Concern
from tracker.tickets.model import Ticket


class Built(NamedTuple):
    """A candidate's commit on one parent. `id` and `attempt` name its logs."""

    id: str
    parent: str
    commit: str
    attempt: int = 1
    # The tree that it would have with no worker's part. None if no worker has had a part in it.
    without_work: str | None = None
    # The paths that have conflict markers in that tree.
    conflicts: Container[str] = ()
    ticket: Ticket | None = None
    # The fingerprint of the ticket's text as its worker read it.
    wording: str | None = None
    # What the gate is told in `TRACKER_TICKET`, if that is not `id`.
    stands_for: str | None = None
    # The commit whose tests say what the gate is, if that is not `commit`.
    tested_as: str | None = None
    # Whether its worker has another attempt in which to take out what must never be in history.
    may_go_back: bool = False
    # Whether it has another in which to answer concerns.
    may_answer: bool = False
    # Its work as it was before a conflict was resolved, if one has been.
    unresolved: str | None = None
    # What no diff shows: an earlier judge's findings, and what its worker has left undone.
    unmet: tuple[Concern, ...] = ()
    # The title and the whole text of what its worker was asked for.
    asked: tuple[str, str] = ("", "")
    # What its landing leaves open for a person.
    left: tuple[str, ...] = ()
    # The names of the tests that it adds, once its checks have read it.
    tests: tuple[str, ...] = ()
    # The landings of the red work that it carries. The last of them is its `parent`.
    carried: tuple["Built", ...] = ()
