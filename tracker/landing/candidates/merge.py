"""The merge of an integration branch into its base, as a candidate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tracker.checks.built import Built
from tracker.checks.result import Rejection
from tracker.edits.merge_file import merge_file, merge_versions
from tracker.errors import InTheWay, some_of
from tracker.git import history
from tracker.git.names import HEADS, Move
from tracker.git.worktrees import Worktree, holder
from tracker.landing.candidate import Candidate
from tracker.landing.replay import replay
from tracker.landing.routes import RouteName
from tracker.landing.statuses import Statuses
from tracker.landing.ticket_files import TicketFiles
from tracker.merges.unmerged import Unmerged, unmerged
from tracker.system import disk
from tracker.tickets import fingerprint
from tracker.tickets.file_source import file_source


@dataclass(frozen=True)
class Merge(Candidate):
    """`branch` is the base, and `source` the spec's integration branch."""

    source: str
    spec: str
    statuses: Statuses
    # Where the spec began on a remote's branch, such as `origin/main`: that one's commit.
    upstream: str | None = None

    @property
    def route(self) -> RouteName:
        return "merge"

    @property
    def summary(self) -> str:
        return f"merge {self.source}"

    def build(self, files: TicketFiles, parent: str) -> Built | Rejection:
        database, work = files.repository.database, self._work(files, parent)
        commit = work.base
        if work.is_plain and work.own:
            commit, conflicts = self._merged(files, commit)
        else:
            steps, _, conflicts = replay(files, work, partial(self.statuses.mended, files, parent))
            for tree, commits in () if conflicts else steps:
                message = "\n\n".join(it.message for it in commits)
                commit = database.commit(
                    tree, [commit], message, author=database.author_of(commits[0].sha)
                )
        if conflicts:
            reason = f"{self.source} conflicts with {self.branch} in {some_of(conflicts)}"
            return Rejection(reason, cause="conflict")
        tree = self.statuses.mended(
            files, parent, database.tree_of(work.base), database.tree_of(commit), None
        )
        if tree != database.tree_of(commit):
            commit = database.commit(
                tree, [commit], f"Set the statuses that {self.source} has earned"
            )
        # Edits that are in the way are found now, so that nobody waits for a gate in vain.
        self._edits_after(files, Move(HEADS + self.branch, parent, commit))
        return Built(self.id, parent, commit)

    def would_change(self, files: TicketFiles, parent: str) -> bool:
        work, tree = self._work(files, parent), files.repository.database.tree_of(parent)
        if work.base != parent or (work.is_plain and work.own):
            return True
        steps, _, conflicts = replay(files, work, partial(self.statuses.mended, files, parent))
        if conflicts or any(step != tree for step, _ in steps):
            return True
        return self.statuses.mended(files, parent, tree, tree, None) != tree

    def _work(self, files: TicketFiles, parent: str) -> Unmerged:
        """A base that is behind what the spec was built on catches up with that first."""
        repository, tip = files.repository, self.statuses.tip
        beside = partial(unmerged, repository, files.project.ledger.read(), self.spec, tip)
        work = beside(parent, files.store.may_hold_tickets, self.branch)
        if (
            work.is_plain
            or not self.upstream
            or not history.is_ancestor(repository, parent, self.upstream)
        ):
            return work
        return beside(self.upstream, files.store.may_hold_tickets, self.branch)

    def _merged(self, files: TicketFiles, parent: str) -> tuple[str, list[str]]:
        """Git's own merge, and its conflicts."""
        database, tip = files.repository.database, self.statuses.tip
        if history.is_ancestor(files.repository, parent, tip):
            return tip, []
        tree, conflicts = files.merge(parent, tip)
        if conflicts:
            return parent, conflicts
        tree = self.statuses.mended(files, parent, database.tree_of(parent), tree, None)
        message = f"Merge branch '{self.source}' into {self.branch}"
        return database.commit(tree, [parent, tip], message), []

    @contextmanager
    def publishing(self, files: TicketFiles, built: Built, move: Move) -> Iterator[Sequence[str]]:
        with files.store.locked():
            edits = self._edits_after(files, move)
            yield [*edits]
            for file, data in edits.values():
                if data is not None:
                    disk.replace(file, data)

    def _edits_after(self, files: TicketFiles, move: Move) -> dict[str, tuple[Path, bytes | None]]:
        """Each file with uncommitted edits that the move changes too, with both changes in it."""
        assert move.old
        database, checkout = files.repository.database, holder(files.repository, self.branch)
        if not (checkout and checkout.exists):
            return {}
        changes = database.changes(database.tree_of(move.old), database.tree_of(move.new))
        both = {path for path, _ in changes}.intersection(checkout.modified())
        return {
            it: (checkout.path / it, _joined(files, checkout, it, move, self.statuses))
            for it in sorted(both)
        }


def _joined(
    files: TicketFiles, checkout: Worktree, path: str, move: Move, statuses: Statuses
) -> bytes | None:
    """None if the file is to stay as it is."""
    file = checkout.path / path
    old, new, staged = (
        checkout.git("cat-file", "--filters", f"{revision}:{path}", check=False)
        for revision in (move.old, move.new, "")
    )
    before = (
        file_source(files.store, files.catalog, path).tickets_in(old.data)
        if files.store.may_hold_tickets(path)
        else []
    )
    is_misnamed = any(it.id in statuses.misnamed and it.id not in statuses.merged for it in before)
    if is_misnamed and _is_replaced(files, path, old.data, new.data, file):
        return None
    is_plain = file.is_file() and not (file.is_symlink() or old.code or new.code)
    # A third version, in the index alone, would be lost.
    if is_plain and staged.data in (old.data, file.read_bytes()):
        sides = old.data, file.read_bytes(), new.data
        if path in files.catalog.paths:
            data, is_clean = merge_versions(file_source(files.store, files.catalog, path), *sides)
        else:
            data, is_clean = merge_file(*sides)
        if is_clean:
            return data
    message = f"your uncommitted edits to {path} conflict with the merge"
    raise InTheWay("checkout-in-the-way", message, "Commit or stash them, then try again.")


def _is_replaced(files: TicketFiles, path: str, old: bytes, new: bytes, file: Path) -> bool:
    """Whether the merge only closes a ticket that the checkout no longer has in this file."""
    source = file_source(files.store, files.catalog, path)
    versions = old, new, file.read_bytes() if file.is_file() else None
    was, merged, here = (
        [fingerprint.of(it.wording) for it in source.tickets_in(data)] for data in versions
    )
    if source.is_shared or not was or was != merged:
        return False
    return not (here and fingerprint.is_alike(was[0], here[0]))
