"""Tickets that are no ordinary change, and boxes that only a person can tick, known by their words.

To take real work for one of these would leave it undone, so the patterns err the other way. A
worker says with `finish` what they miss.
"""

import re
from collections.abc import Sequence

from tracker.tickets.model import Nature, Part

# What a landing writes after a box that its worker has left.
LEFT = " (left for a person)"

_LEAD = re.compile(
    r"(?i)(?:[\W_]*?(?:\[(?:P|US\d+)\]|\b(?:step|task|phase)(?=\W*[:\d])"
    r"|(?:T-?)?\d[\d.]*[a-z]?\b))*[\s*_:.)—–-]*"
)
_BUILDS = re.compile(
    r"(?i)(?:add|create|implement|write|build(?!\W+and deploy)|update|fix|refactor|remove|delete"
    r"|document|define|generate|support|wire|extend|replace|allow|enable|make(?! sure)|show|display"
    r"|handle|let|prepare|draft|automate|convert|migrate|rename|move|modify|improve|set ?up"
    r"|configure|store|save|track)\b"
)

# What only a person can do.
_MARKED = re.compile(
    r"(?i)[(\[](?:\w+ [—–/-] )?(?:manual(?:ly)?(?: (?:test|step|check|qa|verification|task)s?)?"
    r"|human(?: only)?|by hand|(?:user|human) action|手[动動]|人工)(?:[)\]]| / (?!auto)|, out| —)"
)
_ADDS_A_FEATURE = re.compile(r"(?i)(?:add|implement|support|allow|show|user story)\b")
_TRYING = r"(?:(?:smoke.?|re.?)?test|verif|check|confirm|try|validat|inspect|qa\b|walk|exercis)"
_ENDS = r"(?:\W*$|\s*[:(,;—–'\"`…]|\ -|\ (?:of|on|in|for|with|against|per|using|that|via|and)\b)"
_DEVICE = r"(?:phone|device|iphone|ipad|android|ios|hardware|tablet)s?"
_SAYS_MANUAL = re.compile(
    rf"""(?ix) (?:manual|human)\W*:
    | (?:(?:run|do|perform|complete|final|conduct|execute|user|conductor)\W+(?:an?\ |the\ )?)*
      (?: manually\ (?:{_TRYING}|review|run\b)
      | (?:manual|hands-on|exploratory|in-game)\ (?!logic)(?:[\w/-]+\ ){{0,2}}?
        (?:{_TRYING}|review|acceptance|smoke|pass\b)\w*
        (?:{_ENDS}|\ (?:checklist|plan|steps|scenarios|pass)\b))
    | (?:手[动動]|人工|真机)\w{{0,3}}?(?:测试|測試|验证|驗證|验收|テスト|確認)
    | .*수동\ (?:검증|테스트)
    | (?:teste?s?|pruebas?|verifica\w+|valida\w+)\ manua[il]\w*\b(?!\ [a-z]{{4}})"""
)
_NEEDS_A_PERSON = re.compile(
    rf"""(?ix) (?:{_TRYING}|run\b).*\b(?:manually|by\ hand|manual\ (?:checklist|test\ plan)){_ENDS}
    | (?:{_TRYING}|run\b|install).*\bon\ (?:an?\ |the\ )?(?:real|physical|actual)
        \ (?:\w+\ )?{_DEVICE}
    | (?:(?:smoke.?)?test|try|check)\b.*\bon\ (?:an?\ )?{_DEVICE}{_ENDS}
    | (?:(?:git\ )?(?:commit|tag|merge|push|build)\W+(?:and\ )?)*
      (?: deploy(?:\W*$|\ (?:(?:to|the|all|an?|it)\b|(?-i:[A-Z][a-z]+\ [a-z])))
      | [\w-]+\ deploy\ -- | publish\W+(?:and\ verify|$)
      | (?:deploy|publish|release|ship|promote|roll\ ?out|submit|upload|push|apply|run)\b
        (?:\ \S+){{0,6}}?\ (?:to|in|on|against)\ (?:the\ |remote\ )?\(?
        (?:prod(?:uction)?|staging|npm|pypi|crates\.io|testflight|vercel|netlify|heroku
        |(?:app|play|chrome\ web)\ store|google\ play|cloudflare)\b
        (?!\ (?:build|mode|code|bundle|config|table)))
    | (?:monitor|smoke.?test)\b.*\bin\ production\W*$
    | (?:get|obtain|request|await|wait\ for)\b.*\b(?:sign.?off\W*$|(?:sign.?off|approval)\ from\b)
    | (?:stakeholder|legal|product\ owner|user)\ (?:sign.?off|acceptance\ test\w*)\W*$
    | (?:conduct|hold|run)\ (?:an?\ )?(?:usability|user\ acceptance)\ (?:test|stud)"""
)
_IS_CODE = re.compile(
    r"(?i)automat|pipeline|\bci\b|\bactions\b|playwright|cypress|\b(?:and|then) (?:fix|add)\b"
    r"|\bwhenever\b|\bon (?:every|each|push|tag|merge)\b"
)

# What asks only for a check.
_CHECKPOINT = re.compile(r"(?i)(?:final |last )?checkpoint(?: \d+)?\s*(?:[-–—:(]\s*|$)")
_RUN = r"(?:ensure|make sure|verify|confirm|check|(?:re-?)?run)(?: that)?"
_OF_THE_SUITE = "all|the|full|whole|entire|complete|existing|unit|final|tests?|suite|still|are"
_ALL_PASS = re.compile(
    rf"(?i){_RUN}(?=.*(?:test|suite))(?: (?:{_OF_THE_SUITE}|pass(?:es|ing)?|green))+\W*$"
)
_ONLY_TESTS = re.compile(
    rf"(?i){_RUN}(?: [\w-]+){{0,5}} `?(?:tests?|suite|pytest|regressions|(?:npm|make) test)\b"
)
_ASKS_FOR_MORE = re.compile(
    r"(?i)\b(?:lint\w*|type.?(?:check|error)\w*|tsc|coverage|review|document\w*|manual\w*|browser"
    r"|deploy\w*|performance|e2e|write|add|create|implement|update|remove|demo|render\w*|parallel)\b"
)
_NO_DEMAND = re.compile(
    r"(?i)[\s_*`-]*$|(?:requirements|status|blocked by|depends|expect\w*|acceptance criteria)\b"
    r"|ask (?:the user|if)\b"
)
_A_CHECK = re.compile(
    r"(?i)(?:(?:final|full|end-to-end|complete) )+(?:verification|validation|checks?|test run)"
    r"\s*(?:$|[-–—:(])|verification\W*$"
    rf"|{_RUN}(?:,? (?:{_OF_THE_SUITE}|pass(?:es)?|and|required|lint(?:er|ing)?|types?|typescript"
    r"|checks?|builds?|succeeds))+\W*$"
)

# What must leave tests failing.
_OF_TESTS = re.compile(r"(?i)(?:write|add|create)\b.*\btests?\b|(?:\w+ )?tests(?:\W*$| for| \()")
_RED_TITLE = re.compile(
    r"(?i)(?:write|add|create)\b.*\b(?:failing\b.*\btests?|exploration tests?)\b"
    r"|(?:write )?tests first(?![\w-])|(?:tdd\W+)?red phase\b|.*\btests? \((?:tdd )?red\)"
    r"|checkpoint\W.*\btests? (?:\w+ )?fails?\b"
)
_MUST_FAIL = re.compile(r"(?i)(?:must|should|expected to|outcome\W+tests?) fail|red on purpose")
_UNTIL = re.compile(r"(?i)\b(?:fail\w*|errors?|red)\b.{0,120}\buntil (?:task|phase) \d")
_MENDS = re.compile(r"(?i)\bimplement\b|\b(?:and|then) fix|make (?:\w+ ){1,2}pass")


def nature_of(title: str, body: str, parts: Sequence[Part] = (), following: str = "") -> Nature:
    """`following` is the next task's title. A box that asks for code outweighs a title."""
    title = bare(title)
    if _is_manual(title) and not any(builds(it.text) and not it.is_manual for it in parts):
        return "manual"
    if _is_red(title, body, parts, following):
        return "red"
    return "checkpoint" if _asks_only_for_tests(title, body) else "change"


def is_manual(box: str) -> bool:
    return box.endswith(LEFT) or _is_manual(bare(box))


def builds(text: str) -> bool:
    return bool(_BUILDS.match(bare(text)))


def is_a_checkpoint(title: str) -> bool:
    return bool(_CHECKPOINT.match(bare(title)))


def is_a_check(title: str) -> bool:
    """Whether to change nothing may be to do it."""
    title = bare(title)
    if opening := _CHECKPOINT.match(title):
        rest = title[opening.end() :]
        return bool(re.match(rf"(?i)$|{_RUN}\b|review\b|.*\b(?:complete|done|ready)\W*$", rest))
    return bool(_A_CHECK.match(title))


def bare(text: str) -> str:
    """A title or a box without its number, its tags and its emphasis."""
    return _LEAD.sub("", text[:400].replace("**", ""), count=1).strip()


def _is_manual(text: str) -> bool:
    said = re.sub(r"`[^`]*`", "…", text) if "`" in text else text
    if _SAYS_MANUAL.match(said) or (_MARKED.search(said) and not _ADDS_A_FEATURE.match(said)):
        return True
    return bool(_NEEDS_A_PERSON.match(said)) and not _IS_CODE.search(said)


def _is_red(title: str, body: str, parts: Sequence[Part], following: str) -> bool:
    if "until " in body and _UNTIL.search(body):
        return True
    is_titled_so = _RED_TITLE.match(title)
    if not (is_titled_so or _OF_TESTS.match(title)):
        return False
    is_first = is_titled_so or _MUST_FAIL.search(body) or re.match(r"(?i)impl", bare(following))
    return bool(is_first) and not any(map(_MENDS.search, (title, *(it.text for it in parts))))


def _asks_only_for_tests(title: str, body: str) -> bool:
    opening = _CHECKPOINT.match(title)
    rest = title[opening.end() :] if opening else title
    is_titled_so = _ALL_PASS.match(rest) or (opening and not rest)
    if not (opening or is_titled_so):
        return False
    lines = (bare(re.sub(r"^[\s>#*+-]*(?:\[.\])?", "", it)) for it in body.splitlines())
    demands = [it for it in lines if not _NO_DEMAND.match(it)]
    if not all(_ONLY_TESTS.match(it) and not _ASKS_FOR_MORE.search(it) for it in demands):
        return False
    # Any other words after the dash may only name what has been built so far.
    has_no_demand = not (_BUILDS.match(rest) or re.search(r"(?i)\b(?:review|lint|manual)", rest))
    return bool(is_titled_so or (has_no_demand and any("tests pass" in it for it in demands)))
