"""One person's steps in one repository, each followed by the checks."""

import random
from subprocess import TimeoutExpired

from history.steps import STEPS
from history.world import BRANCH, World


def play(folder, seed, count):
    """The seed's lowest bits choose the kind of tickets. Gives the refusals of `merge`."""
    rng = random.Random(seed)
    kind = {"is_plan": bool(seed & 1), "is_tracked": not seed & 2, "has_hooks": bool(seed & 4)}
    world, taken = World(folder, rng, **kind), []
    for step in rng.choices([*STEPS], [*STEPS.values()], k=count):
        taken.append(step.__name__)
        try:
            before = world.tickets(), world.parts(world.base), world.parts(BRANCH)
            step(world)
            check(world, *before)
        except (AssertionError, TimeoutExpired) as error:
            error.add_note(f"Seed {seed}, {kind}: {' '.join(taken)}\n{world.describe()}")
            raise
    return world.refusals


def check(world, before, was_in_base, was_on_branch):
    tickets = world.tickets()
    in_base, on_branch = world.parts(world.base), world.parts(BRANCH)
    for part, (id_, status) in tickets.items():
        is_there = part in in_base | on_branch
        if status == "complete":
            assert is_there or part in world.closed_by_a_person, f"{id_} is complete, unbuilt"
        elif before.get(part, ("", ""))[1] == "complete" and part not in world.reopened:
            sides = (was_in_base, in_base), (was_on_branch, on_branch)
            was_undone = any(was.get(part) not in (None, now.get(part)) for was, now in sides)
            assert was_undone or not is_there, f"{id_} is open again, and its work is there"
    assert world.tickets(world.clone()) == tickets, "a clone says otherwise"
