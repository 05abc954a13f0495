"""A signal handler runs between any two lines of the thread that it interrupts."""

import sys
import threading
from itertools import count

import pytest

from sandbox import PATIENCE
from tracker.git.transport import Remote
from tracker.project import Project


@pytest.mark.parametrize("line", range(0, 16, 3))
def test_a_stop_ends_the_wait_for_a_remote_at_whichever_line_it_comes(repo, line):
    repo.git("remote", "add", "origin", repo.path)
    stop, lines = Remote(Project(repo.path).repository, "origin").stop, count()

    def handler(*_):
        if next(lines) == line:
            stop.set()
        return handler

    def wait():
        sys.settrace(handler)
        while not stop.wait(0.01):
            pass

    (waiting := threading.Thread(target=wait, daemon=True)).start()
    waiting.join(PATIENCE)
    assert not waiting.is_alive()
