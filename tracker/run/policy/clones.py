"""Taking turns with other clones: who starts the gates, and how often the remote is asked."""

from tracker.run.policy.idle import POLL

# How long to leave the gate to another clone: so many of the longest gates, or so many seconds.
_GATES, _SECONDS = 2, 5.0
# In seconds: how long news of finished work waits to go with another push.
_LONGEST_LAG = 5.0
# In seconds, between two fetches.
_LONGEST_PAUSE, _BUSY_PAUSE = 10.0, 4.0


def leads(*, is_first: bool, waited: float, longest_gate: float) -> bool:
    """The clone whose ticket has waited longest starts the gates.

    That is only thrift. If it is slow or dead the others start too, and the remote lets one land.
    """
    return is_first or waited > max(_SECONDS, _GATES * longest_gate)


def fetch_pause(*, quiet: float, is_busy: bool) -> float:
    """The longer that nothing has happened, the less often the remote is asked.

    A run that `is_busy` could start and land nothing, so what other clones do can wait.
    """
    pause = min(max(POLL, quiet / 2), _LONGEST_PAUSE)
    return pause + _BUSY_PAUSE if is_busy else pause


def lag(*, idle: float) -> float:
    """Once nothing has happened for a whole poll, no landing is about to take the news along."""
    return 0 if idle >= POLL else _LONGEST_LAG
