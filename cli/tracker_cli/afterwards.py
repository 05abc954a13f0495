"""What follows a command that has changed what is next for some tickets."""

from collections.abc import Iterable

from tracker.errors import TrackerError
from tracker.project import Project
from tracker_cli import output


def say_next(project: Project, tickets: Iterable[str], *, is_a_verdict: bool = False) -> None:
    """For specs that have had a run. A verdict is also shown on their pull requests."""
    ledger = project.ledger.read()
    specs = [it for it in dict.fromkeys(t.partition("/")[0] for t in tickets) if ledger.spec(it)]
    if not specs or project.is_worker:
        return
    from tracker import queries

    for spec in specs:
        try:
            if is_a_verdict:
                from tracker.commands import pull_requests

                pull_requests.refresh(project, spec)
        except TrackerError as error:
            output.tell(f"warning: the pull request is not up to date: {error.message}", "yellow")
        if not output.wants_json() and (command := queries.next_command(project, spec)):
            (output.say if is_a_verdict else output.tell)(f"Next: {command}")
