"""A spec's report as text. A run ends with it, and `status` prints it at any time."""

import textwrap
from collections.abc import Sequence

from tracker.errors import command_line, some_of
from tracker.queries import Digest, Need
from tracker.views import Concern
from tracker_cli import output

_LABELS = {
    "question": ("Question", "magenta"),
    "held": ("Held", "yellow"),
    "concerns": ("Landed with concerns", "yellow"),
    "failed": ("Failed", "red"),
    "review": ("Review", "red"),
    "verdict": ("Awaits your verdict", "yellow"),
    "expired": ("Lease expired", "red"),
    "for-human": ("For you", "magenta"),
}
_REVIEWS = {
    "passed": "The review found nothing.",
    "fixed": "A fix for the review's findings has landed. Nobody has reviewed that fix. It found:",
    "findings": "The review's findings are not fixed:",
}
_EVIDENCE_LINES, _FINDINGS_LINES = 6, 30
# How many tickets that only wait for others get a line of their own.
_WAITING_LINES = 5


def needs(found: Digest) -> None:
    for need in found.needs:
        _need(found, need)
    stuck = [it for it in found.waiting if it.remedy]
    rest = [it for it in found.waiting if not it.remedy]
    for id_, reason, remedy in (*stuck, *rest[:_WAITING_LINES]):
        waiting(id_, reason, remedy)
    if more := [it.ticket for it in rest[_WAITING_LINES:]]:
        output.say(f"Waiting too: {some_of(output.keys(more, found.spec).split(', '), 8)}")


def waiting(id_: str, reason: str, remedy: str | None) -> None:
    output.say(f"Waiting: {id_}: {textwrap.indent(reason, '    ').lstrip()}")
    if remedy:
        output.say(f"    {remedy}")


def built(found: Digest) -> None:
    """What has landed, what was not checked, and what it cost."""
    output.say(f"Branch: {found.branch}{output.lag(found.behind)}")
    output.say(f"Landed {output.counted(len(found.built), 'ticket')}", "green")
    rows = []
    for id_, title, gist, tests in found.built:
        added = f"  Tests: {some_of(tests)}" if tests else ""
        rows.append((f"    {output.keys([id_], found.spec)}", f"{gist or title}{added}"))
    output.table(rows)
    judged = {it.target for it in found.needs if it.concerns}
    for id_, some in found.remarks.items():
        output.remarks({id_: [it for it in some if it.code != "judge" or id_ not in judged]})
    if found.review in _REVIEWS and all(it.kind != "review" for it in found.needs):
        output.say(_REVIEWS[found.review])
        _block(found.findings.splitlines()[:_FINDINGS_LINES])
    for id_, actions in found.denied.items():
        for action in actions:
            output.say(f"Denied: {id_}: {action}", "red")
    for fact in found.unchecked:
        output.say(f"Unchecked: {fact}", "yellow")
    if usage := str(found.usage):
        judging = f"; of which the judge: {found.judge_usage}" if str(found.judge_usage) else ""
        output.say(f"Usage: {usage}{judging}")
    if found.pull_request:
        output.say(f"Pull request: {found.pull_request}")


def _need(found: Digest, need: Need) -> None:
    label, colour = _LABELS.get(need.kind, (f"Stopped ({found.stopped or need.kind})", "red"))
    is_judged = need.kind in ("held", "concerns")
    about = "" if need.target == found.spec else need.target
    cause = "" if is_judged and need.is_for_a_verdict else need.cause
    said = textwrap.indent(": ".join(filter(None, (label, about, cause))), "    ").lstrip()
    output.say(said, colour)
    _block([*map(str, need.concerns)])
    if is_judged:
        output.answer(found.answers.get(need.target))
        _view(found.remarks.get(need.target, ()))
    _block(need.telling(_FINDINGS_LINES if need.kind == "review" else _EVIDENCE_LINES))
    if log := found.logs.get(need.target):
        output.say(f"    log: {log}")
    commands = [command_line("diff", need.target)] if is_judged else []
    commands += [need.command] if need.command else []
    # A fix or an update that has landed is no ticket that could be done again.
    if need.kind == "held" or (is_judged and "/." not in need.target):
        commands.append(f'{command_line("reclaim", need.target)} --reason "..."')
    _block(commands)


def _view(remarks: Sequence[Concern]) -> None:
    for view in (it.message for it in remarks if it.code == "judge"):
        output.say(f"    The judge says: {view}")


def _block(lines: Sequence[str]) -> None:
    for line in lines:
        output.say(f"    {line}")
