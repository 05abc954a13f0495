"""What each tool's module gives, and choosing one."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Protocol

from tracker.tickets.document import Document
from tracker.tickets.links import Reading
from tracker.tickets.methods import bmad, gsd
from tracker.tickets.methods.places import method_at
from tracker.tickets.model import Part, Spec, Status, Ticket

# Gives a file's text, which is empty if there is none.
Text = Callable[[str], str]


class Method(Protocol):
    def spec_of(self, root: str, path: str) -> Spec: ...

    def refined(self, reading: Reading, document: Document) -> Reading:
        """What one task's file says, from what it would say as a plain ticket."""

    def joined(
        self, root: str, readings: Mapping[str, Reading], paths: Collection[str], text: Text
    ) -> Iterable[tuple[str, Reading]]:
        """With the order that the other `paths` give, and their statuses, each as a `shelf`."""

    def records(self, ticket: Ticket, status: Status, summary: str, text: Text) -> dict[str, str]:
        """The other files as they must be for the tool to see a status. An empty one is removed."""

    def is_a_record(self, path: str, own: Ticket | None) -> bool:
        """Whether a file holds the progress of a task other than `own`."""

    def doubts(self, ticket: Ticket, text: Text) -> list[str]:
        """Where a worker has recorded that its task is not finished."""

    def parts(self, text: str) -> list[Part]:
        """The steps of a task that are not written as boxes."""


METHODS: dict[str, Method] = {"bmad": bmad, "gsd": gsd}


def records(
    ticket: Ticket, status: Status, summary: str, read: Callable[[str], bytes | None]
) -> dict[str, bytes | None]:
    """The other files that must change with a ticket's status. None removes one."""
    text = partial(_text, read)
    method = METHODS.get(ticket.dialect)
    due = method.records(ticket, status, summary, text) if method else {}
    changed = {path: it for path, it in due.items() if it != text(path)}
    return {path: it.encode(errors="surrogateescape") or None for path, it in changed.items()}


def is_a_record(roots: Iterable[str], path: str, own: Ticket | None) -> bool:
    names = (method_at(root) for root in roots if path.startswith(f"{root}/"))
    return any(METHODS[name].is_a_record(path, own) for name in names if name)


def doubts(ticket: Ticket, read: Callable[[str], bytes | None]) -> list[str]:
    method = METHODS.get(ticket.dialect)
    return method.doubts(ticket, partial(_text, read)) if method else []


def _text(read: Callable[[str], bytes | None], path: str) -> str:
    return (read(path) or b"").decode(errors="surrogateescape")
