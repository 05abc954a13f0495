"""The queue's own rules, with no process, no git and no clock."""

import random
from collections import Counter

import pytest

from imagined import ODD, STAGES, Lander
from tracker.landing.queue import LINGER, Publish, first_half

PROVED = STAGES | {"work"}


def queued(*ids, **options):
    lander = Lander(**options)
    for id_ in ids:
        lander.add(id_)
    return lander


@pytest.mark.parametrize(("size", "half"), [(2, 1), (3, 1), (4, 2), (7, 3), (24, 12)])
def test_the_half_that_is_gated_next(size, half):
    assert first_half(range(size)) == range(half)


@pytest.mark.parametrize("place", range(16))
def test_halving_finds_the_one_at_fault_in_a_few_gates(place):
    ids = [f"bad{n}" if n == place else f"ok{n}" for n in range(16)]
    lander = queued(*ids, batch=16)

    fates = lander.drain()

    assert fates == {id_: "gate-failed" if "bad" in id_ else "landed" for id_ in ids}
    assert len(lander.gated) <= 6


def test_no_more_gates_run_at_once_than_its_width():
    lander = queued(*"abcde", width=2)

    assert not list(lander.advance()) and lander.gated == ["start a", "start a b"]


def test_no_more_proofs_run_at_once_than_its_width():
    lander = Lander(width=2)
    for id_ in "abc":
        lander.add(id_, stages=PROVED)

    assert not list(lander.advance()) and len(lander.running) == 2


def test_after_two_failures_in_a_row_each_entry_is_gated_alone():
    lander = queued(*"abcdef", batch=6, tip="bad")

    assert set(lander.drain().values()) == {"gate-failed"}
    assert {"bad c", "bad c d", "bad d", "bad e", "bad f"} <= set(lander.gated)


def test_a_batch_that_is_not_full_waits_a_moment_for_more():
    lander = queued("a", batch=4)

    assert not list(lander.advance(expects_more=True)) and not lander.gated
    lander.time = LINGER
    assert not list(lander.advance(expects_more=True)) and lander.gated == ["start a"]


@pytest.mark.parametrize(
    ("work", "hold", "accepted", "fate"),
    [
        ("odd", "none", None, "landed"),
        ("odd", "concerns", None, "Held"),
        ("odd", "concerns", set(), "Held"),
        ("odd", "concerns", {ODD}, "landed"),
        ("unproved", "concerns", None, "Held"),
        ("plain", "concerns", None, "landed"),
        ("plain", "all", None, "Held"),
        ("plain", "all", set(), "landed"),
        ("odd", "all", set(), "Held"),
        ("odd-bad", "concerns", None, "gate-failed"),
    ],
)
def test_what_is_held(work, hold, accepted, fate):
    lander = Lander()
    lander.add("a", work, PROVED, hold=hold, accepted=accepted)

    assert lander.drain() == {"a": fate}


def test_another_clone_s_work_that_would_be_held_is_left_to_it_ungated():
    lander = Lander()
    lander.add("odd", hold="concerns", is_own=False)

    assert (lander.drain(), lander.gated) == ({"odd": "Held"}, [])


def test_others_land_while_an_entry_s_work_is_being_checked():
    lander = Lander()
    lander.add("slow", stages=PROVED)
    lander.add("quick")
    list(lander.advance())

    lander.end_checks(ends=iter([False, True]).__next__)

    assert [entry.id for entry in next(lander.advance()).batch] == ["quick"]


def test_an_entry_is_gated_on_top_of_the_one_that_it_needs():
    lander = Lander()
    lander.add("blocker")
    lander.add("dependent", needs={"blocker"})

    assert not list(lander.advance())
    assert lander.gated == ["start blocker", "start blocker dependent"]


def test_an_entry_that_came_before_its_need_lands_after_it():
    lander = Lander()
    lander.add("dependent", needs={"blocker"})
    lander.add("blocker")

    assert list(lander.drain()) == ["blocker", "dependent"]


@pytest.mark.parametrize("blocker", ["bad", "odd"])
def test_an_entry_whose_need_does_not_land_leaves_through_no_fault_of_its_own(blocker):
    lander = Lander()
    lander.add(blocker, hold="concerns")
    lander.add("dependent", needs={blocker})
    lander.add("other")

    fates = lander.drain()

    assert (fates["dependent"], fates["other"], lander.tip) == ("Unknown", "landed", "start other")


@pytest.mark.parametrize("stages", [STAGES, PROVED])
def test_a_check_that_could_not_be_made_is_no_pass(stages):
    lander = Lander()
    lander.add("a", stages=stages)
    list(lander.advance())

    lander.end_checks(breaks=lambda: True)

    assert lander.drain() == {"a": "Unknown"}


def test_a_pass_counts_for_nothing_once_the_tip_has_moved():
    lander = queued("a")
    list(lander.advance())
    lander.end_checks()

    lander.tip = "bad"

    assert lander.drain() == {"a": "gate-failed"}


def test_the_invariants_hold_whatever_comes_and_goes():
    fates = Counter()
    for seed in range(1000):
        rng = random.Random(seed)
        lander = Lander(rng.choice([0, 1, 2, 4]), rng.choice([1, 1, 3, 8]))
        for number in range(rng.randint(1, 14)):
            kind = rng.choice(["ok"] * 5 + ["bad", "odd", "clash", "unproved"])
            lander.add(
                str(number),
                f"{kind if lander.width or kind != 'bad' else 'ok'}{number}",
                rng.choice([STAGES, STAGES, PROVED]),
                needs={str(other) for other in range(number) if rng.random() < 0.1},
                hold=rng.choice(["none", "concerns", "concerns", "all"]),
                accepted=rng.choice([None, None, set(), {ODD}]),
                is_own=rng.random() < 0.9,
                is_alone=rng.random() < 0.1,
            )
            while rng.random() < 0.5:
                stir(lander, rng)
        fates.update(lander.drain().values())

    assert fates.keys() == {"landed", "gate-failed", "conflict", "Held", "Unknown"}


def stir(lander, rng):
    """Let a little happen: checks end or break, a person moves the tip or takes an entry back."""
    lander.end_checks(ends=lambda: rng.random() < 0.5, breaks=lambda: rng.random() < 0.05)
    if rng.random() < 0.1:
        lander.tip += " by-hand"
    if rng.random() < 0.1:
        lander.queue.remove(str(rng.randrange(14)))
    for step in lander.advance(expects_more=rng.random() < 0.5):
        if isinstance(step, Publish) and len(step.batch) > 1 and rng.random() < 0.1:
            lander.queue.split(step.batch)
        elif isinstance(step, Publish):
            lander.publish(step.batch)
