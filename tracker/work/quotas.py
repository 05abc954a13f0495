"""What agents have said of their subscriptions. It is kept, so that the next run knows it too."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from tracker.agents import Quota
from tracker.agents.resets import LONGEST
from tracker.git.repository import Repository
from tracker.system import disk
from tracker.work.outcomes import Metered


def metered(about: str, workers: tuple[str, ...], quota: Quota) -> Metered:
    """`about` is a task's id, or the name of a spec."""
    window = quota.window.replace("_", " ")
    words = f"has used {quota.percent:.0f}% of its {window} limit"
    if quota.is_overage:
        words = "is on paid overage"
    if quota.seconds is not None:
        quota = quota._replace(seconds=min(quota.seconds, LONGEST))
        words += f" until {datetime.now() + timedelta(seconds=quota.seconds or 0):%b %d %H:%M}"
    return Metered(about, workers, quota, words)


def remember(repository: Repository, workers: tuple[str, ...], quota: Quota) -> None:
    if quota.seconds:
        known: Any = disk.recall(_file(repository)) or {}
        known[workers, quota.window] = (*quota._replace(seconds=time.time() + quota.seconds),)
        disk.remember(_file(repository), known)


def recall(repository: Repository) -> Iterator[tuple[tuple[str, ...], Quota]]:
    """Those whose windows have not been reset yet."""
    known: Any = disk.recall(_file(repository)) or {}
    for (workers, _), fields in known.items():
        quota = Quota(*fields)
        seconds = (quota.seconds or 0) - time.time()
        if seconds > 0:
            yield workers, quota._replace(seconds=seconds)


def forget(repository: Repository) -> None:
    with suppress(OSError):
        _file(repository).unlink()


def _file(repository: Repository) -> Path:
    return repository.local / "quotas"
