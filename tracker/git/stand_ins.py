"""Work that was begun on other work which had not landed.

Its branch starts from a stand-in: a commit with the tree that was expected to land. To carry it to
another tree is to merge it with one more stand-in, a child of the last. Git then takes the last for
the merge's base, so the work's own change moves, and nothing that it was only built on.
"""

from tracker.git import history, merge_tree
from tracker.git.repository import Repository

_EXPECTED = "Stand in for what is about to land"
_LANDED = "Stand in for what has landed"


def expected_by(repository: Repository, tip: str, work: str) -> str | None:
    """The stand-in that work is built on, unless it has since been carried onto a real tip."""
    for commit in history.log(repository, work, tip, "--grep=^Stand in for what "):
        # A worker's amend keeps the message, and changes the tree.
        if commit.message.endswith(repository.database.tree_of(commit.sha)):
            return commit.sha if commit.subject == _EXPECTED else None
    return None


def rejoined(repository: Repository, work: str, stand_in: str) -> str:
    """Work whose worker has rewritten its stand-in away, with that as a parent again."""
    database, merged = repository.database, merge_tree.merge(repository, work, stand_in)
    tree = merged.tree if merged.clean else database.tree_of(work)
    return database.commit(tree, [work, stand_in], "Return to where the work began")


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
    return database.unsigned_commit(tree, [*filter(None, [last]), tip], f"{message}\n\n{tree}")
