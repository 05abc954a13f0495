from tracker.git.names import Move
from tracker.git.repository import Repository


def test_a_ref_moves_only_from_where_it_was_thought_to_be(repo):
    first, second = repo.commit(), repo.commit()
    database, ref = Repository(repo.path).database, "refs/heads/topic"

    assert database.swap(Move(ref, None, first), "start")
    assert not database.swap(Move(ref, None, second), "start again")
    assert not database.swap(Move(ref, second, second), "stale")
    assert repo.git("rev-parse", ref) == first
    assert database.swap(Move(ref, first, second), "forward")
