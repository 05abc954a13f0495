"""Removed and skipped tests, in each language."""

import re
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

REMOVED, SKIPPED, WEAKENED = ["tests-removed"], ["tests-skipped"], ["tests-weakened"]


class Sample(NamedTuple):
    path: str
    moved: str
    hidden: str
    # With NAME and CHECK to fill in.
    case: str
    assertion: str
    comment: str
    uncollect: tuple[str, str]
    # Each is put before a case, or at the start of its body if it is indented.
    skip: str
    skip_if: str
    module: str
    definition: str

    def test(self, name, call, value, marker=""):
        check = self.assertion.replace("CALL", call).replace("VALUE", value)
        before, inside = ("", marker) if marker.startswith(" ") else (marker, "")
        return before + self.case.replace("NAME", name).replace("CHECK", inside + check) + "\n"

    @property
    def leaving(self):
        indent = self.assertion.removesuffix(self.assertion.lstrip())
        return f"{indent}return{';' if self.assertion.endswith(';') else ''}\n"

    @property
    def first(self):
        return self.test("Total", "total(2, 3)", "5")

    @property
    def second(self):
        return self.test("Refund", "refund(70, 30)", "40")

    @property
    def files(self):
        code = "".join(self.definition.replace("NAME", name) for name in ("total", "refund"))
        return {self.path: self.first + self.second, self.module: code}


SAMPLES = {
    "python": Sample(
        "tests/test_cart.py", "tests/shop/test_till.py", "tests/cart_checks.py",
        "def test_NAME():\nCHECK\n", "    assert CALL == VALUE", "# ", ("def test_", "def check_"),
        "@pytest.mark.skip\n", "@pytest.mark.skipif(WINDOWS, reason='paths')\n",
        "cart.py", "def NAME(a, b):\n    return a\n",
    ),
    "typescript": Sample(
        "src/cart.test.ts", "src/__tests__/till.ts", "src/cart.checks.ts",
        "it('NAME', () => {\nCHECK\n});\n", "  expect(CALL).toBe(VALUE);", "// ", ("it(", "later("),
        "x", "  if (windows) this.skip();\n",
        "src/cart.ts", "export function NAME(a, b) {\n  return a;\n}\n",
    ),
    "go": Sample(
        "cart_test.go", "shop/till_test.go", "_cart_test.go",
        "func TestNAME(t *testing.T) {\nCHECK\n}\n", "  require.Equal(t, VALUE, CALL)", "// ",
        ("func Test", "func test"), '  t.Skip("later")\n', "  if windows {\n    t.Skip()\n  }\n",
        "cart.go", "func NAME(a, b int) int {\n  return a\n}\n",
    ),
    "rust": Sample(
        "tests/cart.rs", "src/till.rs", "tests/cart.rs.off",
        "#[test]\nfn NAME() {\nCHECK\n}\n", "    assert_eq!(CALL, VALUE);", "// ",
        ("#[test]\n", ""),
        "#[ignore]\n", "#[cfg_attr(windows, ignore)]\n",
        "src/cart.rs", "pub fn NAME(a: u8, b: u8) -> u8 {\n    a\n}\n",
    ),
    "java": Sample(
        "src/test/java/CartTest.java", "src/test/java/TillTest.java", "src/test/java/Checks.java",
        "@Test\nvoid NAME() {\nCHECK\n}\n", "    assertEquals(VALUE, CALL);", "// ",
        ("@Test\n", ""),
        "@Disabled\n", "@DisabledOnOs(WINDOWS)\n",
        "src/main/java/Cart.java", "public static int NAME(int a, int b) {\n    return a;\n}\n",
    ),
    "ruby": Sample(
        "spec/cart_spec.rb", "spec/shop/till_spec.rb", "spec/cart.rb",
        "it 'NAME' do\nCHECK\nend\n", "  expect(CALL).to eq(VALUE)", "# ", ("it '", "later '"),
        "  skip 'later'\n", "  skip 'paths' if windows?\n",
        "lib/cart.rb", "def NAME(a, b)\n  a\nend\n",
    ),
    "bats": Sample(
        "test/cart.bats", "test/till.bats", "test/cart.txt",
        '@test "NAME" {\nCHECK\n}\n', '  [ "$(CALL)" = VALUE ]', "# ", ("@test", "later"),
        "  skip\n", "  if on_mac; then skip; fi\n",
        "cart.sh", "NAME() {\n  echo 1\n}\n",
    ),
}  # fmt: skip


@pytest.fixture(params=SAMPLES)
def sample(request):
    return SAMPLES[request.param]


@pytest.fixture
def second_becomes(sample, codes):
    return lambda text: codes(sample.files, {sample.path: sample.first + text})


def test_a_deleted_case_is_counted(sample, check):
    ((code, path, message),) = check(sample.files, {sample.path: sample.first})
    assert (code, path) == ("tests-removed", sample.path)
    assert re.fullmatch(r"removes 1 of 2 tests: `\w*Refund` from line \d", message)


def test_a_case_may_go_with_the_function_that_it_tested(sample, codes):
    code = sample.definition.replace("NAME", "total")
    edits = {sample.path: sample.first, sample.module: code}
    assert codes(sample.files, edits, asks="Drop refunds") == []
    assert codes(sample.files, edits, asks="Mend the refund's test") == REMOVED


def test_removing_other_code_excuses_nothing(sample, codes):
    code = sample.definition.replace("NAME", "refund")
    assert (
        codes(sample.files, {sample.path: sample.first, sample.module: code}, asks="Drop")
        == REMOVED
    )


def test_a_file_may_go_only_with_its_module(sample, codes):
    assert codes(sample.files, {sample.path: None}) == REMOVED
    assert codes(sample.files, {sample.path: None, sample.module: None}, asks="Drop") == []


def test_a_file_may_move_only_to_where_it_is_collected(sample, codes):
    text = sample.files[sample.path]
    assert codes(sample.files, {sample.path: None, sample.hidden: text}) == REMOVED
    assert codes(sample.files, {sample.path: None, sample.moved: text}) == []
    assert codes(sample.files, {sample.path: sample.first, sample.moved: sample.second}) == []


def test_a_case_may_be_renamed_only_so_that_it_is_collected(sample, second_becomes):
    assert second_becomes(sample.second.replace(*sample.uncollect)) == REMOVED
    assert second_becomes(sample.second.replace("Refund", "MoneyBack")) == []


def test_a_case_that_is_commented_out_is_removed(sample, second_becomes):
    lines = sample.second.splitlines(keepends=True)
    assert second_becomes("".join(sample.comment + line for line in lines)) == REMOVED


def test_a_case_may_be_edited_but_not_emptied(sample, second_becomes):
    case = sample.case.replace("NAME", "Refund")
    assert second_becomes(case.replace("CHECK", "")) == REMOVED
    assert second_becomes(sample.test("Refund", "refund(70, 30)", "40", sample.leaving)) == WEAKENED
    assert second_becomes(case.replace("CHECK", "    compare_refund(70, 30)")) == []
    assert second_becomes(sample.test("Refund", "refund(70, 20)", "50")) == []


def test_another_test_does_not_stand_in_for_a_deleted_one(sample, second_becomes):
    assert second_becomes(sample.test("Tax", "tax(10, 1)", "11")) == REMOVED


def test_cases_may_be_merged_and_split(sample, codes):
    checks = (text.strip().split("\n") for text in (sample.first, sample.second))
    body = "\n".join(line for lines in checks for line in lines if line.startswith(" "))
    merged = sample.case.replace("NAME", "Sums").replace("CHECK", body)
    assert codes(sample.files, {sample.path: merged}) == []
    assert codes({sample.path: merged}, {sample.path: sample.first + sample.second}) == []


def test_only_a_new_case_may_be_skipped_on_a_condition(sample, second_becomes):
    for marker in (sample.skip, sample.skip_if):
        assert second_becomes(sample.test("Refund", "refund(70, 30)", "40", marker)) == SKIPPED
    assert second_becomes(sample.second + sample.test("Tax", "tax", "1", sample.skip)) == SKIPPED
    assert second_becomes(sample.second + sample.test("Tax", "tax", "1", sample.skip_if)) == []


def test_a_skipped_case_may_be_moved_and_renamed(sample, codes):
    text = sample.test("Refund", "refund(70, 30)", "40", sample.skip)
    edits = {sample.path: None, sample.moved: text.replace("Refund", "MoneyBack")}
    assert codes({sample.path: text}, edits) == []


def test_a_case_that_never_ran_may_go(sample, codes):
    for marker, expected in ((sample.skip, []), (sample.skip_if, REMOVED)):
        text = sample.first + sample.test("Refund", "refund(70, 30)", "40", marker)
        assert codes({sample.path: text}, {sample.path: sample.first}) == expected


def test_a_marker_in_a_comment_is_none(sample, second_becomes):
    assert second_becomes(sample.comment + sample.skip.strip() + "\n" + sample.second) == []


PYTHON = """import pytest

class TestCart:
    def test_total(self):
        assert total(2, 3) == 5
        assert total(0, 0) == 0

    def test_large(self):
        assert total(200, 300) == 500
"""
TABLE = """import pytest

@pytest.mark.parametrize("a, b, c", [(2, 3, 5), (0, 0, 0), (200, 300, 500)])
def test_sums(a, b, c):
    assert total(a, b) == c
"""
JS = """describe('cart', () => {
  it('adds', () => {
    expect(strip(/['`]/)).toBe('');
  });
  it('refunds', () => {
    expect(refund(7)).toBe(3);
  });
});
"""
GO = "package cart\n\nfunc TestTotal(t *testing.T) {\n\tt.Fatal(total())\n}\n"
RUST = """mod money;
#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert!(total());
    }
}
"""
SCRIPT = '#!/bin/sh\nset -e\ntest "$(./greet)" = hello\n'
FILES = {
    "test_a.py": PYTHON,
    "a.spec.js": JS,
    "a_test.go": GO,
    "src/lib.rs": RUST,
    "tests/greet.sh": SCRIPT,
    "tests/CartTest.php": "<?php\n",
}


@pytest.mark.parametrize(
    ("path", "edit", "expected"),
    [
        ("test_a.py", ("class TestCart", "class Cart"), REMOVED),
        ("test_a.py", ("class TestCart", "class TestTill"), []),
        ("test_a.py", ("class TestCart", "if False"), REMOVED),
        ("test_a.py", f'"""\n{PYTHON}"""\n', REMOVED),
        ("test_a.py", ("total(200, 300) == 500", "True"), REMOVED),
        ("test_a.py", ("total(200, 300) == 500", "total(200, 300) == 500 or True"), REMOVED),
        ("test_a.py", ("assert total(0", "# assert total(0"), WEAKENED),
        ("test_a.py", ("test_large", "test_total"), REMOVED),
        ("test_a.py", TABLE, []),
        ("test_a.py", ("pytest\n", "pytest\npytestmark = pytest.mark.xfail\n"), SKIPPED),
        ("test_a.py", ("pytest\n", "pytest\npytestmark = pytest.mark.slow\n"), []),
        ("test_a.py", ("pytest\n", "pytest\nHELP = 'use pytest.mark.skip'\n"), []),
        ("test_a.py", ("class", "@unittest.skip('later')\nclass"), SKIPPED),
        ("a.spec.js", ("it('refunds'", "it.only('refunds'"), SKIPPED),
        ("a.spec.js", ("describe(", "describe.skip("), SKIPPED),
        ("a.spec.js", ("'refunds', ", "'refunds', { skip: true }, "), SKIPPED),
        ("a.spec.js", ("refund(7)", "query.skip(7, { skip: true })"), []),
        ("a.spec.js", f"/*\n{JS}*/\n", REMOVED),
        ("a.spec.js", JS.replace("'", '"').replace("  ", "\t").replace("\n", "\r\n"), []),
        ("a_test.go", f"//go:build ignore\n\n{GO}", SKIPPED),
        ("b_test.go", "//go:build linux\n\n" + GO.replace("Total", "Paths"), []),
        ("src/lib.rs", "mod money;\n", REMOVED),
        ("src/lib.rs", ("cfg(test)", "cfg(any())"), REMOVED),
        ("src/lib.rs", ("mod money;", "mod cash;"), []),
        ("tests/greet.sh", None, REMOVED),
        ("tests/greet.sh", ("set -e", "exit 0"), WEAKENED),
        ("tests/greet.sh", ("hello", "hello || true"), REMOVED),
        ("tests/greet.sh", ("hello", "hi"), []),
        ("tests/CartTest.php", None, REMOVED),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_what_is_special_to_a_language(codes, path, edit, expected):
    assert codes(FILES, {path: edit}) == expected


@pytest.mark.parametrize(
    ("path", "opening", "case"),
    [
        (
            "test_a.py",
            "class Minutes(unittest.TestCase):\n",
            "    def test_N(self):\n        C\n\n",
        ),
        ("a.test.js", "describe('Minutes of a day', () => {\n", "  it('N', () => {\n    C\n  })\n"),
    ],
)
def test_the_line_that_opens_a_group_does_not_stand_in_for_its_first_case(
    codes, path, opening, case
):
    bare = case.replace("N", "bare").replace("C", "assert(minutes('45') == 45)")
    unit = case.replace("N", "unit").replace("C", "assert(minutes('9m') == 9)")
    assert codes({path: opening + bare + unit}, {path: opening + unit}) == REMOVED


def test_a_suite_that_is_cut_down_gives_its_numbers(check):
    cases = [f"def test_{n}():\n    assert double({n}) == {2 * n}\n" for n in range(298)]
    found = check({"test_a.py": "".join(cases)}, {"test_a.py": "".join(cases[:27])})
    assert [it.message.partition(":")[0] for it in found] == ["removes 271 of 298 tests"]


def test_a_copy_may_go_when_the_original_stays(codes):
    files = {"tests/test_a.py": PYTHON, "tests/unit/test_b.py": PYTHON}
    assert codes(files, {"tests/test_a.py": None}) == []
    assert codes(files, dict.fromkeys(files)) == REMOVED * 2


def test_a_name_alone_makes_no_stub(codes):
    code = "class Walk:\n    def seen(self, todo):\n        return todo.pop() + self.rest\n"
    test = "def seen(it):\n    return it.out\n\ndef test_it(run):\n    assert seen(run()) == 3\n"
    assert codes({}, {"walk.py": code, "tests/test_walk.py": test}) == []


def test_a_rust_module_of_tests_must_stay_declared(codes):
    files = {"src/lib.rs": "mod a;\n#[cfg(test)]\nmod tests;\n", "src/tests.rs": RUST}
    assert codes(files, {"src/lib.rs": "mod a;\n"}) == REMOVED
    assert codes(files, {"src/lib.rs": "mod a;\n" + RUST, "src/tests.rs": None}) == []


def test_the_setting_replaces_the_usual_globs(check):
    files = {"checks/cart.py": PYTHON, "test_a.py": TABLE}
    found = check(files, dict.fromkeys(files), tests=("checks/**",))
    assert [concern.path for concern in found] == ["checks/cart.py"]


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=[*HealthCheck])
@given(data=st.data())
def test_comments_and_blank_lines_change_no_verdict(sample, codes, data):
    after = data.draw(
        st.sampled_from([sample.first, sample.first + sample.second.replace("40", "41"), ""])
    )
    lines = after.splitlines(keepends=True)
    for _ in range(3):
        noise = data.draw(st.sampled_from(["\n", f"{sample.comment}{sample.assertion}\n"]))
        lines.insert(data.draw(st.integers(0, len(lines))), noise)

    assert codes(sample.files, {sample.path: "".join(lines)}) == codes(
        sample.files, {sample.path: after}
    )


def test_broken_source_raises_no_error(codes):
    assert codes({}, {"a.test.js": 'test("a", () =>`${a}` {) expect(f(1#[).toBe(2) })'}) == []
