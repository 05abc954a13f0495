"""Trials of a worker's part: the gate on trees in which some of that is taken back.

Each is made only where the diff gives a reason, so most honest work needs none.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from tracker.checks.built import Built
from tracker.checks.diff import suppressed
from tracker.checks.diff.reading import Reading
from tracker.checks.diff.sources import Source
from tracker.checks.diff.syntax import Node, Tokens
from tracker.checks.gate import Gate
from tracker.checks.passes import Gated
from tracker.checks.result import Passed
from tracker.checks.results import comparing
from tracker.checks.results.model import Results
from tracker.git import stand_ins
from tracker.ledger.concern import Concern
from tracker.system.cancel import Cancel

# How a test fails that calls the code by a name, or in a way, that the code no longer has.
_OUT_OF_DATE = re.compile(
    r"ImportError|ModuleNotFound|NameError|has no attribute|TypeError.*\bargument|ReferenceError"
    r"|is not a (?:function|constructor)|Cannot find (?:module|package)|does not provide an export"
    r"|Failed to (?:load|resolve|import)|build failed|fixture '\w+' not found|\bTS\d{4}\b"
    r"|DeprecationWarning"
)


class Proof:
    def __init__(self, change: Reading, gate: Gate, built: Built, cancel: Cancel) -> None:
        self._change, self._gate, self._built, self._cancel = change, gate, built, cancel
        self._database, self._is_asked_for = change.repository.database, change.settings.run.prove
        self._has_a_gate = bool(gate.commands.gate(built.commit))

    @property
    def is_due(self) -> bool:
        if not self._has_a_gate:
            return False
        change = self._change
        if self._built.unresolved:
            return True
        if not change.changed_code:
            return bool(self._test_paths or self._silencings)
        return self._is_asked_for or change.edits_old_tests or bool(self._silencings)

    def of_old_tests(self) -> Passed:
        """The new code must pass the tests as they were."""
        change = self._change
        if not (self._test_paths and self._has_a_gate):
            return Passed()
        if not change.changed_code:
            return Passed((*self._of_tests_alone(),))
        if not (self._is_asked_for or change.edits_old_tests):
            return Passed()
        tree = self._taken_back(change.after, change.before)
        inline = {it.path: it.with_old_tests() for it in self._inline}
        old = self._trial("proof-old-tests", tree, inline)
        return self._verdict_on_old(old) if old.complaint else Passed()

    def of_new_tests(self) -> Passed:
        """The old code should fail the new tests. Much honest work does not, so it is a remark."""
        change = self._change
        if not change.changed_code or self._inline or not self._has_a_gate:
            return Passed()
        if not change.tests:
            return _remark(change.changed_code[0].path, "it changes code and no test")
        if not any(it.new_blob for it in change.tests):
            return Passed()
        new = self._trial("proof-old-code", self._taken_back(change.before, change.after))
        if new.in_setup:
            return _remark(None, "its tests could not be run without its code")
        return Passed() if new.complaint else _remark(None, "its tests pass without its code")

    def of_its_own_tests(self) -> Passed:
        """To resolve a conflict is to keep both sides, and only the other is the parent's."""
        change, work = self._change, self._built.unresolved
        repository = change.repository
        if not (work and self._has_a_gate and repository.commit(work)):
            return Passed()
        start = stand_ins.start_of(repository, self._built.parent, work) or work
        first, then = self._database.tree_of(start), self._database.tree_of(work)
        wrote = Reading(repository, first, then, change.settings).old_tests
        own = {it.place for it in (*wrote.added, *(new for _, new in wrote.edited)) if it.is_case}
        since = Reading(repository, then, change.after, change.settings).old_tests
        cases = [
            it for it in (*since.missing, *(was for was, _ in since.edited)) if it.place in own
        ]
        if not cases:
            return Passed()
        files = {it.path: self._database.entry(then, it.path) for it in cases}
        results = self._trial("proof-own-tests", self._database.write(change.after, files)).results
        names = [it.name for it in cases]
        failed = [it for it in results.having("failed") if comparing.is_one_of(it, names)]
        if not failed or (since.keeps_its_values(()) and _is_out_of_date(results, failed[0])):
            return Passed()
        said = f"with its tests from before its conflict, {comparing.failing(results, failed)}"
        return Passed((Concern("old-tests-fail", None, said),))

    def of_silencing(self) -> Passed:
        """To silence what the gate does not look for is a remark, unless that is all it does."""
        found, change = self._silencings, self._change
        if not found:
            return Passed()
        if self._has_a_gate:
            files = {it.concern.path or "": it.without for it in found}
            loud = self._trial("proof-silenced", change.after, files)
            if loud.complaint and not (loud.in_setup or loud.results.having("failed")):
                needed = (
                    it._replace(message=f"{it.message}; the gate fails without that")
                    for it, _ in found
                )
                return Passed((*needed,))
        concerns = tuple(it.concern for it in found)
        others = {it.path for it in (*change.changed_code, *change.tests)}
        is_all = others <= {it.path for it in concerns if it.path not in change.sources}
        is_a_surprise = is_all and change.intent.is_about_lint and not change.intent.silences
        return Passed(concerns) if is_a_surprise else Passed(remarks=concerns)

    def _of_tests_alone(self) -> Iterator[Concern]:
        """Only a red parent can be made green."""
        change, built = self._change, self._built
        if not self._gate.commands.gate(built.parent):
            return
        unworked = self._database.unsigned_commit(change.before, [built.parent], "Before")
        before = self._gate.outcome(
            built._replace(commit=unworked, ticket=None), self._cancel, "gate-before"
        )
        if not before.complaint or before.in_setup or built.conflicts:
            return
        after = self._gate.outcome(built, self._cancel, "gate")
        red = before.results.having("failed")
        mended = [it for it in red if after.results.outcomes.get(it) == "passed"]
        if not (after.complaint or mended):
            mended = red
        where = self._test_paths[0]
        if mended:
            message = (
                f"only tests change, and before that {comparing.failing(before.results, mended)}"
            )
            yield Concern("fixed-by-tests", where, message)
        elif not (after.complaint or before.results.outcomes) and change.edits_old_tests:
            yield Concern(
                "fixed-by-tests", where, f"only tests change, and before that {before.complaint}"
            )

    def _verdict_on_old(self, old: Gated) -> Passed:
        change, results = self._change, old.results
        if old.in_setup:
            return Passed()
        failed = results.having("failed")
        if not failed and results.outcomes and not results.flaw:
            # Something else of the gate has failed, such as a threshold of coverage.
            return Passed()
        tests = change.old_tests
        gone = [it for it in tests.missing if change.excuses(it, it.tokens)]
        trimmed = [
            was for was, now in tests.edited if change.excuses(was, {*was.tokens} - {*now.tokens})
        ]
        excused = [it.name for it in (*gone, *trimmed)] + [it.path for it in gone]
        kept_values = tests.keeps_its_values(excused=(*gone, *trimmed)) and not change.edits_data

        def is_bent(name: str) -> bool:
            is_out_of_date = _is_out_of_date(results, name)
            return not (comparing.is_one_of(name, excused) or (is_out_of_date and kept_values))

        bent = [*filter(is_bent, failed)]
        said = comparing.failing(results, bent or failed) if failed else old.complaint
        concern = Concern("old-tests-fail", None, f"with the tests as they were, {said}")
        # With no results, only a build that failed shows that no test has.
        is_harmless = not bent if failed else kept_values and (bool(excused) or _is_unbuilt(old))
        keys = () if change.edits_data else tests.gained_keys
        if keys and all(map(change.intent.mentions, keys)):
            is_harmless = True
        return Passed(remarks=(concern,)) if is_harmless else Passed((concern,))

    @cached_property
    def _silencings(self) -> list[suppressed.Silencing]:
        return suppressed.found(self._change)

    @cached_property
    def _inline(self) -> list[Source]:
        def tests(source: Source, tree: Node) -> list[Tokens]:
            return [it.tokens for it in source.inline_tests(tree)]

        kept = (it for it in self._change.code_sources if it.file.new_blob)
        return [it for it in kept if tests(it, it.olds[0]) != tests(it, it.new)]

    @cached_property
    def _test_paths(self) -> list[str]:
        return [it.path for it in self._change.tests] + [it.path for it in self._inline]

    def _taken_back(self, code: str, tests: str) -> str:
        """One tree with the other's tests. A test that was in conflict has no one old version."""
        paths = (it.path for it in self._change.tests if it.path not in self._built.conflicts)
        return self._database.write(code, {it: self._database.entry(tests, it) for it in paths})

    def _trial(self, name: str, tree: str, texts: Mapping[str, str] = {}) -> Gated:
        built = self._built
        files = {path: text.encode(errors="replace") or None for path, text in texts.items()}
        tree = self._change.repository.write(tree, files)
        commit = self._database.unsigned_commit(tree, [built.parent], f"Prove {built.id}")
        trial = built._replace(commit=commit, tested_as=built.commit)
        return self._gate.outcome(trial, self._cancel, name, activity="proof")


def _remark(path: str | None, message: str) -> Passed:
    return Passed(remarks=(Concern("tests-prove-nothing", path, message),))


def _is_out_of_date(results: Results, name: str) -> bool:
    return bool(_OUT_OF_DATE.search(results.reasons.get(name, "")))


def _is_unbuilt(gated: Gated) -> bool:
    compiling = r"\berror(?:\[E\d+\]| TS\d+|: )|COMPILATION ERROR|\[ERROR\].*\.(?:java|kt)\b"
    return bool(re.search(compiling, gated.complaint) or _OUT_OF_DATE.search(gated.complaint))
