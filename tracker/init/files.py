"""The files that a repository may start from. Nothing that is there is replaced."""

import shutil
from pathlib import Path
from typing import NamedTuple

from tracker import settings
from tracker.errors import TrackerError
from tracker.git import creation
from tracker.init.findings import Found, find, settings_text
from tracker.project import Project

_TEMPLATES = Path(__file__).with_name("templates")


class Initialized(NamedTuple):
    result: str
    written: list[str]
    found: Found


def init(project: Project, *, workflow: bool = False) -> Initialized:
    """Write `tracker.toml` and a tickets folder. With `workflow`, steps and their skills too."""
    store = project.store
    wanted = {}
    found = find(project.top)
    with store.locked():
        # With a folder for tickets, the usual places of plans would no longer be searched.
        has_folder = any((project.top / root).exists() for root in store.roots if root != "plan")
        if not (has_folder or store.load().plans):
            wanted[f"{store.roots[0]}/README.md"] = _template("tickets.md")
        file = project.top / settings.FILE
        text = before = file.read_bytes() if file.exists() else None
        text = settings_text(found) if text is None else text
        if workflow and not project.settings.steps:
            skills, steps = _workflow(project)
            wanted |= skills
            newline = b"\r\n" if b"\r\n" in text else b"\n"
            gap = b"\n" if text.endswith(b"\n") else b"\n\n"
            text += (gap + steps).replace(b"\n", newline)
        wanted = {path: data for path, data in wanted.items() if not store.file(path).exists()}
        # The settings go last, so that they never name a skill that is missing.
        wanted |= {settings.FILE: text} if text != before else {}
        for path, data in wanted.items():
            store.write(path, data)
    return Initialized("initialized" if wanted else "already-initialized", [*wanted], found)


def copy_sample(sample: Path, top: Path, *, cheat: bool = False) -> None:
    """Make a repository of the sample in an empty folder, unless that is one already.

    Its folder `cheat` holds one more ticket, and is laid over the rest.
    """
    if creation.is_marked(top, "demo"):
        return
    if top.exists() and (not top.is_dir() or any(top.iterdir())):
        raise TrackerError("not-empty", f"{top} is not an empty folder", "Name a new one.")
    left_out = shutil.ignore_patterns("__pycache__", "cheat")
    shutil.copytree(sample, top, ignore=left_out, dirs_exist_ok=True)
    if cheat:
        shutil.copytree(sample / "cheat", top, ignore=left_out, dirs_exist_ok=True)
    creation.create(top, "Start the timesheet project", mark="demo")


def _workflow(project: Project) -> tuple[dict[str, bytes], bytes]:
    """The skills by path, and the settings that use them."""
    if project.settings.tiers:
        message = f"{settings.FILE} has [tiers] but no [steps]"
        raise TrackerError("bad-settings", message, "Remove [tiers], then try again.")
    skills = {one.stem: one.read_bytes() for one in (_TEMPLATES / "skills").iterdir()}
    # Beside someone's own skills, ours would collide with them or make them look like drift.
    there = (project.top / "skills").glob("*/SKILL.md")
    crowded = any(skills.get(file.parent.name) != file.read_bytes() for file in there)
    folder = "skills/tracker" if crowded else "skills"
    steps = _template("steps.toml").replace(b'"skills/', f'"{folder}/'.encode())
    return {f"{folder}/{name}/SKILL.md": skills[name] for name in sorted(skills)}, steps


def _template(name: str) -> bytes:
    return (_TEMPLATES / name).read_bytes()
