"""Leaves repositories in the middle of a run, for `archive` to store."""

from pathlib import Path

from sandbox import TOUCH, Repo, finish, until, wait_for

# Thirty years, so that the recorded leases are unexpired whenever they are read.
TTL = 30 * 365 * 24 * 3600
HANG = until("never")
# Explanations are for people, and may be reworded.
PROSE = ("why", "remedy", "tier_reason")

WORKER = f"""
case $TRACKER_TICKET in
*-failed) echo half > failed.draft; echo "It broke."; exit 1 ;;
*-parked) echo half > parked.draft; tracker finish --result needs-input --note "Which zone?" ;;
*-killed) echo half > killed.draft; echo Edited. >> README.md; touch ~/hung; {HANG} ;;
*) {TOUCH} ;;
esac
"""
GATE = f"case $TRACKER_TICKET in *-finished) touch ~/gated; {HANG} ;; esac"

STEPS = """\
[steps.scope]
skill = "skills/scope"
[steps.build]
skill = "skills/build"
needs = ["scope"]
[tiers]
full = ["scope", "build"]
"""
STEP = """
echo "$TRACKER_TICKET" > "${TRACKER_TICKET#*/}.$TRACKER_STEP"
echo "{\\"summary\\": \\"Did $TRACKER_STEP.\\", \\"artifacts\\": []}" \\
    > "$TRACKER_CONTEXT/$TRACKER_STEP.json"
"""


def tickets(repo):
    """A ticket in each state, named after it, and the hooks."""
    repo.tracker("hooks", "install", "--claude")
    repo.ticket("side/01-by-hand")
    free = ["01-landed", "02-failed", "03-parked", "04-killed", "06-dispatched"]
    waiting = {"05-finished": ["01"], "07-dependent": ["04", "05", "06"]}
    repo.spec({key: [] for key in free} | waiting)
    claim = repo.json("dispatch", "app/06", "--worktree", "--ttl", TTL)
    Repo(claim["worktree"]).write("dispatched.draft", "half\n")
    run = repo.start(
        "run", "app", "--worker", WORKER, "--gate", GATE, "--attempts", 1, "--ttl", TTL
    )
    stopped = {"app/02-failed": "failed", "app/03-parked": "blocked"}.items()
    wait_for(lambda: stopped <= repo.statuses().items() and _has_marked("hung", "gated"))
    run.kill()
    finish(run)


def steps(repo):
    """One ticket that has landed, and one that was killed in the second of its two steps."""
    repo.write("tracker.toml", STEPS)
    for name in ("scope", "build"):
        repo.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\n---\n\nDo it.\n")
    repo.spec({"01-landed": [], "02-halfway": ["01"]})
    worker = f"""
    case $TRACKER_TICKET:$TRACKER_STEP in
    *-halfway:build) echo half > halfway.draft; touch ~/building; {HANG} ;;
    esac {STEP}"""
    run = repo.start("run", "app", "--worker", worker, "--ttl", TTL)
    wait_for(lambda: _has_marked("building"))
    run.kill()
    finish(run)


STATES = {"tickets": tickets, "steps": steps}


def readings(repo):
    """What `list`, `show` and `log` say, by command."""
    listed = repo.json("list", "--all")
    begun = [ticket["id"] for ticket in listed["tickets"] if ticket["attempt"]]
    commands = [f"{verb} {id_}" for id_ in begun for verb in ("show", "log")]
    replies = {"list --all": listed} | {c: repo.json(*c.split()) for c in commands}
    return {c: {k: v for k, v in reply.items() if k not in PROSE} for c, reply in replies.items()}


def _has_marked(*names):
    return all((Path.home() / name).exists() for name in names)
