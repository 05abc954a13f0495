"""Closing the tickets whose work a person has merged: after a git command, or to catch up."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import dropwhile
from typing import NamedTuple

from tracker.commands.close import end_attempt
from tracker.errors import TrackerError
from tracker.git import checkouts, history
from tracker.git.names import HEADS
from tracker.git.repository import Repository
from tracker.git.worktrees import current
from tracker.hooks import squashes
from tracker.ledger.contents import Contents
from tracker.merges import messages
from tracker.merges.arrivals import Arrival, Arrivals
from tracker.merges.commit_range import CommitRange, RangeLog
from tracker.merges.near_misses import missed_branches, near_misses
from tracker.merges.owners import Owners
from tracker.merges.versions import Versions
from tracker.project import Project
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import FINISHED, Ticket
from tracker.tickets.source import says_finished, source_of
from tracker.tickets.store import Store, naming


class Closed(NamedTuple):
    """The tickets that were closed.

    `ready` are the tickets that this released. `commit` is null if git tracks none of them.
    """

    closed: list[str]
    ready: list[str]
    commit: str | None
    # What seems to mean to close a ticket, and does not.
    notes: Sequence[str] = ()


NAME_THE_DEFAULT = (
    "Name the default branch with `git remote set-head origin BRANCH`, "
    "or where there is no remote, `git config init.defaultBranch BRANCH`."
)
_NOTHING = Closed([], [], None)


def close_merged(project: Project) -> Closed:
    """Close every ticket whose work is in the current branch, as far as its history goes."""
    repository = project.repository
    if repository.is_managed:
        message = "this worktree is a worker's, where only a landing closes a ticket"
        raise TrackerError("wrong-checkout", message, f"Run it in {repository.home}.")
    repository.require_commits()
    if current(repository).is_busy:
        hint = "Finish it or abort it, then try again."
        raise TrackerError("checkout-busy", "a merge, rebase or cherry-pick is under way", hint)
    tip = repository.commit("HEAD") or ""
    branch = repository.branch()
    # CI often checks out a branch's commit and not the branch.
    here = [branch] if branch else _branches_at(repository, tip)
    shared = next(filter(partial(_is_shared, project), here), None)
    if not shared:
        message = f"{branch or 'HEAD'} is neither the default branch nor an integration branch"
        hint = f"Switch to the branch that the work is in. Is this the one? {NAME_THE_DEFAULT}"
        raise TrackerError("wrong-branch", message, hint)
    return _close(project, CommitRange(shared, None, tip), "HEAD")


def after_git(project: Project, hook: str, action: str) -> Closed:
    """Close what the last git command brought. `action` is git's own words for that command."""
    repository = project.repository
    if repository.is_managed or (hook == "post-merge" and squashes.note(repository, action)):
        return _NOTHING
    # A rebase moves its branch before it puts HEAD back on it.
    branch = repository.branch()
    tip = branch and repository.tip(branch)
    if not branch or not tip or tip != repository.commit("HEAD"):
        return _NOTHING
    if not _is_shared(project, branch) or checkouts.picks_left(repository):
        return _NOTHING
    squash = squashes.ended_by(repository, tip) if hook == "post-commit" else None
    moved = CommitRange(branch, _before(repository, branch, hook), tip, squash)
    return _close(project, moved, HEADS + branch)


def _is_shared(project: Project, branch: str) -> bool:
    default = project.repository.default_branch()
    # A clone made for CI may have no branch of its own.
    names = [default] if default else project.repository.default_names()
    names += [record.branch for record in project.ledger.read().specs]
    return branch in names or branch.startswith("integration/")


def _branches_at(repository: Repository, commit: str) -> list[str]:
    refs = repository.refs(HEADS, "refs/remotes/")
    return [r.split("/", 3 - r.startswith(HEADS))[-1] for r, sha in refs.items() if sha == commit]


def _before(repository: Repository, branch: str, hook: str) -> str | None:
    """Where the branch was before this command. A run of cherry-picks counts as one."""
    earlier = history.reflog(repository, branch)[1:]
    for sha, _ in dropwhile(lambda move: "cherry-pick" in move[1].partition(":")[0], earlier):
        return sha
    return repository.commit("HEAD^" if hook == "post-commit" else "ORIG_HEAD")


def _close(project: Project, span: CommitRange, ref: str) -> Closed:
    repository = project.repository
    store = project.store
    database = project.repository.database
    with store.locked():
        catalog = store.load()
        contents = project.ledger.read()
        leased = {id_ for id_, record in contents.records.items() if record.is_taken}
        due = {t.id: t for t in catalog.of(None) if t.status not in FINISHED or t.id in leased}
        log = RangeLog(repository, span) if due else None
        found = _arrived(project, catalog, contents, log, due) if log else {}
        arrived = [t for id_, t in due.items() if id_ in found and found[id_].is_in_range]
        saved = {t.id: repository.read(database.tree_of(span.tip), t.path) for t in arrived}
        # A file that only the working tree calls open has been reopened, and not yet committed.
        unclosed = (t for t in arrived if t.status not in FINISHED)
        tickets = [t for t in unclosed if not says_finished(store, catalog, t, saved[t.id])]
        tracked = [
            ticket
            for ticket in tickets
            if source_of(store, catalog, ticket).status(saved[ticket.id])
        ]
        # The status is set in a new commit, the index and the files, each as it is.
        files = {p: close(store.data(p)) for p, close in _closers(store, catalog, tickets).items()}
        commit = _commit(project, catalog, tracked, ref, span.tip) if tracked else None
        for path, data in files.items():
            store.write(path, data)
        if tracked:
            checkouts.refresh(repository, [ticket.path for ticket in tracked])
    for ticket in arrived:
        if ticket in tickets or ticket.status in FINISHED:
            # Git has no history of an untracked ticket, so the ledger notes what has closed it.
            spent = None if saved[ticket.id] else span.tip
            end_attempt(project, ticket.id, "merged by hand", spent)
    closed = [ticket.id for ticket in tickets]
    still_open = {id_ for id_, t in due.items() if t.status not in FINISHED} - found.keys()
    notes = [*near_misses(catalog, log.by_hand, still_open)] if log else []
    if log and span.since:
        said = [it.subject for it in log.by_hand if it.parents[1:]]
        said += [why for _, why in history.reflog(repository, span.branch)[:1]]
        said += [span.squash.said] if span.squash else []
        notes += missed_branches(catalog, said, still_open)
    return Closed(closed, _released_by(project, closed), commit, notes)


def _arrived(
    project: Project, catalog: Catalog, ledger: Contents, log: RangeLog, due: Collection[str]
) -> dict[str, Arrival]:
    repository, store = project.repository, project.store
    arrivals = Arrivals(repository, store, catalog, ledger, log).of(due)
    owners = Owners(catalog, Versions(repository, store, catalog, store.data), arrivals)
    own = ((id_, it) for id_, some in owners.by_ticket.items() for it in reversed(some))
    return {id_: arrival for id_, arrival in own if arrival.fate == "stands"}


def _commit(project: Project, catalog: Catalog, tickets: list[Ticket], ref: str, tip: str) -> str:
    project.repository.database.identity(required=True)
    message = messages.follow_up([ticket.id for ticket in tickets])
    changes = _closers(project.store, catalog, tickets)
    return checkouts.commit_beside(project.repository, ref, tip, changes, message)


def _closers(
    store: Store, catalog: Catalog, tickets: list[Ticket]
) -> dict[str, Callable[[bytes], bytes]]:
    """For each file, what closes those of the tickets that are in it."""

    def close(path: str, data: bytes) -> bytes:
        with naming(path):
            for ticket in (ticket for ticket in tickets if ticket.path == path):
                data = source_of(store, catalog, ticket).with_status(data, "complete")
        return data

    return {ticket.path: partial(close, ticket.path) for ticket in tickets}


def _released_by(project: Project, closed: Iterable[str]) -> list[str]:
    done = set(closed)
    frontier = project.snapshot().frontier(None) if done else []
    return [ticket.id for ticket in frontier if not done.isdisjoint(ticket.blocked_by)]
