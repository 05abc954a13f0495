import pytest

import stored
from tracker.graph import frontier, overlap
from tracker.statuses.rule import status_of
from tracker.tickets.model import STATUSES, Ticket


def ticket(key, *blockers, files=(), **more):
    ids = tuple(f"s/{blocker}" for blocker in blockers)
    return Ticket(f"s/{key}", "s", "", "", blocked_by=ids, fields={"files": files}, **more)


@pytest.mark.parametrize("status", STATUSES)
def test_only_a_finished_blocker_releases_its_dependent(status):
    ready = frontier.is_ready(ticket("b", "a"), {"s/a": status, "s/b": "not-started"}, ())
    assert ready == (status in ("complete", "deferred", "skipped"))


def test_a_fault_or_work_on_another_branch_keeps_a_ticket_off_the_frontier():
    statuses = {"s/a": "complete", "s/b": "not-started"}
    assert not frontier.is_ready(ticket("b", "a", is_faulty=True), statuses, ())
    assert not frontier.is_ready(ticket("b", "a"), statuses, {("s", "s/a")})


def test_priority_goes_before_the_longest_path():
    tickets = [ticket("low", priority=3), ticket("short"), ticket("long"), ticket("p1", priority=1)]
    ranked = sorted(tickets, key=lambda one: frontier.rank(one, {"s/long": 3, "s/low": 9}))
    assert [one.key for one in ranked] == ["p1", "long", "short", "low"]


@pytest.mark.parametrize(
    ("in_file", "merged", "attempt", "status"),
    [
        ("skipped", True, None, "complete"),
        ("skipped", False, {}, "skipped"),
        ("not-started", False, {}, "in-progress"),
        ("not-started", False, {"result": "needs-input"}, "blocked"),
        ("not-started", False, {"verdict": "failed"}, "failed"),
        ("not-started", False, {"result": "failed", "verdict": "reclaimed"}, "not-started"),
    ],
)
def test_the_first_rule_that_matches_gives_the_status(in_file, merged, attempt, status):
    attempt = None if attempt is None else stored.attempt(**attempt)
    assert status_of(in_file, merged, attempt) == status


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("src/a.py", "./src/a.py", True),
        ("src/", "src/a.py", True),
        ("src/**/*.py", "src/a.py", True),
        ("src/*.py", "src/a*", True),
        ("src/*.py", "src/*.css", False),
        ("src/a", "src/ab", False),
    ],
)
def test_files_overlap_by_path_folder_or_glob(one, other, shared):
    a, b = ticket("a", files=(one,)), ticket("b", files=(other,))
    assert bool(overlap.shared_file(a, b)) == bool(list(overlap.unordered_pairs([a, b]))) == shared
    assert not list(overlap.unordered_pairs([a, b._replace(blocked_by=("s/a",))]))
