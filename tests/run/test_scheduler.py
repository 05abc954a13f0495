"""Choosing work, with no clock, no processes and no git."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from tracker.run.scheduler import choose, rehearse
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
