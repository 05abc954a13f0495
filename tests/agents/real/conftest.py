"""Runs the agents and the gh that the scripts here installed, where they can reach no service.

Each test has an empty environment, a new HOME, a dummy key, and a network namespace that holds
only loopback and one server: the scripted model, or the stand-in for GitHub.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import scripted_model
import stand_in_github
from scripted_model import URL
from stand_in_github import GitHub

from sandbox import TRACKER, Repo, finish

KEY = "dummy"
PROGRAMS = "node claude codex gemini opencode aider qwen pi pi-acp"
CODEX = f"""
model_provider = "scripted"
# The repository is under /tmp, where the sandbox would otherwise allow every write.
sandbox_workspace_write = {{ exclude_slash_tmp = true, exclude_tmpdir_env_var = true }}

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""
GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}
OPENCODE = {
    "model": "scripted/model",
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
            "models": {"model": {}, "chosen": {}},
        }
    },
}
QWEN = {
    "security": {"auth": {"selectedType": "openai"}},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"name": "scripted"},
}
PI = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": KEY}
SETTINGS = {
    ".qwen/settings.json": json.dumps(QWEN),
    ".qwen/.env": f"OPENAI_BASE_URL={URL}/v1\n",
    ".pi/agent/models.json": json.dumps(
        {"providers": {"scripted": PI | {"models": [{"id": "model"}]}}}
    ),
    ".pi/agent/settings.json": json.dumps({"defaultProvider": "scripted", "defaultModel": "model"}),
    ".codex/config.toml": CODEX,
    ".gemini/settings.json": json.dumps(GEMINI),
    ".config/opencode/opencode.json": json.dumps(OPENCODE),
}
VARIABLES = {
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": KEY,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENAI_API_KEY": KEY,
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_API_KEY": KEY,
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "AIDER_OPENAI_API_BASE": f"{URL}/v1",
    "AIDER_MODEL": "openai/gpt-4o",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}
# Only root can make a network namespace without a user namespace around it.
AS_USER = [] if os.geteuid() == 0 else ["--user"]


class Offline(Repo):
    """A repository whose `tracker` commands run in the server's namespace."""

    def __init__(self, path, script, server, env):
        super().__init__(path)
        self._script, self._server, self._env = script, server, env

    def script(self, script):
        self._script.write_text(scripted_model.encode(script))

    def requests(self):
        """The path and the body of each request so far."""
        file = self._script.with_name("requests")
        return [" ".join(json.loads(line)) for line in file.open()] if file.exists() else []

    def start(self, *args, env=None):
        enter = ["nsenter", "--target", self._server, "--net", *AS_USER, "--preserve-credentials"]
        return subprocess.Popen(
            list(map(str, [*enter, *TRACKER, *args])),
            cwd=self.path,
            env=self._env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def tracker(self, *args, code=0, env=None):
        process = self.start(*args, env=env)
        try:
            # Several agents share the cores, and aider retries a usage limit for over a minute.
            process.communicate(timeout=240)
        finally:
            process.kill()
        done = finish(process)
        assert code in (None, done.code), f"{done}\n{self.logs()}"
        return done

    def logs(self):
        return "\n".join(log.read_text() for log in sorted(self.path.glob(".git/**/*.log")))


def require(condition, reason):
    if not condition:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require_installed(folder, *names):
    installed = os.environ.get("INSTALLED_AGENTS")
    require(installed, "the agents are not installed; run `make test-agents`")
    programs = Path(installed, folder).absolute()
    # With one missing, the search of PATH could reach the user's own copy.
    for name in names:
        require(os.access(programs / name, os.X_OK), f"{name} is not in {programs}")
    return programs


def environment(programs, home, tmp_path):
    (tmp_path / "tmp").mkdir()
    return {
        "HOME": str(home),
        "TMPDIR": str(tmp_path / "tmp"),
        "PATH": f"{programs}:{Path(sys.executable).parent}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "DBUS_SYSTEM_BUS_ADDRESS": os.environ["DBUS_SYSTEM_BUS_ADDRESS"],
    }


@contextmanager
def serving(module, argument, env):
    """Start a server in a network namespace of its own, and give its process id."""
    unshare = ["unshare", "-rn" if AS_USER else "-n"]
    with subprocess.Popen(
        ["env", *unshare, sys.executable, module.__file__, argument],
        env=env,
        stdout=subprocess.PIPE,
    ) as server:
        try:
            require(server.stdout.readline(), "a network namespace cannot be made")
            yield server.pid
        finally:
            server.kill()


@pytest.fixture
def repo(repo, home, tmp_path):
    programs = require_installed("bin", *PROGRAMS.split())
    for path, text in SETTINGS.items():
        Repo(home).write(path, text)
    env, script = VARIABLES | environment(programs, home, tmp_path), tmp_path / "script.json"
    with serving(scripted_model, script, env) as server:
        yield Offline(repo.path, script, server, env)


@pytest.fixture
def github(tmp_path):
    return GitHub.create(tmp_path / "github")


@pytest.fixture
def clone(github, home, tmp_path):
    """A repository whose `origin` is the stand-in for GitHub, with the real gh on its PATH."""
    env = environment(require_installed("gh/bin", "gh"), home, tmp_path) | github.variables()
    login = {"user": "test", "oauth_token": KEY}
    hosts = dict.fromkeys(stand_in_github.HOSTS, login)
    Repo(home).write(".config/gh/hosts.yml", json.dumps(hosts))
    # Without a version, gh would ask the system's keyring while it migrates these settings.
    Repo(home).write(".config/gh/config.yml", 'version: "1"\n')
    clone = Repo.create(tmp_path / "clone")
    clone.git("remote", "add", "origin", "https://github.com/o/r.git")
    with serving(stand_in_github, github.folder, env) as server:
        yield Offline(clone.path, None, server, env)
