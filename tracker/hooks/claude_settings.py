"""Our hooks in a project's `.claude/settings.json`.

That file is usually committed, so the commands hold no path of this machine, and do nothing for a
colleague who has no tracker.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError
from tracker.hooks.git_hooks import SCRIPT
from tracker.system import disk

FILE = ".claude/settings.json"
_EVENTS = {"SubagentStop": "subagent-stop", "Stop": "stop"}
_COMMAND = (
    'hook="$(git rev-parse --git-common-dir 2>/dev/null)/{script}"; '
    'if [ -x "$hook" ]; then "$hook" {name}; '
    "elif command -v tracker >/dev/null; then tracker hook {name}; fi"
)
_OURS = re.compile(r"tracker(_cli)? hook (subagent-)?stop\b")
_Groups = list[dict[str, Any]]


def install(top: Path) -> list[Path]:
    """Add each hook that the file lacks. Gives the file, if it changed."""

    def add(groups: _Groups, name: str) -> _Groups:
        if any(_is_ours(hook) for group in groups for hook in group.get("hooks", ())):
            return groups
        command = _COMMAND.format(script=SCRIPT, name=name)
        return [*groups, {"hooks": [{"type": "command", "command": command}]}]

    return _edit(top / FILE, add)


def uninstall(top: Path) -> list[Path]:
    def remove(groups: _Groups, _: str) -> _Groups:
        kept = []
        for group in groups:
            others = [hook for hook in group.get("hooks", ()) if not _is_ours(hook)]
            if others == group.get("hooks", []):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        return kept

    file = top / FILE
    mentioned = file.is_file() and _OURS.search(file.read_text(errors="replace"))
    return _edit(file, remove) if mentioned else []


def _is_ours(hook: dict[str, Any]) -> bool:
    return bool(_OURS.search(str(hook.get("command"))))


def _edit(file: Path, change: Callable[[_Groups, str], _Groups]) -> list[Path]:
    try:
        text = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
        settings = json.loads(text.strip() or "{}")
        before = settings.get("hooks") or {}
        hooks = before | {e: change(before.get(e) or [], name) for e, name in _EVENTS.items()}
    except (ValueError, AttributeError, TypeError) as error:
        cause = error if isinstance(error, ValueError) else "`hooks` has an unexpected shape"
        message = f"{FILE} cannot be read: {cause}"
        raise TrackerError("bad-settings", message, "Mend it, then try again.") from error
    hooks = {event: groups for event, groups in hooks.items() if groups or event not in _EVENTS}
    if hooks == before:
        return []
    settings["hooks"] = hooks
    if not hooks:
        del settings["hooks"]
    if not settings and not file.is_symlink():
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()
        return [file]
    indent = re.search(r"\n([ \t]+)", text)
    new = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    new = new.replace("\n", "\r\n" if "\r\n" in text else "\n")
    disk.replace(file.resolve(), new.encode(errors="backslashreplace"))
    return [file]
