"""Runs `tracker` in a fork of a process that has imported it already.

Importing is most of what a short command costs, and the tests run thousands. A command that is
started in the background, or with input, still gets a new interpreter.
"""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tracker
import tracker_cli.commands

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *(
            module.name
            for package in (tracker, tracker_cli.commands)
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        ),
        *("tracker_cli.main", "forked", "yaml", "frontmatter", "filelock"),
    ]
)


def run(args, cwd, env, timeout):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("in", "out", "err")]
        files[0].touch()
        child = _CONTEXT.Process(target=_main, args=(args, str(cwd), env, files))
        child.start()
        child.join(timeout)
        if child.exitcode is None:
            child.kill()
            raise subprocess.TimeoutExpired(args, timeout)
        out, err = (file.read_text(errors="replace") for file in files[1:])
    return subprocess.CompletedProcess(args, child.exitcode, out, err)


def _main(args, cwd, env, files):
    from tracker_cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, (file, mode) in enumerate(zip(files, "raa", strict=True)):
        with open(file, mode) as stream:
            os.dup2(stream.fileno(), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["tracker", *args]
    main()
