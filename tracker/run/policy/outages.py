"""A worker whose service is out: when to try it again, and when to give up. Times are seconds."""

from typing import NamedTuple

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 600.0


class Outage(NamedTuple):
    words: str
    since: float
    until: float
    probes: int = 0
    # The one task whose call is finding out whether the service is back.
    probe: str | None = None
    # Its model has replied, so all may call it. Only a call that ends well ends the outage.
    is_lifted: bool = False
    # No waiting would end it.
    is_broken: bool = False
    # The service would answer, but we have used as much of it as we may.
    is_quota: bool = False

    def may_probe(self, now: float) -> bool:
        return self.is_lifted or (not self.probe and now >= self.until)

    def outlasts(self, patience: float) -> bool:
        return not (self.probe or self.is_lifted) and self.until > self.since + patience


def after(
    known: Outage | None,
    task: str,
    words: str,
    reset: float | None,
    now: float,
    patience: float,
    chance: float,
) -> Outage:
    """The outage once a task's call has met it. `chance` is between 0 and 1."""
    if known and known.probe != task and not known.is_lifted:
        # This call began before the pause did, so it shows nothing new but a stated reset.
        return known._replace(until=max(known.until, now + (reset or 0)))
    since, probes = (known.since, known.probes + 1) if known and not known.is_quota else (now, 0)
    pause = min(_FIRST_PAUSE * 2 ** min(probes, 20), _LONGEST_PAUSE) * (1 + chance) / 2
    deadline = since + patience
    if reset:
        # A reset that is stated again and again is backed off from all the same.
        until = now + max(reset + chance, pause)
    else:
        until = min(now + pause, deadline) if now < deadline else now + pause
    return Outage(words, since, until, probes)
