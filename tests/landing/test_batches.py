"""`--batch`, and gating each tree once."""

import pytest

from sandbox import TOUCH, until

BRANCH = "integration/app"


def run(repo, tmp_path, count, check, *flags, worker=TOUCH, code=0):
    """Gives the report, and the trees that were gated. Every worker is in before any gate."""
    repo.spec({f"{n:02}": [] for n in range(count)})
    (gated := tmp_path / "gated").touch()
    meet = (
        f"echo >> {tmp_path}/in; until [ $(wc -l < {tmp_path}/in) -ge {count} ]; do sleep 0.1; done"
    )
    options = ("--worker", f"{worker}; {meet}", "--gate", f"git write-tree >> {gated}; {check}")
    report = repo.json("run", *options, "-j", count, *flags, code=code)
    return report, gated.read_text().split()


def tips(repo):
    """Each tree that the branch has been at."""
    return repo.git("log", "-g", "--format=%T", BRANCH).split()[:-1]


def test_one_gate_covers_a_batch_and_each_ticket_has_its_own_landing(repo, tmp_path):
    report, gated = run(repo, tmp_path, 7, "true", "--batch", 4)

    trailers = "--format=%(trailers:key=Closes-Ticket,valueonly)"
    assert (
        repo.git("log", "--first-parent", "--reverse", trailers, BRANCH).split() == report["landed"]
    )
    assert len(report["landed"]) == 7 and len(gated) <= 3 and sorted(tips(repo)) == sorted(gated)


@pytest.mark.parametrize(
    ("check", "suspects"),
    [("! ls 05.txt", {"app/05"}), ("! ls 02.txt 09.txt", {"app/02", "app/09"})],
    ids=["alone", "only together"],
)
def test_halving_sends_back_only_the_ticket_at_fault(repo, tmp_path, check, suspects):
    report, gated = run(repo, tmp_path, 12, check, "--batch", 12, "--attempts", 1, code=1)

    (failed,) = report["failed"]
    assert failed in suspects and len(report["landed"]) == 11
    assert len(gated) <= 9 and {*tips(repo)} <= {*gated}


def test_a_ticket_to_be_held_and_one_that_conflicts_leave_the_batch(repo, tmp_path):
    worker = f"""{TOUCH}; case $TRACKER_TICKET in
        */01) echo '[run]' > tracker.toml;; */0[23]) echo $TRACKER_TICKET > both;; esac"""

    report, gated = run(
        repo, tmp_path, 6, "true", "--batch", 6, "--hold", "concerns", worker=worker, code=1
    )

    assert report["held"] == ["app/01"] and len(report["landed"]) == 5
    assert "01.txt" not in repo.git("log", "--name-only", BRANCH) and {*tips(repo)} <= {*gated}


def test_a_tree_that_has_passed_is_gated_again_only_by_another_command(repo, tmp_path):
    _, gated = run(repo, tmp_path, 1, "true", "--hold", "all", code=1)

    repo.tracker("accept", "00")
    assert "Merged" in repo.tracker("merge").out

    assert (tmp_path / "gated").read_text().split() == gated
    repo.git("reset", "-q", "--hard", "@{1}")
    assert repo.error("merge", "--gate", "false")["code"] == "gate-failed"


def test_a_ticket_does_not_land_on_the_pass_of_another_with_the_same_tree(repo):
    repo.ticket("app/01")
    repo.ticket("app/02", "01")
    worker = "case $TRACKER_TICKET in */01) touch 01;; *) tracker finish --result complete;; esac"
    gate = "test -e ${TRACKER_TICKET#*/}"

    report = repo.json("run", "--worker", worker, "--gate", gate, "--attempts", 1, code=1)

    assert (report["landed"], report["failed"]) == (["app/01"], ["app/02"])


def test_a_ticket_that_has_failed_a_gate_shares_no_later_batch(repo, tmp_path):
    repo.spec({"bad": [], "first": [], "late": ["first"]})
    worker = f"""{TOUCH}; case $TRACKER_TICKET:$TRACKER_ATTEMPT in
        */bad:1) touch broken;;
        */bad:2) rm broken; touch {tmp_path}/again; {until(tmp_path / "late")};;
        */late:1) touch {tmp_path}/late; {until(tmp_path / "again")};; esac"""
    gate = f"git write-tree >> {tmp_path}/gated; ! ls broken"

    repo.tracker("run", "--worker", worker, "--gate", gate, "--batch", 4)

    trees = repo.git("log", "--first-parent", "--format=%T", "-2", BRANCH).split()
    assert {*trees} <= {*(tmp_path / "gated").read_text().split()}


def test_no_gate_builds_on_work_that_will_be_held(repo, tmp_path):
    repo.spec({"held": [], "next": []})
    began, seen = tmp_path / "began", tmp_path / "seen"
    worker = f"""{TOUCH}; case $TRACKER_TICKET in
        */held) echo '[run]' > tracker.toml;; *) {until(began)};; esac"""
    gate = f"case $TRACKER_TICKET in */held) touch {began}; {until(seen)};; *) ls >> {seen};; esac"

    repo.tracker("run", "--worker", worker, "--gate", gate, "--hold", "concerns", code=1)

    assert "next.txt" in seen.read_text() and "held.txt" not in seen.read_text()
