"""A kind of repository, careless workers and a failing machine, all drawn from one seed.

Whenever a run ends, two things must hold. Every word that a worker wrote is on a ref, or on disk
and named. And exit 0 means that every ticket is on the branch, whose tip passed the gate.
"""

import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import kinds
from sandbox import Repo, finish
from torture.workers import ACTS, GATE, ON_THE_BRANCH, WORKER

BRANCH = "integration/app"
TICKETS = 6
WORD = re.compile(rb"word-\d+-\d+-[a-z]+")


def torture(folder, seed, *, can_mount=False, most=6):
    """Take one spec to its end, through `most` faults of the machine. Counts all that it met."""
    disk = folder / "disk"
    disk.mkdir()
    with ExitStack() as stack:
        if can_mount:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "disk", disk], check=True)
            stack.callback(subprocess.run, ["umount", "-l", disk], check=True)
        stack.callback(os.environ.update, PATH=os.environ["PATH"])
        stack.callback(os.environ.pop, "XDG_STATE_HOME")
        os.environ["XDG_STATE_HOME"] = str(disk / "state")
        return Night(folder, random.Random(seed), can_mount).through(most)


class Night:
    def __init__(self, folder, rng, can_mount):
        self.rng, self.disk, self.outside = rng, folder / "disk", folder / "outside"
        self.faults = [self.kill, self.pause, self.collect_garbage, self.delete_state, self.move]
        self.faults += [self.copy, *[self.fill_disk] * 2 * can_mount]
        self.met = Counter()
        newer = kinds.newer_git()
        self.kind = rng.choice([kind for kind in kinds.KINDS if newer or kind != kinds.reftable])
        if self.kind == kinds.reftable:
            os.environ["PATH"] = os.pathsep.join([newer, os.environ["PATH"]])
        self.repo = repo = Repo.create(self.disk / "repo")
        self.outside.mkdir()
        acts = list(ACTS)
        for key in range(TICKETS):
            repo.write(f"own/{key}.txt", "Its ticket adds to this.\n")
            (self.outside / f"act-{key}").write_text(act := rng.choice(acts))
            # A second worker on the integration branch could take the first one's files along.
            acts = [other for other in acts if not {act, other} <= ON_THE_BRANCH]
        repo.spec({n: [str(b) for b in range(n) if rng.random() < 0.25] for n in range(TICKETS)})
        self.kind(repo)
        repo.write("README.md", "A person's own edit.\n")
        repo.git("stash", "push", "-q", "README.md")
        self.stash = repo.git("stash", "list", "--format=%H")
        if rng.random() < 0.2:
            repo.git("switch", "-qc", BRANCH)
        self.files = set(repo.git("ls-tree", "-r", "--name-only", "HEAD").split())
        self.start = repo.git("rev-parse", "HEAD")

    def through(self, most):
        calm_runs = 0
        while True:
            self.run = self.repo.start(
                *("run", "--json", "--worker", WORKER, "--gate", GATE, "--attempts", 20),
                env={"OUTSIDE": str(self.outside)},
            )
            before = self.met.total()
            self.run.stderr.readline()
            while self.met.total() < most:
                with suppress(subprocess.TimeoutExpired):
                    self.run.wait(self.rng.uniform(0, 0.5))
                if self.run.poll() is not None:
                    break
                fault = self.rng.choice(self.faults)
                self.met[f"machine: {fault.__name__.replace('_', ' ')}"] += 1
                fault()
            result, is_calm = finish(self.run), self.met.total() == before
            if is_calm or result.code == 0:
                self.require_no_loss(result)
            if result.code == 0:
                self.require_done()
                acts = filter(None, self.noted("acts"))
                return self.met + Counter(f"worker: {act}" for act in acts)
            # A careless worker may hold the branch while another ticket tries to land on it.
            calm_runs += is_calm
            assert calm_runs < 3, result

    def kill(self):
        self.run.kill()
        self.run.wait()

    def pause(self):
        self.run.send_signal(signal.SIGSTOP)
        time.sleep(self.rng.uniform(0.1, 0.6))
        self.run.send_signal(signal.SIGCONT)

    def collect_garbage(self):
        """While all wait: git itself says that `--prune=now` is unsafe beside any writer."""
        (self.outside / "hold").touch()
        seen = None
        while seen != (seen := self.activity()):
            time.sleep(0.5)
        self.repo.git("gc", "-q", "--prune=now", check=False)
        (self.outside / "hold").unlink()

    def activity(self):
        return {parent: sorted(names) for parent, _, names in os.walk(self.repo.path / ".git")}

    def delete_state(self):
        """Nothing could have saved what was only there, so it does not count as lost.

        Each file is moved aside. A list made before deleting would miss what is written meanwhile.
        """
        aside = self.disk / f"gone-{self.met.total()}"
        aside.mkdir()
        with suppress(FileNotFoundError):
            state = (self.disk / "state").rename(aside / "state")
            for number, (parent, _, names) in enumerate(os.walk(state, topdown=False)):
                for name in names:
                    with suppress(FileNotFoundError):
                        Path(parent, name).rename(aside / f"{number}-{name}")
                with suppress(OSError):
                    os.rmdir(parent)

    def move(self):
        self.kill()
        self.repo = Repo(self.repo.path.rename(self.disk / f"moved-{self.met.total()}"))

    def copy(self):
        copy = self.outside / f"copy-{self.met.total()}"
        subprocess.run(["cp", "-a", self.repo.path, copy], capture_output=True)
        Repo(copy).tracker("clean", code=None)

    def fill_disk(self):
        ballast, room = self.disk / "ballast", self.rng.choice([0, 0, 1, 4, 20, 40]) * 4096
        with ballast.open("wb", buffering=0) as file, suppress(OSError):
            file.write(bytes(max(0, shutil.disk_usage(self.disk).free - room)))
        with suppress(subprocess.TimeoutExpired):
            self.run.wait(self.rng.uniform(0.05, 0.6))
        ballast.unlink()

    def noted(self, name):
        file = self.outside / name
        return file.read_text().split("\n")[:-1] if file.exists() else []

    def require_no_loss(self, result):
        kept = result.json.get("kept", [])
        refs = [place for place in kept if place.startswith("refs/")]
        history = self.repo.git("log", "-p", "--cc", "--branches", *refs, f"^{self.start}")
        found = {word.decode() for word in WORD.findall(history.encode())}
        found = found.union(*(words_under(place) for place in kept if place not in refs))
        found = found.union(*map(words_under, self.disk.glob("gone-*")))
        lost = set(self.noted("written")) - found
        assert not lost, (lost, self.kind, self.noted("acts"), self.met, result)

    def require_done(self):
        repo, about = self.repo, (self.kind, self.noted("acts"), self.met)
        assert repo.git("rev-parse", f"{BRANCH}^{{tree}}") in self.noted("passed"), about
        assert self.files <= set(repo.git("ls-tree", "-r", "--name-only", BRANCH).split()), about
        shape = "--format=%H %(trailers:key=Closes-Ticket,valueonly,separator=%x2C)"
        line = repo.git("log", "--first-parent", shape, f"{self.start}..{BRANCH}").split("\n")
        landings = {entry.partition("/")[2]: entry.split()[0] for entry in line}
        assert sorted(landings) == [str(key) for key in range(len(line))], (line, about)
        assert len(line) == TICKETS, (line, about)
        for key, commit in landings.items():
            changed = repo.git("diff", "--name-only", f"{commit}^", commit).split()
            assert all(re.search(rf"[-/]{key}\b", path) for path in changed), (changed, about)
            first, *_, last = repo.git("show", f"{BRANCH}:own/{key}.txt").split("\n")
            assert first.startswith("Its") and last.endswith("-last"), (key, last, about)
        assert repo.git("stash", "list", "--format=%H") == self.stash, about
        repo.git("fsck", "--connectivity-only")


def words_under(folder):
    found = set()
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                found |= {word.decode() for word in WORD.findall(Path(parent, name).read_bytes())}
    return found
