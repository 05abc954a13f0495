import pytest

from sandbox import TOUCH, finish, until, wait_for
from tracker.git.transport import paced

BRANCH = "integration/app"
# The gate of a's work waits until b's worker has ended, which only `--ahead` lets happen.
GATE = """\
test ! -e a.txt || until test -e "$OUT/b-ended"; do sleep 0.02; done
! grep -qs bad a.txt && ! grep -qs '^[<=>]' a.txt && { test ! -e needs || grep -qf needs a.txt; }
"""
WORKER = """\
echo "${TRACKER_TICKET#*/}${TRACKER_STEP:+ $TRACKER_STEP}" >> "$OUT/calls"
case $TRACKER_TICKET:$TRACKER_STEP in
app/a:*) if test -e a.txt; then rm wrong.txt; echo good > a.txt; else eval "$FIRST"; fi ;;
*:resolve) echo "good, and b" > a.txt ;;
*) if test -e "$OUT/b-ended"; then rm needs; else test -e a.txt && eval "$SECOND"; fi
   touch "$OUT/b-ended" ;;
esac
"""
BAD = "echo bad > a.txt; echo > wrong.txt"


@pytest.fixture
def run(repo, tmp_path):
    repo.spec({"a": [], "b": ["a"]})

    def run(first, second, *options, code=0):
        env = {"OUT": str(tmp_path), "FIRST": first, "SECOND": second}
        flags = "--ahead", "--worker", WORKER, "--gate", GATE
        repo.tracker("run", *flags, *options, env=env, code=code)
        return (tmp_path / "calls").read_text().splitlines()

    return run


def landed(repo):
    """What each landing changed, but for its ticket's file."""
    commits = repo.git("rev-list", "--reverse", f"main..{BRANCH}").split()
    return [repo.git("show", "--name-only", "--format=", it, "--", ":!tickets") for it in commits]


def test_a_dependent_starts_on_work_that_is_being_gated_and_lands_after_it(repo, run):
    assert run("echo good > a.txt", "cp a.txt b.txt") == ["a", "b"]
    assert landed(repo) == ["a.txt", "b.txt"]
    assert repo.git("show", f"{BRANCH}:b.txt") == "good"


@pytest.mark.parametrize(
    "commit",
    [
        "true",
        "git commit -qm B --amend",
        "git commit -q --amend --no-edit",
        "git reset -q --soft main; git commit -qm B",
        "git reset -q --hard main; echo b > b.txt",
    ],
)
def test_only_its_own_change_is_carried_onto_what_lands_in_the_end(repo, run, commit):
    assert run(BAD, f"echo b > b.txt; git add -A; {commit}") == ["a", "b", "a"]
    assert landed(repo) == ["a.txt", "b.txt"]
    assert repo.git("show", f"{BRANCH}:a.txt") == "good"


@pytest.mark.parametrize(
    ("second", "again"),
    [("echo 'and b' > a.txt; echo b > b.txt", "b resolve"), ("echo bad | tee needs > b.txt", "b")],
)
def test_a_conflict_or_a_failed_gate_after_the_carry_uses_no_attempt(repo, run, second, again):
    run(BAD, second, "--attempts", 1, code=1)
    assert run(BAD, second, "--attempts", 1, "--retry") == ["a", "b", "a", again]
    files = repo.git("ls-tree", "--name-only", BRANCH).split()
    assert files == ["README.md", "a.txt", "b.txt", "tickets"]


def test_a_failed_blocker_leaves_the_work_kept_and_nothing_of_itself_in_it(repo, run):
    assert run(BAD, "echo b > b.txt", "--attempts", 1, code=1) == ["a", "b"]
    assert repo.statuses() == {"app/a": "failed", "app/b": "not-started"}
    assert "wrong.txt" not in repo.tracker("diff", "b").out
    repo.tracker("set", "a", "status=skipped")
    repo.tracker("run", "--worker", "exit 1", "--gate", "true")
    assert landed(repo) == ["b.txt"]


def test_its_blockers_change_does_not_pass_for_its_own(repo, run):
    run("echo good > a.txt", "true", "--attempts", 1, code=1)
    assert repo.statuses() == {"app/a": "complete", "app/b": "failed"}


def test_a_run_goes_only_three_tickets_ahead(repo, tmp_path):
    repo.spec({str(n): [str(n - 1)] if n else [] for n in range(6)})
    gate = f"until test -e {tmp_path}/go; do sleep 0.02; done"
    run = repo.start("run", "--ahead", "--worker", TOUCH, "--gate", gate)
    wait_for(lambda: [it["result"] for it in repo.json("show", "3")["attempts"]] == ["complete"])
    assert repo.json("show", "4")["attempts"] == []
    (tmp_path / "go").touch()
    assert finish(run).code == 0
    assert landed(repo) == [f"{n}.txt" for n in range(6)]


def test_a_dry_run_says_when_it_would_help(repo):
    repo.spec({"a": [], "b": ["a"], "c": ["b"]})
    dry = "run", "--dry-run", "--worker", "true"
    assert "--ahead" in repo.tracker(*dry, "--gate", "true").out
    assert "--ahead" not in repo.tracker(*dry, "--gate", "").out


@pytest.mark.parametrize("jobs", [3, 16])
def test_tickets_that_add_a_line_at_one_place_resolve_once_each(repo, tmp_path, jobs):
    repo.write("log.txt", "log\n")
    repo.spec({str(n): [] for n in range(7)})
    worker = f"""echo "$TRACKER_TICKET" >> {tmp_path}/calls; sleep 0.05
    if [ "$TRACKER_STEP" = resolve ]; then sed -i.old '/^[<=>]/d' log.txt; rm log.txt.old
    else echo "$TRACKER_TICKET" >> log.txt; fi"""
    repo.tracker("run", "--worker", worker, "--gate", "true", "-j", jobs)
    calls = (tmp_path / "calls").read_text().split()
    assert max(map(calls.count, calls)) == 2
    assert len(repo.git("show", f"{BRANCH}:log.txt").split()) == 8


def test_pushes_to_github_keep_to_six_a_minute_after_a_burst():
    rested, now, waits = 0.0, 1000.0, []
    for _ in range(15):
        rested, wait = paced(rested, now)
        waits.append(wait)
        now += wait
    assert waits == [0] * 12 + [10] * 3


def test_finished_work_reaches_the_remote_while_a_slow_gate_runs(repo, tmp_path):
    repo.spec({"a": []})
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    gate = f"until test -e {tmp_path}/go; do sleep 0.02; done"
    run = repo.start("run", "--remote", "origin", "--worker", TOUCH, "--gate", gate)
    wait_for(lambda: repo.git("ls-remote", "origin", "ticket/app/a"))
    (tmp_path / "go").touch()
    assert finish(run).code == 0


@pytest.mark.parametrize("commit", ["true", "git add -A; git commit -q --amend --no-edit"])
def test_rejected_work_stays_out_where_no_conflict_or_gate_would_show_it(repo, tmp_path, commit):
    repo.spec({"a": [], "b": ["a"]})
    worker = f"""case $TRACKER_TICKET:$TRACKER_ATTEMPT in app/a:1) touch a.txt wrong.txt;;
        app/a:*) rm wrong.txt;; *) touch b.txt; {commit}; touch {tmp_path}/b;; esac"""
    gate = f"{until(tmp_path / 'b')}; [ $TRACKER_TICKET != app/a ] || ! ls wrong.txt"
    judge = f'grep ^diff "$TRACKER_DIFF" > {tmp_path}/read-${{TRACKER_TICKET#*/}}'
    repo.tracker("run", "--ahead", "--worker", worker, "--gate", gate, "--judge", judge)
    assert landed(repo) == ["a.txt", "b.txt"]
    assert (tmp_path / "read-b").read_text() == "diff --git a/b.txt b/b.txt\n"
