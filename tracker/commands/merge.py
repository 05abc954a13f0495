"""`merge`: the integration branch into its base, through the gate. A failure changes nothing."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.attempts.gating import gate_alone
from tracker.attempts.lifecycle import Lifecycle
from tracker.edits.in_place import close_in_place
from tracker.edits.merge_file import merge_file, merge_ticket
from tracker.errors import Refused, TrackerError, command_line
from tracker.git import history
from tracker.git.branches import InTheWay, advance
from tracker.git.names import HEADS, Move
from tracker.git.transport import Unreachable
from tracker.git.worktrees import holder
from tracker.landing.sharing import ledger_for
from tracker.ledger.concern import Concern
from tracker.project import Project
from tracker.settings import last_run
from tracker.status import problems, reviews
from tracker.status.base import base_of
from tracker.status.carried import carried, missed_undoing
from tracker.status.open_concerns import open_concerns
from tracker.status.reasons import why_taken
from tracker.status.snapshot import Snapshot
from tracker.system import disk
from tracker.work.recovery import sole_run
from tracker.workflow.task import Task, spec_of

# A run does nothing for an attempt in one of these states until a person has acted.
_STOPPED = ("failed", "parked", "held")


class Merged(NamedTuple):
    """`commit` is where the base is now. `gated` says whether a gate passed on it."""

    result: str
    branch: str
    base: str
    commit: str
    gated: bool
    # The tickets of other specs whose work came with it, since its own were built on them.
    along: Sequence[str] = ()


def merge(
    project: Project, spec: str | None = None, *, gate: str | None = None, force: bool = False
) -> Merged:
    repository = project.repository
    project.require_a_person("merge")
    repository.require_commits()
    Lifecycle(project).checkout.recover(wait=False)
    name = _meant(project, project.snapshot(), spec)
    lifecycle = Lifecycle(project, settings=project.rules(name, gate=gate))
    last = last_run.recall(repository, name)
    _fetch(project, last, force)
    _require_mergeable(project, project.snapshot(), last, force)
    with sole_run(repository, name):
        while True:
            _require_mergeable(project, snapshot := project.snapshot(), last, force)
            base, branch = _local_base(project, snapshot, name), snapshot.branches[name]
            old, tip = repository.tip(base), snapshot.tips[name]
            assert old
            if history.is_ancestor(repository, tip, old):
                return Merged("already-merged", branch, base, old, False)
            move = Move(HEADS + base, old, _result(lifecycle, snapshot, last, base, old))
            along = _along(project, snapshot, name)
            _edits_after(project, move)
            _gate(lifecycle, last, base, move.new)
            # If either branch has moved meanwhile, this result is not the one that counts.
            is_current = (repository.tip(base), repository.tip(branch)) == (old, tip)
            if is_current and _move(project, move, branch):
                _close_landed(project, name, base)
                is_gated = bool(lifecycle.settings.run.gate)
                return Merged("merged", branch, base, move.new, is_gated, along)


def _fetch(project: Project, last: last_run.LastRun, force: bool) -> None:
    """Another clone may have reverted a ticket of this spec, or one that it would bring along."""
    try:
        ledger_for(project, project.rules(last.spec).run.remote, last.spec)
        snapshot = project.snapshot()
        along = carried(snapshot, last.spec).values() if last.spec in snapshot.tips else ()
        for spec in dict.fromkeys(map(spec_of, along)):
            ledger_for(project, project.rules(last.spec).run.remote, spec)
    except Unreachable as error:
        if not force:
            hint = f"Try again, or merge what this clone has: `{command_line('merge', last.spec, '--force')}`."
            raise TrackerError(error.code, error.message, hint) from error


def _require_mergeable(
    project: Project, snapshot: Snapshot, last: last_run.LastRun, force: bool
) -> None:
    if last.spec not in snapshot.tips:
        message = f"{snapshot.branches[last.spec]} does not exist yet"
        raise Refused("unfinished", message, f"Run `{last.command()}`.")
    if undoing := missed_undoing(snapshot, last.spec):
        branch = snapshot.branches[last.spec]
        message = f"{branch} holds {undoing.ticket}, which has been reverted or reopened since"
        raise Refused("unfinished", message, f"Take that in: `{last.command()}`.")
    if not force:
        _require_finished(project, snapshot, last.spec, last)
        found = open_concerns(snapshot, last.spec)
        along = [*_along(project, snapshot, last.spec), *carried(snapshot, last.spec).values()]
        for spec in dict.fromkeys(map(spec_of, along)):
            found |= {id_: it for id_, it in open_concerns(snapshot, spec).items() if id_ in along}
        _require_no_concerns(found, last)


def _along(project: Project, snapshot: Snapshot, spec: str) -> list[str]:
    """The tickets of other specs whose landings the branch has, and its base lacks."""
    repository = project.repository
    theirs = {id_: it[0] for id_, it in snapshot.merged.items() if snapshot.landed_in[id_] != spec}
    if not (theirs and (base := base_of(repository, snapshot, spec))):
        return []
    new = history.missing_from(repository, base, theirs.values())
    absent = history.missing_from(repository, snapshot.tips[spec], new)
    return sorted(id_ for id_, commit in theirs.items() if commit in new - absent)


def _close_landed(project: Project, spec: str, base: str) -> None:
    """`revert` may have opened a ticket in the checkout, and it has landed again since."""
    snapshot = project.snapshot()
    for ticket in snapshot.catalog.of(spec):
        if ticket.id in snapshot.merged:
            close_in_place(project.repository, project.store, snapshot.catalog, ticket.id, base)


def _meant(project: Project, snapshot: Snapshot, spec: str | None) -> str:
    """With no name, the only spec that has something to merge."""
    repository, head = project.repository, snapshot.head or ""
    due = [s for s, tip in snapshot.tips.items() if not history.is_ancestor(repository, tip, head)]
    return due[0] if spec is None and len(due) == 1 else project.spec(snapshot, spec).name


def _require_finished(
    project: Project, snapshot: Snapshot, spec: str, last: last_run.LastRun
) -> None:
    ids = [ticket.id for ticket in snapshot.unfinished(spec)]
    left = [f"{id_} is {snapshot.statuses[id_]}" for id_ in ids]
    left += map(str, problems.errors(project.store, project.settings, snapshot, spec))
    is_wanted = bool(project.settings.run.review or "--review" in last.flags)
    if task := reviews.outstanding(project.repository, snapshot, spec, is_wanted):
        left.append("its review has findings" if task.kind == "fix" else "it has had no review")
        ids.append(task.id)
    if left:
        more = f" (and {len(left) - 1} more)" if left[1:] else ""
        attempts = ((id_, snapshot.attempt(id_)) for id_ in ids)
        stopped = (
            why_taken(snapshot, id_, it) for id_, it in attempts if it and it.state in _STOPPED
        )
        step = next((reason.remedy for reason in stopped), last.command())
        hint = f"Go on with `{step}`, or merge what has landed: `{command_line('merge', last.spec, '--force')}`."
        raise Refused("unfinished", f"{spec} is not finished: {left[0]}{more}", hint)


def _require_no_concerns(found: dict[str, list[Concern]], last: last_run.LastRun) -> None:
    if found:
        lines = "".join(f"\n  {id_}: {it}" for id_, concerns in found.items() for it in concerns)
        first = next(iter(found))
        hint = (
            f"See `tracker diff {shlex.quote(first)}`, and `{command_line('accept', first)}` if it is"
            f" sound. Or merge them all: `{command_line('merge', last.spec, '--force')}`."
        )
        raise Refused("concerns", f"nobody has accepted these concerns:{lines}", hint)


def _local_base(project: Project, snapshot: Snapshot, spec: str) -> str:
    """For a base such as `origin/main`, that is `main`."""
    repository = project.repository
    base = base_of(repository, snapshot, spec) or ""
    for name in (base, base.partition("/")[2]):
        if name and repository.tip(name) and name != snapshot.branches[spec]:
            return name
    hint = f"Name it: `{last_run.recall(repository, spec).command('--base', 'BRANCH')}`."
    raise TrackerError("unknown-base", f"{snapshot.branches[spec]} has no base branch here", hint)


def _result(
    lifecycle: Lifecycle, snapshot: Snapshot, last: last_run.LastRun, base: str, old: str
) -> str:
    repository = lifecycle.repository
    tip, branch = snapshot.tips[last.spec], snapshot.branches[last.spec]
    if history.is_ancestor(repository, old, tip):
        return tip
    files = lifecycle.ticket_files(snapshot.catalog)
    tree, conflicts = files.merge(old, tip)
    if conflicts:
        message = f"{branch} conflicts with {base} in {', '.join(conflicts[:5])}"
        raise TrackerError(
            "conflict", message, f"Have a worker resolve that: `{last.command('--update')}`."
        )
    if old == snapshot.head:
        # A task may have been rewritten since it landed, and the branch ticked its old text.
        tasks = [t for t in snapshot.catalog.of(last.spec) if t.line and t.id in snapshot.landed_in]
        tree = files.with_ticks(tree, old, {t.id: t.id in snapshot.merged for t in tasks})
    return repository.database.commit(tree, [old, tip], f"Merge branch '{branch}' into {base}")


def _gate(lifecycle: Lifecycle, last: last_run.LastRun, base: str, commit: str) -> None:
    if why := gate_alone(lifecycle, Task.for_spec(last.spec, "merge", "Merge"), commit):
        message = f"{base} stays as it is: on the merged tree, {why.reason}. {why.evidence}"
        raise TrackerError(
            why.code, message, f"Have a worker mend that: `{last.command('--update')}`."
        )


def _move(project: Project, move: Move, branch: str) -> bool:
    with project.store.locked():
        edits = _edits_after(project, move)
        if not advance(project.repository, move, f"merge {branch}", [*edits]):
            return False
        for file, data in edits.values():
            disk.replace(file, data)
    return True


def _edits_after(project: Project, move: Move) -> dict[str, tuple[Path, bytes]]:
    """Each file with uncommitted edits that the move changes too, with both changes in it."""
    assert move.old
    repository, database = project.repository, project.repository.database
    checkout, edits = holder(repository, move.ref.removeprefix(HEADS)), {}
    if not (checkout and checkout.exists):
        return {}
    changed = {p for p, _ in database.changes(*map(database.tree_of, (move.old, move.new)))}
    catalog = project.catalog()
    for path in sorted(changed.intersection(checkout.modified())):
        file, is_clean = checkout.path / path, False
        old, new, staged = (
            checkout.git("cat-file", "--filters", f"{it}:{path}", check=False)
            for it in (move.old, move.new, "")
        )
        is_plain = file.is_file() and not (file.is_symlink() or old.code or new.code)
        # A third version, in the index alone, would be lost.
        if is_plain and staged.data in (old.data, file.read_bytes()):
            sides = old.data, file.read_bytes(), new.data
            data, is_clean = (
                merge_ticket(project.store, path, *sides, is_plan=path in catalog.plans)
                if path in catalog.paths
                else merge_file(*sides)
            )
            edits[path] = file, data
        if not is_clean:
            message = f"your uncommitted edits to {path} conflict with the merge"
            raise InTheWay("checkout-in-the-way", message, "Commit or stash them, then try again.")
    return edits
