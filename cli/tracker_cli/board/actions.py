"""What `board --edit` can do. Each action calls the library as the command of its name does.

No action takes a command or a path. A gate and a remote are those that a person gave to a run.
"""

from collections.abc import Container

from msgspec import Struct

from tracker import edits
from tracker.commands.accept import accept, accept_each, awaiting
from tracker.commands.merge import merge
from tracker.commands.move_to import move_to
from tracker.commands.reclaim import reclaim
from tracker.commands.revert import revert
from tracker.commands.stop import stop
from tracker.errors import Refused, TrackerError
from tracker.project import Project
from tracker.system import typed
from tracker_cli.output import failure


class PageRequest(Struct, forbid_unknown_fields=True):
    """A request to act. Its fields are all that the page may send."""

    def perform(self, project: Project) -> object:
        raise NotImplementedError


class TargetedRequest(PageRequest):
    """An action on one of the board's tickets or specs."""

    target: str


class AcceptRequest(TargetedRequest):
    attempt: int

    def perform(self, project: Project) -> object:
        return accept(project, self.target, self.attempt or None)


class AcceptAllRequest(TargetedRequest):
    # Each task with the attempt that was on show, or 0.
    shown: dict[str, int]

    def perform(self, project: Project) -> object:
        ledger, waiting = project.ledger.read(), awaiting(project, self.target)
        for id_, number in self.shown.items():
            current = ledger.record(id_).current
            if id_ not in waiting or (number and current and current.number != number):
                raise Refused("stale-attempt", f"{id_} has moved on", "Look at it again.")
        verdicts = accept_each(project, [*self.shown]).values()
        return {
            "tickets": [it for it in verdicts if not isinstance(it, TrackerError)],
            "refused": [failure(it) for it in verdicts if isinstance(it, TrackerError)],
        }


class MergeRequest(TargetedRequest):
    def perform(self, project: Project) -> object:
        return merge(project, self.target)


class ReclaimRequest(TargetedRequest):
    attempt: int
    reason: str
    response: str

    def perform(self, project: Project) -> object:
        """A person who sends work back wants another attempt, whatever the allowance."""
        if self.response and not self.response.strip():
            raise TrackerError(
                "bad-text", "the answer is empty", "Say what the worker should know."
            )
        allowed = project.snapshot().ledger.record(self.target).used + 1
        return reclaim(
            project,
            self.target,
            self.attempt or None,
            reason=self.reason.strip() or None,
            response=self.response.strip() or None,
            attempts=max(allowed, project.settings.run.attempts),
        )


class RevertRequest(TargetedRequest):
    reason: str
    with_dependents: bool

    def perform(self, project: Project) -> object:
        return revert(project, self.target, self.reason, with_dependents=self.with_dependents)


class StopRequest(TargetedRequest):
    now: bool

    def perform(self, project: Project) -> object:
        return stop(project, self.target, now=self.now)


class NewRequest(PageRequest):
    title: str
    spec: str
    body: str
    blocked_by: list[str]

    def perform(self, project: Project) -> object:
        if "/" in self.spec or self.spec.startswith("."):
            message = f"`{self.spec}` cannot be the name of a spec"
            raise TrackerError("bad-spec", message, "Give no path.")
        blockers = _ids(project, self.spec, self.blocked_by)
        return edits.new(
            project, self.title, self.spec or None, blocked_by=blockers, body=self.body
        )


class EditRequest(TargetedRequest):
    # The header and the body that the form was opened on.
    began: tuple[str, str]
    # Empty if it stays as it is.
    body: list[str]
    fields: dict[str, str]

    def perform(self, project: Project) -> object:
        body = self.body[0] if self.body else None
        if any("[masked]" in it for it in (*self.body, *self.fields.values())):
            message = "a secret in this text is masked here, and saving it would lose that"
            raise TrackerError("masked", message, "Change the file in an editor.")
        return edits.revise(project, self.target, self.began, body, self.fields)


class BlockRequest(TargetedRequest):
    by: str

    def perform(self, project: Project) -> object:
        return edits.block(
            project, self.target, *_ids(project, self.target.partition("/")[0], [self.by])
        )


class UnblockRequest(TargetedRequest):
    by: str

    def perform(self, project: Project) -> object:
        return edits.unblock(
            project, self.target, *_ids(project, self.target.partition("/")[0], [self.by])
        )


class MoveRequest(TargetedRequest):
    status: str

    def perform(self, project: Project) -> object:
        return move_to(project, self.target, self.status)


_ACTIONS: dict[str, type[PageRequest]] = {
    "accept": AcceptRequest,
    "accept-all": AcceptAllRequest,
    "merge": MergeRequest,
    "reclaim": ReclaimRequest,
    "revert": RevertRequest,
    "stop": StopRequest,
    "new": NewRequest,
    "edit": EditRequest,
    "block": BlockRequest,
    "unblock": UnblockRequest,
    "move": MoveRequest,
}


def perform(project: Project, request: object, targets: Container[str]) -> object:
    """`request` is JSON from the page: the action's name, and each of its arguments."""
    name = str(request.pop("action", None)) if isinstance(request, dict) else ""
    if name not in _ACTIONS:
        raise TrackerError("usage", "there is no such action", f"Try one of {', '.join(_ACTIONS)}.")
    try:
        action = typed.checked(request, _ACTIONS[name])
    except typed.Invalid as invalid:
        key = ".".join(invalid.keys)
        fault = f"`{key}` must be {invalid.expected}" if invalid.expected else f"`{key}` is unknown"
        raise TrackerError("usage", f"in `{name}`, {fault}", "Reload the page.") from None
    if isinstance(action, TargetedRequest) and action.target not in targets:
        raise TrackerError("unknown-ticket", f"`{action.target}` is not on this board")
    return action.perform(project)


def _ids(project: Project, spec: str, names: list[str]) -> list[str]:
    """A shorthand means a ticket of that spec, if it has one. No name is read as a path."""
    catalog, ids = project.catalog(), []
    for name in names:
        try:
            ids.append(catalog.ticket(f"{spec}/{name}", path="/").id)
        except TrackerError:
            ids.append(catalog.ticket(name, path="/").id)
    return ids
