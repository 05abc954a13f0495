"""What a worker is given: its variables, and a prompt of pointers to files that it can read."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from tracker import agents, folders
from tracker.errors import TrackerError
from tracker.git.names import safe
from tracker.git.repository import Repository
from tracker.ledger.attempt import Attempt
from tracker.ledger.contents import Contents
from tracker.ledger.records import Record
from tracker.settings.schema import Step
from tracker.system import disk
from tracker.tickets.assignment import assignment, for_our_worker
from tracker.tickets.model import Spec
from tracker.tickets.store import Store
from tracker.work import prompts
from tracker.workflow import contract
from tracker.workflow.task import Task, task_id
from tracker.workflow.validation import SKILL_FILE


class Briefing:
    """For one call of a worker in `worktree`. Built afresh each time, so its text is current."""

    def __init__(
        self, repository: Repository, store: Store, spec: Spec, task: Task, worktree: Path
    ) -> None:
        self._repository = repository
        self._store = store
        self._task = task
        self._worktree = worktree
        self._folder = folders.brief(repository, task.id)
        if task.kind == "judge":
            # Its worker may write in its own folder, and must not find the judge's there.
            self._folder = folders.brief(repository, task_id(task.spec, f"judge-{safe(task.id)}"))
        self._opening = f"You are working on the spec {spec.name}."
        self._pointers: list[tuple[str, Path]] = []
        self._closing: list[str] = []
        # The file outside the worktree that the prompt asks for, if any.
        self.answer: Path | None = None
        notes = folders.notes(repository, spec.name)
        notes.mkdir(parents=True, exist_ok=True)
        self.env = {"TRACKER_NOTES": str(notes), "TRACKER_SPEC_FILE": ""}
        self._point_at_assignment(spec)
        self._point("Notes that all workers share", notes)

    def for_attempt(
        self, attempt: Attempt, ledger: Contents, conflicts: list[str], step: Step | None
    ) -> None:
        task = self._task
        context = folders.context(self._repository, self._task.id)
        context.mkdir(parents=True, exist_ok=True)
        self._opening = f"You are working on {task.id}, attempt {attempt.number}."
        self.env |= {"TRACKER_TICKET": task.id, "TRACKER_ATTEMPT": str(attempt.number)}
        self.env |= {"TRACKER_CONTEXT": str(context)}
        if attempt.tier:
            self.env["TRACKER_TIER"] = attempt.tier
        for blocker in task.ticket.blocked_by if task.ticket else ():
            landed = ledger.record(blocker).current
            if landed and landed.submission.handoff:
                file = self._write(f"handoffs/{safe(blocker)}.txt", landed.submission.handoff)
                self._point(f"Handoff from {blocker}", file)
        for done in attempt.steps:
            self._point(f"Context from the step {done.name}", contract.file_of(done.name, context))
        if text := feedback(task, ledger.record(task.id), conflicts):
            file = self._write("feedback.md", text)
            self._point("Feedback; read it first", file, "TRACKER_FEEDBACK")
            self.env.setdefault("TRACKER_TICKET_FILE", self.env["TRACKER_FEEDBACK"])
        if step:
            if step.skill:
                self._point(f"Skill for the step {step.name}", self._skill(step.skill))
            self.answer = contract.file_of(step.name, context)
            # A file from an earlier attempt must not pass for this one's.
            self.answer.unlink(missing_ok=True)
            self._closing.append(prompts.CONTRACT.format(file=self.answer))
            if step.produces:
                self._closing.append(f"It must produce {', '.join(step.produces)}.")
        own = f"{shlex.quote(task.id)} --attempt {attempt.number} "
        named = "" if attempt.lease.runner else own
        if task.carries:
            carried = ", ".join(it.ticket.id for it in task.carries)
            self._closing.append(prompts.CARRIED.format(tickets=carried))
        if task.ticket:
            self._closing += [prompts.RED] if task.ticket.nature == "red" else []
            self._closing.append(prompts.OTHER_RESULTS.format(attempt=named))
        self._closing.append(prompts.ASK.format(attempt=named))

    def for_a_judge(self, attempt: Attempt, *, diff: str, summary: str, concerns: str) -> None:
        self._opening = f"You are judging {self._task.id}."
        self.env |= {"TRACKER_TICKET": self._task.id, "TRACKER_ATTEMPT": str(attempt.number)}
        self._point("The change", self._write("change.diff", diff), "TRACKER_DIFF")
        self._point("What its worker said", self._write("summary.md", summary), "TRACKER_SUMMARY")
        self._point("Concerns", self._write("concerns.md", concerns), "TRACKER_CONCERNS")

    def ask_for(self, name: str) -> Path:
        """A file for the answer. One from an earlier call must not pass for it."""
        self.answer = self._folder / name
        self.answer.unlink(missing_ok=True)
        return self.answer

    def prompt(self, instruction: str) -> str:
        pointers = "\n".join(f"{label}: {path}" for label, path in self._pointers)
        parts = (self._opening, pointers, instruction, *self._closing)
        return "\n\n".join(filter(None, parts)) + "\n"

    def call(self, instruction: str, gate: str | None) -> agents.Call:
        prompt = self._write("prompt.md", self.prompt(f"{instruction}\n\n{prompts.PORTS}"))
        folder = folders.spec_folder(self._repository, self._task.spec)
        reading = [path for _, path in self._pointers if path.is_file()]
        own = (Path(self.env[it]) for it in ("TRACKER_NOTES", "TRACKER_CONTEXT") if it in self.env)
        return agents.Call(prompt, folder, reading, gate, self.env, self.answer, writable=(*own,))

    def _point_at_assignment(self, spec: Spec) -> None:
        # The worker is pointed at the same copy that its line numbers were taken from.
        current = cache(self._current)
        found = assignment(
            self._store.top, spec, self._task.ticket, lambda path: current(path).read_bytes()
        )

        def ours(path: str) -> Path:
            return self._for_our_worker(current(path), path) if found.is_foreign else current(path)

        if found.ticket_file:
            self._point("Ticket", ours(found.ticket_file), "TRACKER_TICKET_FILE")
        if found.excerpt is not None:
            self._point("Ticket", self._write("ticket.md", found.excerpt), "TRACKER_TICKET_FILE")
            self._closing.append(prompts.PLAN_TASK)
        if found.spec_file:
            self._point(found.spec_label, ours(found.spec_file), "TRACKER_SPEC_FILE")
        for document in found.documents:
            self._point("Design document", current(document))

    def _for_our_worker(self, file: Path, path: str) -> Path:
        """The file, or a copy without what it tells another tool's executor."""
        data = file.read_bytes() if file.is_file() and path.endswith(".md") else b""
        if (ours := for_our_worker(data)) == data:
            return file
        disk.replace(self._folder / "own" / path, ours, durable=False)
        return self._folder / "own" / path

    def _point(self, label: str, path: Path, variable: str | None = None) -> None:
        self._pointers.append((label, path))
        if variable:
            self.env[variable] = str(path)

    def _current(self, path: str) -> Path:
        """The worktree's copy of a file if it is current, or else a copy that is.

        Never the user's own file: a worker that marked it done would close it unlanded.
        """
        copy, ours = self._worktree / path, self._folder / path
        with suppress(TrackerError):
            data = self._store.data(path, sys.maxsize)
            if copy.is_file() and copy.read_bytes() == data:
                return copy
            if data or not copy.exists():
                disk.replace(ours, data, durable=False)
        return next((file for file in (ours, copy) if file.exists()), ours)

    def _skill(self, folder: str) -> Path:
        source, copy = (top / folder / SKILL_FILE for top in (self._store.top, self._worktree))
        if _is_same(source, copy) or not source.exists():
            return copy
        target = self._folder / "skills" / source.parent.name
        return Path(shutil.copytree(source.parent, target, dirs_exist_ok=True), SKILL_FILE)

    def _write(self, name: str, text: str) -> Path:
        disk.replace(self._folder / name, os.fsencode(text.rstrip("\n") + "\n"), durable=False)
        return self._folder / name


def feedback(task: Task, record: Record, conflicts: list[str]) -> str:
    """Why the task came back, and all that a person has answered since it was last accepted."""
    parts = [task.text]
    earlier = record.since_accepted[:-1]
    if conflicts:
        parts += ["These paths conflict with the integration branch:", "\n".join(conflicts)]
    sent_back = [one for one in earlier if one.ending.verdict in ("reclaimed", "failed")]
    if sent_back:
        last = sent_back[-1]
        # A question that has its answer is told below, with that answer.
        if last.ending.reason or last.ending.evidence or not last.ending.response:
            cause = last.ending.reason or last.report.note or "no reason was given"
            parts += [f"Attempt {last.number} was sent back: {cause}", last.ending.evidence or ""]
        if last.concerns and not last.concerns_accepted:
            listed = "\n".join(f"- {it}" for it in last.concerns)
            parts.append(f"These concerns were raised about its work:\n{listed}")
    for one in (one for one in earlier if one.ending.response):
        parts.append(f"Attempt {one.number} said: {one.report.note}" if one.report.note else "")
        parts.append(f"A person's response to attempt {one.number}:\n{one.ending.response}")
    return "\n\n".join(filter(None, parts))


def _is_same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()
