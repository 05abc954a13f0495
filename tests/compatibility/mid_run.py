"""Leaves repositories in the middle of a run, for `archive` to store."""

from pathlib import Path

from sandbox import TOUCH, Repo, finish, until, wait_for

from . import archive
from .documented import without_prose

# Thirty years, so that the recorded leases are unexpired whenever they are read.
TTL = 30 * 365 * 24 * 3600
HANG = until("never")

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

# A run remembers this worker and this gate. They note their calls in HOME, where tests read them.
BUILD = f"""echo "$TRACKER_TICKET" >> ~/calls
cat "${{TRACKER_FEEDBACK:-/dev/null}}" >> ~/feedback
case $TRACKER_TICKET:$TRACKER_ATTEMPT in
*-marked:*) printf 'def total():\\n    raise NotImplementedError  # TODO\\n' > marked.py ;;
*-killed:1) echo half > killed.draft; touch ~/hung; {HANG} ;;
*-retried:1) echo "It broke."; exit 1 ;;
*-retried:*) echo "x = 1" > part.py; echo "def test_x(): assert x" > test_part.py ;;
esac
{TOUCH}"""
CHECK = """echo "$TRACKER_TICKET" >> ~/gates
[ ! -e ~/red ] && { [ -e part.py ] || [ ! -e test_part.py ]; }"""
RUN = ("run", "--worker", BUILD, "--gate", CHECK)
REASON = "Keep the order by name."
PLAN_FILE = "notes/app/tasks.md"
PLAN = "# Export\n\nIn this order.\n\n- [ ] Is landed\n- [ ] Is killed\n- [ ] Is last\n"


def tickets(repo):
    """A ticket in each state, named after it, and the hooks."""
    repo.tracker("hooks", "install", "--claude", "--pre-commit")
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


def held(repo):
    """A ticket that is held for a concern. Only the record of its run has the gate."""
    repo.spec({"01-landed": [], "02-marked": ["01"], "03-dependent": ["02"]})
    repo.tracker(*RUN, "--hold", "concerns", "--timeout", 90, code=1)


def concerns(repo):
    """Every ticket has landed, one of them with a concern that nobody has accepted."""
    repo.spec({"01-landed": [], "02-marked": ["01"]})
    repo.tracker(*RUN, code=1)


def reverted(repo):
    """Two tickets landed, and a person took one back."""
    repo.spec({"01-landed": [], "02-reverted": ["01"]})
    repo.tracker(*RUN)
    repo.tracker("revert", "app/02", "--reason", REASON)


def plan(repo):
    """A plan that was killed in its second task. It lies where it is found only once named."""
    repo.write(PLAN_FILE, PLAN)
    repo.commit("Add the plan")
    run = repo.start(*RUN, PLAN_FILE, "--ttl", TTL)
    wait_for(lambda: _has_marked("hung"))
    run.kill()
    finish(run)


def shared(repo):
    """Two clones, both killed. One holds a ticket. The other has landed one, and has a lease."""
    repo.spec({"01-killed": [], "02-landed": [], "03-marked": ["02"], "04-last": ["01", "03"]})
    remote, other = archive.beside(repo, archive.REMOTE), archive.beside(repo, archive.OTHER)
    repo.git("init", "-q", "--bare", remote.path)
    repo.git("remote", "add", "origin", remote.path)
    repo.git("push", "-qu", "origin", "main")
    repo.git("clone", "-q", remote.path, other.path)
    flags = (*RUN, "--remote", "origin", "--hold", "concerns", "--ttl", TTL, "-j", 1)
    theirs = other.start(*flags)
    wait_for(lambda: _has_marked("hung"))
    # Killed first, so that its ledger is behind the remote's.
    theirs.kill()
    finish(theirs)
    ours = repo.start(*flags)
    wait_for(lambda: repo.json("show", "app/03")["held"])
    ours.kill()
    finish(ours)


def halted(repo):
    """A journal of two runs, with `setup`, gates and a proof.

    In the first, a ticket lands at its second attempt. The second has a gate that fails on the
    integration branch, so one ticket fails, one waits, and the run halts. A third meets an error.
    """
    repo.write("tracker.toml", '[run]\nsetup = "true"\nattempts = 2\njobs = 1\n')
    repo.spec({"01-retried": []})
    repo.tracker(*RUN, "--prove")
    repo.spec({"02-error": [], "03-failed": [], "04-waiting": []})
    mine = repo.path / "mine"
    repo.git("worktree", "add", "-q", "-b", "ticket/app/02-error", mine, "integration/app")
    repo.tracker("run", "--worker", BUILD, "--gate", f"{CHECK} && [ -e fixed ]", code=1)
    repo.git("worktree", "remove", mine)


STATES = {
    leave.__name__: leave
    for leave in (tickets, steps, held, concerns, reverted, plan, shared, halted)
}


def readings(repo):
    """What `list` and `log` say, by command. Between them they have all that is stored."""
    listed = repo.json("list", "--all")
    begun = [ticket["id"] for ticket in listed["tickets"] if ticket["attempt"]]
    commands = [f"log {id_}" for id_ in begun]
    replies = {"list --all": listed} | {c: repo.json(*c.split()) for c in commands}
    return without_prose(replies)


def _has_marked(*names):
    """Whether a worker has made these files. They are then removed, for the next state."""
    marks = [Path.home() / name for name in names]
    if not all(mark.exists() for mark in marks):
        return False
    for mark in marks:
        mark.unlink()
    return True
