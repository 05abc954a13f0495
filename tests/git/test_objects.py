"""Trees that are built in memory are the ones that git would build."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.git.repository import Repository

# Names that sort differently as files and as folders.
paths = st.lists(st.sampled_from(["a", "a.b", "a-", "a0", "é x"]), min_size=1, max_size=3)
changes = st.lists(st.tuples(paths.map("/".join), st.binary(max_size=4)), min_size=1, max_size=8)


@settings(max_examples=30)
@given(changes)
def test_trees_are_well_formed_and_hold_what_was_written(repo, changes):
    database, tree = Repository(repo.path).database, None

    for path, data in changes:
        before, tree = tree, database.write(tree, {path: data})
        assert database.blob(database.file(tree, path)) == data
        assert [name for name, blob in database.changes(before, tree) if blob] in ([path], [])

    repo.git("fsck", "--strict")
