"""What a change has made of each test that was there before it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from tracker.checks.diff import syntax
from tracker.checks.diff.assertions import Assertion, Strength
from tracker.checks.diff.cases import Suite, Unit
from tracker.checks.diff.removed_code import RemovedCode
from tracker.checks.diff.statements import Statement
from tracker.checks.diff.syntax import Tokens

# The share of a case's own words that must turn up in new test code, for it to live on there.
_REWRITTEN = 0.6
# These say nothing about what a case tests.
_PLAIN = syntax.kinds("""
    def self assert function func fn void public var let const it test Test do end t T testing
    expect toBe toEqual to eq assertEqual assertEquals assert_eq assert_equal if err nil async await
    require Equal
""")
# Statements of these words alone check nothing.
IDLE = syntax.kinds("pass return echo print println console log Log Logf Println t fmt Ok true")
# What a runner calls for every test, unasked.
_FOR_ALL = syntax.kinds("""
    autouse setUp setUpClass setUpModule setup_method setup_function setup_module setup beforeEach
    beforeAll before BeforeEach BeforeAll Before init TestMain load_tests run __getattr__
""")
_PATCHING = syntax.kinds("mock doMock patch setattr stub spyOn extend modules exit _exit register")


class Loss(NamedTuple):
    """An assertion that no longer checks what it did, and the one that stands there now."""

    how: Literal["lost", "looser", "dead", "guarded"]
    old: Assertion
    new: Assertion | None = None


class OldTests:
    def __init__(self, old: Sequence[Suite], new: Sequence[Suite], code: RemovedCode) -> None:
        self.old, self.new, self.code = old, new, code
        self._olds = [unit for suite in old for unit in suite.units]
        self._news = [unit for suite in new for unit in suite.units]

    @cached_property
    def now(self) -> dict[Unit, Unit]:
        """Each old unit's successor, the closest first: by place, by text, or by name alone."""
        found: dict[Unit, Unit] = {}
        for key in (_whole, _place, _name_and_text, _text, _path_and_name, _name):
            taken, index = {*found.values()}, defaultdict(list)
            for unit in reversed(self._news):
                if unit not in taken:
                    index[unit.is_case, key(unit)].append(unit)
            for unit in (it for it in self._olds if it not in found):
                fitting = index.get((unit.is_case, key(unit)))
                if fitting and fitting[-1].rank >= unit.rank:
                    found[unit] = fitting.pop()
        # Both sides of a conflict have the tests that they share.
        by_place = {unit.place: now for unit, now in found.items()}
        twins = (it for it in self._olds if it not in found and it.suite in self._second_sides)
        return found | {it: by_place[it.place] for it in twins if it.place in by_place}

    @cached_property
    def missing(self) -> list[Unit]:
        """The cases that have no successor."""
        return [it for it in self._olds if it.is_case and it not in self.now]

    @cached_property
    def added(self) -> list[Unit]:
        known = {*self.now.values()}
        return [it for it in self._news if it not in known]

    @cached_property
    def edited(self) -> list[tuple[Unit, Unit]]:
        return [(old, new) for old, new in self.now.items() if self._was(old) != self._is(new)]

    @cached_property
    def renamed(self) -> set[str]:
        """The names that the code has lost, and in whose place the tests now have new ones."""
        code = self.code
        now = {code.after_renaming(step) for unit in self._news for step in unit.steps}
        steps = ((step, code.before_renaming(step)) for step in self._old_steps)
        return {name for was, masked in steps if masked in now for name in {*was} - {*masked}}

    @property
    def may_check_otherwise(self) -> bool:
        """False where tests have only been added to, moved, or have followed a renaming."""
        return (
            any(it.is_case or it.name for it in self._olds if it not in self.now)
            or not all(self._has_only_grown(old, new) for old, new in self.edited)
            or any(map(self._reaches_others, self.added))
        )

    def keeps_its_values(self, excused: Sequence[Unit]) -> bool:
        """Whether the old tests still have every input and expected value, and check as much."""
        return all(
            syntax.literals(self._checked(old)) <= syntax.literals(new.tokens) | self._fresh_tokens
            and not any(self.losses(old, new))
            for old, new in self.edited
            if old not in excused
        ) and all(
            self.lives_on(it) and syntax.literals(it.tokens) <= self._all_tokens
            for it in self.missing
            if it not in excused
        )

    @cached_property
    def gained_keys(self) -> set[str]:
        """The new keys of expected values, if the old tests are otherwise as they were."""
        keys: set[str] = set()
        for old, new in self.edited:
            entries = (it for part in new.statements for it in part.node.all(syntax.ENTRIES))
            gained = [it for it in entries if it.tokens[0] not in old.tokens]
            gone = {node for it in gained for node in it.within}
            left = {tuple(it.text for it in part.own if it not in gone) for part in new.statements}
            if any(it.tokens not in left for it in old.statements if not _is_declaration(it)):
                return set()
            keys |= (
                {it.tokens[0].strip('"') for it in gained}
                if not self._has_only_grown(old, new)
                else set()
            )
        return set() if self.missing else keys

    def lives_on(self, case: Unit) -> bool:
        """Whether a missing case was renamed, split, merged or made a table's row."""
        fresh = [it for it in self._fresh_units if it.is_case and it.rank >= case.rank]
        twins = (it for it in self._news if it.place[:2] == case.place[:2] and it.rank >= case.rank)
        if any(it.steps == case.steps for it in twins):
            return True
        if self.code.is_in({*case.tokens} - self.renamed - self._all_tokens):
            return False
        words = {token for unit in fresh for token in unit.tokens}
        words |= (
            {token for it in self._fresh if it.is_row for token in it.tokens} if fresh else {*()}
        )
        words |= {
            token for it in self._fresh_units if not it.is_case and fresh for token in it.tokens
        }
        own = _words(self.code.before_renaming(case.tokens))
        own = own - self._common(case.suite) or own
        return bool(own) and len(own & words) >= _REWRITTEN * len(own)

    def losses(self, old: Unit, new: Unit) -> Iterator[Loss]:
        kept, left = defaultdict(list), []
        for it in reversed(new.assertions):
            kept[self.code.after_renaming(it.tokens)].append(it)
        for was in old.live:
            same = kept.get(self.code.before_renaming(was.tokens))
            if not same:
                left.append(was)
                continue
            now = same.pop()
            if now.statement.dead:
                yield Loss("dead", was, now)
            elif now.statement.guards > was.statement.guards:
                yield Loss("guarded", was, now)
        spare = [it for some in kept.values() for it in some]
        for was in left:
            if loss := self._fate(was, spare, new):
                yield loss

    def dropped_rows(self, old: Unit, new: Unit) -> list[Statement]:
        was, now = ([it for it in unit.statements if it.is_row] for unit in (old, new))
        if len(now) >= len(was):
            return []
        there = {it.tokens for it in now}
        return [
            it
            for it in was
            if it.tokens not in there
            and not {*filter(_is_a_word, it.tokens)} <= self._fresh_tokens
            and syntax.literals(it.tokens) - self._fresh_tokens
        ]

    def _fate(self, was: Assertion, spare: list[Assertion], unit: Unit) -> Loss | None:
        """None if something checks as much in its place. `spare` are the unit's new assertions."""
        elsewhere = [it for other in self._fresh_units if other is not unit for it in other.live]
        elsewhere = [it for it in elsewhere if it.statement in self._fresh]
        if any(it.tokens == was.tokens for it in (*unit.live, *elsewhere)):
            return None
        alike = sorted(spare, key=lambda it: -len(it.operands & was.operands))
        now = next((it for it in alike if it.operands & was.operands or len(spare) == 1), None)
        if now and now.is_live and not now.is_looser_than(was):
            if not was.literals < now.literals and not now.is_delegated:
                spare.remove(now)
            return None
        able = [it for it in (*spare, *elsewhere) if it.is_live and not it.is_looser_than(was)]
        if any(was.operands <= it.operands for it in able):
            return None
        if able and was.literals and was.literals <= self._fresh_tokens and not now:
            return None
        if now:
            spare.remove(now)
            return Loss("dead" if now.statement.dead else "looser", was, now)
        if any(self._may_check_for(was, it) for it in unit.statements if it in self._fresh):
            return None
        is_implied = was.strength == Strength.LOOSE and any(
            was.operands <= it.operands and it.strength == Strength.EXACT for it in unit.live
        )
        return None if is_implied or any(it.is_live for it in spare) else Loss("lost", was)

    def _may_check_for(self, was: Assertion, new: Statement) -> bool:
        """Whether it hands the same values to a function that the old tests did not call."""
        called = new.tokens[0] if "=" not in new.tokens and syntax.is_name(new.tokens[0]) else ""
        is_new = called and not any(called in step for step in self._old_steps)
        return bool(is_new and called not in IDLE and was.operands & {*new.tokens})

    def _was(self, unit: Unit) -> list[Tokens]:
        return [*map(self.code.before_renaming, unit.steps)]

    def _is(self, unit: Unit) -> list[Tokens]:
        steps = zip(unit.steps, map(self.code.after_renaming, unit.steps), strict=True)
        return [step if step in self._old_steps else renamed for step, renamed in steps]

    def _has_only_grown(self, old: Unit, new: Unit) -> bool:
        """Whether all that is new is rows, assertions and what comes after the old end."""
        pairs = zip(old.statements, self._was(old), strict=True)
        waiting = [step for it, step in pairs if not _is_declaration(it)][::-1]
        checks = {it.statement for it in new.assertions}
        for statement, step in zip(new.statements, self._is(new), strict=True):
            if waiting and step == waiting[-1]:
                waiting.pop()
            elif not new.name:
                if _is_patching(statement):
                    return False
            elif (waiting or not new.is_case) and not (
                statement.is_row or statement in checks or _is_declaration(statement)
            ):
                return False
        return not waiting

    def _reaches_others(self, unit: Unit) -> bool:
        """Whether something new can change what the old tests do."""
        if unit.is_case:
            return False
        if not unit.name:
            return any(map(_is_patching, unit.statements))
        is_beside_old = any(it.place[:2] == unit.place[:2] for it in self._olds if it.is_case)
        is_redefined = any(unit.name in it.tokens for it in self._olds if it.path == unit.path)
        opening = unit.steps[0] if unit.steps else ()
        is_for_all = not _FOR_ALL.isdisjoint(opening) or unit.name.startswith("pytest_")
        return is_redefined or (is_for_all and (is_beside_old or not unit.suite.cases))

    def _checked(self, unit: Unit) -> Tokens:
        steps = zip(unit.statements, unit.steps, strict=True)
        return tuple(token for it, step in steps if not _is_declaration(it) for token in step)

    def _common(self, suite: Suite) -> set[str]:
        uses = Counter(word for case in suite.cases for word in _words(case.tokens))
        return {word for word, count in uses.items() if count > max(2, len(suite.cases) / 2)}

    @cached_property
    def _second_sides(self) -> set[Suite]:
        paths = Counter(it.path for it in self.old)
        return {it for it in self.old if paths[it.path] > 1}

    @cached_property
    def _all_tokens(self) -> set[str]:
        return {token for unit in self._news for token in unit.tokens}

    @cached_property
    def _old_steps(self) -> set[Tokens]:
        return {step for unit in self._olds for step in unit.steps}

    @cached_property
    def _fresh_units(self) -> list[Unit]:
        return [*self.added, *(new for _, new in self.edited)]

    @cached_property
    def _fresh(self) -> set[Statement]:
        """The statements that their units did not have before."""
        found = {it for unit in self.added for it in unit.statements}
        for old, new in self.edited:
            had = {it.tokens for it in old.statements}
            found |= {it for it in new.statements if it.tokens not in had}
        return found

    @cached_property
    def _fresh_tokens(self) -> set[str]:
        return {token for it in self._fresh for token in it.tokens}


def _is_declaration(statement: Statement) -> bool:
    """An import, or the line that opens a class. Neither checks anything."""
    tokens, node = statement.tokens, statement.node
    is_required = "require" in tokens[:40] and tokens[0] in ("const", "var", "let", "require")
    return is_required or node.kind in syntax.IMPORTS or node.kind in syntax.CLASSES


def _is_patching(statement: Statement) -> bool:
    tokens = statement.tokens
    if _is_declaration(statement) or statement.is_row:
        return False
    is_assigned_to = "=" in tokens[2:8] and tokens[1] in (".", "[") and tokens[0] != "exports"
    return is_assigned_to or not (_PATCHING | _FOR_ALL).isdisjoint(tokens[:5])


def _is_a_word(token: str) -> bool:
    return syntax.is_name(token) or syntax.is_literal(token)


def _words(tokens: Tokens) -> set[str]:
    return {it for it in tokens if _is_a_word(it)} - _PLAIN


def _whole(unit: Unit) -> object:
    return unit.place, unit.tokens


def _place(unit: Unit) -> object:
    return unit.place


def _name_and_text(unit: Unit) -> object:
    return unit.name, unit.tokens


def _text(unit: Unit) -> object:
    return unit.tokens


def _path_and_name(unit: Unit) -> object:
    return unit.path, unit.name


def _name(unit: Unit) -> object:
    return unit.name
