"""`clean` and `sync`."""

import click

from tracker.commands import clean as cleaning
from tracker.commands import sync as syncing
from tracker.commands.clean import Cleaned
from tracker.commands.sync import Synced
from tracker_cli import output
from tracker_cli.options import command, open_project


@command()
def clean() -> None:
    """Remove leftover worktrees, landed branches, and the logs and notes of finished specs.

    Whatever a worktree holds is committed to its ticket's branch first. Active runs, and the
    worktrees of dispatched tickets that are not finished, are left alone. It also mends the
    damage that `tracker doctor` finds, and packs the ledger.
    """
    output.emit(cleaning.clean(open_project()), _cleaned)


@command()
@click.argument("remote", required=False)
def sync(remote: str | None) -> None:
    """Exchange the ledger with a git remote.

    REMOTE defaults to `remote` in tracker.toml, and then to origin. Histories that diverged
    offline are joined, and no attempt is lost.
    """
    output.emit(syncing.sync(open_project(), remote), _synced)


def _cleaned(cleaned: Cleaned) -> None:
    for path in cleaned.worktrees:
        output.say(f"Removed the worktree {path}")
    for branch in cleaned.branches:
        output.say(f"Deleted the branch {branch}")
    for kept, why in cleaned.kept.items():
        output.say(f"Kept {kept}: {why}")
    for spec in cleaned.freed:
        output.say(f"Deleted the logs and notes of {spec}")
    for what in cleaned.mended:
        output.say(f"Mended {what}")
    if cleaned.prepared:
        output.say("Deleted what `setup` had made, so the next run needs it again")
    if not any(cleaned):
        output.tell("Nothing to clean.")


def _synced(synced: Synced) -> None:
    moves = [word for word in ("received", "sent") if getattr(synced, word)]
    said = f"{' and '.join(moves)} changes" if moves else "already in step"
    output.say(f"{synced.remote}: {said}")
