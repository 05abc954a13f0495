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
    r"(?i)(?:add|create|implement|write|build|update|fix|refactor|remove|delete|document|define"
    r"|generate|support|wire|extend|replace|allow|enable|make|show|display|handle|let|prepare|draft"
    r"|automate|convert|migrate|rename|move|modify|improve|set ?up|configure|store|save|track)\b"
)
_MARKED = (
    r"[(\[](?:\w+\s[—–/-]\s)?(?:manual(?:ly)?(?:\s(?:test|step|check|qa|verification|task)s?)?|human(?:\sonly)?"
    r"|by\shand|(?:user|human)\saction|手[动動]|人工)(?:[)\]]|\s/\s(?!auto)|,\sout|\s—)"
)
_TRYING = r"(?:(?:smoke.?|re.?)?test|verif|check|confirm|try|validat|inspect|qa\b|walk|exercis)"
_MANUAL = re.compile(
    rf"""(?ix)
    {_MARKED} | ^(?:manual|human)\W*: | ^a\ (?:person|human)\b
    | ^(?:(?:run|do|perform|complete|final|conduct|execute|user|conductor)\W+(?:an?\ |the\ )?)*
        (?: manually\ (?:{_TRYING}|review|run\b)
        | (?:manual|hands-on|exploratory|in-game)\ (?!logic)(?:[\w/-]+\ ){{0,2}}?
          (?:{_TRYING}|review|acceptance|smoke|pass\b)\w*
          (?:\W*$|\s*[:(,—–'"`…]|\ -|\ (?:of|on|in|for|with|against|per|using|that|via|and)\b
          |\ (?:checklist|plan|steps|scenarios|pass)\b))
    | ^(?:{_TRYING}|run\b).*\b(?:manually|by\ hand|manual\ (?:checklist|test\ plan))
        \W*(?:$|[,;:(—–-]|on\b|in\b)
    | ^(?:{_TRYING}|run\b|install).*\bon\ (?:an?\ |the\ )?
        (?:(?:real|physical|actual)\ (?:\w+\ )?(?:phone|device|iphone|ipad|hardware|tablet)|phone)
    | ^(?:(?:git\ )?(?:commit|tag|merge|push|build)\W+(?:and\ )?)*
        (?: deploy(?:\W*$|\ (?:(?:to|the|all|an?|it)\b|(?-i:[A-Z][a-z]+\ [a-z])))
        | [\w-]+\ deploy\ -- | publish\W+(?:and\ verify|$)
        | (?:deploy|publish|release|ship|promote|roll\ ?out|submit|upload|push|apply|run)\b
          (?:\ \S+){{0,6}}?\ (?:to|in|on|against)\ (?:the\ |remote\ )?\(?
          (?:prod(?:uction)?|staging|npm|pypi|crates\.io|testflight|vercel|netlify|heroku
          |(?:app|play|chrome\ web)\ store|google\ play|cloudflare)\b
          (?!\ (?:build|mode|code|bundle|config|table)))
    | ^(?:monitor|smoke.?test|verify)\b.*\bin\ production\b(?!\ (?:build|mode))
    | ^(?:get|obtain|request|collect|await|wait\ for)\b.*\b(?:sign.?off|approval)\ ?(?:from|by|\W*$)
    | ^(?:stakeholder|legal|product\ owner|user)\ (?:sign.?off|approval|acceptance\ test\w*)\W*$
    | ^(?:conduct|hold|run)\ (?:an?\ )?(?:usability|user\ acceptance|user)\ (?:test|stud|interview)
    | ^(?:手[动動]|人工|真机)\w{{0,3}}?(?:测试|測試|验证|驗證|验收|テスト|確認)
    | 수동\ (?:검증|테스트)
    | ^(?:teste?s?|pruebas?|verifica\w+|valida\w+)\ manua[il]\w*\b(?!\ [a-z]{{4}})
    """
)
_AUTOMATED = re.compile(
    r"(?i)automat|workflow(?!\.md)|pipeline|\bscript|\bci\b|\bactions\b|playwright|cypress"
    r"|\b(?:when|whenever|on (?:every|each|push|tag|merge))\b"
)
_CHECKPOINT = re.compile(r"(?i)(?:\w+ )?checkpoint(?: \d+)?\s*(?:[-–—:(]|$)")
_RUN = r"(?:ensure|make sure|verify|confirm|check|(?:re-?)?run)\b"
_ALL_PASS = re.compile(
    rf"(?i){_RUN}(?: that)?(?: (?:all|the|full|whole|entire|complete|existing|unit|final))+"
    r"(?: tests?| suite)+(?: (?:still )?pass(?:es)?| are (?:green|passing))?\W*$"
)
_ONLY_TESTS = re.compile(rf"(?i){_RUN}.*\b(?:tests?|suite|pytest|regressions)\b")
_ASKS_FOR_MORE = re.compile(
    r"(?i)\b(?:lint\w*|type.?(?:check|error)\w*|tsc|coverage|review|document\w*|manual\w*|browser"
    r"|deploy\w*|performance|e2e|write|add|create|implement|update|remove|demo|render\w*)\b"
)
_NO_DEMAND = re.compile(
    r"(?i)[\s_*`-]*$|(?:requirements|status|blocked by|depends|expect\w*|acceptance criteria)\b"
    r"|ask (?:the user|if)\b"
)
_A_CHECK = re.compile(
    r"(?i)(?:(?:final|full|end-to-end|complete) )+(?:verification|validation|checks?|test run)\b"
    rf"|(?:verification|validation)\W*$|{_RUN}.*\b(?:tests|suite|checks?|lint\w*|builds?)\b"
)
_OF_TESTS = re.compile(
    r"(?i)(?:(?:write|add|create)\b.*\btests?\b|(?:\w+ )?tests?\b(?! (?:runner|harness|helper)))"
)
_RED_TITLE = re.compile(
    r"(?i)\bfailing\b.*\btests?\b|\btests? first\b|\bred phase\b|\((?:tdd )?red\)"
    r"|\bexploration test"
)
_MUST_FAIL = re.compile(r"(?i)(?:must|should|expected to|outcome\W+tests?) fail|red on purpose")
_UNTIL = re.compile(r"(?i)\b(?:fail\w*|errors?|red)\b.{0,120}\buntil (?:task|phase) \d")
_MENDS = re.compile(r"(?i)\bimplement\b(?!ing|ation)|\b(?:and|then) fix|make (?:\w+ ){1,2}pass")


def nature_of(title: str, body: str, parts: Sequence[Part] = (), following: str = "") -> Nature:
    """`following` is the title of the plan's next task."""
    title = bare(title)
    if _is_manual(title) or (parts and all(it.is_manual for it in parts)):
        return "manual"
    if _CHECKPOINT.match(title) or _ALL_PASS.match(title):
        return "checkpoint" if _asks_only_for_tests(title, body) else "change"
    if "until" in body and _UNTIL.search(body):
        return "red"
    if "est" not in title or any(map(_MENDS.search, (title, *(it.text for it in parts)))):
        return "change"
    is_first = _MUST_FAIL.search(body) or re.match(r"(?i)implement\b", bare(following))
    return "red" if _RED_TITLE.search(title) or (_OF_TESTS.match(title) and is_first) else "change"


def is_manual(box: str) -> bool:
    return box.endswith(LEFT) or _is_manual(bare(box))


def is_a_checkpoint(title: str) -> bool:
    return bool(_CHECKPOINT.match(bare(title)))


def is_a_check(title: str) -> bool:
    """Whether to change nothing may be to do it."""
    title = bare(title)
    is_more = re.search(rf"(?i)\b(?:and|then) {_BUILDS.pattern[4:]}(?! any)", title)
    return is_a_checkpoint(title) or (bool(_A_CHECK.match(title)) and not is_more)


def bare(text: str) -> str:
    """A title or a box without its number, its tags and its emphasis."""
    return _LEAD.sub("", text[:400].replace("**", ""), count=1).strip()


def _is_manual(text: str) -> bool:
    if re.match(f"(?i){_MARKED}", text):
        return True
    said = re.sub(r"`[^`]*`", "…", text)
    if not _MANUAL.search(said):
        return False
    is_built = _BUILDS.match(said) and not re.match(r"(?i)build\W+and deploy", said)
    is_outright = re.match(r"(?i)(?:conductor\W+)?(?:user )?manual", said)
    return bool(is_outright) or not (is_built or _AUTOMATED.search(said))


def _asks_only_for_tests(title: str, body: str) -> bool:
    lines = (bare(re.sub(r"^[\s>#*+-]*(?:\[.\])?", "", it)) for it in body.splitlines())
    demands = [it for it in lines if not _NO_DEMAND.match(it)]
    is_of_tests = demands or re.search(r"(?i)\btests?\b|\bsuite\b|checkpoint\W*\d*$", title)
    # After the dash, a title names what has been built so far.
    named = [] if demands and not re.search(r"(?i)\btests?\b|\breview", title) else [title]
    asks_for_more = any(map(_ASKS_FOR_MORE.search, (*named, *demands)))
    return bool(is_of_tests) and all(map(_ONLY_TESTS.match, demands)) and not asks_for_more
