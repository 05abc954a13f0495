"""What a worker is given: its variables, and a prompt of pointers to files that it can read."""

import os
import shlex
import shutil
from pathlib import Path

from tracker import agents, disk, folders
from tracker.attempts import prompts
from tracker.execution.command import Command
from tracker.git.names import safe
from tracker.ledger.contents import Contents
from tracker.ledger.model import Attempt
from tracker.project import Project
from tracker.settings import Step
from tracker.statuses.messages import FIX, REVIEW
from tracker.tickets.model import Spec, Ticket
from tracker.workflow import contract
from tracker.workflow.validation import SKILL_FILE


class Briefing:
    """For one call of a worker in `worktree`. Built afresh each time, so its text is current."""

    def __init__(self, project: Project, spec: Spec, name: str, worktree: Path) -> None:
        self._project = project
        self._worktree = worktree
        self._spec = spec
        self._folder = folders.brief(project.repository, name)
        self._opening = f"You are working on the spec {spec.name}."
        self._pointers: list[tuple[str, Path]] = []
        self._closing: list[str] = []
        notes = folders.notes(project.repository, spec.name)
        notes.mkdir(parents=True, exist_ok=True)
        self.env = {"TRACKER_NOTES": str(notes), "TRACKER_SPEC_FILE": ""}
        if spec.file:
            self._point("Spec", self._current(spec.file), "TRACKER_SPEC_FILE")
        self._point("Notes that all workers share", notes)

    def about(
        self, ticket: Ticket, attempt: Attempt, contents: Contents, conflicts: list[str]
    ) -> None:
        context = folders.context(self._project.repository, ticket.id)
        context.mkdir(parents=True, exist_ok=True)
        self._opening = f"You are working on {ticket.id}, attempt {attempt.number}."
        self.env |= {"TRACKER_TICKET": ticket.id, "TRACKER_ATTEMPT": str(attempt.number)}
        self.env |= {"TRACKER_CONTEXT": str(context)}
        self.env |= {"TRACKER_TIER": attempt.tier} if attempt.tier else {}
        if ticket.has_file:
            self._point("Ticket", self._current(ticket.path), "TRACKER_TICKET_FILE")
            self._pointers.insert(0, self._pointers.pop())
        for blocker in ticket.blocked_by:
            if (landed := contents.record(blocker).current) and landed.handoff:
                file = self._write(f"handoffs/{safe(blocker)}.txt", landed.handoff)
                self._point(f"Handoff from {blocker}", file)
        for step in attempt.steps:
            self._point(f"Context from the step {step.name}", contract.file_of(step.name, context))
        if text := feedback(contents, ticket, attempt, conflicts):
            self._point(
                "Feedback; read it first", self._write("feedback.md", text), "TRACKER_FEEDBACK"
            )
            self.env.setdefault("TRACKER_TICKET_FILE", self.env["TRACKER_FEEDBACK"])
        named = "" if attempt.runner else f"{shlex.quote(ticket.id)} --attempt {attempt.number} "
        self._closing = [prompts.ASK.format(attempt=named)]

    def for_step(self, step: Step) -> None:
        self.env["TRACKER_STEP"] = step.name
        if step.skill:
            self._point(f"Skill for the step {step.name}", self._skill(step.skill))
        file = contract.file_of(step.name, Path(self.env["TRACKER_CONTEXT"]))
        produces = [f"It must produce {', '.join(step.produces)}."] if step.produces else []
        self._closing[:0] = [prompts.CONTRACT.format(file=file), *produces]

    def prompt(self, instruction: str) -> str:
        pointers = "\n".join(f"{label}: {path}" for label, path in self._pointers)
        return (
            "\n\n".join(filter(None, (self._opening, pointers, instruction, *self._closing))) + "\n"
        )

    def command(self, worker: str, instruction: str, gate: str | None) -> Command:
        prompt = self._write("prompt.md", self.prompt(instruction))
        folder = folders.spec_folder(self._project.repository, self._spec.name)
        reading = [path for _, path in self._pointers if path.is_file()]
        command = agents.command(worker, agents.Call(prompt, folder, reading, gate))
        return command._replace(env={**self.env, **command.env})

    def _point(self, label: str, path: Path, variable: str | None = None) -> None:
        self._pointers.append((label, path))
        if variable:
            self.env[variable] = str(path)

    def _current(self, path: str) -> Path:
        """The worktree's copy of a file if it is current, or else a copy that is.

        Never the user's own file: a worker that marked it done would close it unlanded.
        """
        source, copy = self._project.store.file(path), self._worktree / path
        if _is_same(source, copy):
            return copy
        if source.exists():
            disk.replace(self._folder / path, source.read_bytes(), durable=False)
        return next((file for file in (self._folder / path, copy) if file.exists()), source)

    def _skill(self, folder: str) -> Path:
        source, copy = (top / folder / SKILL_FILE for top in (self._project.top, self._worktree))
        if _is_same(source, copy) or not source.exists():
            return copy
        target = self._folder / "skills" / source.parent.name
        return Path(shutil.copytree(source.parent, target, dirs_exist_ok=True), SKILL_FILE)

    def _write(self, name: str, text: str) -> Path:
        disk.replace(self._folder / name, os.fsencode(text.rstrip("\n") + "\n"), durable=False)
        return self._folder / name


def feedback(contents: Contents, ticket: Ticket, attempt: Attempt, conflicts: list[str]) -> str:
    """Why the ticket came back, and all that a person has answered since it was last accepted."""
    earlier: list[Attempt] = []
    for other in (
        other for other in contents.record(ticket.id).attempts if other.number < attempt.number
    ):
        earlier = [] if other.verdict == "accepted" else [*earlier, other]
    review = contents.record(f"{ticket.spec}/{REVIEW}").current if ticket.key == FIX else None
    parts = [review.evidence or ""] if review else []
    if conflicts:
        parts += ["These paths conflict with the integration branch:", "\n".join(conflicts)]
    sent_back = [other for other in earlier if other.verdict in ("reclaimed", "failed")]
    # A question that has its answer is told below, with that answer.
    if sent_back and (sent_back[-1].reason or sent_back[-1].evidence or not sent_back[-1].response):
        last = sent_back[-1]
        cause = last.reason or last.note or "no reason was given"
        parts += [f"Attempt {last.number} was sent back: {cause}", last.evidence or ""]
    for other in earlier:
        if other.response:
            parts.append(f"Attempt {other.number} said: {other.note}" if other.note else "")
            parts.append(f"A person's response to attempt {other.number}:\n{other.response}")
    return "\n\n".join(filter(None, parts))


def _is_same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()
