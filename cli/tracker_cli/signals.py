"""The signals that ask a command to stop."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def handled_by(stop: Callable[..., None]) -> Iterator[None]:
    # `nohup` asks for hangups to be ignored.
    hangup = [signal.SIGHUP] if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN else []
    previous = {n: signal.signal(n, stop) for n in (signal.SIGINT, signal.SIGTERM, *hangup)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def until_interrupted(stop: Callable[[], None]) -> Iterator[None]:
    """For a command that Ctrl-C is the way to leave. It exits with 130, and reports no failure.

    `KeyboardInterrupt` will not do: one that is raised inside a finalizer is dropped, and one
    that is raised while a library holds a lock leaves that lock held.
    """

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop()

    signal.signal(signal.SIGINT, interrupt)
    yield
    if signal.getsignal(signal.SIGINT) is not interrupt:
        sys.exit(130)
