"""Each spec's last run on this machine. The commands that follow a run inherit its flags."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.settings import Hold
from tracker.system import disk


class LastRun(NamedTuple):
    """`flags` are as typed, with None for one that takes no value."""

    spec: str
    flags: Mapping[str, str | None] = {}
    # Its safeguards, whether a flag or the file gave them.
    gate: str | None = None
    is_confined: bool = False
    # The specs that were named, this one among them.
    specs: Sequence[str] = ()
    # Whether it had a gate whose command only another clone knows.
    has_unknown_gate: bool = False

    def command(self, *more: str) -> str:
        """The command that carries this run on, with `more` flags."""
        specs = () if "--all" in self.flags else self.specs or [self.spec]
        words = ["tracker", "run", *specs, *more]
        for flag, value in self.flags.items():
            if flag not in more:
                words += [flag] if value is None else [flag, value]
        return shlex.join(words)

    def dropped(self, now: "LastRun") -> Iterator[str]:
        """A warning for each safeguard that this run had, and a later one lacks."""
        if self.gate and not now.gate:
            flag = shlex.join(["--gate", self.gate])
            yield f"the last run's gate is not given again: {flag}"
        if self.is_confined and not (now.is_confined or "--no-sandbox" in now.flags):
            yield "there is no sandbox, though the last run had one: --sandbox"
        if self.flags.get("--review") and "--review" not in now.flags:
            flag = shlex.join(["--review", self.flags["--review"] or ""])
            yield f"the last run's review is not asked for again: {flag}"


def recall(repository: Repository, spec: str) -> LastRun:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        stored = json.loads(_file(repository, spec).read_bytes())
        is_confined = bool(stored.get("gating", {}).get("sandbox"))
        specs = stored.get("specs", ())
        return LastRun(spec, dict(stored["flags"]), stored["gate"], is_confined, specs)
    return LastRun(spec)


def in_another_clone(spec: str, gated: bool, prove: bool, hold: Hold) -> LastRun:
    """What the ledger says of a run that was not made here."""
    flags: dict[str, str | None] = {}
    if prove:
        flags["--prove"] = None
    if hold != "none":
        flags["--hold"] = hold
    return LastRun(spec, flags, has_unknown_gate=gated)


def remember(repository: Repository, run: LastRun) -> None:
    """Raises if it cannot, since `accept` and `merge` would then go without the run's gate."""
    gating = {"sandbox": run.is_confined}
    stored = {"flags": run.flags, "gate": run.gate, "gating": gating, "specs": run.specs}
    disk.replace(_file(repository, run.spec), json.dumps(stored).encode(), durable=False)


def _file(repository: Repository, spec: str) -> Path:
    return repository.local / "runs" / f"{safe(spec)}.json"
