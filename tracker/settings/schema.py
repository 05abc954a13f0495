"""Every key of `tracker.toml`, with its type and its default. Every one is optional."""

from typing import Annotated

from msgspec import Meta, Struct

from tracker.settings import CODES, ConcernCode, Hold, Tier
from tracker.tickets.model import Status

_MANIFESTS = """
    package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock* pyproject.toml setup.py
    setup.cfg *requirements*.txt Pipfile* *.lock Cargo.toml go.mod go.sum Gemfile composer.json
    mix.exs pubspec.yaml pom.xml build.gradle* *.csproj Package.swift .gitmodules
"""
_RISKY = """
    routes routes.* router.* urls.py *permission* auth auth.* api api.* openapi.* *.proto
    migrations migrate
"""
MANIFESTS = tuple(_MANIFESTS.split())
RISKY = (*_RISKY.split(), *MANIFESTS)
# The keys of `[run]` that name a worker.
WORKERS = ("worker", "fallback", "escalate", "explore", "review", "judge")

Text = Annotated[str, Meta(pattern=r"^[^\x00]*$", description="a string")]
Texts = Annotated[tuple[Text, ...], Meta(description="a list of strings")]
# A relative path with no `..`, which is neither the repository itself nor in git's directory.
_INSIDE = r"^(?!/|(\./+)*(\.?$|\.git(/|$))|(.*/)?\.\.(/|$))[^\x00]*$"
Paths = Annotated[
    tuple[Annotated[str, Meta(pattern=_INSIDE)], ...],
    Meta(description="a list of paths inside the repository"),
]
Count = Annotated[int, Meta(gt=0, description="a whole number above 0")]
CountOrZero = Annotated[int, Meta(ge=0, description="a whole number")]
Seconds = Annotated[float, Meta(gt=0, lt=1e9, description="a number of seconds above 0")]
SecondsOrZero = Annotated[float, Meta(ge=0, lt=1e9, description="a number of seconds")]
Dollars = Annotated[float, Meta(gt=0, lt=1e9, description="a number of dollars above 0")]
Percent = Annotated[float, Meta(gt=0, le=100, description="a number above 0, up to 100")]
ConcernCodes = Annotated[tuple[ConcernCode, ...], Meta(description=f"a list of {', '.join(CODES)}")]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the file."""


class TicketSettings(Table, frozen=True):
    """`[tickets]`."""

    roots: Paths = ()


class RunSettings(Table, frozen=True):
    """`[run]`. A flag of the same name overrides each key."""

    worker: Text | None = None
    # None is whatever tests are found, and an empty one is no gate.
    gate: Text | None = None
    setup: Text | None = None
    explore: Text | None = None
    review: Text | None = None
    judge: Text | None = None
    notify: Text | None = None
    results: Paths = ()
    prompt: Text | None = None
    remote: Text | None = None
    copy: Paths = ()
    manifests: Texts = MANIFESTS
    jobs: Count = 16
    attempts: Count = 3
    timeout: Seconds = 3600.0
    ttl: Seconds | None = None
    serial_gate: bool = False
    model: Text | None = None
    fallback: Text | None = None
    escalate: Text | None = None
    quota: Percent | None = None
    budget: Dollars | None = None
    token_budget: Count | None = None
    patience: SecondsOrZero = 6 * 3600.0
    idle: Seconds | None = None
    gate_timeout: Seconds | None = None
    gate_retries: CountOrZero = 0
    update: bool = False
    hold: Hold = "none"
    prove: bool = False
    wait: bool = False
    # None confines agents, where that works.
    sandbox: bool | None = None
    batch: Count = 1
    ahead: bool = False

    @property
    def may_gate(self) -> bool:
        return self.gate != ""

    @property
    def commands(self) -> dict[str, str | None]:
        return {key: getattr(self, key) for key in (*WORKERS, "gate", "setup")}


class AgentSettings(Table, frozen=True):
    """`[agents.NAME]`. A table that is named after a preset need not say so again."""

    preset: Text = ""
    # The command of an agent that speaks the Agent Client Protocol.
    acp: Text = ""
    model: Text | None = None
    args: Texts = ()


class StepSettings(Table, frozen=True):
    """`[steps.NAME]`."""

    skill: Text | None = None
    run: Text | None = None
    needs: Texts = ()
    after: Texts = ()
    produces: Texts = ()


class TierSettings(Table, frozen=True):
    """`[tiers]`."""

    quick: Texts | None = None
    standard: Texts | None = None
    full: Texts | None = None
    risky: Texts = RISKY


class ConcernSettings(Table, frozen=True):
    """`[concerns]`. `tests` replaces the usual globs of test files."""

    tests: Texts | None = None
    protected: Texts = ()
    ignore: ConcernCodes = ()


class SandboxSettings(Table, frozen=True):
    """`[sandbox]`. `allow` has paths and variables, of the usual secrets."""

    write: Texts = ()
    hide: Texts = ()
    allow: Texts = ()
    network: bool = True
    gate_network: bool = True


class SettingsFile(Table, frozen=True):
    """The whole file, as it is written."""

    tickets: TicketSettings = TicketSettings()
    statuses: dict[str, Status] = {}
    run: RunSettings = RunSettings()
    agents: dict[str, Text | AgentSettings] = {}
    steps: dict[str, StepSettings] = {}
    tiers: TierSettings = TierSettings()
    concerns: ConcernSettings = ConcernSettings()
    sandbox: SandboxSettings = SandboxSettings()


class Step(StepSettings, frozen=True, kw_only=True):
    """A step, with the name of its table."""

    name: str


class Settings(Struct, frozen=True):
    """What the file says, in the shape that the code uses."""

    roots: tuple[str, ...] = ()
    statuses: dict[str, Status] = {}
    run: RunSettings = RunSettings()
    agents: dict[str, str | AgentSettings] = {}
    steps: dict[str, Step] = {}
    tiers: dict[Tier, tuple[str, ...]] = {}
    risky: tuple[str, ...] = RISKY
    concerns: ConcernSettings = ConcernSettings()
    sandbox: SandboxSettings = SandboxSettings()
