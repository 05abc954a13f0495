"""What a run prints as plain lines: its journal, and how it ended."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from tracker.errors import command_line
from tracker.run import Entry, EntryKind, JointReport, Listener, Report, Run, SpecRun, is_for_a_spec
from tracker_cli import output

COLOURS: dict[EntryKind, str] = {
    **dict.fromkeys(("landed", "done"), "green"),
    **dict.fromkeys(("sent back", "stopped", "paused"), "yellow"),
    **dict.fromkeys(("failed", "error", "denied"), "red"),
    **dict.fromkeys(("parked", "held"), "magenta"),
}
_REVIEWS = {
    "passed": "The review found nothing.",
    "fixed": "A fix for the review's findings has landed. Nobody has reviewed that fix. It found:",
    "findings": "The review's findings are not fixed:",
    "failed": "The review failed, so nothing is reviewed.",
}


@contextmanager
def lines(job: Run) -> Iterator[Listener]:
    """One line for each entry."""

    def tell(entry: Entry) -> None:
        if entry.kind not in ("closed", "checking", "checked", "halted") and (
            entry.kind != "working" or entry.detail
        ):
            output.tell(describe(entry), COLOURS.get(entry.kind))

    yield tell


def describe(entry: Entry) -> str:
    about = ": ".join(filter(None, (entry.ticket, " ".join(entry.detail.split()))))
    return f"{entry.kind:<9} {about}"


def summaries(job: Run, whole: JointReport) -> None:
    for name, report in whole.specs.items():
        if job.is_joint:
            output.say(f"== {name}")
        _summary(job.parts[name], report)
    if job.is_joint:
        done = sum(report.done for report in whole.specs.values())
        spent = f"; {whole.view.usage}" if str(whole.view.usage) else ""
        landed = output.counted(len(whole.view.landed), "ticket")
        output.say(f"== {done} of {len(whole.specs)} specs are finished; landed {landed}{spent}")


def _summary(job: SpecRun, report: Report) -> None:
    """First what needs a person, each with its command. Then what landed."""
    _concerns(job, report)
    _unfinished(job, report)
    for id_, text, remedy in report.for_a_person:
        output.say(f"For you: {id_}: {text}", "magenta")
        output.say(f"    {remedy}")
    for id_, actions in report.denied.items():
        for action in actions:
            output.say(f"Denied: {id_}: {action}", "red")
    for place in report.kept:
        output.say(f"Kept: {place}", "yellow")
    output.report(report.problems)
    if report.stopped:
        output.say(f"Stopped ({report.stopped}): {report.stop_reason}", "red")
    if report.review in _REVIEWS:
        output.say(_REVIEWS[report.review])
    if report.findings:
        output.say(textwrap.indent(report.findings, "    "))
    _landed(job, report)
    shown = {*report.landed, *report.held, *report.concerns}
    output.remarks({id_: some for id_, some in report.remarks.items() if id_ in shown})
    for fact in report.unchecked:
        output.say(f"Unchecked: {fact}", "yellow")
    if report.pull_request:
        output.say(f"Pull request: {report.pull_request}")
    if page := job.dashboard():
        output.say(f"Dashboard: {page}")
    output.say(f"Next: {job.next_command(report)}")


def _concerns(job: SpecRun, report: Report) -> None:
    for id_ in dict.fromkeys([*report.held, *report.concerns]):
        is_held = id_ in report.held
        output.say(f"{'Held' if is_held else 'Landed with concerns'}: {id_}", "yellow")
        for concern in report.concerns.get(id_, ()):
            output.say(f"    {concern}")
        output.answer(report.answers.get(id_))
        commands = [command_line("diff", id_), command_line("accept", id_)]
        # A fix or an update that has landed is no ticket that could be reverted and done again.
        if is_held or not is_for_a_spec(id_):
            commands.append(
                f'{command_line("reclaim" if is_held else "revert", id_)} --reason "..."'
            )
        for command in commands:
            output.say(f"    {command}")


def _unfinished(job: SpecRun, report: Report) -> None:
    labels = {question.ticket: "Question" for question in report.questions}
    labels |= dict.fromkeys(report.failed, "Failed")
    others = (left for left in report.unfinished if left.ticket not in report.held)
    for id_, reason, remedy, log in sorted(others, key=lambda left: not left.remedy):
        label = labels.get(id_, "Waiting")
        text = textwrap.indent(reason, "    ").lstrip()
        output.say(f"{label}: {id_}: {text}", {"Failed": "red", "Question": "magenta"}.get(label))
        if log and (id_ in report.failed or id_ == f"{job.spec.name}/.tip"):
            output.say(f"    log: {log}")
        if remedy:
            output.say(f"    {remedy}")


def _landed(job: SpecRun, report: Report) -> None:
    spec = job.spec.name
    output.say(f"Branch: {report.branch}{output.lag(report.behind)}")
    names = output.keys(report.landed, spec)
    count = output.counted(len(report.landed), "ticket")
    output.say(f"Landed {count}: {names}" if names else f"Landed {count}", "green")
    rows = [
        (
            f"    {output.keys([it.ticket], spec)}",
            f"{output.counted(it.files, 'file')}, +{it.added} -{it.removed}",
            f"{int(it.seconds // 60)}:{int(it.seconds % 60):02}",
            it.usage.brief if str(it.usage) else "",
        )
        for it in report.landings
    ]
    output.table(rows)
    if usage := str(report.usage):
        output.say(f"Usage: {usage}")
        if judging := str(report.judge_usage):
            output.say(f"    of which the judge: {judging}")
        rest = (item for item in report.usage_by_ticket.items() if item[0] not in report.landed)
        output.table([(f"    {output.keys([id_], spec)}", str(used)) for id_, used in rest])
