"""What a command that follows a spec's run starts from."""

from typing import Any

from tracker.landing.sharing import ledger_for
from tracker.ledger.store import Ledger
from tracker.on_base import on_base
from tracker.project import Project
from tracker.settings.rules import Rules


def after_run(project: Project, spec: str, **flags: Any) -> tuple[Project, Rules, Ledger]:
    """The project as the spec's base has it, the rules that apply, and the ledger to write to."""
    base_view = on_base(project, project.snapshot(), spec)
    ledger = ledger_for(project.ledger, base_view.rules(spec, **flags), spec)
    # The fetch may have brought the first word of the run, and of its safeguards.
    return base_view, base_view.rules(spec, **flags), ledger
