"""What each integration branch holds, remembered so that history is read only when it moves."""

import zlib
from pathlib import Path
from typing import Any

from tracker import disk
from tracker.git import history
from tracker.git.merge_tree import absorbs
from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.ledger.contents import Contents
from tracker.statuses.messages import landed_by
from tracker.tickets.catalog import Catalog
from tracker.tickets.store import Store

# For each ticket, the commit that brought its work in and that commit's time.
Landings = dict[str, tuple[str, int]]
# The tickets and the ledger, as one look found them.
Known = tuple[Catalog, Contents]


class Landed:
    def __init__(self, repository: Repository, store: Store, cache: Path) -> None:
        self._repository = repository
        self._store = store
        self._cache = cache
        self._known: dict[str, Any] = {}

    def into(self, known: Known, spec: str, branch: str, tip: str) -> Landings:
        """The spec's tickets that have merged into its integration branch."""
        (catalog, ledger), name = known, f"merged-{safe(spec)}"
        base = record.base if (record := ledger.spec(spec)) else None
        spent = {id_: one.spent for id_, one in ledger.records.items() if one.spent}
        key = branch, base, spent, zlib.crc32("\0".join(t.id for t in catalog.of(spec)).encode())
        old_key, old_tip, old = self._recall(name) or (None, "", {})
        if (old_key, old_tip) == (key, tip):
            return dict(old)
        newer = self._only_landings(spec, old_tip, tip) if old_key == key else None
        found = self._search(known, spec, branch, base, tip) if newer is None else newer | old
        self._remember(name, (key, tip, found))
        return found

    def lacking(
        self, known: Known, spec: str, start: str, head: str, blockers: Landings
    ) -> list[str]:
        """Those complete blockers whose work is not in `start`, where a spec's tickets begin.

        A blocker with an empty commit has not landed anywhere: only its file says complete.
        """
        repository, name, key = self._repository, f"lacking-{safe(spec)}", (start, head, blockers)
        old_key, found = self._recall(name) or (None, [])
        if old_key != key:
            landings = {id_: commit for id_, (commit, _) in blockers.items() if commit}
            if len(landings) < len(blockers) and not history.is_ancestor(repository, head, start):
                ahead = self._search(known, None, "HEAD", start, head)
                landings = {id_: ahead[id_][0] for id_ in blockers if id_ in ahead} | landings
            absent = history.missing_from(repository, start, landings.values()) if landings else ()
            lacking = {
                known[0].tickets[id_].path: id_ for id_ in landings if landings[id_] in absent
            }
            found = [
                i for path, i in lacking.items() if not self._was_squashed(path, landings[i], start)
            ]
            self._remember(name, (key, found))
        return list(found)

    def _was_squashed(self, path: str, commit: str, start: str) -> bool:
        closed_there = self._store.says_finished(path, self._repository.file_at(start, path))
        return closed_there or absorbs(self._repository, start, commit)

    def _search(
        self, known: Known, spec: str | None, branch: str, base: str | None, tip: str
    ) -> Landings:
        from tracker.statuses.closing_commits import ClosingCommits
        from tracker.statuses.commit_range import CommitRange

        span = CommitRange(branch, base, tip)
        closing = ClosingCommits(self._repository, self._store, *known, span)
        found = closing.of([ticket.id for ticket in known[0].of(spec)])
        own = (id_ for id_ in found if spec in (None, id_.partition("/")[0]))
        return {id_: (found[id_].commit, found[id_].time) for id_ in own}

    def _only_landings(self, spec: str, old: str, new: str) -> Landings | None:
        """A spec's landings from one tip to the next. None if anything else happened between."""
        commits = history.log(self._repository, new, old, "--first-parent")
        found = {landed_by(commit.message) or "": (commit.sha, commit.time) for commit in commits}
        follows = commits and old in commits[-1].parents[:1]
        return found if follows and all(id_.startswith(f"{spec}/") for id_ in found) else None

    def _recall(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = disk.recall(self._cache / name)
        return self._known[name]

    def _remember(self, name: str, value: Any) -> None:
        self._known[name] = value
        disk.remember(self._cache / name, value)
