"""Calling a worker until what it has written passes `check`. Only then does the checkout change."""

import os
import shlex
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tracker import agents, folders, logs
from tracker.errors import TrackerError
from tracker.git.worktrees import erase
from tracker.ledger.usage import Usage, total
from tracker.planning.ordering import Ordering
from tracker.planning.splitting import Splitting
from tracker.pools import open_pool
from tracker.project import Project
from tracker.queries import Graph, graph
from tracker.run import Run
from tracker.settings.rules import Rules
from tracker.system import disk
from tracker.system.background import Background
from tracker.system.cancel import Cancel
from tracker.system.programs import missing_program
from tracker.tickets.catalog import Catalog
from tracker.tickets.model import MAX_BYTES, Spec
from tracker.work.choosing import NO_WORKER, require_named
from tracker.work.worker import call_in
from tracker.workflow.task import task_id
from tracker.worktrees.left import left_by
from tracker.worktrees.workspace import retire_all

_MEND = "What you wrote is still in your folder. Mend these faults in it:"


class Planned(NamedTuple):
    """`written` are files in the checkout. `widest` is the most tickets that can run at once."""

    view: Graph
    spec: str
    written: list[str]
    widest: int
    command: str
    attempts: int
    usage: Usage


def plan(
    project: Project, file: str, spec: str | None, tell: Callable[[str], None], **flags: Any
) -> Planned:
    """Each of `flags` overrides a key of `[run]`."""
    settings, document = project.rules(**flags), (project.cwd / file).resolve()
    if not document.is_file() or not 0 < document.stat().st_size <= MAX_BYTES:
        message = f"{file} is no file, is empty or is over 1 MiB"
        raise TrackerError("bad-document", message, "Check it.")
    worker = _worker(settings)
    project.repository.require_commits()
    probe = Project(project.cwd).include(file)
    catalog = probe.catalog()
    if found := _plan_at(probe, catalog, document, spec):
        project = probe
    goal = Ordering(project, catalog, found) if found else Splitting(project, document, spec)
    brief = folders.brief(project.repository, task_id(goal.spec, "plan"))
    job = Background(
        partial(_work, project, settings, worker, goal, document, brief, tell), lambda: None
    )
    try:
        spent = job.outcome()
        if isinstance(spent, TrackerError):
            raise spent
        with project.store.locked():
            written = goal.bring()
    except TrackerError as error:
        error.hint += _keep(goal.files, brief / "draft")
        raise
    finally:
        job.stop()
        job.join()
    name = os.path.relpath(document, project.cwd) if found and not found.tag else goal.spec
    command = ["tracker", "run", name]
    if flags.get("worker"):
        command += ["--worker", flags["worker"]]
    widest, drawn = Run(project, [goal.spec]).dry_runs()[0].widest, graph(project, goal.spec)
    return Planned(drawn, goal.spec, written, widest, shlex.join(command), len(spent), total(spent))


def _worker(settings: Rules) -> agents.Agent:
    name = settings.run.worker or NO_WORKER
    require_named(name)
    agent = agents.named(name, settings)
    if program := missing_program(agent.program):
        message = f"the worker's program `{program}` is not on PATH"
        raise TrackerError("worker-missing", message, "Install it, or change --worker.")
    return agent


def _plan_at(project: Project, catalog: Catalog, document: Path, name: str | None) -> Spec | None:
    """A document may have some boxes too, as for its acceptance criteria."""
    path = os.path.relpath(document, project.top)
    if path not in catalog.plans:
        return None
    spec = catalog.specs.get(name or "") or catalog.spec(path)
    if errors := [it for it in catalog.problems_of(spec.name) if not catalog.owners.of(it)]:
        raise TrackerError(errors[0].code, str(errors[0]), f"Mend {path} in an editor.")
    lines = document.read_text("utf-8").splitlines()
    outer = sum(line[:1] not in ("", " ", "\t", "#") for line in lines)
    is_list = 2 * len(catalog.of(spec.name)) >= outer
    is_asked_for = spec.folder == path and name in (None, spec.name)
    return spec if is_asked_for and (spec.plan != "checklist" or is_list) else None


def _work(
    project: Project,
    settings: Rules,
    agent: agents.Agent,
    goal: Ordering | Splitting,
    document: Path,
    brief: Path,
    tell: Callable[[str], None],
    cancel: Cancel,
) -> list[Usage]:
    """Gives what each call spent."""
    repository, spec, spent = project.repository, goal.spec, []
    feedback = brief / "feedback.md"
    repository.record_identity()
    with (
        disk.locked(repository.lock(f"plan-{spec}")),
        closing(open_pool(project, settings, spec, "plan")) as pool,
    ):
        retire_all(repository, left_by(repository, spec, "plan"))
        copy = brief / "document" / document.name
        disk.replace(copy, document.read_bytes())
        with pool.use(repository.commit("HEAD") or "") as space:
            instruction, reading = goal.begin(space.path), {"Document": copy}
            env = {"TRACKER_STEP": "plan", "TRACKER_SPEC": spec, "TRACKER_SPEC_FILE": str(copy)}
            for number in range(1, settings.run.attempts + 1):
                pointers = "\n".join(f"{label}: {path}" for label, path in reading.items())
                prompt = f"You are planning the spec {spec}.\n\n{pointers}\n\n{instruction}\n"
                disk.replace(brief / "prompt.md", os.fsencode(prompt), durable=False)
                env["TRACKER_ATTEMPT"] = str(number)
                call = agents.Call(brief / "prompt.md", brief, [*reading.values()], None, env)
                call = call._replace(idle=settings.run.idle)
                log = logs.file(repository, task_id(spec, "plan"), number, "plan")
                tell(f"attempt {number}; its output is in {log}")
                progress = agents.CallProgress()
                reply = call_in(pool, space, agent, call, log, cancel, progress)
                spent.append(progress.usage)
                faults = goal.faults(space.path)
                if reply.trouble:
                    code = "outage" if reply.trouble.kind == "outage" else "worker-broken"
                    message = f"the worker failed: {reply.trouble.words}"
                    raise TrackerError(code, message, f"See {log}.")
                if reply.complaint:
                    faults = [f"the worker {reply.complaint}", *faults]
                if not faults:
                    return spent
                more = f" (and {len(faults) - 1} more)" if faults[1:] else ""
                tell(f"sent back: {faults[0]}{more}")
                disk.replace(feedback, os.fsencode("\n".join([_MEND, "", *faults[:200], ""])))
                reading["Feedback; read it first"] = feedback
                env["TRACKER_FEEDBACK"] = str(feedback)
    raise TrackerError("plan-failed", "\n".join(faults[:20]), f"Nothing was changed. See {log}.")


def _keep(files: dict[str, bytes], folder: Path) -> str:
    erase(folder)
    for path, data in files.items():
        disk.replace(folder / path, data)
    return f" What the worker wrote is in {folder}." if files else ""
