"""The gate, conflicts, and the speculative queue."""

from sandbox import TOUCH, finish, until, wait_for

BRANCH = "integration/app"


def attempts(repo, ticket):
    return repo.json("show", ticket)["attempts"]


def test_the_gate_passed_on_the_very_tree_that_landed(repo, tmp_path):
    repo.spec({"01": [], "02": [], "03": []})
    passed = tmp_path / "passed"

    repo.tracker("run", "--worker", TOUCH, "--gate", f"git add -A && git write-tree >> {passed}")

    landed = repo.git("log", "--first-parent", "--format=%T", f"main..{BRANCH}").split()
    assert len(landed) == 3 and set(landed) <= set(passed.read_text().split())


def test_a_failed_gate_goes_back_to_a_worker_with_its_output(repo):
    repo.spec({"01": []})
    worker = f'{TOUCH}; [ -z "$TRACKER_FEEDBACK" ] || cp "$TRACKER_FEEDBACK" mended'

    repo.tracker("run", "--worker", worker, "--gate", "test -f mended || { echo E42; exit 1; }")

    assert "E42" in repo.git("show", f"{BRANCH}:mended")
    assert [attempt["verdict"] for attempt in attempts(repo, "01")] == ["reclaimed", "accepted"]


def test_of_two_tickets_that_pass_only_alone_one_lands_and_one_is_sent_back(repo):
    repo.spec({"01": [], "02": []})

    report = repo.json(
        *("run", "--worker", TOUCH, "--attempts", 2),
        *("--gate", "! test -f 01.txt -a -f 02.txt"),
        code=1,
    )

    assert len(report["landed"]) == len(report["failed"]) == 1
    first, second = attempts(repo, report["failed"][0])
    assert (first["verdict"], second["verdict"]) == ("reclaimed", "failed")
    assert "gate" in first["reason"]


def test_gates_run_side_by_side(repo, tmp_path):
    repo.spec({"01": [], "02": [], "03": []})
    gate = f'touch "{tmp_path}/${{TRACKER_TICKET#*/}}"; ' + "; ".join(
        until(tmp_path / key) for key in ("01", "02", "03")
    )

    assert len(repo.json("run", "--worker", TOUCH, "--gate", gate)["landed"]) == 3


def test_a_serial_gate_never_overlaps_another(repo, tmp_path):
    repo.write("tracker.toml", "[run]\nserial_gate = true\n")
    repo.spec({"01": [], "02": [], "03": []})
    gate = f"mkdir {tmp_path}/port && sleep 0.1 && rmdir {tmp_path}/port"

    assert len(repo.json("run", "--worker", TOUCH, "--gate", gate, "--attempts", 1)["landed"]) == 3


def test_nobody_behind_a_failing_ticket_lands_with_its_code_or_is_blamed(repo, tmp_path):
    repo.spec({"bad": [], "good": []})
    ahead, judged = tmp_path / "ahead", tmp_path / "judged"
    worker = f"[ $TRACKER_TICKET = app/bad ] || {until(ahead)}; {TOUCH}"
    gate = f"""if [ $TRACKER_TICKET = app/bad ]; then touch {ahead}; {until(judged)}; sleep 0.2
        else touch {judged}; fi; ! test -f bad.txt"""

    report = repo.json("run", "--worker", worker, "--gate", gate, "--attempts", 1, code=1)

    assert (report["landed"], report["failed"]) == (["app/good"], ["app/bad"])
    assert "bad.txt" not in repo.git("log", "--name-only", "--format=", BRANCH)
    assert len(attempts(repo, "good")) == 1


def colliding(repo, tmp_path, resolve, keys=("01", "02")):
    """A worker with which every ticket, once all have started, writes the same new file."""
    repo.spec({key: [] for key in keys})
    meet = "; ".join(until(tmp_path / key) for key in keys)
    return f"""key=${{TRACKER_TICKET#*/}}
        if [ "$TRACKER_STEP" = resolve ]; then {resolve}
        else touch {tmp_path}/$key; {meet}; echo $key > shared.txt; fi"""


def test_a_conflict_is_resolved_on_the_tickets_side(repo, tmp_path):
    resolve = """grep -qx shared.txt "$TRACKER_FEEDBACK" && git rev-parse -q --verify MERGE_HEAD &&
        git branch --show-current | grep -q ^ticket/ && sed -i '/^[<=>]/d' shared.txt"""

    repo.tracker("run", "--worker", colliding(repo, tmp_path, resolve))

    assert sorted(repo.git("show", f"{BRANCH}:shared.txt").split()) == ["01", "02"]
    assert repo.git("rev-list", "--first-parent", "--count", f"main..{BRANCH}") == "2"


def test_meeting_a_new_conflict_after_resolving_one_uses_no_attempt(repo, tmp_path):
    keys = ("01", "02", "03", "04")
    worker = colliding(repo, tmp_path, "sed -i '/^[<=>]/d' shared.txt", keys)

    repo.tracker("run", "--worker", worker, "--attempts", 2)

    assert sorted(repo.git("show", f"{BRANCH}:shared.txt").split()) == list(keys)


def test_conflict_markers_never_land_and_the_work_is_kept(repo, tmp_path):
    worker = colliding(repo, tmp_path, "git add -A; git commit -qm Done")

    (failed,) = repo.json("run", "--worker", worker, code=1)["failed"]

    assert "<<<" not in repo.git("show", f"{BRANCH}:shared.txt")
    assert repo.git("show", f"ticket/{failed}:shared.txt") == failed[-2:]
    assert repo.statuses()[failed] == "failed"


def test_a_binary_conflict_that_nobody_touched_is_not_resolved(repo, tmp_path):
    worker = colliding(repo, tmp_path, "true").replace("echo $key", r'printf "\0$key"')

    report = repo.json("run", "--worker", worker, "--attempts", 2, code=1)

    assert "not resolved" in report["unfinished"][0]["reason"]


def test_edits_to_one_ticket_file_merge_field_by_field(repo, tmp_path):
    repo.spec({"01": [], "02": []})
    gated = tmp_path / "gated"
    worker = f"""if [ $TRACKER_TICKET = app/02 ]; then {until(gated)}
        sed -i 's/^title: .*/title: Renamed/' tickets/app/01.md; fi; {TOUCH}"""

    repo.tracker("run", "--worker", worker, "--gate", f"touch {gated}", "--attempts", 1)

    assert "title: Renamed\nstatus: complete" in repo.git("show", f"{BRANCH}:tickets/app/01.md")


def test_a_persons_commit_during_the_gate_is_kept_and_gated_too(repo, tmp_path):
    repo.spec({"01": []})
    gating, go, saw = tmp_path / "gating", tmp_path / "go", tmp_path / "saw"
    gate = f"touch {gating}; {until(go)}; ls > {saw}"
    run = repo.start("run", "--worker", TOUCH, "--gate", gate)
    wait_for(gating.exists)

    person = repo.worktree(tmp_path / "person", BRANCH)
    person.write("by-hand.txt", "")
    commit = person.commit("By hand")
    go.touch()

    assert finish(run).code == 0
    assert repo.git("rev-parse", f"{BRANCH}^") == commit and "by-hand.txt" in saw.read_text()


def test_gc_during_a_run_loses_nothing(repo):
    repo.spec({"01": [], "02": [], "03": ["01"], "04": ["02"]})
    gc = f"git -C {repo.path} gc -q || true"

    repo.tracker("run", "--worker", f"{TOUCH}; {gc}", "--gate", gc, "--attempts", 1)

    repo.git("fsck", "--strict")
    assert set(repo.statuses().values()) == {"complete"}
