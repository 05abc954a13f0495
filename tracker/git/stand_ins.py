"""Work that was begun on other work which had not landed.

Its branch starts from a stand-in: a commit with the tree that was expected to land. To carry it to
another tree is to merge it with one more stand-in, a child of the last. Git then takes the last for
the merge's base, so the work's own change moves, and nothing that it was only built on.
"""

from tracker.git import history
from tracker.git.repository import Repository

_EXPECTED = "Stand in for what is about to land"
_LANDED = "Stand in for what has landed"


def expected_by(repository: Repository, tip: str, work: str) -> str | None:
    """The stand-in that work is built on, unless it has since been carried onto a real tip."""
    found = history.log(repository, work, tip, "-1", "--grep=^Stand in for what ")
    return found[0].sha if found and found[0].message == _EXPECTED else None


def start_of(repository: Repository, tip: str, work: str) -> str | None:
    """The commit from which the work's own change is counted."""
    return expected_by(repository, tip, work) or history.merge_base(repository, tip, work)


def to_merge(
    repository: Repository, last: str | None, tip: str, expected: str | None = None
) -> str:
    """What to merge with work on the stand-in `last`, to put it on the tip or ahead of it."""
    if not (last or expected):
        return tip
    database = repository.database
    tree, message = database.tree_of(expected or tip), _EXPECTED if expected else _LANDED
    return database.unsigned_commit(tree, [*filter(None, [last]), tip], message)
