"""The hint after a failure, from what real programs print."""

import pytest

from tracker.sandbox import advice


@pytest.mark.parametrize(
    "output",
    [
        "OSError: [Errno 30] Read-only file system: '/my home/x'",
        "Error: EROFS: read-only file system, open '/my home/x'",
        "npm error enoent ENOENT: no such file or directory, mkdir '/my home/x'",
        "error: could not lock config file /my home/x: Read-only file system",
        "/bin/sh: 1: cannot create /my home/x: Read-only file system",
        "mkdir: cannot create directory ‘/my home/x’: Read-only file system",
        "mv: failed: '/a' to '/my home/x'; unable to remove target: Read-only file system",
    ],
)
def test_the_read_only_path_is_named(output):
    assert "keeps /my home/x read-only" in advice.about(f"Starting.\n{output}\nDone.", None)


def test_the_shell_is_not_taken_for_that_path():
    assert "a path" in advice.about("/bin/sh: 1: cannot create x: Read-only file system", None)


def test_the_network_is_blamed_only_where_it_is_off():
    output = "fatal: unable to access 'https://example.invalid/': Could not resolve host"

    assert "`gate_network`" in advice.about(output, "gate_network")
    assert not advice.about(output, None)
