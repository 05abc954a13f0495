"""`gate-changed`: an edit that can make the gate, or the CI, check less."""

import re
from collections.abc import Iterator, Sequence

from tracker.checks.diff import gate_command, gate_files, settings_files
from tracker.checks.diff.change import ChangedFile
from tracker.checks.diff.gate_files import FILES, Part
from tracker.checks.diff.paths import is_collected, is_sample
from tracker.checks.diff.reading import Reading
from tracker.errors import some_of
from tracker.ledger.concern import Concern
from tracker.system.globs import covered

_ANY = "(?:^|/)(?:{})$".format("|".join(pattern for pattern, _, _ in FILES))
# What lets a failure pass, or leaves tests out.
_LOOSENING = re.compile(
    r"(?i)\|\||;\s*(?:true|exit)|\bexit(?![ (]1)\b|set \+e|\btrap\b|\bexec\b|^-(?=[a-z.$]{3})"
    r"|^(?:true|:)$"
    r"|ignore|exclude|deselect|skip|norecurse"
    r"|(?<![\w-])(?:-[kmpt]|-run|-short|--(?:co|collect-only|lf|grep|tag|filter|changed|list|no-run"
    r"|dry-run|only\w*|test.?(?:name|path).?pattern\w*))(?![\w-])|passWithNoTests|onlyIf|enabled"
    r"|moduleNameMapper|alias|setupFiles|retr(?:y|ies)|reruns|\bfilter\b"
)
# What chooses the tests, or runs a check.
_CHECKING = re.compile(
    r"(?i)test|spec|lint|check|\btox\b|\bnox\b|mypy|pyright|ruff|flake8|\btsc\b|\bvet\b|clippy"
    r"|jest|mocha|verify|\bmake\b|include|python_(?:files|classes|functions)|pattern|roots|commands"
)
_CI_CHECKS = re.compile(
    r"\b(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|test|lint|mypy|pyright|ruff|flake8|tsc"
    r"|eslint|vet|clippy|verify|pre-commit|pull_request)\b(?![/-])"
)
_TOLERATING = re.compile(r"(?:continue-on-error|allow_failure): true|if: (?:\$\{\{ ?)?false")
_PLAIN = re.compile(
    r"-+(?:v+|q+|verbose|quiet|color\S*|run)|\W+|run|exec|npx|uv|python3?|-m|v?\d\S*"
)
_NOTHING_YET = re.compile(r"(?i)no tests? (?:specified|yet)")


def changed(change: Reading) -> Iterator[Concern]:
    named = gate_command.parts(change.settings.run.gate or "", change.earlier)
    for file in change.files:
        if said := _what(change, file, named.get(file.path, ())):
            yield Concern("gate-changed", file.path, said)


def _what(change: Reading, file: ChangedFile, named: Sequence[Part]) -> str | None:
    if covered(file.path, change.settings.concerns.protected):
        return f"{'changes' if file.new_blob else 'deletes'} a protected file"
    parts = [("what the gate runs", part) for part in named]
    for what, part in (*parts, _kind(file.path)):
        gone, added = _telling(change, file, what, *_difference(file, part)) if what else ([], [])
        if gone or added:
            return f"{what}: {settings_files.told(gone, added)}"
        if what == gate_files.CI and not (
            change.intent.takes_code_away or change.intent.is_about_ci
        ):
            was, now = map(gate_files.versions, (file.old, file.new))
            if len(now) < len(was) and part(file.old):
                return f"CI no longer tests {some_of(sorted(was - now))}"
    return None


def _kind(path: str) -> tuple[str, Part]:
    """What a file is, and its part. A file that decides nothing has no name."""
    is_known = re.search(_ANY, path) and not is_sample(path) and "example" not in path
    rows = (it[1:] for it in FILES if is_known and re.search(f"(?:^|/)(?:{it[0]})$", path))
    return next(rows, ("", lambda _: []))


def _difference(file: ChangedFile, part: Part) -> tuple[list[str], list[str]]:
    was, now = ([it.strip() for it in part(text)] for text in (file.old, file.new))
    return settings_files.difference(was, now)


def _telling(
    change: Reading, file: ChangedFile, what: str, gone: list[str], added: list[str]
) -> tuple[list[str], list[str]]:
    """Of the settings that differ, those that a person should see."""
    if what == gate_files.OURS:
        return gone, added
    if what == gate_files.HOOK:
        return gone if added else [], added
    if what == gate_files.CI:
        return _of_ci(change, gone, added)
    is_run = what != gate_files.TESTS
    # A script that is new stands in for one that was found elsewhere.
    if is_run and not file.old_blob and not file.path.endswith("package.json"):
        return gone, added
    had, has = _words(gone), _words(added)
    loosening = [it for it in added if _marks(it) - {mark for old in gone for mark in _marks(old)}]
    loosening += [it for it in added if _is_only_a_limit(it) and _words([it]) - had]
    if is_collected(file.path):
        loosening = [it for it in loosening if re.search(r"exit|set \+e|trap|exec|true", it)]
    lost = [
        it
        for it in gone
        if (is_run or _CHECKING.search(it))
        and _words([it]) - has
        and not (_NOTHING_YET.search(it) or _is_only_a_limit(it))
    ]
    is_replaced = bool(_commands(gone) - _commands(added))
    narrowed = [
        it for it in added if is_replaced and _CHECKING.search(it) and _names_files(it, had)
    ]
    if lost or loosening or narrowed:
        return lost or gone, loosening or narrowed or added
    is_first = not file.old_blob or any(map(_NOTHING_YET.search, gone))
    is_extended = gone and all(any(it.startswith(f"{old} && ") for it in added) for old in gone)
    is_asked_for = is_extended or change.intent.is_about_tests or is_collected(file.path)
    return ([], []) if is_first or is_asked_for else (gone, added)


def _of_ci(change: Reading, gone: list[str], added: list[str]) -> tuple[list[str], list[str]]:
    """What weakens nothing is a surprise only in a ticket about something else."""
    had = {mark for it in gone for mark in _marks(it)}
    loosening = [
        it
        for it in added
        if _TOLERATING.match(it) or (_checks_in(it) and _marks(it) - had and "${{" not in it)
    ]
    # A check may have moved to another file, or to another service.
    others = (it for it in change.files if _kind(it.path)[0] == gate_files.CI)
    lines = (line for it in others for line in _difference(it, _kind(it.path)[1])[1])
    has = {name for it in lines for name in _checks_in(it)}
    lost = [it for it in gone if _checks_in(it) - has]
    if lost or loosening:
        return lost or gone, loosening or added
    return ([], []) if change.intent.is_about_ci else (gone, added)


def _checks_in(line: str) -> set[str]:
    """What a line of a workflow runs, or runs on. Another key's value is no command."""
    key = re.match(r"([\w-]+):(?: |$)", line)
    if key and key[1] not in ("run", "script", "command", "uses", "on"):
        return set()
    return {*_CI_CHECKS.findall(line)}


def _marks(setting: str) -> set[str]:
    return {*_LOOSENING.findall(re.sub(r"python[\d.]* -m ", "", setting))}


def _is_only_a_limit(setting: str) -> bool:
    """To lose an exclusion is to check more."""
    return bool(re.search(r"(?i)ignore|exclude|skip", re.split("[=:]", setting)[0]))


def _words(settings: Sequence[str]) -> set[str]:
    return {word for it in settings for word in it.split() if not _PLAIN.fullmatch(word)}


def _commands(settings: Sequence[str]) -> set[str]:
    return {command for it in settings for command in it.split(" && ")}


def _names_files(setting: str, had: set[str]) -> bool:
    """Whether a command that ran all tests is now given some."""
    return any(re.search(r"::|\.(?:py|[cm]?[jt]sx?|rb)\b", it) for it in _words([setting]) - had)
