"""Answers that are kept in memory, and on disk for the next command."""

from pathlib import Path
from typing import Any

from tracker.system import disk


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[str, Any] = {}

    def recall(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = disk.recall(self._folder / name)
        return self._known[name]

    def remember(self, name: str, value: Any, *, on_disk: bool = True) -> None:
        self._known[name] = value
        if on_disk:
            disk.remember(self._folder / name, value)
