import os

import pytest
from hypothesis import HealthCheck, settings

import forked
from sandbox import Repo, isolated

Repo.fork = staticmethod(forked.run)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a process, so one worker for each core would leave cores idle."""
    return len(os.sched_getaffinity(0)) + 2 if hasattr(os, "sched_getaffinity") else None


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name, value in isolated(tmp_path / "home").items():
        if value is None:
            monkeypatch.delenv(name)
        else:
            monkeypatch.setenv(name, value)
    return tmp_path / "home"


@pytest.fixture
def repo(home, tmp_path):
    """A repository with one commit, on `main`."""
    return Repo.create(tmp_path / "repo")
