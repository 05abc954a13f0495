"""An orchestrator outside drives attempts, through the commands."""

import pytest

from sandbox import TOUCH, Repo, finish, wait_for

BRANCH = "integration/app"


def refusal(repo, *args):
    return repo.error(*args, code=3)["code"]


def worked(repo, ticket, name=None, text="work\n"):
    """Dispatch a ticket into a worktree, and leave an uncommitted file there."""
    tree = Repo(repo.json("dispatch", ticket, "--worktree")["worktree"])
    tree.write(name or f"{ticket}.txt", text)
    return tree


def test_a_claim_shows_at_once_in_every_worktree(repo, tmp_path):
    repo.spec({"01": [], "02": ["01"]})
    other = repo.worktree(tmp_path / "other", "--detach")

    assert repo.tracker("dispatch", "01").out == "1\n"

    shown = other.json("show", "01")
    assert (shown["status"], shown["attempt"]) == ("in-progress", 1) and shown["started"]
    assert refusal(other, "dispatch", "01") == "leased"
    assert refusal(other, "dispatch", "02") == refusal(other, "dispatch", "--next") == "not-ready"
    assert repo.git("status", "--porcelain") == ""


def test_an_expired_lease_is_shown_and_reclaimed_and_its_holder_is_refused(repo):
    repo.spec({"01": []})
    short = repo.json("dispatch", "01", "--ttl", 0.01)["expires"]
    wait_for(lambda: repo.json("status")["expired"] == ["app/01"])

    assert repo.json("renew", "01", "--attempt", 1)["expires"] > short
    assert repo.json("status")["expired"] == []
    repo.tracker("reclaim", "01")
    assert repo.json("dispatch", "01")["attempt"] == 2

    for verb in (["renew"], ["finish", "--result", "complete"], ["settle", "--return-text", "x"]):
        assert refusal(repo, *verb, "01", "--attempt", 1) == "stale-attempt"
    assert refusal(repo, "accept", "01", "--attempt", 1) == "stale-attempt"


def test_each_fact_has_one_writer_and_only_the_verdict_releases_dependents(repo):
    repo.spec({"01": [], "02": ["01"]})
    repo.tracker("dispatch", "01")
    own, words = ("01", "--attempt", 1), "  Done.\n\x1b[31m`x` $(y)\n"

    assert repo.json("settle", *own, "--return-text", words)["result"] == "settled"
    assert repo.json("settle", *own, "--return-text", "Late")["result"] == "already-settled"
    repo.tracker("finish", *own, "--result", "complete", "--note", "All good")
    assert repo.json("finish", *own, "--result", "complete")["result"] == "already-finished"
    assert refusal(repo, "finish", *own, "--result", "failed") == "attempt-closed"
    assert repo.statuses()["app/01"] == "in-progress" and repo.ready() == []

    assert repo.json("accept", "01")["ready"] == ["app/02"]
    assert repo.json("accept", "01")["result"] == "already-accepted"
    (attempt,) = repo.json("log", "01")["attempts"]
    facts = [attempt[name] for name in ("return_text", "result", "note", "verdict")]
    assert facts == [words, "complete", "All good", "accepted"]
    assert "status: complete" in repo.read("tickets/app/01.md")


def test_accept_lands_a_worktree_and_its_dependents_start_from_it(repo):
    repo.spec({"01": [], "02": ["01"]})
    first = worked(repo, "01")

    landed = repo.json("accept", "app/01", "--gate", "test -f 01.txt")["landed"]

    assert landed == repo.git("rev-parse", BRANCH) and not first.path.exists()
    assert "Closes-Ticket: app/01" in repo.git("log", "-1", BRANCH)
    assert worked(repo, "02").read("01.txt") == "work\n"


@pytest.mark.parametrize("code", ["conflict", "gate-failed"])
def test_work_that_cannot_land_changes_nothing_and_lands_once_it_is_mended(repo, code):
    repo.write("tracker.toml", '[run]\ngate = "! grep -r wrong *.txt"\n')
    repo.spec({"01": [], "02": []})
    worked(repo, "01", "same.txt", "one\n")
    tree = worked(repo, "02", "same.txt" if code == "conflict" else "own.txt", "wrong\n")
    repo.tracker("accept", "01")
    before = repo.git("rev-parse", BRANCH, "refs/tracker/ledger")

    error = repo.error("accept", "02")

    assert error["code"] == code and f"git merge {BRANCH}" in error["hint"]
    assert repo.git("rev-parse", BRANCH, "refs/tracker/ledger") == before
    tree.git("merge", "--no-edit", BRANCH, check=False)
    tree.write("same.txt" if code == "conflict" else "own.txt", "right\n")
    tree.commit()
    assert repo.json("accept", "02")["result"] == "accepted"


def test_a_response_reaches_the_next_attempt_until_the_limit(repo):
    repo.write("tracker.toml", "[run]\nattempts = 2\n")
    repo.spec({"01": []})
    worked(repo, "01")
    repo.tracker("reclaim", "01", "--reason", "No tests", "--response", "Add some")
    assert repo.json("reclaim", "01")["result"] == "already-reclaimed"

    claim = repo.json("dispatch", "01", "--worktree")

    feedback = repo.read(claim["feedback"])
    assert "No tests" in feedback and "Add some" in feedback
    assert "app/01, attempt 2" in claim["prompt"] and claim["feedback"] in claim["prompt"]
    assert Repo(claim["worktree"]).read("01.txt") == "work\n"
    assert refusal(repo, "reclaim", "01") == "attempts-exhausted"
    assert repo.json("reclaim", "01", "--attempts", 3)["result"] == "reclaimed"


def test_a_question_parks_the_ticket_and_uses_no_attempt(repo):
    repo.write("tracker.toml", "[run]\nattempts = 1\n")
    repo.spec({"01": []})
    repo.tracker("dispatch", "01")
    inside = {"TRACKER_TICKET": "app/01", "TRACKER_ATTEMPT": "1"}

    repo.tracker("finish", "--result", "needs-input", "--note", "Which colour?", env=inside)

    shown = repo.json("show", "01")
    assert shown["status"] == "blocked" and "Which colour?" in shown["why"]
    assert refusal(repo, "dispatch", "01") == "not-ready"
    repo.tracker("reclaim", "01", "--response", "Blue")
    assert repo.json("dispatch", "01")["response"] == "Blue"


def test_a_branch_merged_with_plain_git_is_complete_and_an_empty_one_is_not(repo, tmp_path):
    repo.spec({"01": [], "02": ["01"], "03": []})
    worked(repo, "01").commit()
    repo.tracker("dispatch", "03", "--worktree")
    person = repo.worktree(tmp_path / "person", BRANCH)

    person.git("merge", "ticket/app/01", "ticket/app/03")

    statuses = repo.statuses()
    assert (statuses["app/01"], statuses["app/03"]) == ("complete", "in-progress")
    assert repo.json("run", "--worker", TOUCH, code=1)["landed"] == ["app/02"]


def race(trees, *command):
    results = [finish(process) for process in [tree.start(*command, "--json") for tree in trees]]
    return [result.json for result in results]


def test_of_sixteen_processes_in_sixteen_worktrees_one_wins(repo, tmp_path):
    repo.spec({f"{n:02}": [] for n in range(3)})
    trees = [repo.worktree(tmp_path / f"tree{n}", "--detach") for n in range(16)]

    for n in range(3):
        replies = race(trees, "dispatch", f"app/{n:02}")
        codes = sorted(reply.get("error", {}).get("code", "won") for reply in replies)
        assert codes == ["leased"] * 15 + ["won"]


def test_sixteen_processes_that_ask_for_the_next_ticket_each_get_another(repo, tmp_path):
    repo.spec({f"{n:02}": [] for n in range(16)})
    trees = [repo.worktree(tmp_path / f"tree{n}", "--detach") for n in range(16)]

    claims = race(trees, "dispatch", "--next", "--worktree")

    assert len({c["ticket"] for c in claims}) == len({c["worktree"] for c in claims}) == 16


def test_the_overviews(repo):
    repo.spec({"01": [], "02": [], "03": ["02"]})
    repo.ticket("app/01", agent="writer", complexity="low")
    repo.tracker("set", "app", "context=Use UTC")

    best = repo.json("next")
    assert best["ticket"]["id"] == "app/02" and "longest path" in best["reason"]
    assert repo.json("specs")["specs"][0]["counts"]["not-started"] == 3
    assert repo.json("show", "app")["fields"]["context"] == "Use UTC"
    assert all(word in repo.tracker("status").out for word in ("writer", "low", "Ready: 01, 02"))


def test_the_brief_is_short_however_many_specs_there_are(repo):
    repo.write("tracker.toml", '[run]\ngate = "true"\n[steps.check]\nrun = "true"\n')
    for n in range(30):
        repo.ticket(f"{'long' * 30}{n}/01")

    brief = repo.tracker("prime").out

    assert len(brief) < 2000 and "tracker dispatch" in brief
