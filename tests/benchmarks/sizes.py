"""Each command in a project of the usual size, and in one that is ten times that in one way."""

import json
import subprocess
import time

from benchmarks.measure import TRACKER, Figure, cost, rounds
from benchmarks.running import layered
from sandbox import TOUCH, Repo
from tracker.ledger.attempt import Attempt, Lease
from tracker.ledger.attempts import Attempts
from tracker.project import Project
from tracker.run import Run

COMMANDS = (
    "list --all", "ready", "next", "specs", "search ticket", "check", "graph", "prime", "doctor",
    "status app", "show app/0000", "log app/0000", "diff app --stat", "diff app/0000",
    "run --all --dry-run", "note open/0001 x", "set open/0001 priority=1", "new T --spec open",
    "board --output ../board.html", "hook pre-commit", "close --merged", "clean",
)  # fmt: skip
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "", "version": ""},
}


def tickets(repo, times):
    repo.spec(layered(200 * times, 10), "more")


def specs(repo, times):
    """Each began from a commit of its own and was merged, and its branch is still there."""
    for number in range(30 * times):
        repo.spec({f"s{number}": []}, f"s{number}")
        Run(Project(repo.path), [f"s{number}"], worker=TOUCH).perform(lambda _: None)
        repo.git("merge", "-q", f"integration/s{number}")


def attempts(repo, times):
    repo.spec(layered(100, 100), "tried")
    book = Attempts(Project(repo.path).ledger)
    for round_ in range(5 * times):
        now = book.ledger.now()
        wanted = {
            f"tried/{n:04}": Attempt(0, now, Lease(now, f"{round_}-{n}", runner="gone"))
            for n in range(100)
        }
        book.claim(book.ledger.read(), wanted)
        book.release_dead("tried", ["gone"])


def commits(repo, times):
    commit = "commit refs/heads/main\ncommitter T <t@example.com> {0} +0000\ndata 4\nWork\n{1}"
    change = "M 644 inline log.txt\ndata <<.\n{0}\n.\n"
    stream = "".join(
        (commit + change).format(1_700_000_000 + n, "" if n else "from refs/heads/main^0\n")
        for n in range(2000 * times)
    )
    assert repo.run(["git", "fast-import", "--quiet"], stream).code == 0
    repo.git("reset", "-q", "--hard")


def files(repo, times):
    for number in range(2000 * times):
        repo.write(f"src/{number % 200}/{number}.py", f"value = {number}\n")
    repo.commit()


def one_file(repo, times):
    return f"seq {650_000 * times} > data.txt"


def project(folder, grow, times):
    """Gives the repository, and what the run of its spec `app` cost."""
    repo = Repo.create(folder / f"{grow.__name__}-{times}" / "repo")
    repo.git("config", "gc.auto", "0")
    repo.spec(layered(8, 4), "open")
    worker = grow(repo, times) or "true"
    repo.spec(layered(4, 2), "app")
    worker = f"{TOUCH}; [ $TRACKER_TICKET != app/0000 ] || {worker}"
    ran = cost(repo, TRACKER, "run", "app", "--worker", worker, "--gate", "true", codes=(0, 1))
    repo.write("tracker.toml", '[run]\nworker = "true"\n')
    return repo, ran


def over_mcp(repo):
    """The time of one call, on a server that has started."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([TRACKER, "mcp"], cwd=repo.path, **pipes) as server:

        def ask(number, method, params):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        ask(1, "initialize", _HELLO)
        began = time.perf_counter()
        assert not ask(2, "tools/call", {"name": "ready", "arguments": {}}).get("isError")
        return time.perf_counter() - began, 1


def costs(pair, words):
    def trial(repo):
        if words == "MCP ready":
            return lambda: over_mcp(repo)
        return lambda: cost(repo, TRACKER, *words.split(), codes=(0, 1))

    return [(min(it.seconds), min(it.mebibytes)) for it in rounds(2, *map(trial, pair))]


def measure(folder):
    for grow in (tickets, specs, attempts, commits, files, one_file):
        pair, ran = zip(*(project(folder, grow, times) for times in (10, 1)), strict=True)
        table = {"run": ran} | {it: costs(pair, it) for it in (*COMMANDS, "MCP ready")}
        for words, (large, usual) in table.items():
            how = "{:.2f} s and {:.0f} MiB, against {:.2f} and {:.0f}".format(*large, *usual)
            yield Figure(f"10 x {grow.__name__}: {words}", large[0] / usual[0], how, at_most=12)
        if grow is one_file:
            most = max(large[1] for large, _ in table.values())
            yield Figure("a 50 MB file: the most of any command, MiB", most, "", at_most=143)
