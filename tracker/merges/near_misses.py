"""Commit messages and branch names that seem to mean to close a ticket, and do not."""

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


def missed_branches(
    catalog: Catalog, subjects: Iterable[str], open_: Container[str]
) -> Iterator[str]:
    """One line for each merged branch that seems to be a ticket's, and closed none."""
    names = (
        re.match(r"Merge (?:branch '|pull .* from [^/]+/)([^\s']+)|merge (\S+):", it)
        for it in subjects
    )
    for branch in dict.fromkeys(it[1] or it[2] for it in names if it):
        folder, _, rest = branch.partition("/")
        if folder == "ticket" and rest.count("/") < 2:
            try:
                catalog.ticket(rest)
            except TrackerError as error:
                yield f"The merge of {branch} closed nothing: {error.message}."
            continue
        id_ = _ticket(catalog, branch) or (rest and _ticket(catalog, rest))
        if id_ and id_ in open_ and folder != "integration":
            why = f"The merge of {branch} closed nothing: its name does not start with `ticket/`."
            yield f"{why} If {id_} is done: `tracker close {shlex.quote(id_)}`."


def _ticket(catalog: Catalog, name: str) -> str | None:
    try:
        return catalog.ticket(name).id
    except TrackerError:
        return None
