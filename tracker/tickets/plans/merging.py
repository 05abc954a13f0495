"""Merging two versions of a plan. Ticks never conflict, even on lines that touch."""

from contextlib import suppress

from tracker.tickets.merge_fields import TextMerge
from tracker.tickets.model import Unreadable
from tracker.tickets.plans.plan import Plan


def merge(base: Plan, ours: Plan, theirs: Plan, merge_text: TextMerge) -> tuple[str, bool]:
    """The merged text, and whether it is clean.

    The progress is settled first and written into all three, and a text merge does the rest.
    """
    progress = dict(ours.progress)
    for at, now in theirs.progress.items():
        values = theirs.by_key[at[:2]].values
        was = base.progress.get(at, values["not-started"])
        theirs_wins = now != was and (progress.get(at) == was or now == values["complete"])
        if theirs_wins or at not in progress:
            progress[at] = now
    agreed = (plan.with_progress(progress).recounted(lambda _: 0) for plan in (base, ours, theirs))
    text, is_clean = merge_text(*(plan.text for plan in agreed))
    return (Plan(base.path, text).recounted().text if is_clean else text), is_clean


def guarded(path: str, old: bytes, new: bytes | None, own: tuple[str, str] | None) -> bytes:
    """A worker's version with no progress but its own task's. One that loses a task is dropped."""
    with suppress(Unreadable):
        was, now = Plan.decode(path, old), Plan.decode(path, new or b"")
        others = {at: value for at, value in was.progress.items() if at[:2] != own}
        now = now.with_progress(others)
        is_whole = was.by_key.keys() <= now.by_key.keys() and others.keys() <= now.progress.keys()
        tasks = {at[:2] for at in others}
        if is_whole and all(now.by_key[key].status == was.by_key[key].status for key in tasks):
            return now.encode()
    return old


def with_ticks_of(path: str, ticked: bytes, data: bytes) -> bytes:
    with suppress(Unreadable):
        plan = Plan.decode(path, ticked)
        done = (
            it for it in plan.progress.items() if it[1] == plan.by_key[it[0][:2]].values["complete"]
        )
        return Plan.decode(path, data).with_progress(dict(done)).encode()
    return data
