"""Reading history for what a branch holds. `ready` comes here only when a branch has moved."""

from typing import NamedTuple

from tracker.git import history
from tracker.git.merge_tree import absorbs
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.merges.closing_commits import ClosingCommits
from tracker.merges.commit_range import CommitRange
from tracker.merges.messages import CLOSES, landed_by
from tracker.tickets.catalog import Catalog
from tracker.tickets.source import says_finished, source_of
from tracker.tickets.store import Store
from tracker.tickets.wording import checksum

# For each ticket, the commit that brought its work in and that commit's time.
Landings = dict[str, tuple[str, int]]


class Search(NamedTuple):
    repository: Repository
    store: Store

    def all(
        self,
        catalog: Catalog,
        ledger: Contents,
        spec: str | None,
        branch: str,
        base: str | None,
        tip: str,
    ) -> Landings:
        closing = ClosingCommits(*self, catalog, ledger, CommitRange(branch, base, tip))
        found = closing.of([ticket.id for ticket in catalog.of(spec)])
        own = (id_ for id_ in found if spec in (None, found[id_].spec))
        return {id_: (found[id_].commit, found[id_].time) for id_ in own}

    def since(self, spec: str, old: str, new: str) -> Landings | None:
        """A spec's landings from one tip to the next. None if anything else happened between."""
        commits = history.log(self.repository, new, old, "--first-parent")
        found = {landed_by(commit.message) or "": (commit.sha, commit.time) for commit in commits}
        follows = commits and old in commits[-1].parents[:1]
        return found if follows and all(id_.startswith(f"{spec}/") for id_ in found) else None

    def unticked(
        self, catalog: Catalog, ledger: Contents, landings: Landings, head: str
    ) -> list[str]:
        """The tasks whose latest work is in `head`, and that are open there.

        A task may have landed again since, and then its latest work is not in `head`.
        """
        repository = self.repository
        commits = {}
        for id_, (landing, _) in landings.items():
            accepted = (a for a in ledger.record(id_).attempts if a.ending.verdict == "accepted")
            commits[id_] = {landing, *filter(None, [a.submission.work for a in accepted][-1:])}
        known = repository.resolve([it for some in commits.values() for it in some])
        absent = history.missing_from(repository, head, known)
        tickets = [catalog.tickets[id_] for id_ in landings if not commits[id_] & absent]
        saved = {path: repository.file_at(head, path) for path in {t.path for t in tickets}}
        says = ((t, source_of(self.store, catalog, t).status(saved[t.path])) for t in tickets)
        return [ticket.id for ticket, status in says if status == "not-started"]

    def outdated(
        self, catalog: Catalog, built: dict[str, str], files: dict[str, bytes]
    ) -> list[str]:
        """The tasks whose wording has changed since they were built.

        `built` has the checksum of the wording that each task's worker was given.
        """
        tickets = map(catalog.tickets.__getitem__, built)
        now = ((t, source_of(self.store, catalog, t).wording(files.get(t.path))) for t in tickets)
        return [t.id for t, lines in now if lines and checksum(lines) != built[t.id]]

    def landed_in(self, commit: str) -> str | None:
        return landed_by(history.log(self.repository, commit, None, "-1")[0].message)

    def lacking(
        self, catalog: Catalog, ledger: Contents, start: str, head: str, blockers: Landings
    ) -> list[str]:
        """Those complete blockers whose work is not in `start`, where a spec's tickets begin.

        A blocker with an empty commit has not landed anywhere: only its file says complete.
        """
        repository = self.repository
        landings = {id_: commit for id_, (commit, _) in blockers.items() if commit}
        if len(landings) < len(blockers) and not history.is_ancestor(repository, head, start):
            ahead = self.all(catalog, ledger, None, "HEAD", start, head)
            landings = {id_: ahead[id_][0] for id_ in blockers if id_ in ahead} | landings
        absent = history.missing_from(repository, start, landings.values()) if landings else ()

        def has_earlier(id_: str) -> bool:
            """Whether `start` has an earlier landing of the ticket.

            A landing from before the ticket was reopened closed its file there too.
            """
            ours = history.log(repository, start, None, "-F", f"--grep={CLOSES}: {id_}")
            landed = (it.sha for it in ours if landed_by(it.message) == id_)
            return any(history.is_ancestor(repository, sha, landings[id_]) for sha in landed)

        def was_squashed(id_: str) -> bool:
            ticket = catalog.tickets[id_]
            there = repository.file_at(start, ticket.path)
            closed_there = says_finished(self.store, catalog, ticket, there)
            return (closed_there and not has_earlier(id_)) or absorbs(
                repository, start, landings[id_]
            )

        return [id_ for id_ in landings if landings[id_] in absent and not was_squashed(id_)]
