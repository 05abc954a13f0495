"""One project's life, through every command that takes `--json`.

Recordings know a reply by its command line, and its shape depends on what came before. So leave
these lines as they are, and add new ones at the end.
"""

import json
import shlex
from pathlib import Path

from sandbox import Repo

from . import servers
from .shapes import shape

# With `MORE_SETTINGS`, every key that there is. An unknown one would fail `check`.
SETTINGS = """\
[tickets]
roots = ["tickets"]
[statuses]
verified = "complete"
[run]
worker = "sh worker.sh"
gate = "sh variables.sh gate"
serial_gate = true
setup = "true"
manifests = ["package.json"]
copy = [".env"]
jobs = 1
attempts = 1
timeout = 90
prompt = "Build it."
explore = "sh variables.sh explore"
review = "sh variables.sh review"
remote = "origin"
ttl = 600
[agents]
writer = "sh worker.sh"
[steps.build]
skill = "skills/build"
[steps.verify]
run = "sh variables.sh step"
needs = ["build"]
after = ["build"]
produces = ["README.md"]
[tiers]
quick = ["build"]
standard = ["build", "verify"]
full = ["build", "verify"]
risky = ["auth"]
"""
# These would change the replies that `SETTINGS` gives, so they are only checked.
MORE_SETTINGS = """\
[run]
model = "large"
fallback = "codex"
patience = 60
budget = 1.5
token_budget = 1000
idle = 60
gate_timeout = 60
gate_retries = 1
update = true
hold = "concerns"
prove = true
wait = true
sandbox = true
batch = 2
[agents.careful]
preset = "claude"
model = "large"
args = ["--verbose"]
[concerns]
tests = ["spec/**"]
protected = ["migrations/**"]
ignore = ["large-file"]
[sandbox]
write = ["~/.cache/uv"]
hide = ["~/work/other"]
allow = ["~/.npmrc", "NPM_TOKEN"]
network = true
gate_network = false
"""
PLANNER = """\
mkdir -p tickets/idea
for key in 01-one 02-two; do
  printf '%s\\n' --- "title: $key" "status: not-started" --- "Build it." > tickets/idea/$key.md
done
"""
CARELESS = """\
echo '{"input_tokens": 1200, "output_tokens": 80, "cost": 0.02}' > "$TRACKER_USAGE"
echo work > "${TRACKER_TICKET#*/}.txt"
case $TRACKER_TICKET in *-two) echo 'jobs = 2' >> tracker.toml ;; esac
"""
VARIABLES = "env | grep -o '^TRACKER_[A-Z_]*' >> ~/$1.variables\n"
WORKER = """\
sh variables.sh worker
case $TRACKER_TICKET in
*-fail) echo "It broke."; exit 1 ;;
*-ask) exec tracker finish --result needs-input --note "Which zone?" ;;
esac
echo work > "${TRACKER_TICKET#*/}.txt"
echo '{"summary": "Built."}' > "$TRACKER_CONTEXT/build.json"
"""
BEADS = [
    {"id": "bd-1", "title": "One", "status": "open", "estimated_minutes": 5},
    {"id": "bd-2", "title": "Gone", "status": "tombstone"},
]


class Scenario:
    """Call it with a command line, and it keeps the exit code and the shape of the reply."""

    def __init__(self, repo):
        self.repo, self.replies = repo, {}

    def __call__(self, line, **options):
        assert line not in self.replies
        done = self.repo.tracker(*shlex.split(line), "--json", code=None, **options)
        self.replies[line] = {"exit": done.code} | shape(done.json)
        return done.json


def play(repo):
    do = Scenario(repo)
    for part in (_set_up, _edit, _run, _attempt, _read, _maintain):
        part(do, repo)
    # The MCP tools carry on in the first repository, so it must stay as it is.
    do.repo = Repo.create(repo.path.with_name("second"))
    _steer(do, do.repo)
    return do.replies


def variables():
    """What each kind of command was given during `play`."""
    files = sorted(Path.home().glob("*.variables"))
    return {file.stem: sorted(set(file.read_text().split())) for file in files}


def _set_up(do, repo):
    do("init")
    repo.write("tracker.toml", "[run]\nno_such_key = 1\n")
    do("specs")
    repo.write("tracker.toml", SETTINGS)
    repo.write("skills/build/SKILL.md", "---\nname: build\n---\n\nBuild it.\n")
    repo.write("worker.sh", WORKER)
    repo.write("variables.sh", VARIABLES)
    repo.ticket("app/01-parse", labels="[core]", agent="writer", complexity="low", priority=1)
    repo.spec({"02-fail": [], "03-ask": [], "04-wait": ["02"]})
    do("check app")
    # Sharing makes every transition a push, and `sync` shows enough of that.
    repo.write("tracker.toml", SETTINGS.replace('remote = "origin"\n', ""))


def _edit(do, repo):
    do("new Export --spec side --body Text --set labels=a,b")
    do("new Print --spec side --blocked-by side/01")
    do("set side/01 priority=2 agent=writer complexity=low")
    do("note side/01 Seen.")
    do("block side/01 --by side/02")
    do("unblock side/02 --by side/01")
    do("block side/02 --by side/01")
    do("close side/01")
    do("reopen side/01")
    repo.write("issues.jsonl", "\n".join(map(json.dumps, BEADS)))
    do("import beads issues.jsonl --spec old")
    repo.commit()


def _run(do, repo):
    do("run app --dry-run")
    do("run app")
    do("run app --retry")
    do("run old")
    do("run --no-such-flag")
    # A demo that succeeds prints a run's report, and takes longer than all the rest.
    do("demo .")


def _attempt(do, repo):
    do("dispatch side/02")
    do("dispatch side/01 --ttl 600")
    do("dispatch side/01")
    do("reclaim side/01 --reason Slow. --response Hurry. --attempts 3")
    do("renew side/01 --attempt 1")
    claim = do("dispatch --next side --worktree")
    Path(claim["worktree"], "export.txt").write_text("work\n")
    do("renew side/01 --attempt 2")
    for step in claim["steps"]:
        Path(claim["context"], f"{step}.json").write_text('{"summary": "Built."}')
        do(f"finish side/01 --attempt 2 --step {step}")
    do("finish side/01 --attempt 2 --result complete --note Done.")
    do("finish side/01 --attempt 2 --result failed")
    do("settle side/01 --attempt 2 --return-text Bye.")
    do("accept side/01 --gate false")
    do("accept side/01")
    do("dispatch side/02 --ttl 0.001")


def _read(do, repo):
    repo.ticket("app/05-broken", "99")
    repo.ticket("app/06-free", priority=1, labels="[core]")
    for line in (
        *("list --all", "ready", "search Build", "next app", "next side/02", "status side"),
        *("status app", "graph app", "check", "show app", "show app/04", "show app/05"),
        *("show side/01", "show app/99", "log side/01", "prime", "board --output ../board.html"),
    ):
        do(line)
    do.replies["watch"] = servers.watch(repo)


def _maintain(do, repo):
    do("edit app/05", env={"EDITOR": "true"})
    do("import beads issues.jsonl --spec=old")
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")
    do("sync")
    # From here on a ticket has no steps, and the MCP tools can finish one in a call.
    repo.write("tracker.toml", "")
    repo.spec({"01": [], "02": ["01"]}, "late")
    repo.commit("Closes late/01")
    do("close --merged")
    repo.write(".pre-commit-config.yaml", "repos: []\n")
    do("hooks install --claude --pre-commit")
    do("doctor")
    do("hooks uninstall")
    do("dispatch late/02 --worktree")
    do("close late/02")
    repo.git("branch", "ticket/app/01-parse", "integration/app")
    do("clean")


def _steer(do, repo):
    """From a document to the base, by way of a held ticket."""
    repo.write("variables.sh", VARIABLES)
    repo.write("planner.sh", f"sh variables.sh planner\n{PLANNER}")
    repo.write("worker.sh", CARELESS)
    repo.write("idea.md", "Two things.\n")
    repo.write("tracker.toml", '[run]\nsetup = "sh variables.sh setup"\n')
    repo.commit()
    do("plan idea.md --worker 'sh planner.sh'")
    repo.ticket("idea/03-spare")
    do("mv idea/03 04-spare")
    do("rm idea/04")
    repo.commit()
    do("run idea --worker 'sh worker.sh' --gate true --hold concerns")
    for line in ("status idea", "show idea/02", "diff idea/02", "stop idea"):
        do(line)
    do("merge idea")
    do("accept idea/02")
    do("revert idea/02 --reason Careless.")
    do("run idea --worker 'sh worker.sh' --gate true --budget 0.01")
    do("merge")
    do("merge idea --force")
    do("archive idea")
    repo.write("tracker.toml", MORE_SETTINGS)
    repo.spec({"01": []}, "more")
    do("check more")
