"""Kill a run at random moments, and start it again until it ends. Then check everything."""

import random
import subprocess

from sandbox import Repo, finish

BRANCH = "integration/app"
TICKETS = 8
# Every call leaves a file of its own, and only then says so outside. All of those must land.
# Some tickets also write to one file, so that there are conflicts to resolve.
WORKER = """
if [ "$TRACKER_STEP" = resolve ]; then sed -i '/^[<=>]/d' shared.txt; exit; fi
key=${TRACKER_TICKET#*/}; call=call-$key-$TRACKER_ATTEMPT-$TRACKER_STEP
echo work > $call; echo $call >> "$JOURNAL"
case $key in 1|2) echo $key >> shared.txt;; 3|4) git add -A; git commit -qm "Work on $key";; esac
sleep 0.05
[ -z "$TRACKER_STEP" ] || echo '{"summary": "Done."}' > "$TRACKER_CONTEXT/$TRACKER_STEP.json"
"""
GATE = "! grep -qs '^[<=>]' shared.txt"
STEPS = '[steps.build]\nskill = "build"\n[steps.check]\nrun = "true"\nafter = ["build"]\n'
SETTINGS = ("plain", "untracked", "steps", "checked out", "remote", "ahead")


def torture(folder, seed, patience=0.005):
    """Take one spec to its end, and count the kills. Each lets runs live `patience` s longer."""
    rng, setting = random.Random(seed), SETTINGS[seed % len(SETTINGS)]
    repo, journal = prepared(folder, rng, setting), folder / "journal"
    command = ["run", "--worker", WORKER, "--gate", GATE, "--attempts", 3]
    command += ["--remote", "origin"] * (setting == "remote")
    if setting == "ahead":
        command += ["--ahead", "--gate", f"sleep 0.15; {GATE}"]
    kills = 0
    while True:
        run = repo.start(*command, env={"JOURNAL": str(journal)})
        try:
            # Most kills come after start-up, when there is something to break.
            if rng.random() < 0.8:
                run.stderr.readline()
            run.wait(rng.uniform(0, 0.3 + kills * patience))
            break
        except subprocess.TimeoutExpired:
            run.kill()
            kills += finish(run).code < 0
    result = finish(run)
    assert result.code == 0, result
    verify(repo, journal.read_text().split(), setting)
    return kills


def prepared(folder, rng, setting):
    repo = Repo.create(folder / "repo")
    if setting == "untracked":
        repo.write(".gitignore", "tickets/\n")
    if setting == "steps":
        repo.write("tracker.toml", STEPS)
        repo.write("build/SKILL.md", "---\nname: build\n---\nBuild it.\n")
    repo.spec({n: [str(b) for b in range(n) if rng.random() < 0.25] for n in range(TICKETS)})
    if setting == "checked out":
        repo.git("switch", "-qc", BRANCH)
    if setting == "remote":
        repo.git("clone", "-q", "--bare", ".", folder / "remote.git")
        repo.git("remote", "add", "origin", folder / "remote.git")
    return repo


def verify(repo, calls, setting):
    ids = [f"app/{n}" for n in range(TICKETS)]
    trailer = "--format=%(trailers:key=Closes-Ticket,valueonly)"
    assert sorted(repo.git("log", trailer, BRANCH).split()) == ids
    assert set(calls) <= set(repo.git("ls-tree", "--name-only", BRANCH).split())
    assert repo.statuses() == dict.fromkeys(ids, "complete")
    for id_ in ids:
        verdicts = [attempt["verdict"] for attempt in repo.json("show", id_)["attempts"]]
        assert verdicts[-1] == "accepted" and None not in verdicts, (id_, verdicts)
        text = (
            repo.read(f"tickets/{id_}.md")
            if setting == "untracked"
            else repo.git("show", f"{BRANCH}:tickets/{id_}.md")
        )
        assert "status: complete" in text
    repo.git("fsck", "--strict")
    assert repo.git("status", "--porcelain") == repo.git("branch", "--list", "ticket/*") == ""
    assert len(repo.git("worktree", "list").splitlines()) == 1
    locks = [*(repo.path / ".git").rglob("*.lock")]
    assert not locks, locks
