"""From the bytes of `tracker.toml` to settings, or to an error that names the line."""

import posixpath
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import structs

from tracker.errors import FileError, suggest
from tracker.settings import FILE, TIERS
from tracker.settings.schema import AgentSettings, RunSettings, Settings, SettingsFile, Step
from tracker.system import typed

_MEND = f"Mend {FILE} in an editor."


def parse(data: bytes) -> Settings:
    try:
        text = data.decode("utf-8-sig")
        tables = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        line = _line_of_syntax_error(error)
        raise FileError("bad-settings", FILE, line, f"not valid TOML: {error}", _MEND) from error
    try:
        return _settings(typed.checked(tables, SettingsFile))
    except typed.Invalid as invalid:
        raise _error(invalid, line_of(text, invalid.keys)) from None


def line_of(text: str, keys: Sequence[str]) -> int:
    """The line that sets a key: the last that names it, and before which the file lacks it."""
    lines = text.split("\n")
    for index in reversed(range(len(lines))):
        if keys[-1] in lines[index] and not lines[index].lstrip().startswith("#"):
            with suppress(tomllib.TOMLDecodeError):
                if not _has(tomllib.loads("\n".join([*lines[:index], ""])), keys):
                    return index + 1
    return 1


def _has(table: Any, keys: Sequence[str]) -> bool:
    for key in keys:
        if not isinstance(table, dict) or key not in table:
            return False
        table = table[key]
    return True


def _line_of_syntax_error(error: Exception) -> int:
    """Before Python 3.14, tomllib gives the line only in its message."""
    number = str(error).rpartition("(at line ")[2].partition(",")[0]
    return int(number) if number.isdecimal() else 1


def _error(invalid: typed.Invalid, line: int) -> FileError:
    name, key = ".".join(invalid.keys), invalid.keys[-1]
    if invalid.expected:
        return FileError("bad-settings", FILE, line, f"`{name}` must be {invalid.expected}", _MEND)
    hint = suggest(key, invalid.known, f"Known: {', '.join(invalid.known)}.")
    if key in RunSettings.__struct_fields__:
        hint = "Move it under [run]."
    return FileError("bad-settings", FILE, line, f"unknown key `{name}`", hint)


def _settings(file: SettingsFile) -> Settings:
    agents = dict(file.agents)
    for name, agent in file.agents.items():
        if isinstance(agent, AgentSettings) and agent.preset and agent.acp:
            raise typed.Invalid(("agents", name, "acp"), "left out where `preset` is given")
        if isinstance(agent, AgentSettings) and not (agent.preset or agent.acp):
            agents[name] = structs.replace(agent, preset=name)
    tiers = {tier: getattr(file.tiers, tier) for tier in TIERS}
    return Settings(
        roots=tuple(dict.fromkeys(map(posixpath.normpath, file.tickets.roots))),
        statuses=file.statuses,
        run=file.run,
        agents=agents,
        steps={name: Step(name=name, **structs.asdict(it)) for name, it in file.steps.items()},
        tiers={tier: names for tier, names in tiers.items() if names is not None},
        risky=file.tiers.risky,
        concerns=file.concerns,
        sandbox=file.sandbox,
    )
