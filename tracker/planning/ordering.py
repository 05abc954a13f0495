"""Giving a plan's tasks their blockers, so that a sequence becomes a graph."""

from pathlib import Path

from tracker.errors import Refused, TrackerError
from tracker.graph import paths
from tracker.project import Project
from tracker.system import disk
from tracker.tickets.catalog import Catalog
from tracker.tickets.index import Viewpoint
from tracker.tickets.model import FINISHED, Spec
from tracker.tickets.plans.edges import with_blockers
from tracker.tickets.plans.plan import JSON, Plan

_INSTRUCTION = """\
Coding agents will do the tasks of the plan {path}, as many at once as its blockers allow. Read it,
and explore the code as far as you need. Then say for each open task which others it really needs:
those whose code it uses, or whose files it would edit too. {how}

Change nothing else. These are the tasks:

{tasks}"""
_IN_MARKDOWN = (
    "Add one line to the task's own section or list item, such as `Blocked by: 1, 3`, with the"
    " numbers below. Write `Blocked by: none` if it can start at once. A task with no such line"
    " waits for every task before it."
)
_IN_JSON = "Give their ids in the task's `{}`."


class Ordering:
    def __init__(self, project: Project, catalog: Catalog, spec: Spec) -> None:
        self._store = project.store
        self._catalog = catalog
        self._tag = spec.tag
        self.spec = spec.name
        self._path = spec.folder
        self._original = project.store.data(self._path)
        self.files: dict[str, bytes] = {}

    def begin(self, worktree: Path) -> str:
        disk.replace(worktree / self._path, self._original)
        tickets = self._catalog.of(self.spec)
        tasks = "\n".join(f"- {(*t.aliases, t.key)[0]} (line {t.line}): {t.title}" for t in tickets)
        in_json = JSON.get(tickets[0].dialect)
        how = _IN_JSON.format(in_json.BLOCKERS_KEY) if in_json else _IN_MARKDOWN
        return _INSTRUCTION.format(path=self._path, how=how, tasks=tasks)

    def faults(self, worktree: Path) -> list[str]:
        """Take the worker's blockers, and give what is wrong with them.

        Only blockers are taken from the worker's version, and none that a person wrote goes.
        """
        try:
            proposed = self._with(Project(worktree).store.data(self._path))
        except TrackerError as error:
            return [error.message]
        if faults := self._errors(proposed):
            return faults
        own = self._catalog.of(self.spec)
        if [ticket.id for ticket in own] != [ticket.id for ticket in proposed.of(self.spec)]:
            return [f"{self._path}: tasks were added, removed, moved or retitled"]
        plan = Plan.decode(self._path, self._original)
        tickets = self._catalog.tickets
        if all(ticket.is_in_order for ticket in proposed.of(self.spec)):
            return [f"{self._path}: no task has been given its blockers"]
        for old in (ticket for ticket in own if ticket.status not in FINISHED):
            new = proposed.tickets[old.id]
            is_changed_json = plan.format in JSON and new.blocked_by != old.blocked_by
            if (old.is_in_order or is_changed_json) and not new.is_in_order:
                wanted = [tickets[it] for it in new.blocked_by]
                lookup = Viewpoint(self._catalog.index, old)
                plan = with_blockers(plan, plan.by_key[self._tag, old.key], old, wanted, (), lookup)
        self.files = {self._path: plan.encode()}
        return self._errors(self._with(plan.encode()))

    def bring(self) -> list[str]:
        if self._store.data(self._path) != self._original:
            message = f"{self._path} was changed while the worker read it"
            raise Refused("changed", message, "Nothing was overwritten.")
        if self.files[self._path] == self._original:
            return []
        self._store.write(self._path, self.files[self._path])
        return [self._path]

    def _with(self, data: bytes) -> Catalog:
        def content(path: str) -> bytes:
            return data if path == self._path else self._store.data(path)

        return self._store.catalog_of(self._catalog.paths, content)

    def _errors(self, catalog: Catalog) -> list[str]:
        edges = {t.id: t.blocked_by for t in catalog.of(self.spec) if t.status not in FINISHED}
        cycles = [f"{self._path}: cycle: {paths.spell(cycle)}" for cycle in paths.cycles(edges)]
        found = (it for it in catalog.problems if it.path == self._path and it.severity == "error")
        return [*map(str, found), *cycles]
