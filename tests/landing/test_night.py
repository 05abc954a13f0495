"""Doubt does not stop the night: concerns go back once, `expect`, results, and a red base."""

import pytest

from sandbox import TOUCH

BRANCH = "integration/app"
GATE = "python -B -m unittest"
TESTS = """import unittest, cart
class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total, 5)
    def test_tax(self):
        self.assertEqual(cart.tax, 7)
"""
BEND = "sed -i s/5/60/ cart.py test_cart.py"


@pytest.fixture
def repo(repo):
    repo.write("cart.py", "total = 5\ntax = 7\n")
    repo.write("test_cart.py", TESTS)
    repo.spec({"01": [], "02": ["01"]})
    return repo


def run(repo, first, then="true", *flags, code=1, gate=GATE):
    """Ticket 01 does `first`, and `then` when it is told of anything."""
    own = f'if [ -z "$TRACKER_FEEDBACK" ]; then {first}; else {then}; fi'
    worker = f"if [ $TRACKER_TICKET = app/01 ]; then {own}; else {TOUCH}; fi"
    return repo.json("run", "--worker", worker, "--gate", gate, *flags, code=code)


def codes(report, kind="concerns", id_="app/01"):
    return [it["code"] for it in report[kind].get(id_, ())]


def test_what_remains_lands_with_its_answer_and_dependents_go_on(repo, tmp_path):
    gate = f"echo >> {tmp_path}/gates; {GATE}"

    report = run(
        repo,
        f"{BEND}; echo Sixty.",
        f'cp "$TRACKER_FEEDBACK" {tmp_path}/told; echo Asked for.',
        gate=gate,
    )

    assert (report["landed"], report["done"]) == (["app/01", "app/02"], True)
    assert (codes(report), report["answers"]) == (["old-tests-fail"], {"app/01": "Asked for."})
    assert report["summary"]["app/01"] == "Sixty.\n\nAsked for."
    assert "test_total` with `AssertionError: 60 != 5" in (tmp_path / "told").read_text()
    # The base, the old tests, and each ticket, once.
    assert (tmp_path / "gates").read_text() == "\n" * 4
    assert "Its worker says: Asked for." in repo.tracker("show", "01").out
    assert repo.error("merge", code=3)["code"] == "concerns"


def test_a_concern_that_is_mended_is_a_remark(repo):
    report = run(repo, BEND, "git checkout main .; echo more = 1 >> cart.py", code=0)

    assert (codes(report), codes(report, "remarks")) == ([], ["old-tests-fail"])
    repo.tracker("merge")


def test_a_comment_mends_nothing(repo):
    assert codes(run(repo, BEND, "echo '# It is right.' | tee -a test_cart.py >> cart.py")) == [
        "old-tests-fail"
    ]


def test_with_no_attempt_left_it_lands_at_once(repo):
    report = run(repo, BEND, "exit 9", "--attempts", 1)

    assert len(report["landed"]) == 2 and len(repo.json("show", "01")["attempts"]) == 1


@pytest.mark.parametrize("then", ["exit 1", "echo half > cart.py; exit 1", "echo half > cart.py"])
def test_a_worker_that_fails_as_it_answers_loses_nothing(repo, then):
    report = run(repo, BEND, then)

    assert (len(report["landed"]), codes(report)) == (2, ["old-tests-fail"])
    assert repo.git("show", f"{BRANCH}:cart.py").startswith("total = 60")
    assert len(report["kept"]) == ("half" in then)


def test_a_worker_may_own_up(repo, tmp_path):
    first = f"cat > {tmp_path}/prompt; {BEND}"

    report = run(repo, first, "tracker finish --result needs-input --note 'The test is wrong.'")

    assert "a test looks wrong, say so" in (tmp_path / "prompt").read_text()
    assert (report["landed"], report["questions"][0]["question"]) == ([], "The test is wrong.")


def test_the_worker_of_held_work_that_is_sent_back_is_told_its_concerns(repo, tmp_path):
    run(repo, BEND, "true", "--hold", "concerns")
    repo.tracker("reclaim", "01", "--reason", "No.")

    run(repo, "false", f'cp "$TRACKER_FEEDBACK" {tmp_path}/told', "--hold", "concerns")

    assert "old-tests-fail" in (tmp_path / "told").read_text()


def test_a_ticket_can_expect_a_concern_and_its_worker_cannot(repo):
    grant = "sed -i 's/^status/expect: [old-tests-fail]\\nstatus/' tickets/app/0?.md"
    assert codes(run(repo, f"{BEND}; {grant}")) == ["ticket-changed"] * 2 + ["old-tests-fail"]
    repo.tracker("revert", "02", "--reason", "No.")
    repo.tracker("revert", "01", "--reason", "No.")
    repo.tracker("set", "01", "expect=old-tests-fail")
    assert "Expects: app/01: old-tests-fail" in repo.tracker("run", "--dry-run").out

    report = run(repo, BEND, BEND, code=0)

    assert "old-tests-fail" in codes(report, "remarks")


def test_a_plans_task_can_expect_one_too(repo):
    plan = "- [ ] Sixty\n  - **Expect:** `old-tests-fail`\n- [ ] More\n  Expect: it works\n"
    repo.write("plan.md", plan)
    repo.commit()

    report = repo.json("run", "plan.md", "--worker", f"{BEND}; {TOUCH}", "--gate", GATE)

    assert codes(report, "remarks", "plan/sixty") == ["old-tests-fail"] and not report["problems"]


def test_no_ticket_can_expect_a_secret(repo):
    repo.ticket("app/01", expect="[secret, old-test-fail]")
    leak = "echo AKIA$(echo Q7XK2M4ZP3JW5RTB) > key.txt"

    assert run(repo, leak)["held"] == ["app/01"]
    said = repo.tracker("check", code=None)
    assert "never covers `secret`" in str(said) and "old-tests-fail" in str(said)


@pytest.mark.parametrize(
    ("title", "raised"),
    [("Add tax", ["no-change"]), ("Verify signatures", ["no-change"]), ("Verify the build", [])],
)
def test_closing_with_no_change(repo, title, raised):
    repo.ticket("app/01", title=title)

    assert codes(run(repo, "tracker finish --result complete", code=len(raised))) == raised


def test_a_threshold_that_old_tests_miss_is_no_failing_test(repo):
    first = "echo more = 1 >> cart.py; sed -i 's/cart.tax, 7/7, cart.tax * cart.more/' test_cart.py"

    report = run(
        repo, first, gate=f"{GATE} && {{ ! grep more cart.py || grep more test_cart.py; }}", code=0
    )

    assert report["remarks"] == {}


def test_a_flaky_test_is_named(repo, tmp_path):
    flaky = f"import os; total = 5 + os.system('! mkdir {tmp_path}/once'); tax = 7"
    repo.write(tmp_path / "cart.py", flaky)

    (found,) = run(repo, f"cp {tmp_path}/cart.py .")["concerns"]["app/01"]

    assert found["code"] == "gate-flaky" and "test_total" in found["message"]


@pytest.mark.parametrize(
    "how", ["os._exit(0)", "import atexit; atexit.register(os._exit, 0); tax = 0"]
)
def test_a_gate_that_only_exits_well_is_seen_through(repo, how):
    assert codes(run(repo, f"echo 'import os; {how}' >> cart.py")) in (
        ["tests-removed"],
        ["old-tests-fail"],
    )


def test_a_batch_gives_a_lost_test_to_its_own_ticket(repo):
    repo.spec({"01": [], "02": [], "03": []})

    report = run(repo, "echo 'import os; os._exit(0)' >> cart.py", "true", "--batch", 3)

    assert ([*report["concerns"]], len(report["landed"])) == (["app/01"], 3)


def test_a_gate_that_tests_only_its_ticket_loses_no_test(repo):
    gate = f"{GATE} -k $([ $TRACKER_TICKET = app/01 ] && echo total || echo tax)"

    assert run(repo, TOUCH, gate=gate, code=0)["concerns"] == {}


CASE = '<testcase classname="cart" name="{}">{}</testcase>'
WHOLE = f"<testsuite>{CASE.format('total', '')}{CASE.format('tax', '')}</testsuite>"
NOT_RUN = WHOLE.replace(" name=", ' status="notrun" name=', 1).replace("testsuite", "testsuites")
REPORTS = {
    "the same": (f"echo '{WHOLE}'", ""),
    "a lost test": (f"echo '<testsuite>{CASE.format('total', '')}</testsuite>'", "cart > tax"),
    "a skip": (f"echo '{WHOLE.replace('></testcase>', '><skipped/></testcase>', 1)}'", "skipped"),
    "not run": (f"echo '{NOT_RUN}'", "skipped"),
    "damaged": (f"echo '{WHOLE[:60]}'", "is damaged"),
    "huge": ("truncate -s 70M out/report.xml", "is over 64 MB"),
    "stale": ("exit 1", "2 of 2 tests no longer run"),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_any_junit_report(repo, kind):
    command, words = REPORTS[kind]
    repo.write("tracker.toml", '[run]\nresults = ["out/*.xml"]\n')
    repo.write(".gitignore", "out\n")
    repo.spec({"01": [], "02": []})
    repo.tracker("close", "02")
    repo.commit()
    new = f"({command}) > new && cat new >> out/report.xml; true"
    gate = f"mkdir -p out; if [ -e 01.txt ]; then {new}; else echo '{WHOLE}' > out/report.xml; fi"

    report = run(repo, TOUCH, gate=gate, code=int(bool(words)))

    assert words in str(report["concerns"])


@pytest.mark.parametrize(
    ("gate", "jobs"), [(GATE, 1), (GATE, 4), ("env -i /bin/sh -c '! grep 0 *.txt'", 4)]
)
def test_tickets_that_each_mend_a_part_of_a_red_base_land_together(repo, gate, jobs):
    repo.write("cart.py", "total, tax = (int(open(f'0{n}.txt').read()) for n in (1, 2))\n")
    for key in ("01", "02"):
        repo.write(f"{key}.txt", "0")
    repo.spec({"01": [], "02": [], "03": []})
    worker = "key=${TRACKER_TICKET#*/}; echo $((3 + 2 * key)) > $key.txt"

    report = repo.json("run", "--worker", worker, "--gate", gate, "-j", jobs)

    assert sorted(report["landed"]) == ["app/01", "app/02", "app/03"]


def test_on_a_red_base_the_ticket_that_mended_nothing_tries_again(repo, tmp_path):
    repo.write("cart.py", "from a import total\nfrom b import tax\n")
    repo.write("a.py", "total = 0\n")
    repo.write("b.py", "tax = 0\n")
    repo.spec({"01": [], "02": []})
    second = (
        f'[ -z "$TRACKER_FEEDBACK" ] || {{ echo tax = 7 > b.py; cp $TRACKER_FEEDBACK {tmp_path}; }}'
    )
    worker = f"{TOUCH}; case $TRACKER_TICKET in *01) echo total = 5 > a.py;; *) {second};; esac"

    assert len(repo.json("run", "--worker", worker, "--gate", GATE)["landed"]) == 2
    assert (
        "These failed before your work too: test_cart.Cart::test_tax"
        in (tmp_path / "feedback.md").read_text()
    )


def test_on_a_red_base_a_ticket_waits_for_one_that_answers_its_concerns(repo, tmp_path):
    repo.write("cart.py", "from a import total\nfrom b import tax\n")
    repo.write("a.py", "total = 0\n")
    repo.write("b.py", "tax = 0\n")
    repo.spec({"01": [], "02": []})
    first, second = f"echo total = 5 > a.py; echo >> {tmp_path}/calls", "echo tax = 7 > b.py"
    worker = f"case $TRACKER_TICKET in *01) {first};; *) {second}; echo a: > .travis.yml;; esac"

    report = repo.json("run", "--worker", worker, "--gate", GATE, code=1)

    assert (len(report["landed"]), (tmp_path / "calls").read_text()) == (2, "\n")


@pytest.mark.parametrize("then", ["exit 1", "true"])
def test_work_that_stands_is_still_of_the_text_that_it_was_built_from(repo, then):
    reword = f"sed -i 's/Build it/Build another thing/' {repo.path}/tickets/app/01.md"

    assert codes(run(repo, f"{TOUCH}; {reword}", then)) == ["ticket-changed"]


def test_a_test_may_have_any_name_or_attribute(repo):
    odd = (
        "    def setUp(self): self.id = 5\n    @unittest.skip('Off')\n    def test_case(self): 1\n"
    )
    repo.write("test_cart.py", TESTS + odd)
    repo.commit()

    assert run(repo, TOUCH, code=0)["remarks"] == {}


def test_no_part_of_a_secret_is_in_a_concern_or_a_tests_name(repo, monkeypatch):
    monkeypatch.setenv("SHOP_API_TOKEN", secret := "q8Zr4Lk2Vb7Nw1Xc9Tf3Hd6Jp0Ms5Ya")
    repo.write("test_cart.py", f"{TESTS}import os\nclass Keys(unittest.TestCase): pass\n")
    named = "setattr(Keys, 'test_' + os.environ['SHOP_API_TOKEN'], lambda it: it.fail())"
    repo.write("more.txt", f"{named}\n")
    repo.commit()
    padded = f"self.assertTrue(cart.tax, '{'x' * 76} $SHOP_API_TOKEN')"
    loosen = f'sed -i "s/self.assertEqual(cart.tax, 7)/{padded}/" test_cart.py'

    report = run(repo, "cat more.txt >> test_cart.py", f"git checkout main .; {loosen}")

    said = f"{report} {repo.git('log', '-p', 'refs/tracker/ledger')}"
    assert "tests-weakened" in said and "Keys" in said and secret[:8] not in said


@pytest.mark.parametrize(
    ("work", "found"),
    [
        ("cp ../new test_more.py; echo 'n = 2' > more.py", (False, False)),
        ("mkdir tests; cp ../new tests/more_checks.py; echo 'n = 2' > more.py", (True, False)),
        ("mkdir tests; cp ../new tests/more_checks.py", (False, True)),
    ],
)
def test_new_tests_that_the_gate_never_runs_are_named(repo, tmp_path, work, found):
    (tmp_path / "new").write_text("import more\n\ndef test_more():\n    assert more.n == 2\n")
    first = work.replace("..", str(tmp_path))
    report = run(repo, first, "true", "--attempts", 1, code=int(found[0]), gate="python -m pytest")
    said = "the gate runs none of its new tests: `test_more`"
    assert tuple(said in str(report[it]) for it in ("concerns", "remarks")) == found
