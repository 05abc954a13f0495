"""A temporary repository with its own HOME, and the real `git` and `tracker` run in it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

TRACKER = [sys.executable, "-P", "-m", "tracker_cli"]
# A worker that adds one file, named after its ticket.
TOUCH = 'echo "$TRACKER_TICKET" > "${TRACKER_TICKET#*/}.txt"'
PATIENCE = 90


class Result:
    def __init__(self, done):
        self.code, self.out, self.err = done.returncode, done.stdout, done.stderr

    @property
    def json(self):
        return json.loads(self.out)

    def __repr__(self):
        return f"exit {self.code}\n--- stdout\n{self.out}\n--- stderr\n{self.err}"


class Repo:
    # A quicker way to start the command, which the tests set and the benchmarks do not.
    fork = None

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path):
        Path(path).mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q")
        repo.write("README.md", "A project.\n")
        repo.commit("Start")
        return repo

    def git(self, *args, check=True):
        done = self.run(["git", *args])
        assert done.code == 0 or not check, done
        return done.out.strip()

    def tracker(self, *args, code=0, stdin="", env=None, cwd=None):
        """Run a command and insist on its exit code, unless `code` is None."""
        # Python reads many other variables as it starts.
        is_plain = all(name.startswith(("PATH", "TRACKER_", "GIT_")) for name in env or ())
        if self.fork and is_plain and not stdin:
            whole = {**os.environ, **(env or {})}
            done = Result(self.fork([*map(str, args)], self.path / (cwd or ""), whole, PATIENCE))
        else:
            done = self.run([*TRACKER, *args], stdin, env, cwd)
        assert code in (None, done.code) and "Traceback" not in done.err, done
        return done

    def json(self, *args, **options):
        return self.tracker(*args, "--json", **options).json

    def error(self, *args, code=1, **options):
        return self.json(*args, code=code, **options)["error"]

    def start(self, *args, env=None):
        """Start a command in the background. `finish` waits for it."""
        return subprocess.Popen(
            [*TRACKER, *map(str, args)],
            cwd=self.path,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def write(self, path, content):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def ticket(self, id_, *blockers, body="Build it.", **fields):
        """Write a ticket in our own format, and give its path."""
        fields = {"title": f"Ticket {id_.partition('/')[2]}", "status": "not-started", **fields}
        fields["blocked_by"] = f"[{', '.join(blockers)}]"
        header = "".join(f"{key}: {value}\n" for key, value in fields.items())
        self.write(f"tickets/{id_}.md", f"---\n{header}---\n\n{body}\n")
        return f"tickets/{id_}.md"

    def spec(self, graph, name="app"):
        """Write and commit a spec from `{key: [blocker, ...]}`."""
        self.write(f"tickets/{name}/spec.md", f"# {name}\n")
        for key, blockers in graph.items():
            self.ticket(f"{name}/{key}", *blockers)
        self.commit(f"Add the spec {name}")

    def statuses(self):
        return {t["id"]: t["status"] for t in self.json("list", "--all")["tickets"]}

    def ready(self, *args):
        return [ticket["id"] for ticket in self.json("ready", *args)["tickets"]]

    def worktree(self, path, *args):
        self.git("worktree", "add", "-q", path, *args)
        return Repo(path)

    def run(self, command, stdin="", env=None, cwd=None):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.path / (cwd or ""),
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PATIENCE,
        )
        return Result(done)


def finish(process):
    """Wait for a command that `Repo.start` began."""
    out, err = process.communicate(timeout=PATIENCE)
    result = Result(subprocess.CompletedProcess(process.args, process.returncode, out, err))
    assert "Traceback" not in err, result
    return result


def wait_for(condition):
    """Wait until `condition()` is true, and give its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "what the test waits for never happened"
        time.sleep(0.02)
    return value


def until(path):
    """Shell that waits for a file to exist."""
    return f'until [ -e "{path}" ]; do sleep 0.02; done'


def isolated(home):
    """The environment of a user who has only this HOME. None marks a variable to remove."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    prefixes = ("GIT_", "XDG_", "TRACKER_", "CLAUDE_", "EDITOR", "VISUAL", "EMAIL", "NO_COLOR")
    # Without bytecode, each of thousands of commands would compile the whole package.
    prefixes += ("PYTHONDONTWRITEBYTECODE",)
    inherited = dict.fromkeys(name for name in os.environ if name.startswith(prefixes))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # A run keeps its machine awake, and that must not be the one that runs the tests.
    no_bus = {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={os.devnull}"}
    own = {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1", "PATH": path}
    # A gate that runs pytest would spend most of its time loading this suite's plugins.
    return inherited | no_bus | own | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@contextmanager
def scratch():
    """For scripts outside pytest: a temporary folder, with a HOME in it that becomes ours."""
    with tempfile.TemporaryDirectory(prefix="tracker-") as folder:
        for name, value in isolated(Path(folder, "home")).items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})
        yield Path(folder)
