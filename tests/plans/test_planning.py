"""`tracker plan`."""

from plan_files import CHECKLIST, IDS

WRITE = """tracker new Parse --spec "$TRACKER_SPEC" --body "$(cat "$TRACKER_SPEC_FILE")"
tracker new Read --spec "$TRACKER_SPEC"; echo code > code.py; echo more >> README.md"""


def in_turn(first, then):
    return f"if [ $TRACKER_ATTEMPT = 1 ]; then {first}; else {then}; fi"


def test_only_checked_tickets_come_into_the_checkout(repo, tmp_path):
    repo.write("Big Idea.md", "Export things.\n")
    bad = "printf -- '---\\nblocked_by: [07]\\n---\\n' > tickets/big-idea/03-c.md"
    mend = f'cp "$TRACKER_FEEDBACK" {tmp_path}/told; sed -i s/07/01/ tickets/big-idea/03-c.md'
    worker = in_turn(f"{WRITE}; {bad}; git add -A; git commit -qm x", mend)

    done = repo.tracker("plan", "Big Idea.md", "--worker", worker)

    assert "03-c.md:2: blocker `07` matches no ticket" in (tmp_path / "told").read_text()
    assert repo.git("status", "--porcelain").split("\n") == ['?? "Big Idea.md"', "?? tickets/"]
    assert "Export things." in repo.read("tickets/big-idea/01-parse.md")
    assert all(it in done.out for it in ("<- 01-parse", "2 at once", "Next: tracker run big-idea"))
    assert len(repo.git("worktree", "list").split("\n")) == 1 and repo.git("branch") == "* main"


def test_a_result_that_never_passes_changes_nothing_and_is_kept(repo):
    worker = "mkdir -p tickets/a; echo 'Status: done' > tickets/a/01.md"

    error = repo.error("plan", "README.md", "--spec", "a", "--worker", worker)

    assert error["code"] == "plan-failed" and "must be not-started" in error["message"]
    assert repo.git("status", "--porcelain") == ""
    assert repo.read(f"{error['hint'].rpartition(' ')[2][:-1]}/tickets/a/01.md") == "Status: done\n"


def test_nothing_is_overwritten(repo):
    repo.write("tickets/app/spec.md", "Mine.\n")
    worker = f"{WRITE}; echo Theirs > tickets/app/spec.md"

    assert len(repo.json("plan", "tickets/app/spec.md", "--worker", worker)["written"]) == 2

    assert repo.read("tickets/app/spec.md") == "Mine.\n"
    assert repo.error("plan", "README.md", "--spec", "app", "--worker", "true", code=3)


def test_a_plan_gets_blockers_and_no_other_change(repo):
    repo.write("export.md", CHECKLIST)
    circle = "sed -i 's/Write rows/&\\n  Blocked by: 3/' export.md"
    graph = "sed -i 's/by: 3/by: 1/; s/To do/Mine/; s/. ] Polish/[x] Polish\\n  Blocked by: none/'"
    worker = in_turn(circle, f"grep cycle $TRACKER_FEEDBACK && {graph} export.md")

    planned = repo.json("plan", "export.md", "--worker", worker)

    assert (planned["widest"], planned["attempts"]) == (2, 2) and repo.ready("export") == IDS[1:]
    lines = repo.read("export.md").splitlines(keepends=True)
    assert "".join(line for line in lines if "Blocked by" not in line) == CHECKLIST
