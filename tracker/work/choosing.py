"""Which workers may do a task."""

from contextlib import suppress

from tracker import agents
from tracker.errors import TrackerError
from tracker.settings.schema import WORKERS, AgentSettings, Settings
from tracker.workflow.task import Task

NO_WORKER = "(none)"


def workers_for(settings: Settings, task: Task) -> tuple[str, ...]:
    """The name of a task's worker, and then that of its fallback."""
    options, role = settings.run, task.traits.worker or "worker"
    if role != "worker":
        return (getattr(options, role) or NO_WORKER,)
    agent = (task.ticket and task.ticket.value("agent")) or ""
    found = settings.agents.get(agent)
    own = agent if isinstance(found, AgentSettings) else found
    first = (own or options.worker or "").strip() or NO_WORKER
    if options.escalate and task.is_last_attempt:
        first = options.escalate
    return (first, options.fallback) if options.fallback and options.fallback != first else (first,)


def alike(settings: Settings, worker: str) -> tuple[str, ...]:
    """The workers that run the same program as this one, and so share its subscription."""
    names = {worker, *settings.agents, *(getattr(settings.run, it) for it in WORKERS)} - {None}
    program, found = agents.named(worker, settings).program, []
    for name in sorted(names):
        with suppress(TrackerError):
            if agents.named(name, settings).program == program:
                found.append(name)
    return (*found,)


def require_named(worker: str) -> None:
    if worker == NO_WORKER:
        hint = (
            "Pass --worker, or set `worker` under [run] in tracker.toml: "
            f"a command, or one of {', '.join(agents.PRESETS)}."
        )
        raise TrackerError("no-worker", "no worker is configured", hint)


def has_an_agent(settings: Settings) -> bool:
    """Whether any worker that `[run]` names is one that takes a model."""
    names = (settings.run.worker, settings.run.review, settings.run.explore, settings.run.judge)
    return any(agents.named(name, settings).is_agent for name in names if name)
