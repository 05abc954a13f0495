"""Which gate, checks, limits, sandbox and remote apply. Nothing else decides that."""

import hashlib
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import structs

from tracker.settings import TIERS, Tier
from tracker.settings.last_run import LastRun
from tracker.settings.schema import RunSettings, Settings


class Rules(Settings, frozen=True):
    """The settings with every flag applied. Whatever runs a command takes these."""

    # The tier that a flag gives every ticket.
    tier: Tier | None = None
    # Whether the spec's run had a gate, and none is known here.
    lacks_a_gate: bool = False

    @property
    def checksum(self) -> str:
        """Of all that decides whether work may land. Clones that agree on it share a queue."""
        run = self.run
        gating = run.gate, run.setup, run.gate_timeout, run.gate_retries, run.sandbox
        facts = gating, run.results, run.hold, run.prove, self.concerns
        return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:16]

    def remembered(self, spec: str, words: Mapping[str, str | None], specs: list[str]) -> LastRun:
        """What later commands know of a run under these rules. `words` are its flags, as typed."""
        return LastRun(spec, words, self.run.gate, bool(self.run.sandbox), specs)


def resolve(file: Settings, last: LastRun | None = None, /, **flags: Any) -> Rules:
    """A flag, else the flags of the spec's last run on this machine, else the file.

    A command that starts work has no `last`. A flag that is None was not given.
    """
    given = {name: value for name, value in flags.items() if value is not None}
    if last:
        given = _inherited(last, file.run) | given
    tier = given.pop("tier", None)
    run = structs.replace(file.run, **given)
    lacks_a_gate = bool(last and last.has_unknown_gate and run.gate is None)
    rules = Rules(**structs.asdict(file), tier=tier, lacks_a_gate=lacks_a_gate)
    return structs.replace(rules, run=run)


def _inherited(last: LastRun, file: RunSettings) -> dict[str, Any]:
    found: dict[str, Any] = {}
    # The file may have lost a safeguard since the run, as when another branch is checked out.
    if last.gate and file.gate is None:
        found["gate"] = last.gate
    if last.is_confined:
        found["sandbox"] = True
    kinds = {field.name: field.type for field in structs.fields(RunSettings)}
    for flag, word in last.flags.items():
        name = flag.removeprefix("--").replace("-", "_")
        if name.removeprefix("no_") in kinds and name not in kinds:
            found[name.removeprefix("no_")] = False
        elif name in kinds:
            found[name] = True if word is None else msgspec.convert(word, kinds[name], strict=False)
        elif name in TIERS:
            found["tier"] = name
    return found
