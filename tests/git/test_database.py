import resource
from contextlib import contextmanager

import pytest

from tracker.git.names import Move
from tracker.git.repository import Repository


def test_a_ref_moves_only_from_where_it_was_thought_to_be(repo):
    first, second = repo.commit(), repo.commit()
    database, ref = Repository(repo.path).database, "refs/heads/ticket/topic"

    assert database.swap(Move(ref, None, first), "start")
    assert not database.swap(Move(ref, None, second), "start again")
    assert not database.swap(Move(ref, second, second), "stale")
    assert repo.git("rev-parse", ref) == first
    assert database.swap(Move(ref, first, second), "forward")


def test_a_shared_branch_does_not_move_as_other_refs_do(repo):
    first, second = repo.commit(), repo.commit()

    with pytest.raises(AssertionError, match="main"):
        Repository(repo.path).database.swap(Move("refs/heads/main", second, first), "back")


def test_a_packed_ref_and_a_symbolic_one_move_like_any_other(repo):
    first, second = repo.commit(), repo.commit()
    repo.git("branch", "ticket/topic", first)
    repo.git("symbolic-ref", "refs/heads/ticket/alias", "refs/heads/ticket/topic")
    repo.git("pack-refs", "--all")
    database = Repository(repo.path).database

    assert not database.swap(Move("refs/heads/ticket/topic", None, second), "start again")
    assert database.swap(Move("refs/heads/ticket/alias", first, second), "forward")
    assert repo.git("rev-parse", "ticket/topic", "ticket/topic@{1}").split() == [second, first]
    with pytest.raises(NotADirectoryError):
        database.swap(Move("refs/heads/ticket/topic/part", None, first), "start")


@contextmanager
def no_room():
    """No file can grow past 30 bytes, which is enough for a ref's name and not for an id."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("what", ["ref", "object"])
def test_a_write_that_finds_no_room_releases_its_lock(repo, what):
    commit, database = repo.commit(), Repository(repo.path).database
    writes = {
        "ref": lambda: database.swap(Move("refs/heads/ticket/topic", None, commit), "start"),
        "object": lambda: database.add_blob(bytes(range(256))),
    }

    with pytest.raises(OSError, match="too large"), no_room():
        writes[what]()

    assert not [it for top in ("refs", "objects") for it in repo.path.glob(f".git/{top}/**/*.lock")]
    assert repo.git("branch", "--list", "ticket/topic") == ""
    assert writes[what]()
    repo.git("fsck", "--strict")
