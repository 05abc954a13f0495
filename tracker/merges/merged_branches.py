"""Which commits show that a ticket's branch was merged.

Being an ancestor is not enough: so is a branch that has no commits of its own. What tells the two
apart is the branch's reflog, or a merge that names the branch.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial

from tracker.errors import TrackerError
from tracker.git import history, merge_tree
from tracker.git.names import HEADS, ticket_branch
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.merges import messages
from tracker.merges.commit_range import RangeLog, is_landing
from tracker.tickets.catalog import Catalog

# Reflog entries that put work of its own on a branch. Merging into it, or a reset, puts none.
_COMMITS = re.compile(r"commit(?! \(merge\))|cherry-pick|revert|am\b|tracker: save")
_REBASED = re.compile(r"\(finish\): .* onto (\w+)")
# Entries of a branch whose commits were made in another repository.
_COPIED = re.compile(r"(tracker: )?fetch|push|clone")
# Entries by which a branch only came to point at what another already had.
_FOLLOWED = re.compile(r"branch: |merge .*: Fast-forward")
_REMOTES = "refs/remotes/*/"


class MergedBranches:
    def __init__(
        self,
        repository: Repository,
        catalog: Catalog,
        contents: Contents,
        log: RangeLog,
        tickets: Iterable[str],
    ) -> None:
        self._repository = repository
        self._catalog = catalog
        self._contents = contents
        self._log = log
        self._span = log.span
        self._tickets = {ticket_branch(id_): id_ for id_ in tickets}
        self._reflog = cache(partial(history.reflog, repository))
        self._line = cache(partial(history.first_parents, repository))
        self._refs = repository.refs(f"{HEADS}ticket/", f"{_REMOTES}ticket/**")

    def merged(self) -> Iterator[tuple[str, str]]:
        """Each ticket whose branch was merged, with a commit that shows it."""
        for branch, shown_by, work in self._named_merges():
            if self._own_commit(branch, work) or not self._is_borrowed(branch, work, shown_by):
                yield from self._closed_by(branch, shown_by)
        short = [it for it in self._tips if it not in self._tickets and self._ticket_of(it)]
        for branch in (*self._tickets, *short):
            for tip in self._tips.get(branch) or self._left_by_attempt(self._tickets[branch]):
                for sha in self._where_merged(branch, tip):
                    yield from self._closed_by(branch, sha)

    def _ticket_of(self, branch: str) -> str | None:
        """The ticket whose branch this is, by its id or by any shorthand that commands take."""
        name = branch.removeprefix("ticket/")
        # The ledger knows the tickets that have gone, whose branches are no other ticket's.
        if branch in self._tickets or name in self._contents.records:
            return self._tickets.get(branch)
        with suppress(TrackerError):
            return self._tickets.get(ticket_branch(self._catalog.ticket(name).id))
        return None

    def _closed_by(self, branch: str, commit: str) -> Iterator[tuple[str, str]]:
        """In all of history, a shorthand may have meant a ticket that has since gone."""
        id_ = self._ticket_of(branch)
        assert id_
        if branch not in self._tickets and not self._span.since:
            database = self._repository.database
            if not database.entry(database.tree_of(commit), self._catalog.tickets[id_].path):
                return
        yield id_, commit

    def _named_merges(self) -> Iterator[tuple[str, str, str]]:
        """Each merge that names a ticket's branch: the branch, the merge, and what it took in."""
        log = self._log
        span = self._span
        # At the edge of a shallow clone, a merge shows no parents.
        said = [(c.subject, c.sha) for c in log.by_hand if len(c.parents) != 1]
        said += [(why, sha) for sha, why in (self._reflog(span.branch) if log.by_hand else ())]
        said += [(span.squash.said, span.tip)] if span.squash else []
        for text, sha in said:
            for branch in messages.merged_branches(text) if sha in log.via else ():
                moved_only = text.endswith("Fast-forward")
                taken = [sha] if moved_only else log.commits[sha].parents[1:] or [sha]
                if self._ticket_of(branch):
                    tips = [tip for tip in self._tips.get(branch, ()) if tip in taken]
                    yield branch, sha, (tips or taken)[0]

    def _is_borrowed(self, branch: str, work: str, shown_by: str) -> bool:
        """Whether what a merge took from a branch was only another shared branch's history."""
        owners = self._owners(work, with_upstream=self._is_local_only(branch))
        if branch in self._tips or work != shown_by:
            return bool(owners)
        # The branch is gone, and the others may have got its work from here since.
        moves = (move for ref in owners for move in self._reflog(ref.removeprefix(HEADS)))
        return any(sha == work and not _FOLLOWED.match(why) for sha, why in moves)

    def _where_merged(self, branch: str, tip: str) -> Iterator[str]:
        own = self._own_commit(branch, tip)
        log = self._log
        if not own and not (log.by_hand and self._may_hold_work(branch, tip)):
            return
        work = own or tip
        if work not in log.commits and not self._has(work):
            yield from self._squashes_of(tip) if log.by_hand else ()
        elif own:
            yield own
        else:
            merged = (c for c in log.by_hand if tip in c.parents[1:])
            yield from (c.sha for c in merged if not messages.names_a_branch(c.subject))

    def _has(self, commit: str) -> bool:
        return history.is_ancestor(self._repository, commit, self._span.tip)

    def _own_commit(self, branch: str, tip: str) -> str | None:
        """The last commit up to `tip` that was made on a branch, as its reflog tells."""
        for sha, why in self._reflog(branch):
            rebased = _REBASED.search(why)
            made = rebased[1] != sha if rebased else _COMMITS.match(why)
            if made and history.is_ancestor(self._repository, sha, tip):
                return sha
        return None

    def _may_hold_work(self, branch: str, tip: str) -> bool:
        """For a branch that was made elsewhere: whether its tip is no other branch's."""
        shared = self._sharers[tip] > 1
        return not (self._is_local_only(branch) or shared or self._owners(tip, False))

    def _is_local_only(self, branch: str) -> bool:
        """Whether a branch's reflog has seen all that was ever committed on it."""
        if any(ref.endswith(f"/{branch}") and ref != HEADS + branch for ref in self._refs):
            return False
        moves = self._reflog(branch)
        return bool(moves) and not any(_COPIED.match(why) for _, why in moves)

    def _squashes_of(self, work: str) -> Iterator[str]:
        """The commits that brought a branch's changes without bringing its commits."""
        repository = self._repository
        log = self._log
        span = self._span
        paths = history.changed_paths(repository, span.tip, work)[:500]
        options = (f"^{work}", *history.touching(paths))
        for commit in history.log(repository, span.tip, span.since, *options) if paths else ():
            if commit.sha not in log.via or is_landing(commit) or not commit.parents:
                continue
            if f"\ncommit {work}" in commit.message or (
                merge_tree.absorbs(repository, commit.sha, work)
                and not merge_tree.absorbs(repository, commit.parents[0], work)
            ):
                yield commit.sha

    def _left_by_attempt(self, id_: str) -> list[str]:
        """The work that an attempt handed in, where its branch has since been deleted."""
        attempt = self._contents.record(id_).current if self._log.by_hand else None
        work = attempt.submission.work if attempt and attempt.ending.verdict != "accepted" else None
        return [work] if work and self._repository.commit(work) else []

    @cached_property
    def _tips(self) -> dict[str, list[str]]:
        """Each ticket branch's tips, here and on remotes."""
        tips: dict[str, dict[str, None]] = defaultdict(dict)
        for ref, sha in self._refs.items():
            tips[re.sub(r"^refs/(heads|remotes/.+?)/(?=ticket/)", "", ref)][sha] = None
        return {branch: list(shas) for branch, shas in tips.items()}

    @cached_property
    def _sharers(self) -> Counter[str]:
        return Counter(tip for tips in self._tips.values() for tip in tips)

    def _owners(self, commit: str, with_upstream: bool) -> list[str]:
        """The other shared branches that have a commit on their own line."""
        return [
            ref
            for ref, tip in self._shared.items()
            if (with_upstream or not ref.endswith(f"/{self._span.branch}"))
            and commit in self._line(tip)
        ]

    @cached_property
    def _shared(self) -> dict[str, str]:
        records = self._contents.specs
        names = {self._repository.default_branch(), *(record.base_branch for record in records)}
        names |= {"integration/*", *(record.branch for record in records)}
        patterns = [lead + name for name in filter(None, names) for lead in (HEADS, _REMOTES)]
        refs = self._repository.refs(*patterns)
        return {ref: tip for ref, tip in refs.items() if ref != HEADS + self._span.branch}
