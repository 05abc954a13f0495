"""Reading a SAM plan: one YAML file with a `tasks` list."""

import re
from pathlib import Path
from typing import Any

import yaml

from tracker.importers.batch import Incoming, IncomingSpec, bad_source, read_source, sections
from tracker.tickets import edits, header, slugs, words
from tracker.tickets.model import Unreadable

_PROSE = frozenset({"description", "body", "objective", "context", "notes", "handoff"})
_LONGEST_FIELD = 80
# YAML would cut `title: Fix #12` short, and reject `title: a: b`.
_BARE_TITLE = re.compile(r"^([ -]*title: +)(\w.*(?: #\d|: ).*)$", re.MULTILINE)


def read(file: Path, spec: str | None = None) -> IncomingSpec:
    try:
        plan = header.load(_BARE_TITLE.sub(_quoted_title, read_source(file)))
    except Unreadable as error:
        raise bad_source(f"{file}:{error.line}: {error.message}") from error
    tasks = plan.get("tasks") if isinstance(plan, dict) else None
    if not isinstance(tasks, list):
        raise bad_source(f"{file} has no `tasks:` list")
    feature = _markdown(plan.get("feature") or plan.get("slug") or "") or file.stem
    # Every plan has a T1, so a task is known by its spec too.
    spec = spec or slugs.slug(feature)
    lost: list[str] = []
    names = [_name(file, number, task) for number, task in enumerate(tasks, 1)]
    origins = {name.casefold(): f"sam:{spec}/{name}" for name in names}
    tickets = [_ticket(name, task, origins, lost) for name, task in zip(names, tasks, strict=True)]
    rest = ((_heading(k), _markdown(v)) for k, v in plan.items() if k not in ("tasks", "feature"))
    about = f"# {edits.one_line(feature)}\n\n{sections(rest)}".rstrip() + "\n"
    return IncomingSpec(spec, about, tickets, lost)


def _quoted_title(match: re.Match[str]) -> str:
    return match[1] + edits.scalar(match[2].rstrip())


def _name(file: Path, number: int, task: Any) -> str:
    name = (task.get("id") or task.get("task")) if isinstance(task, dict) else None
    if not isinstance(name, str) or not name.strip():
        raise bad_source(f"{file}: task {number} has no `id` or `task`")
    return name.strip()


def _ticket(name: str, task: dict[str, Any], origins: dict[str, str], lost: list[str]) -> Incoming:
    rest = {key: value for key, value in task.items() if value and value not in header.NULLS}
    rest.pop("id" if rest.get("id") else "task")
    title = _markdown(rest.pop("title", "") or rest.pop("name", "") or rest.pop("task", ""))
    status = edits.one_line(_markdown(rest.pop("status", "not-started")))
    blockers: list[str] = []
    fields: dict[str, edits.Value] = {"id": name}
    texts = []
    for key, value in rest.items():
        field = words.field_name(key)
        if field == "blocked_by":
            blockers += _blockers(value, origins)
        elif field in ("title", "status", "id", "imported-from"):
            lost.append(f"{name}: its second `{key}`")
        elif _is_field(key, field, value):
            fields[key] = value
        else:
            texts.append((_heading(key), _markdown(value)))
    status = words.status_of(status, {}) or status
    origin = origins[name.casefold()]
    return Incoming(origin, name, title, status, blockers, None, fields, sections(texts))


def _blockers(value: Any, origins: dict[str, str]) -> list[str]:
    """What a task waits for. A name that is no task's is kept as written, for `check` to report."""
    items = map(_markdown, value) if isinstance(value, list) else _markdown(value).split(",")
    names = (re.sub(r"(?i)^task\s+", "", item.strip()) for item in items)
    return [origins.get(name.casefold(), name) for name in names if name not in header.NULLS]


def _is_field(key: str, field: str, value: Any) -> bool:
    """Whether a value is written as a field.

    Short values go in the header. Long text becomes a section.
    """
    if field in _PROSE or not re.fullmatch(r"[^\W\d][\w-]*", key):
        return False
    if isinstance(value, list):
        return field in words.KNOWN_FIELDS and all(isinstance(item, str) for item in value)
    short = isinstance(value, str) and len(value) <= _LONGEST_FIELD and "\n" not in value
    return short and (field in words.KNOWN_FIELDS or " " not in value)


def _heading(key: str) -> str:
    return edits.one_line(re.sub(r"[-_]", " ", key)).capitalize()


def _markdown(value: Any) -> str:
    if isinstance(value, str):
        return "" if value in header.NULLS else value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join("- " + item.strip().replace("\n", "\n  ") for item in value)
    return f"```yaml\n{yaml.safe_dump(value, allow_unicode=True, sort_keys=False)}```"
