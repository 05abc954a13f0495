"""A repository whose tickets each ask for one file, so that anyone can see which work is there."""

import itertools
import json
import re
import shutil
from collections import Counter

from sandbox import Repo

BRANCH = "integration/app"
WORDS = [
    "parser",
    "schema",
    "export",
    "import",
    "report",
    "filter",
    "cache",
    "index",
    "router",
    "logger",
    "mailer",
    "queue",
    "search",
    "upload",
    "billing",
    "session",
    "theme",
    "locale",
    "backup",
    "health",
]
# It builds the file that its ticket names, and notes that it was called.
# It also resolves a conflict between two rounds of work on one part, and no other.
WORKER = """if [ -n "$TRACKER_STEP" ]; then
  for file in $(git diff --name-only --diff-filter=U); do
    case $file in part*) echo resolved > $file;; *) echo "$file conflicts"; exit 1;; esac
  done
  exit
fi
name=$(grep -o 'part[0-9]*' "$TRACKER_TICKET_FILE" | head -1)
echo $name >> "$HOME/calls"
echo "$name $(wc -l < "$HOME/calls")" > $name.txt
git add -A; git commit -qm "Closes $(tracker list app --json | grep -o 'app/[^"]*' | tail -1)"
echo "Built it. Closes app/01 and app/02."
"""


class Ticket:
    """`part` is the file that it asks for, which changes only if it is rewritten."""

    def __init__(self, part, word):
        self.part, self.word = part, word

    @property
    def title(self):
        return f"The {self.word} for {self.part}"

    @property
    def body(self):
        return f"Write {self.part} so that we recieve what the {self.word} needs."


class World:
    def __init__(self, folder, rng, *, is_plan, is_tracked, has_hooks):
        self.folder, self.rng = folder, rng
        self.is_plan, self.is_tracked = is_plan, is_tracked
        self.repo, self.base = Repo.create(folder / "repo"), "main"
        self.calls = self.repo.run(["sh", "-c", 'echo "$HOME/calls"']).out.strip()
        Repo(folder).write(self.calls, "")
        self.serial = itertools.count(1)
        self.closed_by_a_person, self.reopened, self.refusals = set(), set(), Counter()
        self.root = "plans" if is_plan else "tickets"
        root = self.plan if is_plan else self.root
        self.repo.write("tracker.toml", f'[tickets]\nroots = ["{root}"]\n')
        if not is_tracked:
            self.repo.write(".gitignore", f"{self.root}/\n")
        if is_plan:
            self.repo.write(self.plan, "# The plan\n\n")
        else:
            self.repo.write("tickets/app/spec.md", "# The spec\n")
        for _ in range(2):
            self.add()
        self.commit("Write the tickets")
        if has_hooks:
            self.repo.tracker("hooks", "install")

    plan = "plans/app.md"

    def new_ticket(self):
        return Ticket(f"part{next(self.serial)}", self.rng.choice(WORDS))

    def text_of(self, ticket):
        if self.is_plan:
            return f"- [ ] {ticket.title}\n  {ticket.body}\n  - Blocked by: none\n"
        return f"---\ntitle: {ticket.title}\nstatus: not-started\n---\n\n{ticket.body}\n"

    def read(self):
        """Each ticket's text by its name, in order. A task's name is only its place."""
        if self.is_plan:
            tasks = self.repo.read(self.plan).split("\n- [")[1:]
            return {f"{n:02}": f"- [{it.rstrip()}\n" for n, it in enumerate(tasks, 1)}
        files = sorted((self.repo.path / "tickets/app").glob("[0-9]*.md"))
        return {file.stem: file.read_text() for file in files}

    def write(self, texts):
        if self.is_plan:
            self.repo.write(
                self.plan, "# The plan\n\n" + "".join(texts[it] for it in sorted(texts))
            )
            return
        for name in self.read():
            (self.repo.path / f"tickets/app/{name}.md").unlink()
        for name, text in texts.items():
            self.repo.write(f"tickets/app/{name}.md", text)

    def add(self):
        texts = self.read()
        number = max((int(name[:2]) for name in texts), default=0) + 1
        self.write(texts | {f"{number:02}": self.text_of(self.new_ticket())})

    def drop_twins(self):
        """A merge by hand can bring a ticket's old file back beside its new one."""
        texts = self.read()
        by_part = {re.search(r"part\d+", text)[0]: name for name, text in texts.items()}
        if len(by_part) < len(texts):
            self.write({name: texts[name] for name in by_part.values()})
            self.commit("Drop a twin")

    def commit(self, message):
        self.repo.git("add", "-A")
        self.repo.git("commit", "-qm", f"{message} ({next(self.serial)})", check=False)

    def tickets(self, repo=None):
        """By the part that it asks for, each ticket's id and status."""
        listed = (repo or self.repo).json("list", "--all")["tickets"]
        return {it["title"].split()[-1]: (it["id"], it["status"]) for it in listed}

    def tip(self, name):
        return self.repo.git("rev-parse", "-q", "--verify", name, check=False)

    def files(self, revision):
        """What a commit has beside the tickets."""
        listed = self.repo.git("ls-tree", "-r", revision, check=False).split("\n")
        rows = (line.split("\t") for line in listed if line)
        return {path: about for about, path in rows if not path.startswith(self.root)}

    def parts(self, revision):
        return {
            path[:-4]: it for path, it in self.files(revision).items() if path.startswith("part")
        }

    def called(self):
        with open(self.calls) as file:
            return file.read().split()

    def clone(self):
        """It has the same refs and the same checkout, and no reflog, cache or stray object."""
        path = self.folder / "clone"
        shutil.rmtree(path, ignore_errors=True)
        self.repo.git("clone", "-q", "--no-local", "--mirror", ".", path / ".git")
        clone = Repo(path)
        clone.git("config", "core.bare", "false")
        clone.git("reset", "-q", "--hard")
        shutil.copytree(self.repo.path / self.root, path / self.root, dirs_exist_ok=True)
        return clone

    def describe(self):
        log = self.repo.git("log", "--graph", "--name-status", "--format=%h%d %s", "--branches")
        return f"{log}\n{json.dumps(self.read(), indent=1)}"
