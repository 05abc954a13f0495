"""The flags of each spec's last run on this machine, so that a hint works when it is pasted.

Only the gate is ever run from here: by `merge`, `revert`, and `accept` of held work.
"""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tracker import disk
from tracker.git.names import safe
from tracker.git.repository import Repository


class LastRun(NamedTuple):
    """`flags` has None for one that takes no value. `gate` is from a flag or from the settings."""

    spec: str
    flags: Mapping[str, str | None] = {}
    gate: str | None = None
    # The keys of `[run]` that say how that gate was run.
    gating: Mapping[str, Any] = {}
    # The specs that were named, this one among them.
    specs: Sequence[str] = ()

    @property
    def remote(self) -> str | None:
        return self.flags.get("--remote")

    @property
    def is_confined(self) -> bool:
        return bool(self.gating.get("sandbox"))

    def run(self, *more: str) -> str:
        specs = () if "--all" in self.flags else self.specs or [self.spec]
        return shlex.join(
            ["tracker", "run", *specs, *more, *self._words(*self.flags.keys() - more)]
        )

    def merge(self, *more: str) -> str:
        return shlex.join(["tracker", "merge", self.spec, *more, *self._words("--gate")])

    def on(self, command: str, ticket: str) -> str:
        """`accept`, `revert` or `reclaim`."""
        names = ("--remote",) if command == "reclaim" else ("--gate", "--remote")
        return shlex.join(["tracker", command, ticket, *self._words(*names)])

    def dropped(self, now: "LastRun") -> Iterator[str]:
        """A warning for each safeguard that this run had, and a later one lacks."""
        if self.gate and not now.gate:
            flag = shlex.join(["--gate", self.gate])
            yield f"there is no gate, though the last run had one: {flag}"
        if self.is_confined and not now.is_confined:
            yield "there is no sandbox, though the last run had one: --sandbox"

    def _words(self, *names: str) -> list[str]:
        pairs = (pair for pair in self.flags.items() if pair[0] in names)
        return [word for pair in pairs for word in pair if word is not None]


def last_run(repository: Repository, spec: str) -> LastRun:
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(_file(repository, spec).read_bytes())
        later = stored.get("gating", {}), stored.get("specs", ())
        return LastRun(spec, dict(stored["flags"]), stored["gate"], *later)
    return LastRun(spec)


def remember(repository: Repository, run: LastRun) -> None:
    with suppress(OSError):
        disk.replace(_file(repository, run.spec), json.dumps(run._asdict()).encode(), durable=False)


def _file(repository: Repository, spec: str) -> Path:
    return repository.local / "runs" / f"{safe(spec)}.json"
