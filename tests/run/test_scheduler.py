"""Choosing work, with no clock, no processes and no git."""

from itertools import combinations
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.graph import overlap
from tracker.run.policy.scheduler import choose, rehearse
from tracker.tickets.model import Ticket
from tracker.workflow.task import Task


def ticket(key, *blockers, **fields):
    fields = {name: (value,) for name, value in fields.items()}
    return Ticket(str(key), "app", "", "", blocked_by=tuple(map(str, blockers)), fields=fields)


def task(key, **fields):
    return Task.of(ticket(key, **fields))


def test_a_ticket_waits_for_one_that_shares_a_file_whoever_has_that():
    ranked = [task(1, files="a.py"), task(2, files="src/*.py"), task(3, files="b.py")]

    chosen = choose(ranked, 9, [task(4, files="./a.py")], [task(5, files="src/x.py")])

    assert chosen == ranked[2:]


def test_a_ticket_that_needs_the_checkout_runs_alone():
    alone, other = task(1, worktree="false"), task(2)

    assert choose([alone, other], 9, []) == [alone]
    assert choose([other, alone], 9, []) == [other]
    assert choose([other], 9, [alone]) == choose([alone], 9, [other]) == []


@given(st.lists(st.tuples(st.sets(st.integers(0, 20)), st.integers(0, 9))), st.integers(1, 5))
def test_every_ticket_starts_once_after_its_blockers_and_within_the_limits(shapes, slots):
    tickets = [
        ticket(key, *(blocker for blocker in blockers if blocker < key), files=f"{file}.py")
        for key, (blockers, file) in enumerate(shapes)
    ]

    started = []
    for together in rehearse(tickets, slots, lambda one: int(one.id)):
        assert 0 < len(together) <= slots
        assert all(blocker in started for one in together for blocker in one.blocked_by)
        assert all(a.fields != b.fields for a, b in combinations(together, 2))
        started += [one.id for one in together]
    assert sorted(started, key=int) == [one.id for one in tickets]


PARTS = ["a", "ab", "b.py", "ab.py", "*", "a*", "*.py", "**", "?.py", "[ab].py"]
ENTRY = st.lists(st.sampled_from(PARTS), min_size=1, max_size=3).map("/".join)


@given(st.lists(st.tuples(ENTRY, st.integers(0, 9)), max_size=12), st.integers(1, 12))
def test_a_rehearsal_starts_what_a_run_would(shapes, slots):
    left = [
        ticket(key, files=entry, worktree=str(bool(chance)))
        for key, (entry, chance) in enumerate(shapes)
    ]

    for together in rehearse(left, slots, lambda one: int(one.id)):
        assert together == [one.ticket for one in choose(map(Task.of, left), slots, [])]
        left = [one for one in left if one not in together]


@pytest.mark.parametrize("shape", ["src/{}.py", "src/{}/**", "**/test_{}.py", "src/{}_*.py", "one"])
def test_tickets_with_files_are_not_compared_pair_by_pair(monkeypatch, shape):
    compared = Mock(wraps=overlap._overlap)
    monkeypatch.setattr(overlap, "_overlap", compared)
    tickets = [ticket(key, files=shape.format(f"{key:04}")) for key in range(1000)]

    rounds = rehearse(tickets, 1000, lambda one: int(one.id))
    pairs = list(overlap.unordered_pairs(tickets))

    assert (len(rounds), len(pairs)) == ((1000, 999) if shape == "one" else (1, 0))
    assert compared.call_count < 5000
