"""Where tools keep their plans, and what the spec of one is called. This reads no file."""

import re
from collections.abc import Iterator
from glob import glob
from pathlib import Path

# Each usual place, and the markdown format that is expected there.
PLACES = {
    "specs/*/tasks.md": "spec-kit",
    ".specify/specs/*/tasks.md": "spec-kit",
    ".kiro/specs/*/tasks.md": "kiro",
    "openspec/changes/*/tasks.md": "openspec",
    "conductor/tracks/*/plan.md": "conductor",
    "conductor/tracks/*/*/plan.md": "conductor",
    "docs/superpowers/plans/*.md": "superpowers",
    "docs/plans/*.md": "superpowers",
    ".taskmaster/tasks/tasks.json": None,
    "prd.json": None,
    "scripts/ralph/prd.json": None,
    "tasks/prd.json": None,
}
_PATTERNS = {place: re.escape(place).replace(r"\*", "[^/]+") for place in PLACES}
# What spec-kit and Kiro ask of all work, from the folder of one plan.
_BINDING = ("../../.specify/memory/constitution.md", "../../steering/*.md")
_COMMON_NAMES = ("todo", "plan", "roadmap", "readme", "checklist", "prd")


def find(top: Path) -> list[str]:
    paths = (path for place in PLACES for path in sorted(glob(place, root_dir=top)))
    return [path for path in paths if not is_put_away(path)]


def is_put_away(path: str) -> bool:
    return not {"archive", "templates"}.isdisjoint(path.split("/"))


def is_at_the_top(path: str) -> bool:
    return any(re.fullmatch(it, path) for it in _PATTERNS.values())


def format_at(path: str) -> str | None:
    """The format that is expected at a path.

    Kiro's place ends as spec-kit's does, so the longest that fits counts.
    """
    found = (place for place, it in _PATTERNS.items() if re.search(rf"(?:^|/){it}$", path))
    return PLACES.get(max(found, key=len, default=""))


def spec_name(path: str) -> str:
    *folders, file = (part.lstrip(".") for part in path.split("/"))
    stem = file.rpartition(".")[0]
    if folders and (stem.casefold() == "tasks" or format_at(path) == "conductor"):
        return folders[-1]
    return "-".join([*folders[-1:], stem]) if stem.casefold() in _COMMON_NAMES else stem


def documents(top: Path, path: str, text: str) -> Iterator[str]:
    """What a plan was made from: what its tool keeps beside it, and what its opening links to."""
    folder, _, file = path.rpartition("/")
    beside = {
        "tasks.md": ["*.md", "specs/**/*.md", "contracts/*", *_BINDING] if folder else [],
        "plan.md": ["spec.md", "../../tech-stack.md"] if format_at(path) == "conductor" else [],
        "tasks.json": ["../docs/*"],
        "prd.json": ["prd*.md", "progress.txt"],
    }
    found = [
        it
        for each in beside.get(file, ())
        for it in glob(each, root_dir=top / folder, recursive=True)
    ]
    named = re.findall(r"[(`]([\w./-]+\.md)[)`#]", re.split(r"(?m)^#+ Task \d|\[[ xX]\] ", text)[0])
    twin = f"../specs/{file.removesuffix('.md')}-design.md", f"{file.removesuffix('.md')}-design.md"
    for name in [*sorted(found, key=lambda it: (it.startswith(".."), it)), *named, *twin]:
        starts = (top / folder, top) if name in named else (top / folder,)
        for target in ((start / name).resolve() for start in starts):
            if target.is_file() and target.is_relative_to(top) and target != top / path:
                yield target.relative_to(top).as_posix()
                break
