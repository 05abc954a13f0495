"""What `board --edit` can do. Each calls the library as the command of its name does.

No action takes a command or a path. A gate and a remote are those that a person gave to a run.
"""

import inspect
from collections.abc import Callable
from typing import Any, get_origin

from tracker import attempts, edits, hints, run
from tracker.errors import TrackerError
from tracker.project import Project


def accept(project: Project, target: str, attempt: int) -> object:
    last = _last_run(project, target)
    current = project.snapshot().attempt(target)
    # Held work knows its own gate.
    gate = None if project.settings.run.gate or (current and current.held) else last.gate
    return attempts.accept(project, target, attempt or None, gate=gate, remote=last.remote)


def reclaim(project: Project, target: str, attempt: int, reason: str, response: str) -> object:
    """A person who sends work back wants another attempt, whatever the allowance."""
    allowed = project.snapshot().ledger.record(target).used + 1
    return attempts.reclaim(
        project,
        target,
        attempt or None,
        reason=reason.strip() or None,
        response=response.strip() or None,
        attempts=max(allowed, project.settings.run.attempts),
        remote=_last_run(project, target).remote,
    )


def revert(project: Project, target: str, reason: str, with_dependents: bool) -> object:
    return attempts.revert(project, target, reason, with_dependents=with_dependents)


def stop(project: Project, target: str, now: bool) -> object:
    return run.stop(project, target, now=now)


def new(project: Project, title: str, spec: str, body: str, blocked_by: list[str]) -> object:
    if "/" in spec or spec.startswith("."):
        raise TrackerError("bad-spec", f"`{spec}` cannot be the name of a spec", "Give no path.")
    return edits.new(project, title, spec or None, blocked_by=_ids(project, blocked_by), body=body)


def edit(
    project: Project, target: str, version: str, body: list[str], fields: dict[str, str]
) -> object:
    """`body` is empty if it stays as it is."""
    if any(key.casefold().startswith(("block", "dep")) for key in fields):
        raise TrackerError("bad-field", "blockers are no field here", "Use Block and Unblock.")
    return edits.revise(project, target, version, next(iter(body), None), fields)


def block(project: Project, target: str, by: str) -> object:
    return edits.block(project, target, *_ids(project, [by]))


def unblock(project: Project, target: str, by: str) -> object:
    return edits.unblock(project, target, *_ids(project, [by]))


def move(project: Project, target: str, status: str) -> object:
    if status == "complete":
        return attempts.close(project, target)
    if status == "not-started":
        return attempts.reopen(project, target)
    return edits.set_fields(project, target, {"status": status})


_ACTIONS: dict[str, Callable[..., object]] = {
    it.__name__: it for it in (accept, reclaim, revert, stop, new, edit, block, unblock, move)
}


def perform(project: Project, request: Any, targets: list[str]) -> object:
    """`request` is JSON from the page: the action's name, and each of its arguments."""
    name = request.pop("action", None) if isinstance(request, dict) else None
    if not (action := _ACTIONS.get(str(name))):
        raise TrackerError("usage", "there is no such action", f"Try one of {', '.join(_ACTIONS)}.")
    _, *parameters = inspect.signature(action).parameters.values()
    kinds = {it.name: get_origin(it.annotation) or it.annotation for it in parameters}
    if {key: _kind(value) for key, value in request.items()} != kinds:
        raise TrackerError("usage", f"`{name}` takes {', '.join(kinds)}", "Reload the page.")
    if "target" in request and request["target"] not in targets:
        raise TrackerError("unknown-ticket", f"`{request['target']}` is not on this board")
    return action(project, **request)


def _kind(value: object) -> type | None:
    """A list or an object may hold only text."""
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return type(value) if all(isinstance(it, str) for it in inside) else None


def _ids(project: Project, names: list[str]) -> list[str]:
    known = project.catalog().tickets
    if unknown := [name for name in names if name not in known]:
        raise TrackerError("unknown-ticket", f"no ticket has the id `{unknown[0]}`", "Pick one.")
    return names


def _last_run(project: Project, target: str) -> hints.LastRun:
    return hints.last_run(project.repository, target.partition("/")[0])
