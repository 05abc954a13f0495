"""The merge of an integration branch into its base, as a candidate."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tracker.checks.built import Built
from tracker.checks.result import Rejection
from tracker.edits.merge_file import merge_file, merge_versions
from tracker.errors import InTheWay, some_of
from tracker.git import history
from tracker.git.names import HEADS, Move
from tracker.git.worktrees import Worktree, holder
from tracker.landing.candidate import Candidate
from tracker.landing.routes import RouteName
from tracker.landing.ticket_files import TicketFiles
from tracker.system import disk
from tracker.tickets.file_source import file_source


@dataclass(frozen=True)
class Merge(Candidate):
    """`branch` is the base, `source` the integration branch, and `tip` where that is."""

    source: str
    tip: str
    # For each ticket that has had a landing, whether that still counts.
    is_done: Mapping[str, bool]

    @property
    def route(self) -> RouteName:
        return "merge"

    @property
    def summary(self) -> str:
        return f"merge {self.source}"

    def build(self, files: TicketFiles, parent: str) -> Built | Rejection:
        repository, commit = files.repository, self.tip
        if not history.is_ancestor(repository, parent, self.tip):
            tree, conflicts = files.merge(parent, self.tip)
            if conflicts:
                reason = f"{self.source} conflicts with {self.branch} in {some_of(conflicts)}"
                return Rejection(reason, cause="conflict")
            if parent == repository.commit("HEAD"):
                # A task may have been rewritten since its landing ticked the old text.
                tree = files.with_ticks(tree, parent, self.is_done)
            message = f"Merge branch '{self.source}' into {self.branch}"
            commit = repository.database.commit(tree, [parent, self.tip], message)
        # Edits that are in the way are found now, so that nobody waits for a gate in vain.
        self._edits_after(files, Move(HEADS + self.branch, parent, commit))
        return Built(self.id, parent, commit)

    @contextmanager
    def publishing(self, files: TicketFiles, built: Built, move: Move) -> Iterator[Sequence[str]]:
        with files.store.locked():
            edits = self._edits_after(files, move)
            yield [*edits]
            for file, data in edits.values():
                disk.replace(file, data)

    def _edits_after(self, files: TicketFiles, move: Move) -> dict[str, tuple[Path, bytes]]:
        """Each file with uncommitted edits that the move changes too, with both changes in it."""
        assert move.old
        database, checkout = files.repository.database, holder(files.repository, self.branch)
        if not (checkout and checkout.exists):
            return {}
        changes = database.changes(database.tree_of(move.old), database.tree_of(move.new))
        both = {path for path, _ in changes}.intersection(checkout.modified())
        return {it: (checkout.path / it, _joined(files, checkout, it, move)) for it in sorted(both)}


def _joined(files: TicketFiles, checkout: Worktree, path: str, move: Move) -> bytes:
    file = checkout.path / path
    old, new, staged = (
        checkout.git("cat-file", "--filters", f"{revision}:{path}", check=False)
        for revision in (move.old, move.new, "")
    )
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
