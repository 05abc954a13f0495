"""The worktree pool. Switching a used worktree touches only changed files, and keeps ignored ones.

Every worktree has a name of its own and a dead process's are never reused, so a worker that
somehow outlives its run is left writing in a folder that no longer exists.
"""

import os
import threading
from collections.abc import Callable, Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from glob import escape
from pathlib import Path

from tracker import folders, logs
from tracker.errors import TrackerError
from tracker.git import submodules
from tracker.git.worktrees import Worktree, sweep
from tracker.runner import Runner
from tracker.settings.schema import RunSettings
from tracker.suites.commands import Commands, awaits_a_scaffold
from tracker.system import disk, host
from tracker.system.background import Background
from tracker.system.cancel import Cancel, Cancelled
from tracker.system.command import Command, Exit, shell
from tracker.system.output import OutputListener
from tracker.system.ports import Slot
from tracker.worktrees import shared_files
from tracker.worktrees.checkout import Checkout
from tracker.worktrees.copying import copy_into
from tracker.worktrees.prepared import Prepared
from tracker.worktrees.redirects import Redirects
from tracker.worktrees.stash_guard import guarding_stash
from tracker.worktrees.workspace import Marker, Workspace, retire


class WorktreeDeleted(TrackerError):
    """What ran there did not see the whole tree."""


@dataclass(eq=False)
class _Pooled:
    tree: Worktree
    for_work: bool
    # Its own config when it was new, and the paths of its submodules once it has been used.
    config: bytes
    submodules: set[str] | None = None
    commit: str | None = None
    # The branch whose agent would continue its session here, if its work were sent back.
    kept_for: str | None = None
    # The key of the `setup` that last passed, and what it left.
    prepared_for: str | None = None
    extras: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    made: set[str] = field(default_factory=set)
    # Whether a worker may have changed what `setup` made.
    has_had_a_worker: bool = False
    # Whether `setup` writes to a file that `copy` brings anew for each use.
    changes_a_copy: bool = False

    def is_unharmed(self) -> bool:
        """Whether a switch would undo all that its last user did, but for ignored files."""
        tree = self.tree
        is_same = tree.is_plain and tree.own_config == self.config
        return is_same and not submodules.work_inside(tree.path, self.submodules or (), self.extras)


class Pool:
    """Worktrees for one spec, and the commands that run in them. `owner` starts their names."""

    def __init__(
        self, checkout: Checkout, options: RunSettings, runner: Runner, spec: str, owner: str
    ) -> None:
        self.repository = checkout.repository
        self._checkout = checkout
        self._options = options
        self.commands = Commands(self.repository, options)
        # Why an agent has run unconfined, if one has, and who hears of what was put back.
        self.why_unconfined: str | None = None
        self.tell: Callable[[str], None] = lambda _: None
        self._folder = folders.worktrees(self.repository, spec)
        self.owner = owner
        self._runner = runner
        self._spec = spec
        # A worktree keeps its slot, since `setup` may have started a server on its ports.
        self._slots: dict[Path, Slot] = {}
        self._redirects = Redirects(self.repository, checkout.roots)
        self._pooled: dict[Path, _Pooled] = {}
        # By whether they hold work. A gate must not pass on an ignored file that a worker wrote.
        self._idle: dict[bool, list[_Pooled]] = {True: [], False: []}
        # How many of each kind have been made, and those being set up that nobody waits for yet.
        self._made = {True: 0, False: 0}
        self._coming: dict[bool, list[Background[None]]] = {True: [], False: []}
        self._preparing: list[Background[None]] = []
        self._choosing = threading.Lock()
        # By its key, what is set once the first run of a `setup` has ended.
        self._firsts: dict[str, threading.Event] = {}
        # The branches whose work may yet be sent back.
        self.under_way: Container[str | None] = ()
        # What a task's gate or `setup` runs inside, so that a run can time it.
        self.timing: Callable[[str, str], AbstractContextManager[None]] = lambda *_: nullcontext()

    @contextmanager
    def use(
        self,
        commit: str,
        branch: str | None = None,
        *,
        in_checkout: bool = False,
        place: Path | None = None,
    ) -> Iterator[Workspace]:
        """A worktree at a commit, or on a branch that is there. Work on a branch is saved.

        It is at `place`, where an earlier worktree was, if that is free.
        """
        # A gate must see every file, which it cannot in a sparse checkout.
        if in_checkout and (branch or not self._checkout.is_sparse):
            with self._checkout.use(commit, branch) as space:
                yield space
            return
        space = self._take(commit, branch, partial(self._next, commit, bool(branch), place))
        try:
            yield space
        finally:
            if not space.is_handed_out:
                self._give_back(space)

    @contextmanager
    def scratch(self, commit: str) -> Iterator[Workspace]:
        """A new worktree that is thrown away, so that no gate meets what was left in it."""
        space = self._take(commit, None, partial(self._new, commit, for_work=False))
        try:
            yield space
        finally:
            del self._pooled[space.path]
            retire(self.repository, space.tree)

    def prepare(self, commit: str, workers: int, gates: int) -> None:
        """Set worktrees up in the background, until so many of each kind have been made."""
        if not self.commands.setup(commit):
            return
        with self._choosing:
            for for_work, wanted in ((False, gates), (True, workers)):
                for _ in range(wanted - self._made[for_work]):
                    set_up = partial(self._set_up_ahead, commit, for_work, len(self._preparing) + 1)
                    self._preparing.append(Background(set_up, lambda: None))
                    self._coming[for_work].append(self._preparing[-1])
                    self._made[for_work] += 1

    def stop_preparing(self) -> None:
        for job in self._preparing:
            job.stop()
        for job in self._preparing:
            job.join()

    def set_up(
        self,
        task: str,
        space: Workspace,
        log: Path,
        cancel: Cancel,
        *,
        must_pass: bool = True,
        tested_as: str | None = None,
    ) -> bool:
        """Run `setup`, unless it has passed for the same dependency manifests, here or elsewhere.

        Where a ticket's own work may be what breaks it, a failure is only reported back. A
        `setup` that is found is that of the commit `tested_as`, or else of the worktree's own.
        """
        pooled = self._pooled.get(space.path)
        setup = self.commands.setup(tested_as or space.marker.start)
        if not pooled or not setup:
            return True
        manifests = pooled.tree.manifest(self._options.manifests)
        prepared = Prepared(self.repository, pooled.tree, setup, manifests, space.marker.copied)
        if pooled.prepared_for == prepared.key:
            return True
        pooled.prepared_for = None
        try:
            # One that a worker has had keeps nothing, so nobody should wait for it.
            with nullcontext() if pooled.has_had_a_worker else self._in_turn(prepared, cancel):
                ended = self._copy(pooled, prepared, log)
                if not ended:
                    with self.timing(task, "setup"):
                        ended = self._run_and_keep(pooled, space, setup, prepared, log, cancel)
            self._redirects.relink(pooled.tree)
        finally:
            self._mend_shared_files()
            # What `setup` wrote is nobody's work, and the gate must see the tree that lands.
            pooled.tree.git("reset", "-q", "--hard", "--no-recurse-submodules")
            unfetched = submodules.unfetched_files(space.path, pooled.submodules or ())
            pooled.extras = [*pooled.tree.untracked(), *unfetched]
            space.marker.ignored = pooled.ignored = pooled.tree.ignored()
            space.marker.extras += pooled.extras
        disk.require_room(space.path)
        is_early = not manifests and awaits_a_scaffold(setup, lambda it: (space.path / it).exists())
        if ended.complaint and is_early:
            return True
        if ended.complaint and must_pass:
            message = f"`setup` {ended.complaint}; its output is in {log}"
            raise TrackerError("setup-failed", message, "Mend it, or set `setup` in tracker.toml.")
        pooled.prepared_for = None if ended.complaint or pooled.changes_a_copy else prepared.key
        return not ended.complaint

    @contextmanager
    def _in_turn(self, prepared: Prepared, cancel: Cancel) -> Iterator[None]:
        """The first worktree to need a `setup` runs it, and the others wait for a copy."""
        own = threading.Event()
        first = self._firsts.setdefault(prepared.key, own) if prepared.can_be_copied else own
        while first is not own and not first.wait(0.05):
            cancel.check()
        try:
            yield
        finally:
            own.set()

    def _copy(self, pooled: _Pooled, prepared: Prepared, log: Path) -> Exit | None:
        copied = prepared.restore(stale=pooled.made)
        if not copied:
            return None
        pooled.made = set(copied)
        said = "What an earlier `setup` made is copied here. `tracker clean` forgets that.\n"
        disk.replace(log, os.fsencode(said), durable=False)
        return Exit(0, None, strays=False)

    def _run_and_keep(
        self,
        pooled: _Pooled,
        space: Workspace,
        setup: str,
        prepared: Prepared,
        log: Path,
        cancel: Cancel,
    ) -> Exit:
        tree = pooled.tree
        mark, processes = f"TRACKER_SETUP_{os.urandom(8).hex().upper()}", host.Marks()
        command = self._fitted(shell(setup, {mark: "1"})._replace(may_detach=True), space)
        # The file system's clock may lag ours.
        tree.seal.touch()
        began = tree.seal.stat().st_ctime_ns
        ended = self._runner.run(command, space.path, log, cancel)
        pooled.changes_a_copy = prepared.has_changed_a_copy(began)
        if ended.strays or processes.groups([mark]) or not tree.is_whole:
            return ended
        pooled.made |= prepared.written_since(began)
        is_partly_elsewhere = pooled.changes_a_copy or submodules.have_other_files(
            tree.path, pooled.submodules or ()
        )
        if not (is_partly_elsewhere or ended.complaint or pooled.has_had_a_worker):
            prepared.keep(pooled.made)
        return ended

    def run(
        self,
        space: Workspace,
        command: Command,
        log: Path,
        listener: OutputListener | None = None,
        *,
        cancel: Cancel,
    ) -> Exit:
        """Run a command. Raises where the way that it ended says nothing about the work."""
        space.mark()
        if not command.is_gate and space.path in self._pooled:
            self._pooled[space.path].has_had_a_worker = True
        was_reusable = space.is_reusable
        space.is_reusable = False
        command = self._fitted(command, space)
        try:
            with guarding_stash(space):
                try:
                    ended = self._runner.run(command, space.path, log, cancel, listener)
                finally:
                    self._mend_shared_files()
        except Cancelled as cancelled:
            # The queue cancels many gates, and each new worktree would need `setup`.
            space.is_reusable = was_reusable and command.is_gate and not cancelled.strays
            raise
        space.is_reusable = was_reusable and not ended.strays
        disk.require_room(space.path, self.repository.common)
        if not space.marker.branch and not space.tree.is_whole:
            message = f"the worktree {space.path} was deleted while a command ran in it"
            raise WorktreeDeleted("worktree-deleted", message, "Run the same command again.")
        return ended

    def will_confine_an_agent(self, space: Workspace) -> bool:
        """For one that is about to run there."""
        why = self._runner.why_unconfined(space.path)
        self.why_unconfined = why or self.why_unconfined
        return not why

    def _mend_shared_files(self) -> None:
        for what in shared_files.mend(self.repository):
            self.tell(f"a command changed {what}, which your checkout shares; that is undone")

    def close(self) -> None:
        self._runner.close()
        for slot in self._slots.values():
            slot.close()
        idle = [pooled.tree for some in self._idle.values() for pooled in some]
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(Worktree.remove, idle))
        sweep(self.repository)

    def _fitted(self, command: Command, space: Workspace) -> Command:
        with self._choosing:
            for gone in [path for path in self._slots if not path.exists()]:
                self._slots.pop(gone).close()
            slot = self._slots[space.path] = self._slots.get(space.path) or Slot()
        command = self._redirects.command(command, space.tree)
        return command._replace(env={**command.env, **slot.env})

    def _take(self, commit: str, branch: str | None, source: Callable[[], _Pooled]) -> Workspace:
        """Get a worktree ready at a commit. A used one serves only if it is as good as new."""
        while True:
            pooled = source()
            tree = pooled.tree
            is_used = pooled.submodules is not None
            space = Workspace(self.repository, tree, Marker(commit, branch, base=commit))
            try:
                if not is_used or pooled.is_unharmed():
                    if pooled.commit:
                        self._drop_bytecode(tree, pooled.commit, commit)
                    tree.switch(branch or commit, detach=not branch, keep=pooled.extras)
                    before = pooled.submodules
                    pooled.submodules = set(submodules.links_of(tree.path))
                    if (space.fill_submodules() and before == pooled.submodules) or not is_used:
                        space.marker.extras, space.marker.ignored = [*pooled.extras], pooled.ignored
                        self._copy_into(space)
                        return space
            except (TrackerError, OSError):
                if not is_used:
                    tree.remove()
                    raise
            tree.remove()

    def _drop_bytecode(self, tree: Worktree, old: str, new: str) -> None:
        """Delete the bytecode of the Python files that differ between two commits.

        Python takes a file for unchanged if its size is, and its time in whole seconds.
        """
        database = self.repository.database
        for path, _ in database.changes(database.tree_of(old), database.tree_of(new)):
            cache = (tree.path / path).with_name("__pycache__")
            if path.endswith(".py"):
                for file in cache.glob(f"{escape(Path(path).stem)}.*.pyc"):
                    file.unlink()

    def _next(self, commit: str, for_work: bool, place: Path | None) -> _Pooled:
        entry = place and self.repository.common / "worktrees" / place.name
        is_vacant = place and entry and not (place.exists() or entry.exists())
        place_anew = place if place and is_vacant and place.parent == self._folder else None
        while not place_anew:
            with self._choosing:
                idle = self._idle[for_work]
                coming = self._coming[for_work]
                free = [pooled for pooled in idle if pooled.tree.path == place]
                if free := free or [it for it in idle if it.kept_for not in self.under_way]:
                    idle.remove(free[-1])
                    return free[-1]
                if not coming:
                    self._made[for_work] += 1
                    break
                job = coming.pop(0)
            job.join()
        return self._new(commit, for_work, place_anew)

    def _new(self, commit: str, for_work: bool, path: Path | None = None) -> _Pooled:
        path = path or self._folder / f"{self.owner}-{os.urandom(4).hex()}"
        tree = Worktree.add(self.repository, path, commit)
        self._runner.prepare(tree)
        self._pooled[path] = _Pooled(tree, for_work, tree.own_config)
        return self._pooled[path]

    def _set_up_ahead(self, commit: str, for_work: bool, number: int, cancel: Cancel) -> None:
        """Set up a spare worktree. If `setup` fails, whoever gets it runs that again."""
        space = self._take(commit, None, lambda: self._new(commit, for_work))
        task = f"{self._spec}/.setup-{number}"
        try:
            log = logs.file(self.repository, task, 1, "setup")
            self.set_up(task, space, log, cancel, must_pass=False)
        finally:
            self._give_back(space)

    def _give_back(self, space: Workspace) -> None:
        tree = space.tree
        tip = space.save() if space.marker.branch and space.is_marked else space.marker.start
        if space.marker.branch and tree.path.exists() and not tree.exists:
            # Git has forgotten it, so nothing there can be committed. `forgotten` finds it.
            return
        if space.complaint or not (tree.exists and space.is_reusable):
            retire(self.repository, tree)
            return
        space.unmark()
        tree.unlock()
        tree.detach(tip)
        pooled = self._pooled[tree.path]
        pooled.commit = tip
        pooled.kept_for = space.marker.branch if space.is_wanted_again else None
        with self._choosing:
            self._idle[pooled.for_work].append(pooled)

    def _copy_into(self, space: Workspace) -> None:
        space.marker.copied = copy_into(self.repository, space.tree, self._options.copy)
        if space.marker.copied:
            self._redirects.relink(space.tree)
            space.marker.extras += space.tree.untracked()
