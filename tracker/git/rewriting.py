"""Taking paths out of a worker's own commits."""

from collections.abc import Collection

from tracker.git import history
from tracker.git.repository import Repository


def without(
    repository: Repository, tip: str, since: Collection[str], paths: Collection[str]
) -> str:
    """The commit like `tip`, in whose history after `since` none of the paths is added."""
    database, new = repository.database, dict[str, str]()
    for commit in reversed(history.log(repository, tip, None, "--not", *since, "--")):
        tree = database.tree_of(commit.sha)
        there = [path for path in paths if database.entry(tree, path)]
        parents = [new.get(it, it) for it in commit.parents]
        # A merge may have brought a file of that name which git does track.
        there = [
            it for it in there if not any(database.entry(database.tree_of(p), it) for p in parents)
        ]
        if there or parents != commit.parents:
            tree = database.write(tree, dict.fromkeys(there))
            new[commit.sha] = database.unsigned_commit(
                tree, parents, commit.message, database.author_of(commit.sha)
            )
    return new.get(tip, tip)
