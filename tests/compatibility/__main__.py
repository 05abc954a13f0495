"""Record the installed version: `PYTHONPATH=tests .venv/bin/python -m compatibility`.

Do this once, on the commit that is released. A recording is never edited afterwards.
"""

import json
import sys
from importlib.metadata import version

from sandbox import Repo, scratch

from . import FOLDER, ROOT, archive, documented, interface, mid_run


def readable(value, indent=""):
    """JSON with one fact a line: an object or a list is spread out unless it is short."""
    flat, inner = json.dumps(value), indent + "  "
    if len(flat) <= 100 or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        ends, items = "[]", [readable(item, inner) for item in value]
    else:
        ends, items = "{}", [f"{json.dumps(k)}: {readable(v, inner)}" for k, v in value.items()]
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{ends[1]}"


def recordings(folder):
    offered = interface.record(Repo.create(folder / "interface" / "repo"))
    yield "interface.json", readable(documented.in_todays_docs(offered)) + "\n"
    for name, leave in mid_run.STATES.items():
        repo = Repo.create(folder / name / "repo")
        leave(repo)
        yield f"{name}.txt", archive.pack(repo)
        for neighbour in (archive.REMOTE, archive.OTHER):
            if (near := archive.beside(repo, neighbour)).path.exists():
                yield f"{name}.{near.path.stem}.txt", archive.pack(near)
        yield f"{name}.json", archive.blank(repo, readable(mid_run.readings(repo))) + "\n"


release = FOLDER / version("tracker")
if release.exists():
    sys.exit(f"{release.name} is already recorded.")
with scratch() as folder:
    files = dict(recordings(folder.resolve()))
    for path in (folder.name, sys.prefix, str(ROOT)):
        named = [line for text in files.values() for line in text.splitlines() if path in line]
        assert not named, f"a path has no placeholder: {named}"
release.mkdir(parents=True)
for name, text in files.items():
    (release / name).write_text(text)
