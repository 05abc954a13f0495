"""How each language lays out, writes and skips its tests. The patterns are regular expressions."""

from typing import NamedTuple


class Language(NamedTuple):
    suffixes: str
    # The paths that the usual runners collect.
    collected: str
    comment: str
    string: str
    # Those below see no comments, and see only the quotes of a string.
    # The start of a test case, with a group `name`.
    case: str
    assertion: str
    # A definition in code, with the name in the last group that matched.
    definition: str
    # Markers that always stop a test, unless an `if` guards them.
    skip: str
    # Markers that hold a condition of their own.
    skip_if: str = "(?!)"
    only: str = "(?!)"
    # The first line of a block whose cases the runner passes over.
    uncollected: str = r"if ?\(? ?(?:false|0) ?\)? ?\{?$"
    # A comment that takes the whole file out of the run.
    directive: str = "(?!)"
    # What shows that a file of code holds tests too.
    inline: str | None = None


# An unclosed string or comment matches too, so that no text is searched twice.
_QUOTED = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""
_TRIPLE = r'"""(?:\\.|[^\\])*?(?:"""|\\?\Z)'
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HERE = r"""<<[-~]?['"]?(?P<end>[A-Z_]{2,30})\b.*?(?:^[ \t]*+(?P=end)$|\Z)"""
_TITLE = r"""(?P<name>["'`][^"'`\n]*+["'`]?|[\w.]*+)"""

PYTHON = Language(
    suffixes="py",
    collected=r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$",
    comment=r"#[^\n]*",
    string="|".join((_TRIPLE, _TRIPLE.replace('"', "'"), _QUOTED)),
    case=r"^[ \t]*+(?:async )?def (?P<name>test\w*+)",
    assertion=r"\b(?:assert\w*|raises|warns|fail|raise)\b",
    definition=r"^[ \t]*+(?:async )?(?:def|class) (\w++)|^(\w++) ?[:=]",
    skip=r"\bmark\.(?:skip|xfail)\b(?!\(\s*+(?!reason|strict|raises|run)[a-zA-Z])"
    r"|\b(?:pytest\.(?:skip|xfail|exit)|unittest\.skip|skipTest|SkipTest)(?=\()|raise SkipTest"
    r"|@skip\b|\bexpectedFailure\b|__test__ = False|\bskip[iI]f\((?:True|1)\b",
    skip_if=r"\bmark\.(?:skipif|xfail)\b|\b(?:skipIf|skipUnless|importorskip)\b",
    only=r"\bmark\.only\b",
    uncollected=r"(?:class (?!Test)\w++(?:\((?:object)?\))?|if (?:False|0)|def \w++\(.*\)):",
)
JAVASCRIPT = Language(
    suffixes="js jsx mjs cjs ts tsx mts cts",
    collected=r"[._-](?:test|spec|cy)\.\w+$|(?:^|/)(?:__tests__/|test\.\w+$|test-[^/]*$)",
    comment=_SLASHES,
    string=rf"{_QUOTED}|`(?:\\.|[^`\\])*+`?"
    r"|/(?:(?<=[(,=]/)|(?<=[,=:] /))(?![/*])(?:\\.|[^/\\\n])*+/?",
    case=r"(?<![\w.$])(?:[xf]?it|x?test|specify|Deno\.test|t\.test)"
    r"(?:\.(?:only|skip|todo|concurrent|serial|failing|fails|fixme|each|for|skipIf|runIf))*+"
    rf"(?:\(\s*+|(?=`)){_TITLE}",
    assertion=r"\b(?:expect\w*|assert\w*|should|throw|t\.\w+)\b",
    definition=r"\b(?:function\*?|class) (\w++)|^(?:export )?(?:const|let|var) (\w++)"
    r"|^[\w.]{1,80}\.(\w++) =|^[ \t]++(?:async |static )*+(\w++)\([^()\n]*+\)[^(){\n]*+\{",
    skip=r"\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.concurrent|\.serial)?"
    r"\.(?:skip|todo|failing|fails|fixme)\b(?=[(.])|(?<![\w.])x(?:it|test|describe|context)(?=[(.])"
    r"""|(?<=["'`], \{) ?(?:skip|todo): (?:true|["'])""",
    skip_if=r"\.(?:skipIf|runIf)\b|\b(?:it|test|describe)\.skip\b",
    only=r"\b(?:it|test|describe|suite|context)(?:\.concurrent|\.serial)?\.only\b"
    r"""|(?<![\w.])f(?:it|describe)(?=\(["'`])|(?<=["'`], \{) ?only: true""",
)
GO = Language(
    suffixes="go",
    collected=r"^(?!(?:.*/)?(?:[_.]|testdata/)).*_test\.go$",
    comment=_SLASHES,
    string=rf"{_QUOTED}|`[^`]*+`?",
    case=r"^func (?:\([^()\n]*+\) )?(?P<name>(?!TestMain\b)(?:Test|Fuzz|Example)(?![a-z])\w*+)",
    assertion=r"\b(?:\w\.(?:Error|Fatal|Fail)\w*|assert\w*|require|check\w*|Expect)\b",
    definition=r"^(?:func (?:\([^()\n]*+\) )?|type |var |const )(\w++)",
    skip=r"\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?(?=\()|\b[XP](?:It|Describe|Context)(?=\()",
    only=r"\bF(?:It|Describe|Context)(?=\()",
    directive=r"^// ?(?:go:build|\+build) ",
)
RUST = Language(
    suffixes="rs",
    collected=r"(?:^|/)tests/|(?:^|[/_])tests?\.rs$",
    comment=_SLASHES,
    string=r"""\br(?P<fence>#{0,9})".*?(?:"(?P=fence)|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])'""",
    case=r"#\[(?:\w++::)?(?:test|rstest|test_case|quickcheck)\b[^{};]{0,600}?\bfn (?P<name>\w++)",
    assertion=r"\b(?:\w*assert\w*|panic|unwrap\w*|expect\w*)\b",
    definition=r"\b(?:fn|struct|enum|trait|const|static|type) (\w++)",
    skip=r"#\[(?:ignore\b|cfg\((?:any\(\)|(?i:false)|all\(test, ?any\(\)\))\))",
    skip_if=r"#\[(?:cfg_attr\([^\]\n]{0,200}\bignore\b|should_panic\b)",
    uncollected=r"(?!)",
    inline=r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\])",
)
JAVA = Language(
    suffixes="java kt",
    collected=r"(?:^|/)(?:Test[A-Z][^/]*|[^/]*(?:Tests?|TestCase|[a-z]IT))\.\w+$",
    comment=_SLASHES,
    string=f"{_TRIPLE}|{_QUOTED}",
    case=r"(?:@(?:[\w.]{1,40}\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b[^;]{0,900}?"
    r"\b(?:void|fun|Stream<\w++>) |public void (?=test))(?P<name>`[^`\n]*+`|\w++)",
    assertion=r"\b(?:assert\w*|verify\w*|fail|expect\w*)\b",
    definition=r"\b(?:class|interface|enum|record|fun) (\w++)"
    r"|^[ \t]*+(?:public|protected|private|static|final) [^=(\n]{0,200} (\w++) ?[(=]",
    skip=r"@(?:[\w.]{1,40}\.)?(?:Disabled|Ignore)\b|\benabled ?= ?false(?=[,)])"
    r"|\bassume(?:True\(false|False\(true)",
    skip_if=r"@(?:Disabled|Enabled)(?:On|If|For|In)\w++|\bassume(?:True|False|That)(?=\()",
)
RUBY = Language(
    suffixes="rb",
    collected=r"_(?:spec|test)\.rb$|(?:^|/)(?:test|spec)_(?!helper)[^/]*\.rb$",
    comment=r"#[^\n]*|^=begin.*?(?:^=end|\Z)",
    string=rf"{_QUOTED}|{_HERE}",
    case=r"""^[ \t]*+(?:def (?=test_)|[xf]?(?:it|specify|scenario|test)[ (]\s*+(?=["'{]|do\b))"""
    + _TITLE,
    assertion=r"\b(?:assert\w*|refute\w*|expect|is_expected|should\w*|must_\w+|wont_\w+)\b",
    definition=r"^[ \t]*+(?:(?:def (?:self\.)?|class |module |attr_\w++ :)(\w++)|([A-Z]\w++) =)",
    skip=r"^[ \t]*+(?:x(?:it|specify|describe|context|scenario)|skip|pending|omit)\b(?! ?[=.])"
    r"""|, (?:(?:skip|pending): (?:true|["'])|:(?:skip|pending)\b)(?=[^\n]{0,200} do$)""",
    only=r"^[ \t]*+f(?:it|describe|context)\b(?! ?[=.])|, (?:focus: true|:focus\b)",
)
SHELL = Language(
    suffixes="sh bash bats",
    collected=r"\.bats$|(?:^|/)(?:test[_-][^/]*|[^/]*[_.-]test|tests?|tests?/[^/]*)\.(?:ba)?sh$",
    comment=r"(?<!\S)#[^\n]*",
    string=rf"{_QUOTED}|{_HERE}",
    case=rf"^[ \t]*+(?:@test |(?:function )?(?=test\w++ ?\(\))){_TITLE}",
    assertion=r"(?<![\w-])(?:\[\[? |(?:test|grep|diff|cmp|assert\w*|fail|exit 1)\b)",
    definition=r"^(?:function )?(\w++) ?\(\)",
    skip=r"(?:^[ \t]*+|then |&& |\|\| )(?:skip|startSkipping|exit 77)\b(?!=| ?\(\))",
)

BY_SUFFIX = {
    suffix: language
    for language in (PYTHON, JAVASCRIPT, GO, RUST, JAVA, RUBY, SHELL)
    for suffix in language.suffixes.split()
}
