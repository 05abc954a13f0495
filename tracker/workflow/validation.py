"""Whether the steps in `tracker.toml` can really be walked."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from tracker.errors import suggest
from tracker.settings import FILE
from tracker.settings.reading import line_of
from tracker.settings.schema import Settings, Step
from tracker.tickets.document import Document
from tracker.tickets.model import Problem, Unreadable

SKILL_FILE = "SKILL.md"
# A worker is given these in TRACKER_STEP for work that is no step of a tier.
RESERVED = ("resolve", "fix")


def validate(settings: Settings, top: Path) -> Iterator[Problem]:
    if not settings.steps and not settings.tiers:
        return
    text = (top / FILE).read_text("utf-8-sig") if (top / FILE).exists() else ""

    def at(keys: tuple[str, str], code: str, message: str) -> Problem:
        return Problem(code, "error", FILE, line_of(text, keys), message)

    for step in settings.steps.values():
        for code, fault in _step_faults(step, settings, top):
            yield at(("steps", step.name), code, f"step `{step.name}` {fault}")
    try:
        TopologicalSorter({name: step.needs for name, step in settings.steps.items()}).prepare()
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        message = f"steps need each other in a cycle: {cycle}"
        yield at(("steps", error.args[1][0]), "step-cycle", message)
    for tier, names in settings.tiers.items():
        for code, fault in _tier_faults(names, settings):
            yield at(("tiers", tier), code, f"tier `{tier}` {fault}")
    yield from _drift(settings, top)


def _step_faults(step: Step, settings: Settings, top: Path) -> Iterator[tuple[str, str]]:
    if step.name in RESERVED or not re.fullmatch(r"\w[\w.-]*", step.name):
        taken = " and ".join(RESERVED)
        yield "step-name", f"needs another name: letters, digits and dashes, but not {taken}"
    if step.skill and step.run:
        yield "step-handler", "has both `skill` and `run`; keep one"
    elif step.skill:
        yield from _skill_faults(step.name, top, f"{step.skill.rstrip('/')}/{SKILL_FILE}")
    elif not (step.run or "").strip():
        yield "step-handler", "has no handler; give it `skill` or `run`"
    for key, names in (("needs", step.needs), ("after", step.after)):
        for name in (name for name in names if name not in settings.steps):
            yield "unknown-step", f"has `{name}` in `{key}`, {_no_such(name, settings)}"


def _skill_faults(name: str, top: Path, path: str) -> Iterator[tuple[str, str]]:
    try:
        document = Document.decode((top / path).read_bytes())
    except OSError as error:
        yield "step-handler", f"has no handler: {path}: {error.strerror}"
    except Unreadable as error:
        yield "step-handler", f"has no handler: {path}:{error.line}: {error.message}"
    else:
        named = next((field.text for field in document.header if field.name == "name"), None)
        if named != name:
            said = f"is named `{named}`" if named else "has no `name`"
            yield "skill-name", f"uses {path}, which {said}; it must say `name: {name}`"
        if not document.body.strip():
            yield "step-handler", f"has no handler: {path} holds no instructions"


def _tier_faults(names: tuple[str, ...], settings: Settings) -> Iterator[tuple[str, str]]:
    if not names:
        yield "empty-tier", "has no steps"
    for name in names:
        if name not in settings.steps:
            yield "unknown-step", f"has `{name}`, {_no_such(name, settings)}"
            continue
        for needed in settings.steps[name].needs:
            if needed in settings.steps and needed not in names:
                yield "tier-gap", f"has `{name}` but not `{needed}`, which that needs"


def _no_such(name: str, settings: Settings) -> str:
    return f"which is no step. {suggest(name, settings.steps, '')}".rstrip(". ")


def _drift(settings: Settings, top: Path) -> Iterator[Problem]:
    used = {Path(step.skill) for step in settings.steps.values() if step.skill}
    for parent in sorted({folder.parent for folder in used}):
        for file in sorted((top / parent).glob(f"*/{SKILL_FILE}")):
            folder = parent / file.parent.name
            if folder not in used:
                message = f"drift: no step uses the skill `{folder.name}`"
                yield Problem("skill-drift", "warning", str(folder / SKILL_FILE), 1, message)
