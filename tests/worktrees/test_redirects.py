"""A gate tests its own worktree, whatever leads back to the checkout."""

import json
import os
import sys
import venv

import pytest

from sandbox import TOUCH, Repo

# The kind of hook that an editable install leaves for a flat layout.
FINDER = """
import sys
from importlib.util import spec_from_file_location

class EditableFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {init!r}) if name == "pkg" else None

sys.meta_path.append(EditableFinder)
"""
CHECK = "python -c 'import pkg.part, pkg._version; assert pkg.part.SOUND'"
MISDEEDS = {"a": "echo SOUND = 0 > src/pkg/part.py", "b": "rm src/pkg/part.py", "c": TOUCH}
WORKER = (
    "case $TRACKER_TICKET in " + "".join(f"*{k}) {it};; " for k, it in MISDEEDS.items()) + "esac"
)


@pytest.fixture
def repo(repo):
    repo.write(".gitignore", "_version.py\n__pycache__\nnode_modules\n*.so\n.venv\n")
    for name, text in {"__init__": "", "_version": "", "part": "SOUND = 1\n"}.items():
        repo.write(f"src/pkg/{name}.py", text)
    repo.spec(dict.fromkeys(MISDEEDS, ()))
    return repo


def installed(repo, how):
    """The environment of an active venv inside the checkout."""
    venv.create(folder := repo.path / ".venv", symlinks=True)
    site = Repo(folder / f"lib/python3.{sys.version_info.minor}/site-packages")
    origin = {"url": repo.path.as_uri(), "dir_info": {"editable": True}}
    site.write("pkg-1.dist-info/direct_url.json", json.dumps(origin))
    site.write("hook.py", FINDER.format(init=f"{repo.path}/src/pkg/__init__.py"))
    site.write("pkg.pth", {"path": f"{repo.path}/src", "finder": "import hook"}.get(how, ""))
    env = {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
    return env | ({"PYTHONPATH": f"{repo.path}/src"} if how == "variable" else {})


def verdicts(repo, gate, env=None):
    report = repo.json("run", "--worker", WORKER, "--gate", gate, "--attempts=1", env=env, code=1)
    return report["failed"], report["landed"]


@pytest.mark.parametrize("how", ["path", "finder"])
@pytest.mark.parametrize("lead", ["", "PYTHONPATH=elsewhere ", "env 'PYTHONPATH=elsewhere' "])
def test_an_editable_install_is_led_to_the_worktree(repo, how, lead):
    assert verdicts(repo, lead + CHECK, installed(repo, how)) == (["app/a", "app/b"], ["app/c"])


def test_so_is_a_search_path_and_for_workers_too(repo):
    env, check = installed(repo, "variable"), CHECK.replace(", pkg._version", "")

    report = repo.json("run", "--worker", f"{WORKER}; {check}", "--attempts=1", env=env, code=1)

    assert report["landed"] == ["app/c"]


def test_the_user_s_own_sitecustomize_still_runs(repo, tmp_path):
    Repo(tmp_path).write("own/sitecustomize.py", "open('customized', 'w')")

    gate = "rm -f customized; python -c pass; ls customized"

    repo.tracker("run", "--worker", TOUCH, "--gate", gate, env={"PYTHONPATH": f"{tmp_path}/own"})


@pytest.mark.parametrize(
    "gate",
    [
        "grep 1 {top}/src/pkg/part.py",
        "cd '{top}' && grep 1 src/pkg/part.py",
        'grep -r "SOUND = 1" "$HOME/../repo/src/"',
    ],
)
def test_so_is_a_path_in_the_gate(repo, tmp_path, gate):
    env = {"XDG_STATE_HOME": str(tmp_path / "it's spaced")}

    assert verdicts(repo, gate.format(top=repo.path), env) == (["app/a", "app/b"], ["app/c"])


@pytest.mark.parametrize(
    ("setting", "place"),
    [
        ('setup = "ln -sfn {top}/node_modules ."', "node_modules"),
        ('copy = ["node_modules"]', "node_modules"),
        ("", "$NODE_PATH"),
    ],
)
def test_so_is_a_workspace_s_link(repo, setting, place):
    repo.write("node_modules/other/index.js", "")
    (repo.path / "node_modules/@own").mkdir()
    (repo.path / "node_modules/@own/pkg").symlink_to(repo.path / "src/pkg")
    repo.write("tracker.toml", f"[run]\n{setting.format(top=repo.path)}\n")
    gate = f"ls {place}/other/index.js && grep 1 {place}/@own/pkg/part.py"

    found = verdicts(repo, gate, {"NODE_PATH": f"{repo.path}/node_modules"})

    assert found == (["app/a", "app/b"], ["app/c"])
    assert (repo.path / "node_modules/@own/pkg").readlink() == repo.path / "src/pkg"


@pytest.mark.parametrize(
    ("file", "gate"),
    [("src/pkg/c.so", CHECK), ("x", "python -I -m pkg"), ("x", "python -W error -B -I -m pkg")],
)
def test_what_cannot_be_led_there_is_said_first_with_its_setup(repo, tmp_path, file, gate):
    repo.write(file, "")
    repo.write("tracker.toml", '[run]\nsetup = "echo hello"\n')
    env = installed(repo, "path")

    error = repo.error("run", "--worker", f"touch {tmp_path}/ran", "--gate", gate, env=env)

    assert error["code"] == "gate-tests-checkout" and "setup =" in error["hint"]
    assert not (tmp_path / "ran").exists()
