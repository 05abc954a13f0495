"""`search`."""

from functools import partial

from tracker.listing import Listing, listing
from tracker.listing.filters import fold
from tracker.project import Project
from tracker.tickets.source import text_of


def search(project: Project, text: str, spec: str | None = None) -> Listing:
    """The tickets whose files hold every word of `text`, those with them in the title first."""
    snapshot, wanted = project.snapshot(), fold(text).split()
    spec = project.scope(snapshot, spec)

    def holds(haystack: str) -> bool:
        folded = fold(haystack)
        return all(word in folded for word in wanted)

    tickets = snapshot.catalog.of(spec)
    text_of_ = partial(text_of, project.store, snapshot.catalog)
    found = [t for t in tickets if holds(f"{t.id}\n{text_of_(t)[0]}")]
    return listing(snapshot, spec, sorted(found, key=lambda ticket: not holds(ticket.title)))
