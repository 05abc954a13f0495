"""Splitting a document into a spec and its tickets."""

import posixpath
from pathlib import Path

from tracker.edits.creating import spec_for
from tracker.errors import Refused
from tracker.project import Project
from tracker.queries import check
from tracker.system import disk
from tracker.tickets import layout, slugs

_INSTRUCTION = """\
Read the document, and explore the code as far as you need. Then split the work into tickets for
coding agents, which will do them in parallel. Write no code, and change no existing file.

- Each ticket is a vertical slice: it changes code and tests together, and leaves {gate} passing.
- Give each acceptance criteria that a test can show.
- `blocked_by` names only the tickets whose code it needs. Fewer blockers mean more in parallel.
- `files` names the paths or globs that it will touch, tests too. Tickets that share a file wait
  for each other.
- Only where it applies, `expect` says what a ticket changes on purpose: `[old-tests-fail]` for
  behaviour that existing tests check, `[gate-changed]` for the CI or how tests are run, and
  `[fixed-by-tests]` for a test that is wrong.

Write {folder}/spec.md with what all the workers need to know, and beside it one file for each
ticket, such as {folder}/02-export-csv.md:

```markdown
---
title: Export a report as CSV
status: not-started
blocked_by: [01-parse-entries]
files: [src/export.py, tests/test_export.py]
---

What to build, and then its acceptance criteria.
```

`tracker check` judges the result."""
# These warnings mean that a ticket or an edge would be lost.
_MISREADS = ("not-a-ticket", "unread-blocker", "fenced-header")


class Splitting:
    def __init__(self, project: Project, document: Path, name: str | None) -> None:
        self._project = project
        self._is_named = name is not None
        snapshot = project.snapshot()
        is_generic = document.stem.casefold() in (*layout.SPEC_FILES, "readme", "tasks")
        default = document.parent.name if is_generic else slugs.slug(document.stem)
        spec = spec_for(project, snapshot, name or default)
        if snapshot.catalog.of(spec.name):
            message = f"the spec {spec.name} has tickets already"
            raise Refused("spec-exists", message, "Name a new one with --spec.")
        self.spec = spec.name
        self._folder = spec.folder
        self._used = {ticket.spec for ticket in snapshot.catalog.tickets.values()}
        self._before: set[str] = set()
        self.files: dict[str, bytes] = {}

    def begin(self, worktree: Path) -> str:
        self._before = set(layout.scan(worktree, self._roots))
        gate = self._project.settings.run.gate
        return _INSTRUCTION.format(folder=self._folder, gate=f"`{gate}`" if gate else "the tests")

    def faults(self, worktree: Path) -> list[str]:
        there = Project(worktree)
        catalog = there.catalog()
        new = layout.scan(worktree, self._roots).keys() - self._before
        specs = {catalog.spec_at(path) for path in new} - {None, *self._used}
        if not self._is_named and self.spec not in specs and len(specs) == 1:
            self.spec = specs.pop() or ""
        spec = catalog.specs.get(self.spec)
        if not spec:
            return [f"there are no tickets in {self._folder}"]
        own = (path for path in sorted(new) if catalog.spec_at(path) == spec.name)
        own = (it for it in own if not (worktree / it).is_symlink() and (worktree / it).is_file())
        self.files = {it: there.store.data(it) for it in own}
        found = check(there, spec.name).problems
        faults = [str(it) for it in found if it.severity == "error" or it.code in _MISREADS]
        tickets = catalog.of(spec.name)
        faults += [
            f"{t.path}: its status must be not-started"
            for t in tickets
            if t.status != "not-started"
        ]
        faults += [f"{t.path}: it must be a new file" for t in tickets if t.path not in self.files]
        if not faults:
            wanted = {spec.file, *(ticket.path for ticket in tickets)}
            self.files = {path: data for path, data in self.files.items() if path in wanted}
        return faults if faults or tickets else [f"there are no tickets in {spec.folder}"]

    def bring(self) -> list[str]:
        """Write the new files into the checkout, and give their paths.

        A `spec.md` that is there already is the person's own, and stays.
        """
        store = self._project.store
        taken = [path for path in self.files if store.writable(path).exists()]
        if clash := [it for it in taken if layout.stem(it).casefold() not in layout.SPEC_FILES]:
            raise Refused("spec-exists", f"{clash[0]} exists already", "Nothing was overwritten.")
        new = [path for path in self.files if path not in taken]
        for path in new:
            disk.replace(store.writable(path), self.files[path])
        return new

    @property
    def _roots(self) -> set[str]:
        return {*self._project.store.roots, posixpath.dirname(self._folder) or self._folder}
