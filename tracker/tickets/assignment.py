"""What a worker has to read for a ticket, or for a spec as a whole."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.tickets.methods.method import METHODS
from tracker.tickets.model import Spec, Ticket
from tracker.tickets.plans import places
from tracker.tickets.plans.plan import Plan
from tracker.tickets.store import naming

_MAX_DOCUMENTS = 20
_FOR_ALL_TASKS = re.compile(
    r"(?i)\W*(?:(?:global|general|shared|hard|key|project|technical|plan-wide)\W+(?:\w+ ){0,2}?)?"
    r"(?:constraints?|invariants|conventions|ground rules|non-goals)\b"
)
# What a tool tells its own executor: to start other agents, to wait for the user, to keep records.
_FOR_ANOTHER_EXECUTOR = re.compile(
    rb"(?m)^[> *_]*For (?:agentic workers|Claude|agents|Codex|Gemini)\b[*_]*:.*(?:\n>.*)*"
    rb"|^.*(?:REQUIRED SUB-SKILL|superpowers:(?:executing-plans|subagent-driven|finishing-a)).*"
    rb"|<(execution_context|resume-signal)>[^<]*+</\1>|^<output>(?=[^<]*SUMMARY)[^<]*+</output>"
    rb"|<!-- Note: Validation is optional.*?-->| \(Protocol in workflow\.md\)"
)


class Assignment(NamedTuple):
    """The files to read, by their paths from the top of the checkout."""

    spec_label: str
    spec_file: str | None
    ticket_file: str | None = None
    # The ticket's text, where that is only a part of the spec's file.
    excerpt: str | None = None
    documents: Sequence[str] = ()
    # Whether another tool has written these files, for its own executor.
    is_foreign: bool = False


def assignment(
    top: Path, spec: Spec, ticket: Ticket | None, content: Callable[[str], bytes]
) -> Assignment:
    if not spec.plan:
        is_foreign = bool(ticket and ticket.dialect in METHODS)
        return Assignment("Spec", spec.file, ticket.path if ticket else None, is_foreign=is_foreign)
    path = spec.folder
    with naming(path):
        plan = Plan.decode(path, content(path))
    documents = list(dict.fromkeys(places.documents(top, path, plan.text)))[:_MAX_DOCUMENTS]
    item = plan.by_key.get((spec.tag, ticket.key)) if ticket else None
    if not item:
        return Assignment("Plan", path, documents=documents)
    last = item.line + plan.text[item.start : item.end].rstrip().count("\n")
    label = f"Plan, in which yours is lines {item.line} to {last}"
    excerpt = "\n\n".join(it.rstrip() for it in (item.text, *_for_all_tasks(plan))) + "\n"
    return Assignment(label, path, None, for_our_worker(excerpt.encode()).decode(), documents, True)


def for_our_worker(data: bytes) -> bytes:
    """A plan's text without what it tells another tool's executor. Every line keeps its number."""
    return _FOR_ANOTHER_EXECUTOR.sub(lambda it: b"\n" * it[0].count(b"\n"), data)


def _for_all_tasks(plan: Plan) -> Iterator[str]:
    """The sections and the labelled paragraphs, outside any task, that bind every task."""
    outline = plan.outline
    if not outline:
        return
    spans = [
        (it.heading.line.start, it.end)
        for it in outline.sections(lambda heading: _FOR_ALL_TASKS.match(heading.text))
    ]
    for line in outline.lines:
        if line.text.startswith("**") and _FOR_ALL_TASKS.match(line.text):
            gap = re.compile(r"\n\s*\n(?![-*+] |\d\.|\s)|\n#").search(plan.text, line.start)
            spans.append((line.start, gap.start() if gap else len(plan.text)))
    taken = [(item.start, item.end) for item in plan.items]
    for start, end in sorted(spans):
        if not any(first <= start < last for first, last in taken):
            end = min([end, *(first for first, _ in taken if first > start)])
            taken.append((start, end))
            yield plan.text[start:end]
