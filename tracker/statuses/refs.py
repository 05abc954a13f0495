"""Reading the ledger, the integration branches and their bases, with as few calls as can be."""

import re

from tracker.git.names import HEADS, integration_branch
from tracker.ledger.contents import REF, Contents
from tracker.ledger.store import Ledger
from tracker.merges.landed import Bases
from tracker.tickets.catalog import Catalog


def read_refs(ledger: Ledger, catalog: Catalog) -> tuple[Contents, Bases]:
    """A landing moves the branch and then the ledger.

    Reading them the other way round, we can never see an attempt that has ended without the
    landing that ended it.
    """
    repository = ledger.repository
    branches = {spec: integration_branch(spec) for spec in catalog.specs}
    asked = [REF, "HEAD", *(HEADS + branch for branch in branches.values())]
    found = repository.read_refs(asked)
    contents, here, head = ledger.at(found.get(REF)), repository.branch(), found.get("HEAD")
    if here and head:
        found[HEADS + here] = head
    records = contents.specs
    # A ticket that was moved may have landed in a spec that has no files left.
    branches |= {record.spec: record.branch for record in records}
    places = {it.spec: _places_of(it.base_branch or "", here) for it in records}
    wanted = {HEADS + it for it in branches.values()}.union(*places.values())
    if more := wanted.difference(asked, found):
        found |= repository.read_refs(sorted(more))
    tips = {spec: found[HEADS + it] for spec, it in branches.items() if HEADS + it in found}
    branches = {spec: it for spec, it in branches.items() if spec in catalog.specs or spec in tips}
    is_ours = not here or here.startswith("ticket/") or here in branches.values()
    commits = {}
    for spec in branches.keys() & (tips.keys() | places.keys()):
        # A base that has been renamed or deleted is most likely what is checked out.
        named = (found[it] for it in places.get(spec, ()) if it in found)
        if commit := next(named, None if is_ours else head):
            commits[spec] = commit
    return contents, Bases(branches, tips, commits, head)


def _places_of(base: str, here: str | None) -> list[str]:
    """The refs that a base may mean, best first. For `origin/main`, that is `main`."""
    if base == here:
        return [HEADS + base]
    if not base or re.search(r"[~^:@\\\s]|\.\.", base):
        return []
    local = (HEADS + name for name in (base, base.partition("/")[2]) if name)
    return [*local, f"refs/remotes/{base}"]
