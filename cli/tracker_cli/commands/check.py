"""`check`."""

from tracker import queries
from tracker.queries import Findings
from tracker_cli import output
from tracker_cli.options import command, open_project, spec_argument


@command()
@spec_argument
def check(spec: str | None) -> int:
    """Validate the tickets, their graph and the steps.

    Prints `path:line: message` for each problem, and exits 1 if any is an error.
    """
    findings = queries.check(open_project(), spec)
    output.emit(findings, render)
    return 1 if findings.errors else 0


def render(findings: Findings) -> None:
    for problem in findings.problems:
        output.say(str(problem), output.COLOURS[problem.severity])
    errors = len(findings.errors)
    counts = (errors, "error"), (len(findings.problems) - errors, "warning")
    said = ", ".join(output.counted(count, noun) for count, noun in counts if count)
    output.tell(f"{said or 'No problems'}.")
