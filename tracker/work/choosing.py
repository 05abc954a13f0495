"""Which workers may do a task."""

from tracker import agents
from tracker.errors import TrackerError
from tracker.settings.schema import Preset, Settings
from tracker.workflow.task import Task

NO_WORKER = "(none)"


def workers_for(settings: Settings, task: Task) -> tuple[str, ...]:
    """The name of a task's worker, and then that of its fallback."""
    options, role = settings.run, task.traits.worker or "worker"
    if role != "worker":
        return (getattr(options, role) or NO_WORKER,)
    agent = (task.ticket and task.ticket.value("agent")) or ""
    found = settings.agents.get(agent)
    own = agent if isinstance(found, Preset) else found
    first = (own or options.worker or "").strip() or NO_WORKER
    return (first, options.fallback) if options.fallback and options.fallback != first else (first,)


def require_named(worker: str) -> None:
    if worker == NO_WORKER:
        hint = (
            "Pass --worker, or set `worker` under [run] in tracker.toml: "
            f"a command, or one of {', '.join(agents.PRESETS)}."
        )
        raise TrackerError("no-worker", "no worker is configured", hint)


def has_a_preset(settings: Settings) -> bool:
    """Whether any worker that `[run]` names is one that takes a model."""
    names = (settings.run.worker, settings.run.review, settings.run.explore, settings.run.judge)
    return any(agents.named(name, settings).is_preset for name in names if name)
