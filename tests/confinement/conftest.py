import pytest

from tracker.errors import TrackerError
from tracker.sandbox import bubblewrap


@pytest.fixture(autouse=True)
def needs_bubblewrap():
    try:
        bubblewrap.require()
    except TrackerError as error:
        pytest.skip(error.message)


@pytest.fixture(params=[False, True], ids=["free", "confined"])
def confined(request):
    """A test of what the sandbox stops runs without it first, to show that the act works."""
    return request.param


@pytest.fixture
def run(repo, confined):
    def run(worker, *args, code=0):
        flags = ["--sandbox" if confined else "--no-sandbox"]
        return repo.json("run", "--worker", worker, "--attempts", 1, *flags, *args, code=code)

    return run
