"""Commit messages that seem to mean to close a ticket, and do not."""

import re
import shlex
from collections.abc import Container, Iterable, Iterator

from tracker.errors import TrackerError, nearest
from tracker.git.history import Commit
from tracker.merges import messages
from tracker.tickets.catalog import Catalog

_OTHER_VERB = re.compile(r"(?i)(?<![\w-])(fix(?:e[sd])?|resolve[sd]?|closed?)(?=:?[ \t])")


def near_misses(
    catalog: Catalog, commits: Iterable[Commit], open_: Container[str]
) -> Iterator[str]:
    """One line for each. Only tickets that are still open count, so old history is quiet."""
    for commit in (commit for commit in commits if not messages.is_follow_up(commit.message)):
        closed = set(messages.closed_names(commit.message, catalog.tickets))
        for name in sorted(name for name in closed if not _ticket(catalog, name)):
            meant = nearest(name, catalog.tickets)
            if (meant in open_) or (not meant and name.partition("/")[0] in catalog.specs):
                guess = f" Did you mean `tracker close {shlex.quote(meant)}`?" if meant else ""
                yield f"{commit.sha[:10]} says that it closes {name}, which is no ticket.{guess}"
        reworded = _OTHER_VERB.sub("closes", commit.message)
        for name in sorted(set(messages.closed_names(reworded, catalog.tickets)) - closed):
            id_ = _ticket(catalog, name)
            if id_ and id_ in open_:
                hint = f"If it is done: `tracker close {shlex.quote(id_)}`."
                yield f"{commit.sha[:10]} names {id_}, but only `Closes` closes a ticket. {hint}"


def _ticket(catalog: Catalog, name: str) -> str | None:
    try:
        return catalog.ticket(name).id
    except TrackerError:
        return None
