"""What a worker has to read for a ticket, or for a spec as a whole."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.tickets.model import Spec, Ticket
from tracker.tickets.plans import places
from tracker.tickets.plans.plan import Plan
from tracker.tickets.store import naming

_MAX_DOCUMENTS = 20


class Assignment(NamedTuple):
    """The files to read, by their paths from the top of the checkout."""

    spec_label: str
    spec_file: str | None
    ticket_file: str | None = None
    # The ticket's text, where that is only a part of the spec's file.
    excerpt: str | None = None
    documents: Sequence[str] = ()


def assignment(
    top: Path, spec: Spec, ticket: Ticket | None, content: Callable[[str], bytes]
) -> Assignment:
    if not spec.plan:
        return Assignment("Spec", spec.file, ticket.path if ticket else None)
    path = spec.folder
    with naming(path):
        plan = Plan.decode(path, content(path))
    documents = list(dict.fromkeys(places.documents(top, path, plan.text)))[:_MAX_DOCUMENTS]
    item = plan.by_key.get((spec.tag, ticket.key)) if ticket else None
    if not item:
        return Assignment("Plan", path, documents=documents)
    last = item.line + plan.text[item.start : item.end].rstrip().count("\n")
    label = f"Plan, in which yours is lines {item.line} to {last}"
    return Assignment(label, path, excerpt=item.text, documents=documents)
