"""Each runner, for real: a failure is named, and so is a test that vanishes or is skipped."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest

PACKAGES = Path(os.environ.get("INSTALLED_RUNNERS", "."), "node_modules").resolve()
JARS = Path("/usr/share/maven-repo")
# The tests have a HOME of their own, in which rustup would find no toolchain.
HOMES = {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))}


class Project(NamedTuple):
    """`code` has a `TOTAL` that the test `adds` checks, and a `MODE` that decides on `extra`."""

    gate: str
    code: tuple[str, str]
    files: dict[str, str]
    # What becomes of `extra`.
    concern: str = "tests-skipped"


def javascript(header, skip):
    tests = f"""{header}
describe("cart", () => {{
  it("adds", () => assert.equal(cart.total, 5));
  {skip}("extra", () => assert.ok(cart));
}});
"""
    return {"package.json": "{}", "cart.test.js": tests}


def java(name, build):
    tests = """import org.junit.*;
public class CartTest {
    @Test public void adds() { Assert.assertEquals(5, Cart.total); }
    @Test public void extra() { Assume.assumeTrue(Cart.mode == 1); }
}
"""
    return {name: build, "src/test/java/CartTest.java": tests}


def plugin(name):
    path = JARS / "org/apache/maven/plugins" / name
    version = max((it.name for it in path.glob("[0-9]*")), default="")
    return f"<plugin><artifactId>{name}</artifactId><version>{version}</version></plugin>"


PYTHON = "cart.py", "total = TOTAL\nmode = MODE\n"
NODE = "cart.js", "exports.total = TOTAL;\nexports.mode = MODE;\n"
JAVA = "src/main/java/Cart.java", "class Cart { static int total = TOTAL, mode = MODE; }\n"
REQUIRES = 'const assert = require("node:assert");\nconst cart = require("./cart.js");'
UNLESS = "(cart.mode === 1 ? it : it.skip)"
UNITTEST = """import unittest, cart
class Cart(unittest.TestCase):
    def test_adds(self): self.assertEqual(cart.total, 5)
    @unittest.skipIf(cart.mode != 1, "off")
    def test_extra(self): self.assertTrue(cart)
"""
PYTEST = """import pytest, cart
def test_adds(): assert cart.total == 5
@pytest.mark.parametrize("n", range(2 - cart.mode, 3 - cart.mode + (cart.mode == 1)))
def test_extra(n): assert n >= 0
"""
GO = """package cart
import "testing"
func TestAdds(t *testing.T) { if total != 5 { t.Errorf("got %d", total) } }
func TestExtra(t *testing.T) { if mode != 1 { t.Skip("off") } }
"""
RUST = """#[test]
fn adds() { assert_eq!(cart::TOTAL, 5); }
cart::when_on! { #[test] fn extra() { assert!(cart::TOTAL > 0); } }
"""
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>a</groupId><artifactId>cart</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source>
<maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.x</version></dependency></dependencies>
<build><plugins>{plugin("maven-compiler-plugin")}{plugin("maven-resources-plugin")}
{plugin("maven-surefire-plugin")}</plugins></build></project>
"""
GRADLE = """apply plugin: "java"
dependencies { testCompile files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }
"""
NODE_TEST = javascript(f'const {{ describe, it }} = require("node:test");\n{REQUIRES}', UNLESS)
PROJECTS = {
    "unittest": Project("python -m unittest", PYTHON, {"test_cart.py": UNITTEST}),
    "pytest": Project("python -m pytest -q", PYTHON, {"test_cart.py": PYTEST}, "tests-removed"),
    "pytest-xdist": Project("pytest -n 2", PYTHON, {"test_cart.py": UNITTEST}),
    "node-tap": Project("node --test --test-reporter=tap", NODE, NODE_TEST),
    "node-spec": Project("node --test --test-reporter=spec", NODE, NODE_TEST),
    "jest": Project(f"{PACKAGES}/.bin/jest", NODE, javascript(REQUIRES, UNLESS)),
    "vitest": Project(f"{PACKAGES}/.bin/vitest run --globals", NODE, javascript(REQUIRES, UNLESS)),
    "go": Project(
        "go test ./...",
        ("cart.go", "package cart\nvar total, mode = TOTAL, MODE\n"),
        {"go.mod": "module cart\n", "cart_test.go": GO},
    ),
    "cargo": Project(
        "cargo test --offline",
        (
            "src/lib.rs",
            "pub const TOTAL_: u8 = TOTAL;\n#[macro_export]\n"
            "macro_rules! when_on { ($it:item) => { $crate::mode!(MODE, $it); } }\n"
            "#[macro_export]\nmacro_rules! mode { (1, $i:item) => { $i }; (2, $i:item) => {} }\n",
        ),
        {
            "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n',
            "tests/cart.rs": RUST.replace("TOTAL", "TOTAL_"),
        },
        "tests-removed",
    ),
    "maven": Project(f"mvn -q -o -Dmaven.repo.local={JARS} test", JAVA, java("pom.xml", POM)),
    "gradle": Project("gradle --offline --no-daemon test", JAVA, java("build.gradle", GRADLE)),
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_results_need_no_setup(repo, tmp_path, runner):
    gate, (path, code), files, concern = PROJECTS[runner]
    for name, (total, mode) in {"start": (5, 1), "1": (6, 1), "2": (5, 2), "3": (5, 2)}.items():
        text = re.sub(r"\bTOTAL\b", str(total), code).replace("MODE", str(mode))
        repo.write(tmp_path / name, text)
    for name, text in {**files, path: (tmp_path / "start").read_text()}.items():
        repo.write(name, text)
    repo.write(".gitignore", "__pycache__\ntarget\nbuild\n.gradle\nCargo.lock\nnode_modules\n")
    repo.spec({"01": []})
    worker = f"""cp {tmp_path}/$TRACKER_ATTEMPT {path}
        [ -z "$TRACKER_FEEDBACK" ] || cp "$TRACKER_FEEDBACK" {tmp_path}/told-$TRACKER_ATTEMPT"""

    # As it ends, pytest removes the folders of earlier runs, which can take minutes.
    env = HOMES | {"PYTEST_DEBUG_TEMPROOT": str(tmp_path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": ""}

    report = repo.json("run", "--worker", worker, "--gate", gate, env=env, code=1)

    failing = (tmp_path / "told-2").read_text()
    assert re.search(r"These tests fail:\n- .*[aA]dds.* \(.*6.*\)\n\n", failing), failing
    (found,) = report["concerns"]["app/01"]
    assert found["code"] == concern and "extra" in found["message"].lower(), found
    assert report["landed"] == ["app/01"] and found["message"] in (tmp_path / "told-3").read_text()
