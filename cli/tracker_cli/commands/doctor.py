"""`doctor`."""

from pathlib import Path

from tracker.doctor import Diagnosis, diagnose
from tracker_cli import output
from tracker_cli.options import command, start_folder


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
    for check in diagnosis.checks:
        rows.append((check.name, check.status, check.message))
        if check.hint:
            rows.append(("", "", check.hint))
    output.table(rows, statuses=True)
