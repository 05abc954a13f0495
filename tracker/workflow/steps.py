"""Which steps a tier has, their order, and which of them are still to do."""

from collections.abc import Sequence

from tracker.settings import TIERS, Tier
from tracker.settings.schema import Settings, Step


def of_tier(settings: Settings, tier: Tier) -> list[Step]:
    """A tier's steps in dependency order, and otherwise as listed.

    A tier that is not defined takes the next longer one, and failing that every step.
    """
    longer = (settings.tiers[name] for name in TIERS[TIERS.index(tier) :] if name in settings.tiers)
    names = next(longer, tuple(settings.steps))
    left = {name: settings.steps[name] for name in names if name in settings.steps}
    ordered = []
    while left:
        able = [step for step in left.values() if left.keys().isdisjoint(step.needs)]
        # Where `after` contradicts itself, it gives way.
        free = [step for step in able if left.keys().isdisjoint(step.after)]
        ordered.append(left.pop((free or able or [*left.values()])[0].name))
    return ordered


def pending(settings: Settings, tier: Tier, done: Sequence[str]) -> list[Step]:
    """The steps to do. After an escalation, that includes any which must follow a new one."""
    when = {name: index for index, name in enumerate(done)}
    due: list[Step] = []
    earlier: set[str] = set()
    for step in of_tier(settings, tier):
        inputs = earlier & {*step.needs, *step.after}
        if step.name not in when or any(when.get(n, len(done)) > when[step.name] for n in inputs):
            when.pop(step.name, None)
            due.append(step)
        earlier.add(step.name)
    return due
