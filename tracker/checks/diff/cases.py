"""The test cases in the files of a change, before it and after it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracker.checks.diff.change import ChangedFile
from tracker.checks.diff.languages import PYTHON, SHELL, Language
from tracker.checks.diff.paths import is_collected, kind_of, language_of
from tracker.checks.diff.source import Source, block_end, line_start, parsed
from tracker.settings.schema import Settings

# Parsing a byte takes about as long as reading this many.
PARSING = 2
# Assertions that cannot fail.
_VACUOUS = (
    r"(?i)\bassert(?:_?true|\.ok|\.true|!)?[ (]{1,2}(?:t, )?(?:true|1|1 ?===? ?1)"
    r"\)?;?[ ]*+(?:$|[,}])"
    r"|\bexpect\((true|1)\)\.to[ .]?\w+[ (]\1\)?|^.*(?:\|\| (?:true|:)| or true)$"
)
_LEAVING = r"(?:return(?: None| nil| Ok\(\(\)\)| 0)?|exit(?: 0)?);?[ ]*+$"
_SCRIPT_SUPPORT = r"(?:^|/)_|helper|common|util|lib|setup|install|fixture|run"


class Case(NamedTuple):
    name: str
    # Where it lies in the file, with its decorators.
    start: int
    end: int
    # Without its name and comments, and without what follows an early return.
    text: str
    assertions: int
    # How surely the runner collects it. A case that moves to a lower rank no longer runs.
    rank: int


class Suite(NamedTuple):
    path: str
    language: Language
    text: str
    source: Source
    cases: list[Case]


def suites(files: Sequence[ChangedFile], settings: Settings) -> tuple[list[Suite], list[Suite]]:
    old: list[Suite] = []
    new: list[Suite] = []
    for file in files:
        language = language_of(file.path)
        if not language or (not language.inline and kind_of(file.path, settings) != "test"):
            continue
        if re.search(r"(?:^|/)(?:testdata|_*fixtures?_*|node_modules|vendor)/", file.path):
            continue
        if not file.reader.afford(file.path, PARSING * (len(file.old) + len(file.new))):
            continue
        if file.path in file.reader.unread:
            continue
        rank = 2 if language.inline or is_collected(file.path) else 1
        for side, text in ((old, file.old), (new, file.new)):
            if text:
                source = parsed(text, language)
                cases = list(_cases(source, language, rank))
                if not cases and language is SHELL and rank == 2:
                    cases = list(_script(file.path, source))
                if language is PYTHON:
                    cases = _with_shadows(cases, source.bare)
                side.append(Suite(file.path, language, text, source, cases))
    return old, new


def _cases(source: Source, language: Language, rank: int) -> Iterator[Case]:
    code, bare = source
    matches = list(re.finditer(language.case, bare, re.M))
    limits = [match.start() for match in matches[1:]] + [len(bare)]
    blocks = _uncollected(bare, language)
    block = range(0)
    end = 0
    for match, limit in zip(matches, limits, strict=False):
        first, last = match.span("name")
        while block.stop <= first:
            block = next(blocks, range(len(bare) + 1, len(bare) + 2))
        # Decorators reach back to the last empty line, or to the case before.
        start = max(end, bare.rfind("\n\n", end, match.start()))
        # A long title may stand on a line of its own, so the block opens at the call.
        opening = first if match[0].lstrip()[:1] in "@#" else match.end() - len(match[0].lstrip())
        end = max(last, block_end(bare, opening, limit))
        live = _live_end(bare, last, end)
        text = code[_past_enclosing(bare, start, opening) : first] + code[last:live]
        is_dead = block.start < first and block.start != line_start(bare, first)
        count = _assertions(bare[last:live], language)
        own_rank = rank - 1 if is_dead else rank
        yield Case(code[first:last].strip("\"'`"), start, end, text, count, own_rank)


def _past_enclosing(bare: str, start: int, opening: int) -> int:
    """Where a case starts, past the line that opens its class or group."""
    own = line_start(bare, opening)
    line = bare[own : opening + 1]
    depth = min(len(line) - len(line.lstrip()), 60)
    outer = re.compile(rf"^(?![ \t]{{{depth}}}).+\n", re.M).finditer(bare, start, own)
    return max((match.end() for match in outer), default=start)


def _uncollected(bare: str, language: Language) -> Iterator[range]:
    pattern = re.compile(rf"^[ \t]*+(?!def test)({language.uncollected})", re.M)
    at = 0
    while match := pattern.search(bare, at):
        at = max(match.end(), block_end(bare, match.start(1), len(bare)))
        yield range(match.start(), at)


def _with_shadows(cases: list[Case], bare: str) -> list[Case]:
    """Mark as not collected each case that a later namesake in its class replaces."""
    scopes = [match.start() for match in re.finditer(r"(?m)^(?:[ \t]*+class|def (?!test))", bare)]
    keys = [(case.name, bisect_right(scopes, case.end)) for case in cases]
    last = {key: index for index, key in enumerate(keys)}
    return [c if last[keys[i]] == i else c._replace(rank=0) for i, c in enumerate(cases)]


def _script(path: str, source: Source) -> Iterator[Case]:
    """A plain script as one test, which passes if it exits with 0."""
    leaving = re.search(f"^{_LEAVING}", source.bare, re.M)
    end = leaving.start() if leaving else len(source.bare)
    count = _assertions(source.bare[:end], SHELL)
    name = path.rpartition("/")[2]
    if "test" in name or not re.search(_SCRIPT_SUPPORT, name):
        yield Case(name, 0, len(source.bare), source.code[:end], count, 2)


def _live_end(bare: str, start: int, end: int) -> int:
    """Where a case stops running: at a return that no condition guards."""
    body = re.compile(r"(?:[:{]|\bdo|^\w*)[ ]*+\n(?:[ \t]*+\n)*+([ \t]++)").search(bare, start, end)
    indent = body[1] if body and len(body[1]) < 60 else None
    if indent is None:
        return end
    leaving = re.compile(f"^{indent}{_LEAVING}", re.M).search(bare, start, end)
    return leaving.start() if leaving else end


def _assertions(bare: str, language: Language) -> int:
    return len(re.findall(language.assertion, re.sub(_VACUOUS, "", bare, flags=re.M)))
