"""`doctor`."""

from pathlib import Path

from tracker.doctor import Diagnosis, diagnose
from tracker_cli import output
from tracker_cli.options import command, start_folder

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


@command()
def doctor() -> int:
    """Check the set-up, and say how to mend what is wrong.

    Looks at git, the settings, the hooks, the merge driver, the worker, leases and worktrees.
    Changes nothing, and exits 1 if it finds an error.
    """
    diagnosis = diagnose(Path(start_folder()).resolve())
    output.emit(diagnosis, _render)
    return 0 if diagnosis.is_sound else 1


def _render(diagnosis: Diagnosis) -> None:
    rows: list[tuple[str, str, str]] = []
    colours: list[str] = []
    for check in diagnosis.checks:
        rows += [(check.name, check.status, check.message)]
        rows += [("", "", check.hint)] if check.hint else []
        colours += [_COLOURS[check.status]] * (len(rows) - len(colours))
    output.table(rows, colours)
