"""What a run prints as plain lines: its plan, its events, and how it ended."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tracker import folders
from tracker.run.events import Event, Kind, Listener
from tracker.run.plan import Plan
from tracker.run.report import Report, merge_command
from tracker.run.run import Run
from tracker.statuses.reasons import retry_command
from tracker_cli import output

COLOURS: dict[Kind, str] = {
    **dict.fromkeys(("landed", "done"), "green"),
    **dict.fromkeys(("sent back", "stopped"), "yellow"),
    **dict.fromkeys(("failed", "held"), "red"),
    "parked": "magenta",
}
_REVIEWS = {
    "passed": "The review found nothing.",
    "fixed": "The review's findings are fixed.",
    "findings": "The review's findings are not fixed.",
}


@contextmanager
def lines(job: Run) -> Iterator[Listener]:
    """One line for each event."""

    def tell(event: Event) -> None:
        if event.kind != "working" or event.detail:
            output.tell(describe(event), COLOURS.get(event.kind))

    yield tell


def describe(event: Event) -> str:
    about = ": ".join(filter(None, (event.ticket, " ".join(event.detail.split()))))
    return f"{event.kind:<9} {about}"


def plan(plan: Plan) -> None:
    output.say(f"{output.counted(len(plan.order), 'ticket')} would land on {plan.branch}")
    rows = [
        (
            f"  {t.round}",
            t.id,
            f"{t.tier} ({t.tier_reason}): {', '.join(t.steps)}" if t.tier else t.title,
        )
        for t in plan.tickets
    ]
    output.table(rows)
    if plan.order:
        output.say(f"Widest point: {plan.widest} at once")
        output.say(f"Critical path ({len(plan.critical_path)}): {' -> '.join(plan.critical_path)}")
    for id_, reason in plan.left_out.items():
        output.say(f"Left out: {id_}: {reason}")


def summary(job: Run, report: Report, flags: Sequence[str]) -> None:
    """`flags` are those that the next run needs again."""
    spec = job.spec.name
    output.say(f"Branch: {report.branch}")
    names = ", ".join(id_.removeprefix(f"{spec}/") for id_ in report.landed)
    count = output.counted(len(report.landed), "ticket")
    output.say(f"Landed {count}: {names}" if names else f"Landed {count}", "green")
    if report.review in _REVIEWS:
        output.say(_REVIEWS[report.review])
    if report.pull_request:
        output.say(f"Pull request: {report.pull_request}")
    page = folders.dashboard(job.project.repository, spec)
    if job.project.settings.steps and page.exists():
        output.say(f"Dashboard: {page}")
    labels = {question.ticket: "Question" for question in report.questions}
    labels |= dict.fromkeys(report.failed, "Failed")
    for id_, reason, remedy, log in sorted(report.unfinished, key=lambda left: bool(left.remedy)):
        label = labels.get(id_, "Waiting")
        text = textwrap.indent(reason, "    ").lstrip()
        output.say(f"{label}: {id_}: {text}", {"Failed": "red", "Question": "magenta"}.get(label))
        if log and id_ in report.failed:
            output.say(f"    log: {log}")
        if remedy and remedy != retry_command(spec):
            output.say(f"    {remedy}")
    output.report(report.problems)
    output.say(f"Next: {_next_command(job, report, flags)}")


def _next_command(job: Run, report: Report, flags: Sequence[str]) -> str:
    if not report.done:
        remedies = {left.remedy for left in report.unfinished}
        retry = ["--retry"] if retry_command(job.spec.name) in remedies else []
        return shlex.join(["tracker", "run", job.spec.name, *retry, *flags])
    if report.pull_request:
        return f"gh pr view {shlex.quote(report.branch)} --web"
    log = f"git log --first-parent --oneline {shlex.quote(report.branch)}"
    return merge_command(job.project, report.branch) or log
