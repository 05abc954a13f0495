"""`tracker.toml`, checked and typed. Every setting is optional."""

import posixpath
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from tracker.errors import TrackerError, suggest
from tracker.tickets.model import STATUSES, Status

FILE = "tracker.toml"
Tier = Literal["quick", "standard", "full"]
TIERS: tuple[Tier, ...] = get_args(Tier)

_MANIFESTS = """
    package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock* pyproject.toml setup.py
    setup.cfg requirements*.txt Pipfile* *.lock Cargo.toml go.mod go.sum Gemfile composer.json
    mix.exs pubspec.yaml pom.xml build.gradle* *.csproj Package.swift .gitmodules
"""
_RISKY = """
    routes routes.* router.* urls.py *permission* auth auth.* api api.* openapi.* *.proto
    migrations migrate
"""
MANIFESTS = tuple(_MANIFESTS.split())
RISKY = (*_RISKY.split(), *MANIFESTS)
HOLDS = ("none", "concerns", "all")
CONCERNS = (
    "tests-removed", "tests-skipped", "gate-changed", "out-of-scope", "secret", "large-file",
    "conflict-markers", "ticket-changed", "gate-flaky", "old-tests-fail", "tests-prove-nothing",
)  # fmt: skip
# The keys of `[run]` that name a worker.
WORKERS = ("worker", "fallback", "explore", "review")


class RunSettings(NamedTuple):
    """The `[run]` table. A flag of the same name overrides each."""

    worker: str | None = None
    gate: str | None = None
    setup: str | None = None
    explore: str | None = None
    review: str | None = None
    prompt: str | None = None
    remote: str | None = None
    copy: tuple[str, ...] = ()
    manifests: tuple[str, ...] = MANIFESTS
    jobs: int = 16
    attempts: int = 3
    timeout: float | None = None
    ttl: float | None = None
    serial_gate: bool = False
    model: str | None = None
    fallback: str | None = None
    budget: float | None = None
    token_budget: int | None = None
    patience: float = 6 * 3600
    idle: float | None = None
    gate_timeout: float | None = None
    gate_retries: int = 0
    update: bool = False
    hold: str = "none"
    prove: bool = False
    wait: bool = False
    sandbox: bool = False
    batch: int = 1

    @property
    def gating(self) -> dict[str, Any]:
        """How the gate is run. What is remembered never switches the sandbox off."""
        limits = {key: getattr(self, key) for key in ("gate_timeout", "gate_retries")}
        return limits | {"sandbox": self.sandbox or None}

    @property
    def commands(self) -> dict[str, str | None]:
        return {key: getattr(self, key) for key in (*WORKERS, "gate", "setup")}


class Preset(NamedTuple):
    """One `[agents.NAME]` table."""

    preset: str
    model: str | None = None
    args: tuple[str, ...] = ()


class Step(NamedTuple):
    """One `[steps.NAME]` table."""

    name: str
    skill: str | None = None
    run: str | None = None
    needs: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    produces: tuple[str, ...] = ()


class ConcernSettings(NamedTuple):
    """The `[concerns]` table. `tests` replaces the usual globs of test files."""

    tests: tuple[str, ...] | None = None
    protected: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class SandboxSettings(NamedTuple):
    """The `[sandbox]` table. `allow` has paths and variables, of the usual secrets."""

    write: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    network: bool = True
    gate_network: bool = True


class Settings(NamedTuple):
    roots: tuple[str, ...] | None = None
    statuses: Mapping[str, Status] = {}
    run: RunSettings = RunSettings()
    agents: Mapping[str, str | Preset] = {}
    steps: Mapping[str, Step] = {}
    tiers: Mapping[str, tuple[str, ...]] = {}
    risky: tuple[str, ...] = RISKY
    concerns: ConcernSettings = ConcernSettings()
    sandbox: SandboxSettings = SandboxSettings()
    # The tier that a flag gives every ticket.
    tier: Tier | None = None

    def overridden(self, tier: Tier | None = None, **flags: Any) -> "Settings":
        """With the flags that were given in place of those keys of `[run]`."""
        given = {name: flag for name, flag in flags.items() if flag is not None}
        return self._replace(tier=tier, run=self.run._replace(**given))


class _Kind(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


def _is_inside(path: str) -> bool:
    return posixpath.normpath(path).split("/")[0] not in ("", ".", "..", ".git")


_TABLE = _Kind("a table", lambda v: isinstance(v, dict))
_TEXT = _Kind("a string", lambda v: isinstance(v, str) and "\0" not in v)
_TEXTS = _Kind("a list of strings", lambda v: isinstance(v, list) and all(map(_TEXT.accepts, v)))
_PATHS = _Kind(
    "a list of paths inside the repository", lambda v: _TEXTS.accepts(v) and all(map(_is_inside, v))
)
_COUNT = _Kind("a whole number above 0", lambda v: type(v) is int and v > 0)
_SECONDS = _Kind("a number of seconds above 0", lambda v: type(v) in (int, float) and 0 < v < 1e9)
_SWITCH = _Kind("true or false", lambda v: isinstance(v, bool))
_STATUS = _Kind(f"one of {', '.join(STATUSES)}", lambda v: v in STATUSES)
_RUN = {
    **dict.fromkeys((*WORKERS, "gate", "setup", "prompt", "remote", "model"), _TEXT),
    "copy": _PATHS,
    "manifests": _TEXTS,
    "jobs": _COUNT,
    "batch": _COUNT,
    "attempts": _COUNT,
    "timeout": _SECONDS,
    "ttl": _SECONDS,
    "idle": _SECONDS,
    "gate_timeout": _SECONDS,
    "gate_retries": _Kind("a whole number", lambda v: type(v) is int and v >= 0),
    **dict.fromkeys(("update", "prove", "wait", "sandbox"), _SWITCH),
    "hold": _Kind(f"one of {', '.join(HOLDS)}", lambda v: v in HOLDS),
    "patience": _Kind(
        "a number of seconds", lambda v: (v == 0 and v is not False) or _SECONDS.accepts(v)
    ),
    "budget": _Kind("a number of dollars above 0", _SECONDS.accepts),
    "token_budget": _COUNT,
    "serial_gate": _SWITCH,
}
_STEP = {"skill": _TEXT, "run": _TEXT, "needs": _TEXTS, "after": _TEXTS, "produces": _TEXTS}
_AGENT = _Kind("a string or a table", lambda v: _TEXT.accepts(v) or _TABLE.accepts(v))
_PRESET = {"preset": _TEXT, "model": _TEXT, "args": _TEXTS}
_CODES = _Kind(
    f"a list of {', '.join(CONCERNS)}", lambda v: _TEXTS.accepts(v) and {*v} <= {*CONCERNS}
)
_CONCERNS = {"tests": _TEXTS, "protected": _TEXTS, "ignore": _CODES}
_SANDBOX = {
    **dict.fromkeys(("write", "hide", "allow"), _TEXTS),
    **dict.fromkeys(("network", "gate_network"), _SWITCH),
}
_SECTIONS = ("tickets", "statuses", "run", "agents", "steps", "tiers", "concerns", "sandbox")


def load(file: Path) -> Settings:
    if not file.exists():
        return Settings()
    import tomllib

    try:
        data = tomllib.loads(file.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        message = f"{FILE} is not valid TOML: {error}"
        raise TrackerError("bad-settings", message, f"Mend {FILE} in an editor.") from error
    _checked("", data, dict.fromkeys(_SECTIONS, _TABLE))

    def table(name: str, kinds: Mapping[str, _Kind] | _Kind) -> dict[str, Any]:
        return _checked(f"{name}.", data.get(name, {}), kinds)

    roots = table("tickets", {"roots": _PATHS}).get("roots")
    tiers = table("tiers", dict.fromkeys((*TIERS, "risky"), _TEXTS))
    steps = {
        name: Step(name, **_checked(f"steps.{name}.", values, _STEP))
        for name, values in table("steps", _TABLE).items()
    }
    return Settings(
        roots=roots and tuple(dict.fromkeys(map(posixpath.normpath, roots))),
        statuses=table("statuses", _STATUS),
        run=RunSettings(**table("run", _RUN)),
        agents={name: _agent(name, value) for name, value in table("agents", _AGENT).items()},
        steps=steps,
        risky=tiers.pop("risky", RISKY),
        tiers=tiers,
        concerns=ConcernSettings(**table("concerns", _CONCERNS)),
        sandbox=SandboxSettings(**table("sandbox", _SANDBOX)),
    )


def _agent(name: str, value: str | dict[str, Any]) -> str | Preset:
    """A table that is named after a preset need not say so again."""
    if isinstance(value, str):
        return value
    fields = _checked(f"agents.{name}.", value, _PRESET)
    return Preset(fields.pop("preset", name), **fields)


def _checked(
    prefix: str, table: dict[str, Any], kinds: Mapping[str, _Kind] | _Kind
) -> dict[str, Any]:
    """A table whose keys are the given ones, or whose values are all of one kind."""
    known = dict.fromkeys(table, kinds) if isinstance(kinds, _Kind) else kinds
    for key, value in table.items():
        if key not in known:
            otherwise = "Move it under [run]." if key in _RUN else f"Known: {', '.join(known)}."
            hint = suggest(key, known, otherwise)
            raise TrackerError("bad-settings", f"{FILE}: unknown key `{prefix}{key}`", hint)
        if not known[key].accepts(value):
            message = f"{FILE}: `{prefix}{key}` must be {known[key].description}"
            raise TrackerError("bad-settings", message, f"Mend {FILE} in an editor.")
    return {key: tuple(v) if isinstance(v, list) else v for key, v in table.items()}
