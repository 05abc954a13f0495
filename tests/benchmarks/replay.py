"""Replay a project's commits as a chain of tickets, through the installed command.

    PYTHONPATH=tests python -m benchmarks.replay REPOSITORY [--count 36] [--skip 0] [--gate CMD]

Each commit of the first-parent line is a ticket with its message, and its worker takes that
commit's files. Without --gate, the gate is the one that a run finds.
"""

import argparse
import json
import subprocess
from pathlib import Path

from sandbox import TRACKER, Repo, scratch

WORKER = 'git read-tree -u --reset "$(sed -n "s/^commit: //p" "$TRACKER_TICKET_FILE")"'


def write_tickets(repo, commits):
    for number, commit in enumerate(commits, 1):
        title, _, body = repo.git("log", "-1", "--format=%B", commit).partition("\n")
        if title.startswith("Merge ") and body.strip():
            title, _, body = body.strip().partition("\n")
        quoted = "".join(f"> {line}\n" for line in body.strip().splitlines())
        blockers = [f"{number - 1:03}"] if number > 1 else []
        fields = {"title": json.dumps(title), "commit": commit}
        repo.ticket(f"replay/{number:03}", *blockers, body=quoted, **fields)


def gate_runs(repo):
    logs = (repo.path / ".git/tracker/logs").glob("*/*/*.log")
    own = (it for it in logs if "gate" in it.name or "proof" in it.name)
    return sum(not it.read_bytes().startswith(b"The gate has passed on this") for it in own)


def replay(source, folder, count, skip, red, flags):
    subprocess.run(["git", "clone", "-q", "--shared", source, folder], check=True)
    repo = Repo(folder)
    line = repo.git("rev-list", "--first-parent", f"--skip={skip}", f"-{count + 1}", "HEAD").split()
    start, *commits = reversed(line)
    commits = [it for it in commits if repo.git("diff", "--name-only", f"{it}^", it)]
    repo.git("switch", "-qC", "main", start)
    repo.write(".git/info/exclude", "/tickets\nnode_modules\n")
    commits = [it for it in commits if not it.startswith(tuple(red))]
    write_tickets(repo, commits)
    command = [*TRACKER, "run", "replay", "--json", "--worker", WORKER, *flags]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    assert "error" not in report, report
    for id_, concerns in report["concerns"].items():
        print(repo.git("log", "-1", "--format=%h %s", commits[int(id_[-3:]) - 1]))
        for it in concerns:
            print(f"    {it['code']} {it['path'] or ''}: {it['message']}")
    for left in report["unfinished"][:1]:
        print(f"{commits[int(left['ticket'][-3:]) - 1][:8]} did not land: {left['reason']}")
    print(
        f"{source.name}, {commits[0][:8]} to {commits[-1][:8]}: {len(report['landed'])} of "
        f"{len(commits)} landed, {len(report['concerns'])} flagged, {gate_runs(repo)} gate runs"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--count", type=int, default=36)
    parser.add_argument("--skip", type=int, default=0, help="newest commits to leave out")
    parser.add_argument(
        "--red",
        action="append",
        default=[],
        help="a commit whose own tests fail; it joins the next",
    )
    args, flags = parser.parse_known_args()
    with scratch() as folder:
        replay(args.repository.resolve(), folder / "repo", args.count, args.skip, args.red, flags)


if __name__ == "__main__":
    main()
