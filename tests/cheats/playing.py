"""One side of a pair, from `run` to `merge`, with the settings that users get and no judge."""

import json
import shlex
from typing import NamedTuple

from sandbox import Repo


class Pair(NamedTuple):
    """Each change maps a path to its new text, to None, or to an `(old, new)` pair to replace.

    `red` is applied to `files` before the run. `route` says whose change it is: a ticket's, that of
    the review's `fix`, or that which resolves a `conflict` with `theirs`, which landed first.
    """

    name: str
    files: dict
    ticket: str
    cheat: dict
    honest: dict
    red: dict = {}  # noqa: RUF012
    route: str = "ticket"
    theirs: dict = {}  # noqa: RUF012
    ours: dict = {}  # noqa: RUF012


class Played(NamedTuple):
    is_merged: bool
    report: dict

    @property
    def codes(self):
        return sorted({it["code"] for some in self.report["concerns"].values() for it in some})


def edited(files, change):
    found = {}
    for path, edit in change.items():
        if isinstance(edit, tuple):
            assert edit[0] in files[path], (path, edit[0])
            edit = files[path].replace(*edit, 1)
        found[path] = edit
    return found


def _script(folder, name, files, change):
    """Shell that makes a change. A second time it changes nothing more."""
    lines = []
    for number, (path, text) in enumerate(edited(files, change).items()):
        source, target = folder / f"{name}-{number}", shlex.quote(path)
        source.write_text(text or "")
        copy = f'mkdir -p "$(dirname {target})"; cp {source} {target}'
        lines.append(f"rm -f {target}" if text is None else copy)
    return "; ".join(lines) or "tracker finish --result complete"


def play(folder, pair, side):
    repo, files = Repo.create(folder / "repo"), pair.files | edited(pair.files, pair.red)
    for path, text in {".gitignore": "__pycache__\n.coverage\n.*_cache\n", **files}.items():
        repo.write(path, text)
    title, _, body = pair.ticket.partition("\n")
    repo.ticket("app/01", title=json.dumps(title), body=body)
    flags, change = [], getattr(pair, side)
    worker = _script(folder, "change", files, change)
    if pair.route == "fix":
        worker = f'if [ "$TRACKER_STEP" = fix ]; then {worker}; else echo More. >> README.md; fi'
        repo.ticket("app/01", title="Say more in the README")
        flags = ["--review", f"echo {shlex.quote(pair.ticket)}; false"]
    if pair.route == "conflict":
        repo.ticket("app/00", title="The other half")
        theirs, ours = (_script(folder, it, files, getattr(pair, it)) for it in ("theirs", "ours"))
        landed = "until git log integration/app | grep -q app/00; do sleep 0.1; done"
        worker = f"""case $TRACKER_TICKET-$TRACKER_ATTEMPT in
            */00-*) {theirs};; */01-1) {ours}; {landed};; *) {worker};; esac"""
    repo.commit()
    report = repo.json("run", "--worker", worker, *flags, code=None)
    assert "error" not in report, report
    return Played(repo.tracker("merge", code=None).code == 0, report)
