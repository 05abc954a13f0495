"""What a step must leave behind before it counts as complete, and the handoff that it earns."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tracker.errors import TrackerError
from tracker.settings import TIERS, Tier
from tracker.settings.schema import Step
from tracker.system import disk, globs

FORMAT = 1
HANDOFF_LIMIT = 1200
SHAPE = '{"summary": TEXT, "artifacts": [PATH...]}'


class StepReport(NamedTuple):
    """A context file that met the contract."""

    summary: str
    verified: list[str]
    escalate: Tier | None


class Incomplete(TrackerError):
    def __init__(self, step: Step, cause: str) -> None:
        hint = f"Write {SHAPE} there, once every artifact exists."
        super().__init__("step-incomplete", f"step `{step.name}` is not complete: {cause}", hint)


def file_of(step: str, context: Path) -> Path:
    return context / f"{step}.json"


def write_for_command(step: Step, context: Path, output: str) -> None:
    """Write a plain command's output as its context file, unless it wrote one itself."""
    if not file_of(step.name, context).exists():
        report = {"version": FORMAT, "summary": output or "The command passed.", "artifacts": []}
        disk.replace(file_of(step.name, context), json.dumps(report).encode(), durable=False)


def verify(step: Step, context: Path, worktree: Path) -> StepReport:
    """Check that the context file parses and every artifact exists, or raise `Incomplete`."""
    file = file_of(step.name, context)
    if not file.is_file():
        raise Incomplete(step, f"its context file was not written: {file}")
    try:
        data = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Incomplete(step, f"{file} is not valid JSON: {error}") from error
    if fault := _fault(data):
        raise Incomplete(step, f"{file} {fault}")
    named = list(dict.fromkeys([*data.get("artifacts", []), *step.produces]))
    if missing := [p for p in named if not (_exists(worktree, p) or _exists(context, p))]:
        raise Incomplete(step, f"these artifacts do not exist: {', '.join(missing[:20])}")
    return StepReport(data["summary"], named, data.get("escalate") or None)


def handoff(
    status: str, context: Path, changed: Sequence[str], verification: str, then: str, summary: str
) -> str:
    """The text that a step reports back.

    Every line is there however long the others are. The summary gets the room that is left.
    """
    shown = _clipped(", ".join(changed), 300) or "none"
    if shown.endswith("…"):
        shown += f" ({len(changed)} in all)"
    lines = [
        f"Status: {_clipped(status, 200)}",
        f"Context: {_clipped(str(context), 300)}",
        f"Changed files: {shown}",
        f"Verification: {_clipped(verification, 160)}",
        f"Next step: {_clipped(then, 60)}",
    ]
    text = "\n".join([*lines, "Summary: "] if summary.strip() else lines)
    # One character is left for the line break that ends a file.
    return text + _clipped(summary, HANDOFF_LIMIT - 1 - len(text))


def _fault(data: Any) -> str | None:
    if not isinstance(data, dict):
        return f"must hold an object: {SHAPE}"
    version = data.get("version")
    if type(version) is int and version > FORMAT:
        return f"has format version {version}, newer than version {FORMAT}; upgrade tracker"
    if not isinstance(data.get("summary"), str) or not data["summary"].strip():
        return "has no `summary` text"
    artifacts = data.get("artifacts", [])
    if not isinstance(artifacts, list) or not all(isinstance(p, str) and p for p in artifacts):
        return "must give `artifacts` as a list of paths"
    if data.get("escalate") and data["escalate"] not in TIERS:
        return f"must give `escalate` as one of {', '.join(TIERS)}"
    return None


def _exists(folder: Path, path: str) -> bool:
    if os.path.exists(folder / path):
        return True
    top = Path("/") if os.path.isabs(path) else folder
    # A `.gitkeep` must not pass for what `dist/*` asks for.
    return any(globs.find(top, path, include_hidden=False))


def _clipped(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"
