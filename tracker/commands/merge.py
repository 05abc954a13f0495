"""`merge`: the integration branch into its base, through the gate. A failure changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from tracker.checks.result import Rejection
from tracker.commands.pull_requests import require_nothing_pushed
from tracker.edits.in_place import close_in_place, close_untracked
from tracker.errors import Refused, TrackerError, command_line, some_of
from tracker.git import history
from tracker.git.transport import Unreachable
from tracker.landing.candidates.merge import Merge
from tracker.landing.outcomes import Landed
from tracker.landing.sharing import ledger_for
from tracker.landing.statuses import Statuses
from tracker.landing.ticket_files import TicketFiles
from tracker.landing.waiting import land, sole_command, without_workers_moves
from tracker.on_base import on_base, other_base
from tracker.pools import checkout_of
from tracker.project import Project
from tracker.settings.rules import Rules
from tracker.statuses.base import base_of, is_merged, local_base, no_base
from tracker.statuses.carried import carried, missed_undoing, unmerged_commits
from tracker.statuses.progress import Progress
from tracker.statuses.snapshot import Snapshot
from tracker.suites.commands import Commands
from tracker.work.recovery import sole_run
from tracker.workflow.task import spec_of, task_id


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
    checkout_of(project).recover(wait=False)
    name = _meant(project, project.snapshot(), spec)
    base_view = on_base(project, without_workers_moves(project, name), name)
    _fetch(project, base_view.rules(name), name, force)
    rules = base_view.rules(name, gate=gate)

    def propose(now: Snapshot) -> list[Merge]:
        _require_mergeable(base_view.progress(now, name), force)
        base = _base(now, name)
        candidate = Merge(
            task_id(name, "merge"),
            base,
            now.branches[name],
            name,
            _statuses(now, name),
            _upstream(now, name, base),
        )
        files = TicketFiles(base_view, now.catalog)
        return [candidate] if candidate.would_change(files, repository.tip(base) or "") else []

    # What is unfinished is a better reason than that its run is still active.
    if propose(base_view.snapshot()) and not force:
        require_nothing_pushed(base_view, name)
    with sole_run(repository, name), sole_command(project, name):
        snapshot = base_view.snapshot()
        base, branch, along = _base(snapshot, name), snapshot.branches[name], _along(snapshot, name)
        # Once the base has a ticket's work, its file decides.
        close_untracked(repository, project.store, project.snapshot(), name)
        outcome = land(base_view, project.ledger, rules, name, propose)
    if isinstance(outcome, Rejection):
        raise _advice(snapshot, name, base, outcome)
    if not isinstance(outcome, Landed):
        return Merged("already-merged", branch, base, repository.tip(base) or "", False)
    _close_landed(project, snapshot, name, base)
    is_gated = bool(Commands(repository, rules.run).gate(outcome.commit))
    return Merged("merged", branch, base, outcome.commit, is_gated, along)


def _meant(project: Project, snapshot: Snapshot, spec: str | None) -> str:
    """With no name, the only spec that has something to merge."""
    if spec is None:
        due = [name for name in snapshot.tips if not is_merged(snapshot, name)]
        if len(due) == 1:
            return due[0]
    return spec if spec and spec in snapshot.tips else project.spec(snapshot, spec).name


def _fetch(project: Project, rules: Rules, spec: str, force: bool) -> None:
    """Another clone may have reverted a ticket of this spec, or one that it would bring along."""
    if not rules.run.remote:
        return
    try:
        ledger_for(project.ledger, rules, spec)
        for other in dict.fromkeys(map(spec_of, carried(project.snapshot(), spec).values())):
            ledger_for(project.ledger, rules, other)
    except Unreachable as error:
        if not force:
            hint = f"Try again, or merge what this clone has: `{_forced(spec)}`."
            raise TrackerError(error.code, error.message, hint) from error


def _require_mergeable(progress: Progress, force: bool) -> None:
    snapshot, spec = progress.snapshot, progress.spec
    branch, run = snapshot.branches[spec], snapshot.last_run(spec).command()
    if spec not in snapshot.tips:
        raise Refused("unfinished", f"{branch} does not exist yet", f"Run `{run}`.")
    if undoing := missed_undoing(snapshot, spec):
        message = f"{branch} holds {undoing.ticket}, which has been reverted or reopened since"
        raise Refused("unfinished", message, f"Take that in: `{run}`.")
    if force:
        return
    if not progress.is_finished:
        raise _unfinished(progress, run)
    if dropped := _dropped_from_the_base(snapshot, spec):
        message = f"the base has had the work of {some_of(dropped)}, and was rewritten without it"
        revert = command_line("revert", dropped[0], "--reason", "Dropped from the base")
        hint = f"Leave it out with `{revert}`, or bring it back: `{_forced(spec)}`."
        raise Refused("base-rewritten", message, hint)
    if found := progress.concerns:
        lines = "".join(f"\n  {id_}: {it}" for id_, concerns in found.items() for it in concerns)
        diff, accept = (command_line(verb, next(iter(found))) for verb in ("diff", "accept"))
        hint = f"See `{diff}`, and `{accept}` if it is sound. Or merge them all: `{_forced(spec)}`."
        raise Refused("concerns", f"nobody has accepted these concerns:{lines}", hint)


def _dropped_from_the_base(snapshot: Snapshot, spec: str) -> list[str]:
    """The branch caught up with a base that had these, so nobody can say if they are wanted."""
    record = snapshot.ledger.spec(spec)
    if not (record and record.caught_up):
        return []
    own = {it.sha: it for it in unmerged_commits(snapshot, spec)}
    known = snapshot.repository.resolve([old for old, _ in record.caught_up])
    later = set(own)
    for tip in known:
        later &= history.missing_from(snapshot.repository, tip, own)
    return [id_ for id_, (commit, _) in snapshot.merged.items() if commit in own.keys() - later]


def _unfinished(progress: Progress, run: str) -> Refused:
    snapshot, spec = progress.snapshot, progress.spec
    reasons = sorted(progress.left.values(), key=lambda reason: not reason.need)
    step = next((it.remedy for it in reasons if it.remedy), run)
    hint = f"Go on with `{step}`, or merge what has landed: `{_forced(spec)}`."
    if base := other_base(snapshot, spec):
        hint = f"Its tickets count as {base} has them, which is not checked out. {hint}"
    return Refused("unfinished", progress.summary, hint)


def _forced(spec: str) -> str:
    return command_line("merge", spec, "--force")


def _base(snapshot: Snapshot, spec: str) -> str:
    if base := local_base(snapshot, spec):
        return base
    raise no_base(snapshot, spec)


def _upstream(snapshot: Snapshot, spec: str, base: str) -> str | None:
    named = base_of(snapshot, spec)
    return snapshot.repository.commit(named) if named and named != base else None


def _statuses(snapshot: Snapshot, spec: str) -> Statuses:
    along = _along(snapshot, spec)
    merged = {
        id_: commit
        for id_, (commit, _) in snapshot.merged.items()
        if id_ in snapshot.catalog.tickets and (snapshot.landed_in[id_] == spec or id_ in along)
    }
    overruled = [id_ for id_ in snapshot.landed.overruled if spec_of(id_) == spec]
    return Statuses(snapshot.tips[spec], merged, snapshot.landed.misnamed, overruled)


def _along(snapshot: Snapshot, spec: str) -> list[str]:
    """The tickets of other specs whose work the branch has, and its base lacks."""
    commits = {it.sha for it in unmerged_commits(snapshot, spec)}
    theirs = (id_ for id_, name in snapshot.landed_in.items() if name != spec)
    return sorted(id_ for id_ in theirs if snapshot.merged[id_][0] in commits)


def _advice(snapshot: Snapshot, spec: str, base: str, why: Rejection) -> TrackerError:
    update = snapshot.last_run(spec).command("--update")
    if why.cause == "conflict":
        return TrackerError(why.cause, why.reason, f"Have a worker resolve that: `{update}`.")
    message = f"{base} stays as it is: on the merged tree, {why.reason}. {why.evidence}"
    return TrackerError(why.cause, message, f"Have a worker mend that: `{update}`.")


def _close_landed(project: Project, before: Snapshot, spec: str, base: str) -> None:
    """`revert` may have opened a ticket in the checkout, and it has landed again since."""
    catalog = project.catalog()
    for id_ in (id_ for id_, name in before.landed_in.items() if name == spec):
        left = before.ledger.record(id_).left
        close_in_place(project.repository, project.store, catalog, id_, base, left)
