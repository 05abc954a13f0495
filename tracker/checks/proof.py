"""The proof: the new code must pass the old tests, and the old code must fail the new ones."""

from collections import Counter
from collections.abc import Iterable

from tracker.checks import diff
from tracker.checks.gate import SETUP_FAILED, Gate
from tracker.checks.rejection import Rejection
from tracker.git import history
from tracker.landing.ticket_files import TicketFiles
from tracker.ledger.concern import Concern
from tracker.settings.schema import Settings
from tracker.system.cancel import Cancel
from tracker.workflow.task import Task


def prove(
    files: TicketFiles,
    settings: Settings,
    gate: Gate,
    task: Task,
    attempt: int,
    span: tuple[str, str],
    cancel: Cancel,
) -> list[Concern]:
    """`span` is the integration tip and the work. What cannot apply is left out."""
    repository, database = files.repository, files.repository.database
    base, work = history.merge_base(repository, *span) or span[0], span[1]
    old, new = database.tree_of(base), database.tree_of(work)
    changed = [p for p, _ in database.changes(old, new) if p not in files.catalog.paths]
    code, tests = (
        [p for p in changed if diff.kind_of(p, settings) == it] for it in ("code", "test")
    )

    def contents(tree: str, paths: Iterable[str]) -> Counter[str]:
        return Counter(entry[1] for path in paths if (entry := database.entry(tree, path)))

    def run(stage: str, code_of: str, tests_of: str) -> Rejection | None:
        tree = database.write(code_of, {path: database.entry(tests_of, path) for path in tests})
        commit = database.unsigned_commit(tree, [base], f"Prove {task.id}")
        return gate.check(task, attempt, commit, cancel, stage, may_repeat=code_of == new)

    # Only docs or tests have changed, or code has only moved.
    if contents(old, code) == contents(new, code):
        return []
    has_inline = any(diff.has_inline_tests(p, repository.read(new, p) or b"") for p in code)
    if not tests:
        nothing = Concern("tests-prove-nothing", code[0], "it changes code and no test")
        return [] if has_inline else [nothing]
    found = []
    if why := run("proof-old-tests", new, old):
        message = f"with the tests as they were, {why.reason}"
        found.append(Concern("old-tests-fail", None, message))
    if contents(new, tests) and not has_inline:
        why = run("proof-old-code", old, new)
        if not why or why.reason == SETUP_FAILED:
            said = "could not be run" if why else "pass"
            found.append(Concern("tests-prove-nothing", None, f"its tests {said} without its code"))
    return found
