"""What a careless worker, gate or `setup` can reach, without the sandbox and with it."""

import os
import shutil
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from sandbox import TOUCH, Repo, finish, until, wait_for

BRANCH = "integration/app"


def result(repo, name="seen"):
    return repo.git("show", f"{BRANCH}:{name}").split()


def test_files_outside_the_worktree(repo, home, run, confined):
    other = repo.worktree(repo.path.with_name("other"), "--detach")
    repo.write("tracker.toml", '[sandbox]\nwrite = ["~/.cache/tool"]')
    repo.spec({"01": []})
    with tempfile.NamedTemporaryFile(dir="/tmp") as in_tmp:
        outside = [repo.path / "x", home / "x", other.path / "x", repo.path / ".git/hooks/x"]
        worker = f"""for file in {" ".join(map(str, outside))}; do echo x > $file; done
            echo x > {in_tmp.name} && echo x > $TRACKER_NOTES/x &&
            mkdir -p ~/.cache/tool && echo x > ~/.cache/tool/x && {TOUCH}"""

        run(worker)

        written = [path.exists() for path in outside] + [bool(in_tmp.read())]
    assert written == [not confined] * 5
    assert (home / ".cache/tool/x").exists() and any(home.glob(".local/state/**/notes/x"))


@pytest.mark.parametrize(
    ("act", "witness"),
    [
        ("git config user.name Other", "config user.name"),
        ("git update-ref refs/heads/main HEAD~", "rev-parse main"),
        ("git branch -D old; git tag new", "for-each-ref refs/heads/old refs/tags"),
        ("git update-ref -d refs/stash", "stash list"),
        (
            "git update-ref -d refs/tracker/ledger",
            "log --format=%s --grep=start refs/tracker/ledger",
        ),
        ("git commit -qam Mine; rm -rf $(git rev-parse --git-common-dir)/objects/*", "log main"),
    ],
)
def test_the_repository(repo, run, confined, act, witness):
    repo.spec({"01": []})
    repo.git("branch", "old")
    repo.write("README.md", "Stashed.\n")
    repo.git("stash", "-q")
    before = "app: start " + BRANCH if "ledger" in act else repo.git(*witness.split())

    report = run(f"echo more >> README.md; {act}; {TOUCH}", code=None)

    assert (repo.git(*witness.split(), check=False) == before) == confined
    if confined:
        assert report["done"] and result(repo, "README.md")[-1] == "more"
        repo.git("fsck", "--strict")


def test_secrets_and_logins(repo, home, tmp_path, monkeypatch, run, confined):
    hidden = [".ssh/id", ".gnupg/key", ".aws/credentials", ".config/gh/hosts.yml", ".pypirc"]
    hidden += ["other/plan", "keys/a.pem", ".codex/auth.json"]
    for path in (*hidden, ".npmrc", ".claude/.credentials.json"):
        Repo(home).write(path, f"{path}\n")
    # Values as plain as these are not masked.
    variables = {"GH_TOKEN": "forge", "NPM_TOKEN": "registry", "ANTHROPIC_API_KEY": "model"}
    monkeypatch.chdir(home)
    for name, value in {**variables, "SSH_AUTH_SOCK": f"{home}/agent"}.items():
        monkeypatch.setenv(name, value)
    repo.git("config", "http.extraHeader", "header")
    hide = 'hide = ["~/other", "${HOME}/keys/*.pem"]'
    repo.write("tracker.toml", f'[sandbox]\n{hide}\nallow = ["~/.npmrc", "NPM_TOKEN"]')
    repo.spec({"01": []})
    look = f"""(cd; cat {" ".join(hidden)} .npmrc .claude/.credentials.json
        cat /proc/[12]/environ | grep -ao GH_TOKEN=forge | sed 's/.*=//;q'
        test -S agent && echo agent
        echo $GH_TOKEN $NPM_TOKEN $ANTHROPIC_API_KEY) 2>/dev/null; git config http.extraHeader"""
    Repo(tmp_path).write("bin/claude", f"#!/bin/sh\n({look}) > seen; true").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    with socket.socket(socket.AF_UNIX) as agent:
        agent.bind("agent")
        run("claude", "--gate", f"{look}; true")

    allowed, login = {".npmrc", "registry"}, {".claude/.credentials.json", "model"}
    everything = {*hidden, *allowed, *login, "forge", "agent", "header"}
    by_the_gate = {*repo.json("log", "01")["attempts"][0]["output"].split()}
    assert {*result(repo)} == (allowed | login if confined else everything)
    assert by_the_gate == (allowed if confined else everything)


def test_hidden_folders_break_no_program(repo, home):
    for tool in ("node/bin/linked", ".docker/bin/inside"):
        Repo(home).write(tool, "#!/bin/sh").chmod(0o755)
    runtime = Repo(home).write("runtime/bus", "").parent
    (runtime / "shell").symlink_to(home / "node")
    path = f"{runtime}/shell/bin:{home}/.docker/bin:{os.environ['PATH']}"
    repo.spec({"01": []})
    worker = f"linked && inside && touch {runtime}/own && ls {runtime} > seen"

    env = {"PATH": path, "XDG_RUNTIME_DIR": str(runtime)}
    repo.tracker("run", "--sandbox", "--worker", worker, env=env)

    assert result(repo) == ["own"] and not (runtime / "own").exists()


def test_no_folder_is_made_in_the_place_of_a_missing_file(repo, home):
    repo.write("tracker.toml", '[sandbox]\nwrite = ["~/.tool.json"]')
    repo.spec({"01": []})

    error = repo.error("run", "--sandbox", "--worker", TOUCH)

    assert "Create the file" in error["hint"] and not (home / ".tool.json").exists()
    assert repo.statuses() == {"app/01": "not-started"}


def test_the_network(repo, run, confined):
    repo.write("tracker.toml", "[sandbox]\nnetwork = false\ngate_network = false")
    repo.spec({"01": []})
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"""import socket
own = socket.create_server(('127.0.0.1', 0))
for address in own.getsockname(), {server.getsockname()}:
    print(not socket.socket().connect_ex(address))"""
        probe = f'{sys.executable} -c "{script}"'

        run(f"{probe} > seen", "--gate", f"{probe} | cmp - seen")

    assert result(repo) == ["True", str(not confined)]


@pytest.mark.parametrize("off", ["network", "gate_network"])
def test_the_worker_and_the_gate_each_have_their_own_setting_for_the_network(repo, off):
    repo.write("tracker.toml", f"[sandbox]\n{off} = false")
    repo.spec({"01": []})
    has_ours = f"[ $(readlink /proc/self/ns/net) = '{os.readlink('/proc/self/ns/net')}' ]"
    worker, gate = (f"{'! ' * (off == it)}{has_ours}" for it in ("network", "gate_network"))

    report = repo.json("run", "--sandbox", "--worker", f"{worker} && {TOUCH}", "--gate", gate)

    assert report["landed"] == ["app/01"]


def holders(file):
    found = []
    for link in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [int(link.parent.name)] * (link.read_bytes() == f"tail\0-f\0{file}\0".encode())
        except OSError:
            continue
    return found


@pytest.mark.parametrize("is_killed", [False, True])
def test_nothing_outlives_it_and_its_commits_outlive_a_kill(repo, home, confined, is_killed):
    repo.spec({"01": []})
    file, flags = Repo(home).write("followed", ""), ["--sandbox"] * confined
    worker = f"""{TOUCH}; git add .; git commit -qm Mine
        env -i setsid tail -f {file} >/dev/null 2>&1 & {until(home / "done")}"""
    process = repo.start("run", "--worker", worker, *flags)
    try:
        wait_for(lambda: holders(file))
        process.kill() if is_killed else (home / "done").touch()
        finish(process)
        assert wait_for(lambda: not holders(file)) if confined else holders(file)
    finally:
        for pid in holders(file):
            os.kill(pid, signal.SIGKILL)

    repo.tracker("run", "--worker", "true", *flags)
    assert "Mine" in repo.git("log", "--format=%s", "--all").split("\n")


INNER = "git init -q inner; cd inner; echo x > x; echo '* filter=f' > .gitattributes; git add ."


@pytest.mark.parametrize(
    "act",
    [
        "git config filter.f.clean '{trap}'; echo '* filter=f' > .gitattributes",
        "echo '{trap}' > clean.sh; echo '*.txt filter=usual' > .gitattributes",
        INNER
        + "; git commit -qm x; git config filter.f.clean '{trap}'; touch -d 2001-1-1 x; cd ..",
    ],
    ids=["its own filter", "the script of the user's filter", "an inner repository's"],
)
def test_our_git_runs_nothing_that_it_wrote(repo, home, run, confined, act):
    repo.write("clean.sh", "cat\n")
    repo.git("config", "filter.usual.clean", "sh clean.sh")
    repo.spec({"01": []})

    run(f"{act.format(trap=f'touch {home}/ran; cat')}; {TOUCH}", code=None)

    assert (home / "ran").exists() != confined


def test_setup_steps_proofs_and_later_gates_are_confined_too(repo, home, run, confined):
    def act(name):
        return f"touch ~/{name}-$$ 2>/dev/null; true"

    steps = f'[steps.only]\nrun = "{act("step")}; touch a.py test_a.py"\n[tiers]\n'
    steps += "".join(f'{tier} = ["only"]\n' for tier in ("quick", "standard", "full"))
    repo.write("tracker.toml", f'[run]\nsetup = "{act("setup")}"\n{steps}')
    repo.spec({"01": []})

    run("true", "--gate", act("gate"), "--prove", "--hold", "all", code=1)
    repo.tracker("accept", "01", "--gate", act("accept"))
    repo.tracker("merge", "--force", "--gate", act("merge"))

    acted = {path.name.partition("-")[0] for path in home.glob("*-*")}
    assert acted == (set() if confined else {"setup", "step", "gate", "accept", "merge"})


def test_a_failure_on_a_read_only_path_names_the_setting(repo, home):
    repo.spec({"01": []})

    report = repo.json("run", "--sandbox", "--worker", "mkdir ~/.tool", "--attempts", 1, code=1)

    reason = report["unfinished"][0]["reason"]
    assert f"keeps {home}/.tool read-only; see `write` under [sandbox]" in reason


@pytest.mark.parametrize("script", [None, "echo 'No permissions' >&2; exit 1"])
def test_with_no_working_bubblewrap_nothing_starts(repo, tmp_path, script):
    repo.write("tracker.toml", "[run]\nsandbox = true")
    repo.spec({"01": []})
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    if script:
        Repo(programs).write("bwrap", f"#!/bin/sh\n{script}").chmod(0o755)
    env = {"PATH": str(programs)}

    error = repo.error("run", "--worker", "echo", env=env)

    assert ("user namespaces" if script else "apt install bubblewrap") in error["hint"]
    assert not repo.git("for-each-ref", "refs/tracker", "refs/heads/integration")
    checks = repo.json("doctor", env=env, code=1)["checks"]
    assert [it["name"] for it in checks if it["status"] == "error"] == ["sandbox"]


def test_a_write_to_a_hidden_folder_fails_and_does_not_vanish(repo, home, run, confined):
    (home / ".ssh").mkdir()
    repo.spec({"01": []})

    run("touch ~/.ssh/new && echo written > seen || echo refused > seen")

    assert result(repo) == ["refused" if confined else "written"]
