from itertools import cycle

import pytest

import stored
from merging import MERGES, NEAR_MISSES, SPEC, A, complete, play
from tracker.hooks import closing, installation
from tracker.project import Project

FILE = "tickets/app/01-a.md"
CHECKOUTS = ["main checkout", "linked worktree"]
OFF = "post-merge, post-commit,,post-rewrite ,unknown"


@pytest.fixture
def hooked(repo):
    repo.spec(SPEC)
    installation.install(Project(repo.path))
    return repo


@pytest.fixture(params=CHECKOUTS)
def checkout(hooked, request, tmp_path):
    if request.param == "main checkout":
        return hooked
    hooked.git("checkout", "-qb", "parked")
    return hooked.worktree(tmp_path / "linked", "main")


def only(kind):
    return pytest.mark.parametrize("checkout", [kind], indirect=True)


def in_turns(ways):
    """Neighbouring ways are alike, so each kind meets both checkouts."""
    cases = [*zip(cycle(CHECKOUTS), ways)]
    return pytest.mark.parametrize(("checkout", "way"), cases, indirect=["checkout"])


def closes(repo):
    return repo.git("log", "--format=%H", "--grep=^Close ").split()


def catch_up(repo):
    return closing.close_merged(Project(repo.path)).closed


SEEN_ONLY_BY_HOOKS = {
    "squash with a conflict": "work; put a.txt mine; ! git merge --squash $T; put a.txt both Done",
    "squash edited before its commit": """work; git merge -q --squash $T; sed s/two/2/ a.txt > x
        mv x a.txt; git commit -qam Done""",
    "squash of a branch since deleted": """work; git merge -q --squash $T; git branch -qD $T
        git commit -qm Done""",
    "squash that drops a trailer": """feature 'Closes-Ticket: app/01-a'
        git merge -q --squash feature; git commit -qm Done""",
    "squash committed after something else": """work; git merge -q --squash $T
        echo x >> README.md; git commit -qm Other README.md; git commit -qm Done""",
}


@in_turns(MERGES | SEEN_ONLY_BY_HOOKS)
def test_merging_closes_the_ticket_in_one_follow_up_commit(checkout, hooked, way):
    said = play(checkout, (MERGES | SEEN_ONLY_BY_HOOKS)[way]).err
    assert complete(checkout) == [A]
    assert [line for line in said.splitlines() if "tracker" in line] == [
        "tracker: app/01-a: closed",
        "tracker: app/02-b: ready",
    ]
    (commit,) = closes(checkout)
    assert len(checkout.git("show", "-s", "--format=%P", commit).split()) == 1
    assert checkout.git("show", "--format=", "--numstat", commit) == f"1\t1\t{FILE}"
    assert checkout.git("status", "--porcelain") == hooked.git("status", "--porcelain") == ""
    assert checkout.git("branch", "--show-current") == "main"


@in_turns(NEAR_MISSES)
def test_a_near_miss_closes_nothing(checkout, way):
    assert ": closed" not in play(checkout, NEAR_MISSES[way]).err
    assert complete(checkout) == closes(checkout) == catch_up(checkout) == []


@pytest.mark.parametrize("way", MERGES)
def test_catching_up_closes_what_merged_without_hooks(repo, way):
    repo.spec(SPEC)
    play(repo, MERGES[way])
    assert catch_up(repo) == complete(repo) == [A]
    assert catch_up(repo) == [] and len(closes(repo)) == 1


def test_staged_and_unstaged_changes_stay_as_they_were(checkout):
    play(checkout, f"work; for f in README.md {FILE}; do echo staged >> $f; git add $f; done")
    play(checkout, f"for f in README.md {FILE} new.txt; do echo unstaged >> $f; done")

    def changes():
        diffs = (checkout.git("diff", "-U0", *how) for how in ([], ["--cached"]))
        return [[line for line in diff.splitlines() if line[0] in "+-"] for diff in diffs]

    before = changes()
    play(checkout, "git merge -q $T")
    assert complete(checkout) == [A] and changes() == before
    assert "staged" not in checkout.git("show", f"HEAD:{FILE}")


@only("main checkout")
@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_an_autostash_comes_back(checkout, command):
    play(checkout, f"work; diverge; echo mine >> {FILE}; git {command} -q --autostash $T")
    assert complete(checkout) == [A] and checkout.read(FILE).endswith("mine\n")
    assert checkout.git("stash", "list") == ""


def test_nothing_is_committed_until_a_rebase_ends(checkout):
    play(checkout, "feature; put a.txt a 'Closes app/01-a'", TRACKER_DISABLED_HOOKS=OFF)
    play(checkout, "put f.txt mine; ! git rebase -q feature")
    assert complete(checkout) == closes(checkout) == []
    checkout.write("f.txt", "both\n")
    checkout.git("add", "f.txt")
    checkout.git("-c", "core.editor=true", "rebase", "--continue")
    assert closes(checkout) == [checkout.git("rev-parse", "main")]


def test_a_ticket_already_closed_gets_no_commit(checkout):
    checkout.tracker("close", A)
    checkout.commit()
    assert "tracker:" not in play(checkout, MERGES["merge commit"]).err
    assert closes(checkout) == []


@pytest.mark.parametrize(
    ("checkout", "way"),
    [
        ("main checkout", "merge commit"),
        ("linked worktree", "a commit that says so"),
        ("main checkout", "squash"),
    ],
    indirect=["checkout"],
)
def test_a_reopened_ticket_stays_open_until_new_work_merges(checkout, way):
    play(checkout, f"git branch early\n{MERGES[way]}")
    checkout.tracker("reopen", A)
    assert catch_up(checkout) == []
    play(checkout, "git commit -qam Reopen; feature; git merge -q --no-ff feature")
    assert catch_up(checkout) == complete(checkout) == []
    play(checkout, "git checkout -q early; put e.txt e; back; git rebase -q early")
    assert catch_up(checkout) == complete(checkout) == []
    play(checkout, "git checkout -qB $T; put a.txt three; back; git merge -q $T")
    assert complete(checkout) == [A]


def test_a_close_and_its_reopening_can_arrive_together(checkout):
    edit = f"sed s/$1/$2/ {FILE} > x; mv x {FILE}; git commit -qam Status"
    script = f"""status() {{ {edit}; }}; feature 'Closes app/01-a'; git checkout -q feature
        status not-started complete; status complete not-started; back
        git merge -q --no-ff feature"""
    play(checkout, script)
    assert complete(checkout) == catch_up(checkout) == []


def test_a_ticket_that_git_does_not_track_is_closed_in_place_and_only_once(checkout, hooked):
    hooked.write(".git/info/exclude", ".scratch/\n")
    ticket = hooked.write(".scratch/x/issues/01-x.md", "# X\n\n**Status:** ready-for-agent\n")
    play(checkout, "feature; put x.txt x 'Closes x/01-x'")
    assert ticket.read_text() == "# X\n\n**Status:** done\n" and closes(checkout) == []
    ticket.write_text("# X\n\n**Status:** ready-for-agent\n")
    assert catch_up(checkout) == []
    play(checkout, "git rebase -q feature")
    assert catch_up(checkout) == complete(checkout) == []


@only("linked worktree")
@pytest.mark.parametrize("closed_by_worker", [False, True])
def test_merging_ends_the_lease(checkout, closed_by_worker):
    ledger = Project(checkout.path).ledger
    stored.put(ledger, A)
    close = "tracker close app/01-a; git commit -qam Status" if closed_by_worker else ""
    play(checkout, f"work; git checkout -q $T\n{close}\nback")
    assert ledger.read().record(A).current.is_open
    play(checkout, "git merge -q $T")
    assert ledger.read().record(A).current.ending.verdict == "accepted"


def test_a_close_on_an_integration_branch_shows_everywhere_until_its_merge_is_reverted(hooked):
    hooked.git("checkout", "-qb", "integration/app")
    assert "app/02-b: ready" in play(hooked, MERGES["merge commit"]).err
    hooked.git("checkout", "-q", "main")
    assert hooked.statuses()[A] == "complete" and complete(hooked) == []
    play(hooked, "git checkout -q integration/app; git revert -m1 HEAD^; back")
    assert hooked.statuses()[A] == "not-started"


def test_several_tickets_with_odd_ids_close_in_one_commit(hooked):
    hooked.ticket("my spec/01 导出")
    hooked.commit()
    hooked.commit("All of it\n\nCloses my spec/01 导出 and app/03")
    assert complete(hooked) == ["app/03-c", "my spec/01 导出"] and len(closes(hooked)) == 1


def test_the_follow_up_is_by_whoever_merged(hooked):
    hooked.git("commit", "--allow-empty", "--author=Other <o@example.invalid>", "-m", f"Closes {A}")
    assert hooked.git("log", "-2", "--format=%an").split() == ["Test", "Other"]


def test_disabled_hooks_do_nothing_and_the_command_catches_up(hooked):
    play(hooked, MERGES["merge commit"], TRACKER_DISABLED_HOOKS=OFF)
    assert complete(hooked) == []
    done = hooked.json("close", "--merged")
    assert (done["closed"], done["ready"]) == ([A], ["app/02-b"])
    assert done["commit"] == hooked.git("rev-parse", "HEAD")


def test_catching_up_works_in_a_detached_clone_but_not_on_a_feature_branch(repo, tmp_path):
    repo.spec(SPEC)
    play(repo, MERGES["merge commit under any message"] + "; git branch ticket/app/03-c")
    repo.git("clone", "-q", ".", tmp_path / "ci")
    clone = type(repo)(tmp_path / "ci")
    clone.git("checkout", "-qb", "feature")
    assert clone.error("close", "--merged")["code"] == "wrong-branch"
    clone.git("checkout", "-q", "--detach")
    clone.git("branch", "-qD", "main")
    assert clone.tracker("close", "--merged").out == "app/01-a: closed\napp/02-b: ready\n"
    assert clone.error("close", code=2)["code"] == "usage"


def test_a_shallow_clone_has_working_hooks_and_catches_up_on_what_it_can_see(repo, tmp_path):
    repo.spec(SPEC)
    play(repo, MERGES["branch deleted after a merge"])
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "ci")
    clone = type(repo)(tmp_path / "ci")
    installation.install(Project(clone.path))
    play(clone, "T=ticket/app/03-c; work; git merge -q --no-ff $T")
    assert complete(clone) == ["app/03-c"]
    done = clone.tracker("close", "--merged")
    assert done.out.startswith(f"{A}: closed")
    assert "git fetch --unshallow" in done.err


@pytest.mark.parametrize("fault", ["tracker.toml", ".git/refs/heads/main.lock"])
def test_a_failing_hook_says_one_line_and_changes_nothing(hooked, fault):
    hooked.write(".git/hooks/post-merge.before-tracker", f"#!/bin/sh\necho [ > {fault}").chmod(
        0o755
    )
    said = play(hooked, MERGES["fast-forward"]).err
    assert said.startswith("tracker: post-merge: ") and said.count("\n") == 1
    assert hooked.git("status", "--porcelain", "-uno") == ""


def merge_branch(repo, name, way):
    repo.git("checkout", "-qb", name)
    repo.write("work.txt", name)
    repo.commit("Do it")
    repo.git("checkout", "-q", "main")
    return repo.run(["sh", "-c", f"git merge -q {way} {name} && git commit -qm Done; true"]).err


@pytest.mark.parametrize(
    ("name", "way"),
    [("ticket/app/01", "--no-ff"), ("ticket/app/1", "--squash"), ("ticket/01-a", "--ff-only")],
)
def test_a_branch_may_name_its_ticket_by_a_shorthand(hooked, name, way):
    merge_branch(hooked, name, way)
    assert complete(hooked) == [A]


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("ticket/01", "is ambiguous"),
        ("ticket/app/77", "no ticket"),
        ("feat/01-a", "not start with"),
    ],
)
def test_a_merge_that_closes_nothing_says_why(hooked, name, why):
    hooked.spec({"01-other": []}, "web")
    assert why in merge_branch(hooked, name, "--ff-only")
    assert not complete(hooked)


def test_a_shorthand_in_old_history_does_not_close_a_later_ticket(repo):
    merge_branch(repo, "ticket/01", "--no-ff")
    repo.spec(SPEC)
    assert catch_up(repo) == []


def test_the_branch_of_a_ticket_that_has_gone_is_no_shorthand_for_another(hooked):
    old = hooked.ticket("app/77")
    hooked.tracker("dispatch", "app/77")
    (hooked.path / old).unlink()
    hooked.ticket("app/77-new")
    hooked.commit()
    merge_branch(hooked, "ticket/app/77", "--no-ff")
    assert hooked.statuses()["app/77-new"] == "not-started"
